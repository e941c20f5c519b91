// Deferred reductions, `softmax` and `logsumexp`, against plain loops and the eager reductions.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "support/support.hpp"

#ifdef __CUDACC__
#include "support/graph_nodes.hpp"
#endif

namespace deferred_tests {
namespace {

using namespace testing;
using namespace weft;
using std::int64_t;
using extents = list<int64_t>;

template <class T>
using strided = view<T, dyn, space>;

int64_t up_to(std::mt19937& random, unsigned most) {
  return static_cast<int64_t>(1 + random() % most);
}

template <class T>
array_of<T> drawn(const extents& shape, std::mt19937& random, int least, int most, T scale = 1) {
  list<T> elements(static_cast<std::size_t>(
      std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies{})));
  std::uniform_int_distribution<int> draw(least, most);
  for (T& each : elements) each = static_cast<T>(static_cast<T>(draw(random)) * scale);
  return from_values(elements, shape);
}

/// Seeded elements in a seeded layout: perhaps with gaps, flipped, or in another order of axes.
template <class T>
struct laid_out {
  laid_out(const extents& shape, std::mt19937& random, bool is_plain, int most, T scale = 1) {
    const auto sometimes = [&](unsigned in) { return !is_plain && random() % in == 0; };
    list<std::size_t> order(shape.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    if (sometimes(3)) std::shuffle(order.begin(), order.end(), random);
    extents strides(shape.size());
    int64_t size = sometimes(8) ? 2 : 1, first = sometimes(2) ? up_to(random, 3) : 0;
    std::ranges::reverse(order);
    for (const std::size_t axis : order) {
      const bool flips = sometimes(8);
      strides[axis] = flips ? -size : size;
      if (flips) first += size * (shape[axis] - 1);
      size *= shape[axis] + (sometimes(4) ? up_to(random, 4) : 0);
    }
    memory = drawn<T>({size + 3}, random, -most, most, scale);
    start = first, steps = strides, sizes = shape;
  }

  strided<T> elements() { return wrap<space>(memory.data() + start, sizes, steps); }

  array_of<T> memory;
  int64_t start = 0;
  extents steps, sizes;
};

struct problem {
  extents shape;
  list<int> axes;
  bool is_plain;
};

/// Every way to cover a row, along rows and along columns, and then seeded shapes and axes.
list<problem> problems(int seeded) {
  list<problem> all;
  for (const int64_t n :
       on_device ? extents{1, 2, 7, 8, 12, 33, 64, 129, 256, 1000, 2049, 5120, 20'001, 40'000}
                 : extents{1, 7, 2049, 40'000}) {
    const int64_t rows = (on_device ? 140'000 : 40'000) / n + 2;
    all.push_back({{rows, n}, {1}, true});
    all.push_back({{n, rows}, {0}, true});
    if (on_device) all.push_back({{3, n}, {1}, false});
  }
  all.push_back({{2, on_device ? 600'001 : 140'001}, {1}, true});
  std::mt19937 random(1);
  for (int k = 0; k < seeded; ++k) {
    problem next{extents(1 + random() % 5), {}, false};
    for (int axis = 0; int64_t& extent : next.shape) {
      extent = up_to(random, next.shape.size() < 3 ? 300 : next.shape.size() < 4 ? 40 : 8);
      if (random() % 3 == 0) next.axes.push_back(axis);
      ++axis;
    }
    if (next.axes.empty()) next.axes.push_back(static_cast<int>(random() % next.shape.size()));
    all.push_back(next);
  }
  return all;
}

/// The row-major positions of the elements of each row.
list<list<std::size_t>> rows_of(const problem& given) {
  int64_t count = 1, length = 1;
  for (const int64_t extent : given.shape) count *= extent;
  for (const int axis : given.axes) length *= given.shape[static_cast<std::size_t>(axis)];
  list<list<std::size_t>> rows(static_cast<std::size_t>(count / length));
  for (int64_t position = 0; position < count; ++position) {
    int64_t row = 0, weight = 1, left = position;
    for (auto axis = static_cast<int>(given.shape.size()); axis-- > 0;) {
      const int64_t extent = given.shape[static_cast<std::size_t>(axis)];
      if (std::ranges::count(given.axes, axis) == 0) {
        row += left % extent * weight;
        weight *= extent;
      }
      left /= extent;
    }
    rows[static_cast<std::size_t>(row)].push_back(static_cast<std::size_t>(position));
  }
  return rows;
}

/// The largest error, in units of `floor` plus the size of the expected value.
template <class T>
double worst_error(const list<T>& found, const list<double>& expected, double floor = 0) {
  REQUIRE(found.size() == expected.size());
  double worst = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const double error = std::abs(found[i] - expected[i]) / (floor + std::abs(expected[i]));
    if (!(error <= worst)) worst = std::isnan(error) ? 1 : error;
  }
  return worst;
}

TEST_CASE("softmax and logsumexp match plain loops, at any length, axes and strides") {
  std::mt19937 random(2);
  for (const problem& given : problems(60)) {
    INFO(doctest::toString(given.shape), doctest::toString(given.axes));
    laid_out<float> x(given.shape, random, given.is_plain, 4000, 0x1p-9F);
    laid_out<float> y(given.shape, random, given.is_plain, 1);
    const list<float> in = values(x.elements());
    list<double> shares(in.size()), logarithms;
    for (const auto& row : rows_of(given)) {
      double total = 0;
      for (const std::size_t at : row) total += shares[at] = std::exp(double{in[at]});
      for (const std::size_t at : row) shares[at] /= total;
      logarithms.push_back(std::log(total));
    }
    CHECK(worst_error(values(logsumexp(x.elements(), given.axes)), logarithms, 1) < 1e-6);

    y.elements() = 0;
    const list<float> around = values(y.memory);
    y.elements() = softmax(x.elements(), given.axes);
    CHECK(worst_error(values(y.elements()), shares) < 1e-6);
    y.elements() = 0;
    CHECK(values(y.memory) == around);

    x.elements() = softmax(x.elements(), given.axes);
    CHECK(worst_error(values(x.elements()), shares) < 1e-6);
  }
}

TEST_CASE("many rows give what a few of them give") {
  std::mt19937 random(10);
  const list<int> last{-1};
  for (const int64_t n : {9, 12, 257, 1024, 5120}) {
    const auto few = drawn<float>({1, 3, n}, random, -4000, 4000, 0x1p-9F);
    const int64_t copies = (on_device ? 1'000'000 : 30'000) / n;
    const array_of<float> many = broadcast_to(few, extents{copies, 3, n});
    const array_of<float> shares = softmax(few, last), turned = transpose(many);
    CHECK(allclose(eval(softmax(many, last)), shares, 1e-6, 0));
    const array_of<float> back = transpose(eval(softmax(turned, list<int>{0})));
    CHECK(allclose(back, shares, 1e-6, 0));
  }
}

TEST_CASE("a part that only looks like the operand of a sum is computed itself") {
  std::mt19937 random(8);
  const list<int> last{-1};
  for (const int64_t n : {33, 64}) {
    const auto a = drawn<float>({50, n}, random, -9, 9), b = drawn<float>({50, n}, random, -9, 9);
    const auto powers = [&](const array_of<float>& x) {
      return exp(x - max(a, last, keepdims, deferred));
    };
    const list<float> above = values(powers(b)), below = values(powers(a));
    list<double> expected;
    for (auto row = below.begin(); row != below.end(); row += n) {
      const double total = std::accumulate(row, row + n, 0.0);
      for (int64_t k = 0; k < n; ++k) expected.push_back(above[expected.size()] / total);
    }
    const auto found = values(powers(b) / sum(powers(a), last, keepdims, deferred));
    CHECK(worst_error(found, expected) < 1e-6);
  }
}

TEST_CASE("positions and counters are those of the whole row") {
  std::mt19937 random(9);
  for (const int64_t n : {5, 8, 400, 5000, 30'000}) {
    const array_of<int, 2> x(drawn<int>({21, n}, random, 0, 99'999));
    const auto column = arange(n);
    const array_of<int64_t, 2> best = argmin(x - column, 1, keepdims);
    CHECK(values(column - argmin(x - column, 1, keepdims, deferred)) == values(column - best));
  }
}

TEST_CASE("rows with NaN, infinities or no elements give what SciPy gives") {
  constexpr float inf = std::numeric_limits<float>::infinity();
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const list<int> last{-1};
  const auto x = from_values<float>(
      {1, nan, inf, 1, -inf, -inf, inf, nan, -inf, 5, 1e30F, 1e30F, 0, -40, inf, inf},
      extents{8, 2});
  const list<float> shares = values(softmax(x, last)), logs = values(logsumexp(x, last));
  CHECK(std::all_of(shares.begin(), shares.begin() + 8, [](float a) { return std::isnan(a); }));
  CHECK(list<float>(shares.begin() + 8, shares.begin() + 13) == list<float>{0, 1, 0.5, 0.5, 1});
  CHECK((std::isnan(logs[0]) && std::isnan(logs[3])));
  CHECK(list<float>{logs[1], logs[2], logs[4], logs[5], logs[7]} ==
        list<float>{inf, -inf, 5, 1e30F, inf});
  CHECK(std::abs(logs[6] / 4.248354255291589e-18 - 1) < 1e-6);

  const auto no_columns = from_values<float>({}, extents{3, 0});
  CHECK(values(logsumexp(no_columns, last)) == list<float>(3, -inf));
  CHECK_THROWS_WITH_AS(static_cast<void>(softmax(no_columns, last)),
                       doctest::Contains("softmax: shape (3, 0) has no elements"), value_error);
  CHECK(values(softmax(from_values<float>({}, extents{0, 3}), last)).empty());
  CHECK_THROWS_WITH_AS(static_cast<void>(softmax(x, 2)), doctest::Contains("softmax: axis 2"),
                       index_error);
  CHECK_THROWS_AS(static_cast<void>(logsumexp(x, {1, -1})), index_error);
  CHECK(logsumexp(x, 0, keepdims).shape() == shape_t<2>{1, 2});
  static_assert(std::same_as<value_t<decltype(softmax(array_of<std::uint8_t, 1>()))>, double>);
}

template <class T>
auto normalised(const strided<T>& x, const list<int>& axes, const array_of<T>& gain) {
  return (x - mean(x, axes, keepdims, deferred)) / stddev(x, axes, keepdims, deferred, ddof(-1)) *
         gain;
}

TEST_CASE_TEMPLATE("a layer norm keeps deviations that are far below the mean", T, float, double) {
  constexpr double epsilon = std::numeric_limits<T>::epsilon();
  std::mt19937 random(3);
  for (const problem& given : problems(20)) {
    INFO(doctest::toString(given.shape), doctest::toString(given.axes));
    laid_out<T> x(given.shape, random, given.is_plain, 3);
    const list<T> in = values(x.elements());
    const auto gain = drawn<T>({given.shape.back()}, random, 1, 9);
    const list<T> gains = values(gain);
    // The mean rounds to a whole number, and the deviation is about 2.
    x.elements() += static_cast<T>(1.5 / epsilon);
    const list<T> found = values(normalised(x.elements(), given.axes, gain));
    double worst = 0;
    for (const auto& row : rows_of(given)) {
      const auto length = static_cast<double>(row.size());
      double centre = 0, squares = 0;
      for (const std::size_t at : row) centre += in[at];
      for (const std::size_t at : row) squares += in[at] * in[at];
      const double spread = std::sqrt((squares - centre * centre / length) / (length + 1));
      for (const std::size_t at : row) {
        if (spread == 0) continue;
        const double distance = found[at] * spread / gains[at % gains.size()];
        const double whole = std::round(distance);
        const bool is_near = std::abs(in[at] - whole - centre / length) <= 0.5;
        worst = std::max(worst, is_near ? std::abs(distance - whole) : 1);
      }
    }
    CHECK(worst < 64 * epsilon);
  }
}

TEST_CASE("a deferred deviation of doubles survives squares that overflow or underflow") {
  const list<int> last{-1};
  const auto gain = from_values<double>({1}, extents{1});
  for (const double scale : {0x1p600, 0x1p-600}) {
    // The longer row is too long to be fused.
    for (const std::size_t n : {24U, 120'408U}) {
      list<double> signs(n, scale);
      std::fill_n(signs.begin(), n / 2, -scale);
      auto x = from_values(signs, extents{1, std::ssize(signs)});
      const strided<double> all = x;
      const double expected = std::sqrt(static_cast<double>(n + 1) / static_cast<double>(n));
      CHECK(std::abs(values(normalised(all, last, gain)).back() - expected) < 1e-15);
    }
  }
}

struct either_bits {
  WEFT_HD std::int8_t operator()(std::int8_t a, std::int8_t b) const {
    return static_cast<std::int8_t>(a ^ b);
  }
};

TEST_CASE("every reduction gives its eager values when deferred, at a row's elements or once") {
  std::mt19937 random(4);
  const auto mixed = [](const auto& x, const list<int>& axes, auto... options) {
    return sum(x, axes, options...) + 3 * prod(x, axes, options...) + min(x, axes, options...) +
           5 * argmax(x, axes, options...) + any(x, axes, options...) +
           7 * count_nonzero(x, axes, options...) + reduce(x, 0, either_bits{}, axes, options...);
  };
  for (const problem& given : problems(60)) {
    INFO(doctest::toString(given.shape), doctest::toString(given.axes));
    laid_out<std::int8_t> memory(given.shape, random, given.is_plain, 120);
    const auto x = memory.elements();
    const auto eager = eval(mixed(x, given.axes, keepdims));
    CHECK(values(mixed(x, given.axes, deferred)) == values(eager));
    auto spread = empty<int64_t, space>(given.shape);
    assign(spread, mixed(x, given.axes, keepdims, deferred));
    CHECK(values(spread) == values(broadcast_to(eager, given.shape)));
  }
}

using matrix = array_of<int64_t, 2>;

auto totals(const auto& e, int axis) { return sum(e, axis, keepdims, deferred); }

TEST_CASE("reductions that do not share the destination's rows are still right") {
  std::mt19937 random(5);
  const matrix a(drawn<int64_t>({37, 37}, random, -99, 99));
  const matrix b(drawn<int64_t>({37, 37}, random, -99, 99));
  const matrix rows = sum(a, 1, keepdims), columns = sum(a, 0, keepdims);
  const auto check = [&](const auto& p, const auto& q, const matrix& its_p, const matrix& its_q) {
    CHECK(values(b * p - q) == values(b * its_p - its_q));
  };
  const auto lazy = totals(a, 1);
  check(lazy, totals(a, 0), rows, columns);
  check(lazy, totals(b, 1), rows, sum(b, 1, keepdims));
  check(lazy, transpose(lazy), rows, transpose(rows));
  check(lazy, transpose(totals(a, 0)), rows, transpose(columns));
  check(lazy, flip(lazy, 0), rows, flip(rows, 0));
  check(lazy, lazy(slice(5, 6)), rows, rows(slice(5, 6)));
  check(lazy, totals(a(_, slice(20)), 1), rows, sum(a(_, slice(20)), 1, keepdims));
  check(lazy, sum(a, {0, 1}, keepdims, deferred), rows, sum(a, {0, 1}, keepdims));
  check(lazy, roll(lazy, 3, 0), rows, roll(rows, 3, 0));
  CHECK(item(lazy(7, 0)) == item(rows(7, 0)));

  for (const int inner : {0, 1}) {
    const auto nested = b * totals(a, inner);
    const matrix expected = sum(b * sum(a, inner, keepdims), 1, keepdims);
    CHECK(values(sum(nested, 1, keepdims)) == values(expected));
    CHECK(values(totals(nested, 1)) == values(expected));
  }
  const auto moved = [&](int by) { return totals(a + by, 1); };
  CHECK(values(moved(0) + moved(1) + moved(2) + moved(3) + moved(4) + moved(1)) ==
        values(6 * rows + 11 * 37));
}

/// `e` with its rows and its columns scaled in turn, `Times` times.
template <int Times>
auto balanced(const auto& e) {
  if constexpr (Times == 0) {
    return e;
  } else {
    return balanced<Times - 1>(e / sum(e, Times % 2, keepdims, deferred));
  }
}

TEST_CASE("reductions nest to any depth, in a type that stops doubling") {
  array_of<double, 2> a = reshape(arange(1.0, 13.0), {3, 4});
  const auto lazy = values(balanced<5>(a));
  for (int left = 5; left > 0; --left) a /= sum(a, left % 2, keepdims);
  const auto eager = values(a);
  for (std::size_t i = 0; i < eager.size(); ++i) CHECK(lazy[i] == doctest::Approx(eager[i]));
  using deep = detail::form_t<decltype(balanced<5>(a))>::node_type;
  static_assert(detail::folds_in<deep>::all::size == 15);
}

TEST_CASE("a destination that overlaps a deferred operand gets the result of evaluating first") {
  std::mt19937 random(6);
  const matrix start(drawn<int64_t>({300, 300}, random, -99, 99));
  const auto all = [](matrix& a) { return a(_, _); };
  const auto turned = [](matrix& a) { return transpose(a); };
  const auto flipped = [](matrix& a) { return flip(a, 0); };
  using part = view<int64_t, 2, space> (*)(matrix&);
  for (const part read : {part{all}, part{turned}, part{flipped}}) {
    matrix a = start;
    const matrix expected = a - sum(read(a), 1, keepdims);
    a -= totals(read(a), 1);
    CHECK(values(a) == values(expected));
  }
  matrix a = start;
  a(_, slice(4, 5)) = totals(a, 1);
  CHECK(values(a(_, 4)) == values(sum(start, 1)));
  CHECK_THROWS_AS(a(slice(5)) = totals(a, 1), shape_error);
}

TEST_CASE("a deferred reduction keeps its operand, and reads it when it is used") {
  const auto of_temporary = totals(matrix{{1, 2}, {3, 4}}, 1);
  CHECK(values(of_temporary) == list<int64_t>{3, 7});
  matrix a{{1, 2}, {3, 4}};
  const auto later = totals(a, 1);
  a += 1;
  CHECK(values(later) == list<int64_t>{5, 9});
  CHECK(item(dot(a(0), a(1), deferred)) == 23);
  CHECK(values(totals(a(_, slice(0)), 1)) == list<int64_t>{0, 0});
  CHECK_THROWS_AS(static_cast<void>(min(a(_, slice(0)), 1, deferred)), value_error);
}

#ifdef __CUDACC__

template <class Work>
std::size_t launches_of(const Work& work) {
  return nodes_of(own_capture(work), cudaGraphNodeTypeKernel).size();
}

TEST_CASE("rows that fit are one kernel, and longer ones a kernel for each different reduction") {
  std::mt19937 random(7);
  for (const problem& given : list<problem>{{{999, 9}, {1}, true},
                                            {{64, 16'385}, {1}, true},
                                            {{300, 200}, {0}, true},
                                            {{4, 5, 6, 7}, {2, 3}, true},
                                            {{2, 1 << 20}, {1}, true}}) {
    laid_out<float> x(given.shape, random, true, 9);
    const auto in = x.elements();
    const auto gain = drawn<float>({1}, random, 1, 9);
    auto y = empty<float, space>(given.shape);
    const bool fits = given.shape.back() < 1 << 20;
    CHECK(launches_of([&] { y = softmax(in, given.axes); }) == (fits ? 1 : 3));
    CHECK(launches_of([&] { y = normalised(in, given.axes, gain); }) == (fits ? 1 : 3));

    const list<float> twice = values(softmax(eval(softmax(in, given.axes)), given.axes));
    const graph step = capture([&] { y = softmax(y, given.axes); });
    y = in;
    step.launch(), step.launch();
    CHECK(values(y) == twice);
  }
}

TEST_CASE("rows reach past 2^32 elements" * doctest::test_suite("huge")) {
  constexpr int64_t rows = 1'100'000, columns = 4001;
  auto a = empty<std::int8_t, space>({rows, columns});
  a = 1;
  a(rows - 1, 77) = 5;
  a -= max(a, 1, keepdims, deferred);
  CHECK(item(count_nonzero(a)) == columns - 1);
  CHECK(item(a(rows - 1, columns - 1)) == -4);
}

#else

struct counted {
  std::atomic<int64_t>* calls;
  int64_t operator()(int64_t a) const { return ++*calls, a; }
};

TEST_CASE("a reduction that is reused, or spelled twice, is computed once") {
  for (const int64_t columns : {100, 200'000}) {
    std::atomic<int64_t> calls = 0;
    const auto a = ones<int64_t>({3, columns});
    const auto total = [&] { return totals(map(counted{&calls}, a), 1); };
    const auto reused = total();
    CHECK(values(a * reused + reused * total()) ==
          list<int64_t>(static_cast<std::size_t>(a.size()), columns + columns * columns));
    CHECK(calls == a.size());
  }
}

#endif

}  // namespace
}  // namespace deferred_tests
