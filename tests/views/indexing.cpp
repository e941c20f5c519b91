// The lazy indexing functions against NumPy, seen through random transposes and slices.
#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "support/numpy.hpp"

namespace indexing_tests {

using namespace testing;
using namespace weft;
using std::int64_t;
using std::to_string;
using extents = std::vector<int64_t>;

constexpr std::pair<pad_mode, const char*> modes[] = {{pad_mode::constant, "'constant'"},
                                                      {pad_mode::edge, "'edge'"},
                                                      {pad_mode::wrap, "'wrap'"},
                                                      {pad_mode::reflect, "'reflect'"}};

/// Seeded choices, and the oracle that hears of them. Inlining these only slows the build.
struct trial {
  numpy_check numpy;
  std::mt19937 random{2024};

  [[gnu::noinline]] int between(int low, int64_t high) {
    return std::uniform_int_distribution<int>(low, static_cast<int>(high))(random);
  }

  /// Mostly small extents, and often one that spans several blocks.
  [[gnu::noinline]] extents shape(int least = 1) {
    extents result(static_cast<std::size_t>(between(1, 3)));
    for (int64_t& extent : result) extent = between(least, 6);
    const int64_t longest[] = {6, 40, 300, 2500};
    on(result, between(0, std::ssize(result) - 1)) = between(least, longest[between(0, 3)]);
    return result;
  }

  static int64_t& on(extents& shape, int axis) {
    return *((axis < 0 ? shape.end() : shape.begin()) + axis);
  }

  int axis(int64_t rank) { return between(static_cast<int>(-rank), rank - 1); }

  template <class T>
  [[gnu::noinline]] array_of<T> let(const std::string& name, const extents& shape, int low = -99,
                                    int64_t high = 99) {
    auto result = seeded<T>(shape, static_cast<unsigned>(random()), low, static_cast<int>(high));
    numpy.let(name, result);
    return result;
  }

  struct rearrangement {
    extents order;
    int start;
    int step;
  };

  /// An order of the axes and a slice of the first, which are appended to `code`.
  [[gnu::noinline]] rearrangement shuffle(std::string& code, int rank) {
    extents order(static_cast<std::size_t>(rank));
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    const int steps[] = {1, 1, -1, 2, -3};
    const int step = steps[between(0, 4)];
    const int start = step > 0 ? between(0, 1) : -between(1, 2);
    code +=
        ".transpose" + python_tuple(order) + "[" + to_string(start) + "::" + to_string(step) + "]";
    return {order, start, step};
  }

  /// A rearranged `e` keeps its type at `dyn` rank.
  template <class E>
  [[gnu::noinline]] auto shuffled(std::string& code, const E& e) {
    const auto [order, start, step] = shuffle(code, e.rank());
    return transpose(e, order)(slice(start, _, step));
  }

  template <class E>
  [[gnu::noinline]] void expect(std::string code, const E& e) {
    numpy.expect(code, e);
    if (e.rank() == 0) return;
    const auto once = shuffled(code, e);
    const auto twice = shuffled(code, once);
    numpy.expect(code, twice);
  }
};

constexpr int rounds = 60;

TEST_CASE("take and take_along_axis match NumPy") {
  trial t;
  for (int round = 0; round < rounds; ++round) {
    extents shape = t.shape();
    const auto a = t.let<float>("a", shape);
    const int axis = t.axis(a.rank());
    const auto extent = static_cast<int>(a.shape(axis));
    const extents picks[] = {{}, {0}, {t.between(1, 200)}, {3, t.between(1, 20)}};
    const auto i = t.let<int>("i", picks[round % 4], -extent, extent - 1);
    t.expect("np.take(a, i, " + to_string(axis) + ")", take(a, i, axis));
    t.expect("np.take(a, i)", take(a, i));

    for (int64_t& other : shape) other = t.between(0, 3) == 0 ? 1 : other;
    trial::on(shape, axis) = t.between(0, 40);
    const auto j = t.let<int>("j", shape, -extent, extent - 1);
    t.expect("np.take_along_axis(a, j, " + to_string(axis) + ")", take_along_axis(a, j, axis));
  }
  const auto row = t.let<float>("row", {1, 5});
  const auto j = t.let<int>("j", {4, 3}, -5, 4);
  t.expect("np.take_along_axis(row, j, -1)", take_along_axis(row, j));
  CHECK(t.numpy.agrees());
}

TEST_CASE("pad matches NumPy at any width") {
  trial t;
  for (int round = 0; round < 2 * rounds; ++round) {
    const auto [mode, name] = modes[round % 4];
    const auto a = t.let<float>("a", t.shape(mode == pad_mode::constant ? 0 : 1));
    std::vector<std::array<int, 2>> widths(a.shape().size());
    std::string code = "np.pad(a, (";
    for (auto& ends : widths) {
      const int widest[] = {0, 2, 2, 20};
      const int limit = widest[t.between(0, 3)];
      ends = {t.between(0, limit), t.between(0, limit)};
      code += python_tuple(ends) + ",";
    }
    code += std::string("), ") + name + (mode == pad_mode::constant ? ", constant_values=7)" : ")");
    t.expect(code, pad(a, widths, mode, 7));
  }
  const auto a = t.let<float>("a", {2, 3});
  t.expect("np.pad(a, 2)", pad(a, 2));
  t.expect("np.pad(a, (0, 300), 'wrap')", pad(a, {0, 300}, pad_mode::wrap));
  t.expect("np.pad(a, ((1, 2), (0, 3)), 'edge')", pad(a, {{1, 2}, {0, 3}}, pad_mode::edge));
  t.expect("np.pad(a, ((1, 2),), 'edge')", pad(a, {{1, 2}}, pad_mode::edge));
  const auto many = t.let<float>("many", {2, 1, 2, 3, 1, 2});
  t.expect("np.pad(many, 1, 'reflect')", pad(many, 1, pad_mode::reflect));
  const auto none = t.let<float>("none", {});
  t.expect("none", pad(none, 1));
  CHECK(t.numpy.agrees());
}

template <class E>
concept takes_nested_single_widths = requires(const E& e) { pad(e, {{1}, {2}}); };
static_assert(!takes_nested_single_widths<array_of<float>>, "NumPy does not read these as a pair");

TEST_CASE("concatenate and stack match NumPy") {
  trial t;
  for (int round = 0; round < rounds; ++round) {
    extents shape = t.shape(0);
    const auto rank = std::ssize(shape);
    const auto a = t.let<float>("a", shape);
    auto b = t.let<short>("b", shape);
    auto c = t.let<float>("c", shape);
    const int added = t.axis(rank + 1);
    t.expect("np.stack((a, b, c), " + to_string(added) + ")", stack(a, b, c, added));
    t.numpy.expect("np.stack((a, c, a), " + to_string(added) + ")",
                   stack(std::vector{a, c, a}, added));

    const int axis = t.axis(rank);
    trial::on(shape, axis) = t.between(0, 3);
    b = t.let<short>("b", shape);
    trial::on(shape, axis) = t.between(0, 1) == 0 ? 0 : t.between(0, 50);
    c = t.let<float>("c", shape);
    const std::string along = "), " + to_string(axis) + ")";
    t.expect("np.concatenate((c, b, a" + along, concatenate(c, b, a, axis));
    t.numpy.expect("np.concatenate((a, c, a" + along, concatenate(std::vector{a, c, a}, axis));
  }
  CHECK(t.numpy.agrees());
}

TEST_CASE("tile, repeat, diff, triu and tril match NumPy") {
  trial t;
  for (int round = 0; round < rounds; ++round) {
    const auto a = t.let<float>("a", t.shape(round % 8 == 0 ? 0 : 1));
    extents counts(static_cast<std::size_t>(t.between(0, 4)));
    for (int64_t& count : counts) count = t.between(round % 8 == 1 ? 0 : 1, 3);
    t.expect("np.tile(a, " + python_tuple(counts) + ")", tile(a, counts));
    const int axis = t.axis(a.rank());
    const int n = t.between(0, 5);
    const std::string arguments = "(a, " + to_string(n) + ", " + to_string(axis) + ")";
    t.expect("np.repeat" + arguments, repeat(a, n, axis));
    t.expect("np.diff" + arguments, diff(a, n, axis));
    if (a.size() > 500) continue;
    const int offset = t.between(-8, 8);
    t.expect("np.triu(a, " + to_string(offset) + ")", triu(a, offset));
    t.expect("np.tril(a, " + to_string(offset) + ")", tril(a, offset));
  }
  const auto a = t.let<float>("a", {2, 40});
  t.expect("np.diff(a, 32)", diff(a, 32));
  t.expect("np.diff(a, 1000)", diff(a, 1000));
  t.numpy.expect("np.repeat(a, 3)", repeat(a, 3));
  t.numpy.expect("a", triu(a, std::numeric_limits<int64_t>::min()));
  t.numpy.expect("a", tril(a, std::numeric_limits<int64_t>::max()));
  CHECK(t.numpy.agrees());
}

TEST_CASE("repeat takes a count for each slice") {
  trial t;
  for (int round = 0; round < rounds; ++round) {
    const auto a = t.let<float>("a", t.shape(0));
    const int axis = t.axis(a.rank());
    const auto n = t.let<int>("n", {round % 8 == 0 ? 1 : a.shape(axis)}, 0, 3);
    t.numpy.expect("np.repeat(a, n, " + to_string(axis) + ")", repeat(a, n, axis));
  }
  const auto a = t.let<float>("a", {3});
  t.numpy.expect("np.repeat(a, [2, 0, 1])", repeat(a, {2, 0, 1}));
  CHECK(t.numpy.agrees());
  constexpr int64_t vast = std::numeric_limits<int64_t>::max();
  CHECK_THROWS_AS((void)repeat(a, {2, -1, 1}), value_error);
  CHECK_THROWS_AS((void)repeat(a, {vast, vast, 3}), value_error);
  CHECK_THROWS_AS((void)repeat(a, {1, 2}, 0), shape_error);
}

TEST_CASE("searchsorted matches NumPy, with NaN last") {
  trial t;
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  constexpr float inf = std::numeric_limits<float>::infinity();
  const float kinds[] = {-inf, -2, -0.0F, 0, 0.1F, 1, 3, inf, nan};
  for (int round = 0; round < rounds; ++round) {
    list<float> rising;
    for (const float kind : kinds)
      rising.insert(rising.end(), t.random() % 3 * static_cast<std::size_t>(round), kind);
    const array_of<float> sorted = from_values(rising);
    const extents shape = t.shape(0);
    list<double> sought(static_cast<std::size_t>(empty<bool>(shape).size()));
    for (double& value : sought) value = t.between(0, 3) == 0 ? 0.1 : kinds[t.between(0, 8)];
    const auto v = from_values(sought, shape);
    t.numpy.let("s", sorted);
    t.numpy.let("v", v);
    t.expect("np.searchsorted(s, v)", searchsorted(sorted, v));
    t.expect("np.searchsorted(s, v, 'right')", searchsorted(sorted, v, search_side::right));
  }
  CHECK(t.numpy.agrees());
}

TEST_CASE("searchsorted compares mixed types exactly") {
  constexpr int64_t odd = (int64_t{1} << 53) + 1;
  constexpr int64_t top = std::numeric_limits<int64_t>::max();
  const auto whole = from_values<int64_t>({-1, odd - 1, odd, top});
  const auto real = from_values<double>({0x1p53, 0x1p63});
  CHECK(values(searchsorted(whole, real)) == list<int64_t>{1, 4});
  CHECK(values(searchsorted(whole, real, search_side::right)) == list<int64_t>{2, 4});
  CHECK(item(searchsorted(whole, std::uint64_t{odd})) == 2);
  CHECK(item(searchsorted(whole, ~std::uint64_t{0})) == 4);
}

TEST_CASE("they nest, and take expressions") {
  trial t;
  for (int round = 0; round < rounds; ++round) {
    const auto [mode, name] = modes[round % 4];
    const array_of<std::complex<float>, 2> z =
        t.let<std::complex<float>>("z", {t.between(1, 9), t.between(2, 200)});
    const array_of<std::int8_t, 1> i = t.let<std::int8_t>("i", {t.between(1, 40)}, 0, 1);
    const auto inner = concatenate(roll(z, 3, 1) + z, diff(z)(slice(_, _, -1)), 1);
    const std::string code =
        std::string("np.pad(np.concatenate((np.roll(z, 3, 1) + z, np.diff(z)[::-1]), 1), 3, ") +
        name + ")";
    const auto padded = pad(inner, 3, mode);
    t.expect("np.take(" + code + ", np.take(i, i - 1) * 4 - 2, " + to_string(round % 3 - 1) + ")",
             take(padded, take(i, i - 1) * 4 - 2, round % 3 - 1));
    if constexpr (!on_device) {
      t.expect(code, padded);
      t.expect("np.roll(" + code + ".T, 5)", roll(transpose(padded), 5));
      t.expect("np.diff(np.tile(" + code + ", 2)[1:, 1:], 2, 0)",
               diff(tile(padded, 2)(slice(1, _), slice(1, _)), 2, 0));
      t.expect("np.pad(np.repeat(z, 20, 1)[:, 1:], 1, 'wrap')",
               pad(repeat(z, 20, 1)(_, slice(1, _)), 1, pad_mode::wrap));
      const std::string square =
          "np.take(np.pad(z, 300, " + std::string(name) + "), np.arange(40), 0)";
      t.expect("np.diagonal(" + square + ", 280)",
               diagonal(take(pad(z, 300, mode), arange(40), 0), 280));
    }
  }
  CHECK(t.numpy.agrees());
}

TEST_CASE("a reduction reads them, and checks their indices") {
  trial t;
  const array_of<int, 2> a = t.let<int>("a", {70, 300});
  array_of<int, 1> i = t.let<int>("i", {500}, -70, 69);
  const auto e = pad(take(a, i, 0), 2, pad_mode::reflect);
  for (const int axis : {0, 1}) {
    t.numpy.expect("np.pad(a[i], 2, 'reflect').sum(" + to_string(axis) + ")", sum(e, axis));
  }
  CHECK(t.numpy.agrees());
  i(slice(7, 8)) = 70;
  CHECK_THROWS_AS(values(sum(e, 0)), index_error);
}

TEST_CASE("vector maths inside a leaf has the bits that it has outside") {
  const array_of<double, 1> a = seeded<double>({301}, 1);
  const array_of<int, 1> i = seeded<int>({700}, 2, 0, 300);
  const auto outside = values(exp(a));
  list<double> expected = outside;
  for (const int index : values(i)) expected.push_back(outside[static_cast<std::size_t>(index)]);
  CHECK(values(concatenate(exp(a), take(exp(a), i))) == expected);
}

TEST_CASE("meshgrid broadcasts each operand along its axis") {
  trial t;
  const auto x = t.let<float>("x", {2, 2});
  const array_of<float, 1> y = t.let<float>("y", {3});
  const auto [x_xy, y_xy, z_xy] = meshgrid(x, y, arange(5));
  t.numpy.expect("np.meshgrid(x, y, range(5))[0]", x_xy);
  t.numpy.expect("np.meshgrid(x, y, range(5))[1]", y_xy);
  t.numpy.expect("np.meshgrid(x, y, range(5))[2]", z_xy);
  const auto [x_ij, y_ij] = meshgrid(x, array_of<float, 1>(y), grid_indexing::ij);
  t.numpy.expect("np.meshgrid(x, y, indexing='ij')[0]", x_ij);
  t.numpy.expect("np.meshgrid(x, y, indexing='ij')[1]", y_ij);
  t.numpy.expect("y", std::get<0>(meshgrid(y)));
  CHECK(t.numpy.agrees());
  static_assert(std::same_as<decltype(y_xy), const view<const float, 3, space>>);
}

}  // namespace indexing_tests
