// put, scatter_add, bincount and histogram.
#include <cmath>
#include <complex>
#include <optional>

#include "support/numpy.hpp"

namespace scatter_tests {

using namespace testing;
using namespace weft;
using extents = list<std::int64_t>;

/// Scatters into `shape` along `axis`, or without one into its flattened elements.
template <class T>
void expect_scatters(numpy_check& numpy, const extents& shape, std::optional<int> axis,
                     const extents& index_shape, const extents& value_shape) {
  const auto a = seeded<T>(shape, 1);
  const auto extent = static_cast<int>(axis ? a.shape(*axis) : a.size());
  const auto i = seeded<std::int64_t>(index_shape, 2, -extent, extent - 1);
  const auto x = seeded<T>(value_shape, 3);
  numpy.let("a", a);
  numpy.let("i", i);
  numpy.let("x", x);
  std::string place = axis ? "b, (" : "b.reshape(-1), (";
  for (int skipped = 0; skipped < axis.value_or(0); ++skipped) place += "slice(None), ";
  // NumPy 2.4's add.at reads past values that need broadcasting to the indices.
  place += axis ? "i,), x)" : "i,), np.broadcast_to(x, i.shape).copy())";
  auto b = a;
  axis ? put(b, i, x, *axis) : put(b, i, x);
  numpy.expect("[b := a.copy(), np.ndarray.__setitem__(" + place + "][0]", b);
  b = a;
  axis ? scatter_add(b, i, x, *axis) : scatter_add(b, i, x);
  const std::string wide = detail::complex_number<T> ? "np.clongdouble" : "a.dtype";
  numpy.expect("[b := a.astype(" + (detail::floating<T> ? "np.longdouble" : wide) +
                   "), np.add.at(" + place + "][0].astype(a.dtype)",
               b, 16);
}

template <class T>
void expect_type(numpy_check& numpy) {
  expect_scatters<T>(numpy, {}, {}, {3}, {3});
  expect_scatters<T>(numpy, {4, 5}, {}, {0}, {});
  expect_scatters<T>(numpy, {4, 5}, {}, {6, 7}, {7});
  expect_scatters<T>(numpy, {3}, {}, {20'000}, {20'000});
  expect_scatters<T>(numpy, {300, 300}, {}, {70'000}, {70'000});
  expect_scatters<T>(numpy, {5, 300}, 0, {300}, {300, 300});
  expect_scatters<T>(numpy, {3, 2, 4}, 1, {40, 9}, {3, 40, 9, 4});
  expect_scatters<T>(numpy, {3, 0, 4}, 2, {2}, {1});
  expect_scatters<T>(numpy, {3, 6, 4}, 2, {}, {3, 1});
}

TEST_CASE("put and scatter_add agree with NumPy, where indices repeat too") {
  numpy_check numpy;
  expect_type<std::int8_t>(numpy);
  expect_type<std::int32_t>(numpy);
  expect_type<double>(numpy);
  expect_type<std::complex<float>>(numpy);
  CHECK(numpy.agrees());
}

TEST_CASE("a scatter writes through strides, and reads the old values of its destination") {
  array_of<std::int64_t, 2> a{{2, 0, 1}, {7, 8, 9}};
  put(flip(transpose(a)), array_of<std::int64_t, 1>{0, 3}, -1);
  CHECK(values(a) == extents{2, -1, 1, 7, 8, -1});
  put(a, a(0, _), a(0, _));
  CHECK(values(a) == extents{2, 1, 2, 7, 8, -1});
  scatter_add(a, a(0, _), a, -1);
  CHECK(values(a) == extents{2, 2, 6, 7, 16, 5});

  const auto repeated = wrap<space>(a.data(), {2, 2}, {0, 1});
  CHECK_THROWS_AS(put(repeated, a(0, slice(0, 1)), 0), shape_error);
  CHECK_THROWS_AS(put(a, a(0, slice(0, 2)), a(0, _)), shape_error);
  CHECK_THROWS_AS(put(a, a(0, _), 0, 2), index_error);
}

TEST_CASE("an index out of range is an error, and is never written to") {
  auto room = zeros<double, space>({9});
  const auto a = room(slice(3, 6));
  const auto x = ones<double, space>({2});
  for (const std::int64_t index : {3, -4}) {
    const array_of<std::int64_t, 1> i{index, index};
    const std::string cause = ": index " + std::to_string(index) + " is out of range for extent 3";
    CHECK_THROWS_WITH_AS((put(a, i, x), values(a)), ("put" + cause).c_str(), index_error);
    CHECK_THROWS_WITH_AS((scatter_add(a, i, x), values(a)), ("scatter_add" + cause).c_str(),
                         index_error);
  }
  CHECK_THROWS_AS(
      (put(a, array_of<std::uint64_t, 1>{~std::uint64_t{0}}, x(slice(0, 1))), values(a)),
      index_error);
  CHECK_THROWS_AS((put(a(slice(0, 0)), array_of<std::int64_t, 1>{0, 0}, x), values(a)),
                  index_error);
  CHECK(values(room) == list<double>(9, 0));
  CHECK_THROWS_AS((put(a, array_of<std::int64_t, 1>{1, 7}, x), values(a)), index_error);
  CHECK(values(a) == list<double>{0, on_device ? 1 : 0, 0});
}

TEST_CASE("scatter_add gives the same bits every time") {
  const auto i = seeded<std::int64_t>({100'000}, 4, 0, 40);
  const auto x = seeded<double>({100'000}, 5);
  const auto sums = [&] {
    auto a = zeros<double, space>({41});
    scatter_add(a, i, x);
    return values(a);
  };
  CHECK(sums() == sums());
}

TEST_CASE("scatter_add does not lose small terms in a large sum") {
  constexpr std::int64_t count = 20'000'000;
  auto cell = zeros<float, space>({1});
  scatter_add(cell, zeros<std::int64_t, space>({count}), 1);
  CHECK(values(cell) == list<float>{2e7F});

  // Two crowded rows among few or very many, beside one that gets a single term.
  list<std::int64_t> rows(20'001, 3);
  std::fill_n(rows.begin(), 10'000, -1);
  rows.back() = 0;
  for (const std::int64_t length : {5, 100'000}) {
    using c64 = std::complex<float>;
    auto a = full<c64, space>({length, 2}, c64(0x1p24F, 0));
    scatter_add(a, from_values(rows), c64(0.5F, 0.1F), 0);
    const list<c64> found = values(a);
    CHECK(found[0].imag() == 0.1F);
    CHECK(found[2] == c64(0x1p24F, 0));
    for (const c64 total : {found[6], found[7], found.back()}) {
      CHECK(total.real() == 0x1p24F + 5000);
      CHECK(std::abs(total.imag() - 1000) < 5e-3F);
    }
  }
  const auto same = zeros<std::int64_t, space>({1000});
  scatter_add(cell, same, from_values(list<float>(1000, INFINITY)));
  CHECK(values(cell) == list<float>{INFINITY});
}

TEST_CASE("weights add up as in a sum, whatever their type") {
  const array_of<std::int32_t> a{0, 0, 1};
  const array_of<std::uint8_t> bytes{200, 100, 7};
  CHECK(values(histogram(a, 2, bytes).counts) == list<std::uint64_t>{300, 7});
  CHECK(values(histogram(a, 2, array_of<bool>{true, true, false}).counts) == extents{2, 0});
  CHECK(values(bincount(a, bytes)) == list<double>{300, 7});
  const auto many = zeros<std::int32_t, space>({1'000'000});
  const auto tenths = full<float, space>({1'000'000}, 0.1F);
  CHECK(std::abs(values(histogram(many, 1, tenths).counts)[0] - 1e5F) < 0.5F);
  CHECK(std::abs(values(bincount(many, full<double, space>({1'000'000}, 0.1)))[0] - 1e5) < 1e-8);
}

TEST_CASE("scans, sorts, scatters and histograms over a range replay on new values") {
  auto x = zeros<double, space>({9000});
  auto order = zeros<std::int64_t, space>({9000});
  auto placed = zeros<double, space>({9000});
  auto counts = zeros<std::int64_t, space>({4});
  const graph step = capture<space>([&] {
    argsort(x, into(order));
    put(placed, order, x);
    scatter_add(placed, order, x);
    cumsum(order, into(order));
    counts = histogram(x, 4, {-9, 9}).counts;
  });
  numpy_check numpy;
  for (const unsigned seed : {1U, 2U}) {
    assign(x, seeded<double>({9000}, seed));
    step.launch();
    numpy.let("x", x);
    numpy.expect("x.argsort().cumsum()", order);
    numpy.expect("2 * x[x.argsort().argsort()]", placed);
    numpy.expect("np.histogram(x, 4, (-9, 9))[0]", counts);
  }
  CHECK(numpy.agrees());
}

/// Reads an array that weft does not know of.
struct mirrored_element {
  view<double, 1, space> from;

  WEFT_HD double operator()(std::int64_t j) const { return from.element(from.size() - 1 - j); }
};

TEST_CASE("a function among the values of put sees the target as it was") {
  array_of<double, 1> a = arange(3000.0);
  const auto expected = values(flip(a));
  put(a, arange(3000), map(mirrored_element{a}, arange(3000)));
  CHECK(values(a) == expected);
}

TEST_CASE("bincount agrees with NumPy") {
  numpy_check numpy;
  for (const auto& [size, most] : {std::pair{0, 0}, {1, 0}, {50, 9}, {70'000, 3}, {70'000, 9000}}) {
    const auto a = seeded<std::int32_t>({size}, 6, 0, most);
    const auto w = seeded<double>({size}, 7);
    numpy.let("a", a);
    numpy.let("w", w);
    numpy.expect("np.bincount(a)", bincount(a));
    numpy.expect("np.bincount(a, minlength=7)", bincount(a, 7));
    numpy.expect("np.bincount(a, w, 7).astype(float)", bincount(a, w, 7), 256);
  }
  CHECK(numpy.agrees());
  const array_of<std::int32_t> a{1, -2};
  CHECK_THROWS_WITH_AS((void)bincount(a), "bincount: the element -2 is negative", value_error);
  CHECK_THROWS_AS((void)bincount(a(slice(0, 1)), -1), value_error);
  CHECK_THROWS_AS((void)bincount(a(slice(0, 1)), array_of<double>{1, 2}), shape_error);
  CHECK_THROWS_AS((void)bincount(array_of<std::int32_t>(reshape(a, {1, 2}))), shape_error);
}

template <class Result>
void expect_histogram(numpy_check& numpy, const std::string& arguments, const Result& result,
                      double ulps = 0) {
  numpy.expect("np.histogram(a" + arguments + ")[0]", result.counts, ulps);
  numpy.expect("np.histogram(a" + arguments + ")[1]", result.edges);
}

TEST_CASE("histogram agrees with NumPy on each edge and on both sides of it") {
  numpy_check numpy;
  for (const int bins : {1, 7, 10, 9001}) {
    list<float> near;
    for (const float edge : values(linspace<float>(-0.3, 2.9, bins + 1))) {
      near.insert(near.end(), {std::nextafter(edge, -9.F), edge, std::nextafter(edge, 9.F)});
    }
    const std::string count = ", " + std::to_string(bins);
    numpy.let("a", from_values(near));
    expect_histogram(numpy, count, histogram(from_values(near), bins));
    near.insert(near.end(), {NAN, INFINITY, -INFINITY});
    const auto a = from_values(near);
    numpy.let("a", a);
    const auto result = histogram(a, bins, {-0.3, 2.9});
    expect_histogram(numpy, count + ", (-0.3, 2.9)", result);
    numpy.let("edges", result.edges);
    expect_histogram(numpy, ", edges", histogram(a, result.edges));
  }
  CHECK(numpy.agrees());
}

TEST_CASE("histogram agrees with NumPy on integers, weights, and ranges of no width") {
  numpy_check numpy;
  const array_of<double, 1> edges{-5, -1, -1, 0.5, 3};
  numpy.let("edges", edges);
  for (const extents& shape : {extents{}, {0}, {6, 7}, {300, 301}}) {
    const auto a = seeded<std::int32_t>(shape, 8);
    const auto w = seeded<float>(shape, 9, 1, 2);
    numpy.let("a", a);
    numpy.let("w", w);
    expect_histogram(numpy, "", histogram(a));
    expect_histogram(numpy, ", 3, (2, 2)", histogram(a, 3, {2, 2}));
    expect_histogram(numpy, ", 6, weights=w", histogram(a, 6, w), 2);
    expect_histogram(numpy, ", 6, (-3, 3), weights=w", histogram(a, 6, {-3, 3}, w), 2);
    // NumPy takes differences of a running sum here, which floats round badly.
    numpy.expect("np.histogram(a, edges, weights=w.astype(float))[0].astype(w.dtype)",
                 histogram(a, edges, w).counts, 2);
  }
  CHECK(numpy.agrees());
}

TEST_CASE("histogram refuses bins that cannot be made") {
  const array_of<float, 1> a{1, NAN};
  CHECK_THROWS_AS((void)histogram(a), value_error);
  CHECK_THROWS_AS((void)histogram(a, 0, {0, 1}), value_error);
  CHECK_THROWS_WITH((void)histogram(a, 1LL << 62, {0, 1}), doctest::Contains("histogram: "));
  CHECK_THROWS_WITH_AS((void)histogram(a, 2, {1, 0}),
                       "histogram: the range from 1 to 0 is not finite and rising", value_error);
  CHECK_THROWS_AS((void)histogram(a, 100, {1, 1.000001}), value_error);
  CHECK_THROWS_WITH_AS((void)histogram(a, array_of<float, 1>{1, 3, 2}),
                       "histogram: the edges must not fall, but 2 follows 3", value_error);
  CHECK_THROWS_AS((void)histogram(a, array_of<float, 1>()), shape_error);
}

}  // namespace scatter_tests
