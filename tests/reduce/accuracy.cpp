// Means, deviations, norms and long sums of values that plain floating arithmetic gets wrong.
#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>

#include "support/numpy.hpp"

namespace accuracy_tests {
namespace {

using namespace testing;
using namespace weft;

using c64 = std::complex<float>;
using c128 = std::complex<double>;

/// Whether every element is within `ulps` roundings of `expected`.
template <class E, class Real = value_t<E>>
bool all_near(const E& e, long double expected, long double ulps = 4) {
  const long double allowed = ulps * std::numeric_limits<Real>::epsilon() * std::abs(expected);
  return std::ranges::all_of(values(e), [&](Real x) { return std::abs(x - expected) <= allowed; });
}

template <class E>
bool all_are(const E& e, value_t<E> expected) {
  return std::ranges::all_of(values(e), [&](value_t<E> x) { return x == expected; });
}

/// Rows that are long, short, and in between.
const list<list<std::int64_t>> shapes{{2, 100'002}, {100'002, 2}, {302, 702}};

template <class T>
void check_constant(T value) {
  for (const auto& shape : shapes) {
    const auto a =
        from_values(list<T>(static_cast<std::size_t>(shape[0] * shape[1]), value), shape);
    for (const list<int>& axes : {list<int>{0}, {1}, {0, 1}}) {
      CAPTURE(value);
      CAPTURE(shape);
      CAPTURE(axes);
      CHECK(all_are(mean(a, axes), value));
      CHECK(all_are(stddev(a, axes), 0));
    }
  }
}

TEST_CASE("the mean of a constant is that constant, and its deviation is 0") {
  for (const float value : {101325.1F, -0.1F, 3e38F, 1e-44F}) check_constant(value);
  for (const double value : {101325.1, -0.1, 1.7e308, 1e-300, 5e-324}) check_constant(value);
  check_constant(c64(101325.1F, -0.3F));
  check_constant(c128(101325.1, -1e308));
  CHECK(item(mean(full<int, space>({5'000'001}, 2'000'000'001))) == 2'000'000'001);
}

/// Half of the elements along each axis are `low`, and the others `step` more.
template <class T>
void check_two_levels(T low, T step) {
  for (const auto& shape : shapes) {
    list<T> elements;
    for (std::int64_t i = 0; i < shape[0]; ++i) {
      for (std::int64_t j = 0; j < shape[1]; ++j)
        elements.push_back((i + j) % 2 == 0 ? low : low + step);
    }
    const auto a = from_values(elements, shape);
    for (const list<int>& axes : {list<int>{0}, {1}, {0, 1}}) {
      CAPTURE(step);
      CAPTURE(shape);
      CAPTURE(axes);
      CHECK(std::ranges::all_of(values(mean(a, axes, keepdims)), [&](T centre) {
        return std::abs(centre - low) + std::abs(low + step - centre) <= std::abs(step);
      }));
      CHECK(all_near(stddev(a, axes), std::abs(step) / 2));
      CHECK(all_near(stddev(transpose(a), axes), std::abs(step) / 2));
    }
  }
}

TEST_CASE("deviations as small as the last bit of the mean are found") {
  check_two_levels(101325.1F, 0x1p-6F);
  check_two_levels(101325.1F, 0x1p-7F);
  check_two_levels(101325.1, 0x1p-36);
  check_two_levels(c64(1, 101325.1F), c64(0, 0x1p-7F));
  check_two_levels(c128(1, 101325.1), c128(0, 0x1p-36));
  // The squares of these are out of range.
  check_two_levels(0.F, 0x1p100F);
  check_two_levels(0x1p-100F, 0x1p-100F);
  check_two_levels(0x1p1000, 0x1p948);
  check_two_levels(0., 0x1p-1000);
  CHECK(all_near(var(from_values<double>({-1e154, 1e154, -1e154, 1e154})), 1e308L));
  CHECK(all_near(var(from_values<double>({1e-150, 3e-150}), ddof(1)), 2e-300L));
}

TEST_CASE("a mean keeps infinities and NaN") {
  constexpr double inf = std::numeric_limits<double>::infinity();
  const auto means =
      values(mean(array_of<double, 2>{{1, inf}, {-inf, 1}, {inf, -inf}, {NAN, 1}}, 1));
  CHECK(means[0] == inf);
  CHECK(means[1] == -inf);
  CHECK(std::isnan(means[2]));
  CHECK(std::isnan(means[3]));
}

/// Rows of every size that `T` has, some of which mix sizes, against sums in `long double`.
template <class T>
void check_norms(std::int64_t length) {
  using real = detail::real_t<T>;
  using limits = std::numeric_limits<real>;
  list<T> elements;
  list<long double> expected;
  for (int power = limits::min_exponent; power < limits::max_exponent - 8; power += 3) {
    long double squares = 0;
    for (std::int64_t k = 0; k < length; ++k) {
      const int own = k % 5 == 4 ? std::min(power, -power) : power - static_cast<int>(k % 3);
      T x = std::ldexp(static_cast<real>(k % 7) - real{2.5}, own);
      if constexpr (detail::complex_number<T>) x *= T(0.5, -1);
      elements.push_back(x);
      squares += std::norm(std::complex<long double>(std::real(x), std::imag(x)));
    }
    expected.push_back(std::sqrt(squares));
  }
  const auto a = from_values(elements, list<std::int64_t>{std::ssize(expected), length});
  const array_of<T> turned = transpose(a);
  for (const auto& found : {values(norm(a, 1)), values(norm(turned, 0))}) {
    for (std::size_t row = 0; row < expected.size(); ++row) {
      CAPTURE(row);
      REQUIRE(std::abs(found[row] / expected[row] - 1) <= 8 * limits::epsilon());
    }
  }
  long double squares = 0;
  for (const long double each : expected) squares += each * each;
  CHECK(all_near(norm(a), std::sqrt(squares), 8));
}

TEST_CASE("a norm overflows or underflows only if its value does") {
  CHECK(all_near(norm(from_values<float>({3e19F, 4e19F})), 5e19L));
  CHECK(all_near(norm(from_values<float>({3e-24F, 4e-24F})), 5e-24L));
  CHECK(all_near(norm(from_values<double>({3e-200, 0, 4e-200})), 5e-200L));
  CHECK(item(norm(from_values<double>({0, 5e-324}))) == 5e-324);
  CHECK(item(norm(from_values<double>({0, 0}))) == 0);
  CHECK(std::isinf(item(norm(from_values<double>({1.7e308, 1.7e308})))));
  CHECK(std::isnan(item(norm(from_values<double>({1e-200, NAN, 1e200})))));
  for (const std::int64_t length : {2, 37, 700}) {
    check_norms<float>(length);
    check_norms<double>(length);
    check_norms<c64>(length);
    check_norms<c128>(length);
  }
}

TEST_CASE("norms and deviations of extreme values may overwrite their operand, and replay") {
  auto a = from_values<double>({3e200, 4e200, 3e-200, 4e-200}, list<int>{2, 2});
  norm(a, 1, into(a(_, 0)));
  CHECK(all_near(a(0, slice(1)), 5e200L));
  CHECK(all_near(a(1, slice(1)), 5e-200L));

  auto x = zeros<double, space>({100'000});
  auto out = zeros<double, space>({2});
  const graph step = capture<space>([&] {
    norm(x, into(out(slice(0, 1))), keepdims);
    stddev(x, into(out(slice(1, 2))), keepdims);
  });
  for (const double size : {1.0, 0x1p700, 0x1p-700}) {
    x(slice(10'000)) = size;
    step.launch();
    CHECK(all_near(out(slice(0, 1)), 100 * size));
    CHECK(all_near(out(slice(1, 2)), 0.3L * size, 32));
  }
}

TEST_CASE("long sums of floats along an outer axis do not drift") {
  constexpr std::int64_t count = 3'000'000;
  const auto a = full<float, space>({count, 2}, 0.1F);
  CHECK(all_near(sum(a, 0), count * 0.1L, 32));
  CHECK(all_near(cumsum(a, 0)(-1, _), count * 0.1L, 32));
  CHECK(all_near(cumsum(a)(slice(-1, _)), 2 * count * 0.1L, 32));
}

TEST_CASE("fuse takes more complex sums than would each fit a block's shared memory") {
  constexpr std::int64_t count = 70'001;
  const auto z = full<c128, space>({count}, c128(1, -2));
  auto out = zeros<c128, space>({16});
  [&]<int... Ks>(std::integer_sequence<int, Ks...>) {
    fuse(store_sum(out(slice(Ks, Ks + 1)), z * double{Ks})...);
  }(std::make_integer_sequence<int, 16>{});
  double k = 0;
  for (const c128 total : values(out)) CHECK(total == c128(count, -2 * count) * k++);
}

}  // namespace
}  // namespace accuracy_tests
