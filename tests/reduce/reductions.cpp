// Reductions against NumPy: result types, axes, NaNs, empty operands, options and errors.
#include <cmath>
#include <complex>
#include <limits>

#include "support/numpy.hpp"

namespace reductions_tests {
namespace {

using namespace testing;
using namespace weft;

using axes = list<std::int64_t>;
using c64 = std::complex<float>;
constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double inf = std::numeric_limits<double>::infinity();

template <class T>
void record_all(numpy_check& numpy, const array_of<T>& a, const axes& along) {
  const std::string arguments = "(a, axis=" + python_tuple(along) + ")";
  // NumPy adds along outer axes in turn, so its own error counts too.
  constexpr double ulps = 64;
  numpy.expect("np.sum" + arguments, sum(a, along), ulps);
  numpy.expect("np.prod" + arguments, prod(a, along), ulps);
  numpy.expect("np.mean" + arguments, mean(a, along), ulps);
  numpy.expect("np.var" + arguments, var(a, along), ulps);
  numpy.expect("np.std" + arguments, stddev(a, along), ulps);
  numpy.expect("np.linalg.vector_norm" + arguments, norm(a, along), ulps);
  numpy.expect("np.any" + arguments, any(a, along));
  numpy.expect("np.all" + arguments, all(a, along));
  numpy.expect("np.count_nonzero" + arguments, count_nonzero(a, along));
  if constexpr (!detail::complex_number<T>) {
    numpy.expect("np.min" + arguments, min(a, along));
    numpy.expect("np.max" + arguments, max(a, along));
    if (along.size() == 1) {
      const std::string axis = "(" + std::to_string(along[0]) + ")";
      numpy.expect("a.argmin" + axis, argmin(a, along));
      numpy.expect("a.argmax" + axis, argmax(a, along));
    }
  }
}

template <class... Ts>
void record_types(numpy_check& numpy) {
  const auto record = [&](const auto& a) {
    numpy.let("a", a);
    for (const axes& along : {axes{}, {0}, {1}, {-1}, {2, 0}, {0, 1, 2}})
      record_all(numpy, a, along);
  };
  (record(seeded<Ts>({2, 3, 19}, 1, -2, 2)), ...);
}

TEST_CASE("every reduction has NumPy's type and values") {
  numpy_check numpy;
  record_types<std::int8_t, c64>(numpy);
  if constexpr (!on_device) {
    record_types<bool, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
                 std::int64_t, std::uint64_t, float, std::complex<double>>(numpy);
  }
  auto a = seeded<double>({5, 40, 37}, 2, -2, 2);
  a(0, 3, 20) = a(0, 3, 35) = a(4, 3, 20) = nan;
  a(1, 0, 36) = a(1, 7, 36) = inf;
  a(2, slice(_, _, 2), _) = -inf;
  numpy.let("a", a);
  for (const axes& along : {axes{0}, {1}, {2}, {0, 1, 2}}) record_all(numpy, a, along);
  CHECK(numpy.agrees());
}

TEST_CASE("the ranks of results are static where those of the arguments are") {
  const array_of<double, 3> a = seeded<double>({2, 3, 4}, 3);
  static_assert(std::same_as<decltype(sum(a)), array_of<double, 0>>);
  static_assert(std::same_as<decltype(sum(a, 1)), array_of<double, 2>>);
  static_assert(std::same_as<decltype(sum(a, {0, 2})), array_of<double, 1>>);
  static_assert(std::same_as<decltype(sum(a, axes{0})), array_of<double>>);
  numpy_check numpy;
  numpy.let("a", a);
  numpy.expect("a.sum(keepdims=True)", sum(a, keepdims), 8);
  numpy.expect("a.sum((0, -1), keepdims=True)", sum(a, {0, -1}, keepdims), 8);
  numpy.expect("a", sum(a, {}));
  numpy.expect("a[1, 2, 3]", max(a(slice(1, 2), 2, 3)));
  numpy.expect("a.max()", sum(max(a)));
  numpy.expect("a.argmax()", argmax(a));
  numpy.expect("a.T.argmin(keepdims=True)", argmin(transpose(a), keepdims));
  numpy.expect("a.transpose(1, 0, 2).reshape(3, 8).argmax(1)", argmax(a, {0, 2}));
  numpy.expect("a.var(1, ddof=1, keepdims=True)", var(a, 1, keepdims, ddof(1)), 8);
  numpy.expect("a.std(0, ddof=5)", stddev(a, 0, ddof(5)));
  CHECK(numpy.agrees());
}

TEST_CASE("braces are axes beside std::min and std::max too") {
  using std::max;
  using std::min;
  const auto a = from_values<double>({1, 2, 3, 4}, axes{2, 2});
  CHECK(values(max(a, {0})) == list<double>{3, 4});
  CHECK(min(a, {0, 1}, keepdims).shape() == axes{1, 1});
}

TEST_CASE("reductions give the values that other libraries have got wrong") {
  const auto none = zeros<double, space>({0, 2});
  CHECK(mean(none, 1).shape() == axes{0});
  CHECK(max(none, 1).shape() == axes{0});
  CHECK(values(isnan(mean(none, 0))) == list<bool>{true, true});
  CHECK(values(sum(none, 0)) == list<double>{0, 0});
  CHECK(item(prod(none)) == 1);
  CHECK(all(none));
  CHECK_FALSE(any(none));
  CHECK_THROWS_WITH_AS(
      max(none, 0),
      "max: shape (0, 2) has no elements along the reduced axes, and there is no identity",
      value_error);
  CHECK_THROWS_AS(argmin(none), value_error);

  CHECK(item(sum(array_of<bool>{true, true, false})) == 2);
  CHECK(item(sum(array_of<std::uint8_t>{200, 200})) == 400);
  const array_of<double> holed{1, nan, 3, nan};
  CHECK(std::isnan(item(max(holed))));
  CHECK(item(argmax(holed)) == 1);
  CHECK(item(argmin(holed)) == 1);
  CHECK(item(min(array_of<double>{inf, inf})) == inf);
  CHECK(item(argmin(array_of<double>{inf, inf})) == 0);
  CHECK(item(var(array_of<double>{1e9 + 1, 1e9 + 3})) == 1);
}

TEST_CASE("into writes a view of any strides, which may be part of the operand") {
  auto a = seeded<double>({300, 300}, 4);
  auto wide = zeros<double, space>({300, 2});
  numpy_check numpy;
  numpy.let("a", a);
  const auto written = max(a, 0, into(wide(slice(_, _, -1), 1)));
  CHECK(written.data() == wide.data() + 599);
  numpy.expect("np.stack([np.zeros(300), a.max(0)[::-1]], 1)", wide);
  max(a, 0, into(a(_, 7)));
  numpy.expect("np.where(np.arange(300) == 7, a.max(0)[:, None], a)", a);

  // A wider destination widens the sum.
  auto total = zeros<double, space>({});
  sum(array_of<float, 1>{1e8F, 1, 1}, into(total));
  CHECK(item(total) == 1e8 + 2);
  CHECK(numpy.agrees());
}

TEST_CASE("a bad axis or destination is refused before anything is written") {
  const auto a = ones<double, space>({2, 3});
  auto out = zeros<double, space>({3});
  CHECK_THROWS_WITH_AS(sum(a, 2), "sum: axis 2 is out of range for rank 2", index_error);
  CHECK_THROWS_WITH_AS(mean(a, {1, -1}), "mean: axes (1, -1) repeat axis 1", index_error);
  CHECK_THROWS_WITH_AS(max(a, 1, into(out)),
                       "max: into() has shape (3,), but the result has shape (2,)", shape_error);
  CHECK_THROWS_AS(max(a, 0, into(wrap<space>(out.data(), {3}, {0}))), shape_error);
  CHECK(values(out) == list<double>{0, 0, 0});
  CHECK_THROWS_WITH_AS(dot(out, out(slice(1))),
                       "dot: shapes (3,) and (1,) must have rank 1 and one length", shape_error);
  CHECK_THROWS_WITH_AS(vdot(a, out), "vdot: shapes (2, 3) and (3,) differ in size", shape_error);
}

TEST_CASE("inner products keep the promoted type, and vdot conjugates and flattens") {
  const auto z = seeded<c64>({6, 50}, 5);
  const auto w = seeded<c64>({50, 6}, 6);
  const auto n = seeded<std::int8_t>({999}, 7);
  numpy_check numpy;
  numpy.let("z", z);
  numpy.let("w", w);
  numpy.let("n", n);
  numpy.expect("np.vdot(z.T, w.reshape(3, -1))", vdot(transpose(z), w), 32);
  numpy.expect("np.dot(z[1], w[:, 2])", dot(z(1, _), w(_, 2)), 32);
  numpy.expect("np.dot(n, n[::-1])", dot(n, flip(n)));
  CHECK(numpy.agrees());
}

TEST_CASE("closeness and equality follow NumPy") {
  const array_of<double, 1> edges{0, 1e-9, 1e-7, 1, 1 + 9e-6, 1 + 2e-5, inf, -inf, nan};
  numpy_check numpy;
  numpy.let("e", edges);
  numpy.expect("np.isclose(e[:, None], e)", isclose(edges(_, newaxis), edges));
  numpy.expect("np.isclose(e[:, None], e, 1, 0, True)",
               isclose(edges(_, newaxis), edges, 1, 0, true));
  CHECK(numpy.agrees());
  CHECK_FALSE(allclose(edges, edges));
  CHECK(allclose(edges, edges, 0, 0, true));
  CHECK(allclose(edges(slice(2)), 0));
  CHECK_FALSE(array_equal(edges, edges));
  CHECK(array_equal(edges, edges, true));
  CHECK_FALSE(array_equal(edges(slice(1)), edges(newaxis, slice(1))));
}

struct larger_magnitude {
  template <class Complex>
  WEFT_HD Complex operator()(Complex a, Complex b) const {
    const auto size = [](Complex z) { return z.real() * z.real() + z.imag() * z.imag(); };
    return size(a) < size(b) ? b : a;
  }
};

struct common_bits {
  WEFT_HD int operator()(int a, int b) const { return a & b; }
};

TEST_CASE("a user's own reduction starts from its identity") {
  const auto z = seeded<c64>({70, 900}, 8);
  const auto n = seeded<int>({3, 4}, 9, -200, -1);
  numpy_check numpy;
  numpy.let("z", z);
  numpy.let("n", n);
  numpy.expect("z.flat[abs(z).argmax()]", reduce(z, 0, larger_magnitude{}));
  numpy.expect("np.take_along_axis(z, abs(z).argmax(0)[None], 0)",
               reduce(z, 0, larger_magnitude{}, {0}, keepdims));
  numpy.expect("np.bitwise_and.reduce(n, 1)", reduce(n, -1, common_bits{}, 1));
  numpy.expect("np.full(4, -1, np.int32)", reduce(n(slice(0), _), -1, common_bits{}, 0));
  CHECK(numpy.agrees());
}

}  // namespace
}  // namespace reductions_tests
