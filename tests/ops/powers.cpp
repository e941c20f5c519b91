// Real powers against libm in long double, and the same bits from every form of the call.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <limits>
#include <random>

#include "support/support.hpp"

namespace power_tests {
namespace {

using namespace testing;

/// In units in the last place. A result that is 0, infinite or NaN must be exactly that.
template <class T>
long double error_of(T result, T x, T y) {
  using limits = std::numeric_limits<T>;
  constexpr long double wrong = 1e9;
  const long double truth = std::pow(static_cast<long double>(x), static_cast<long double>(y));
  const auto nearest = static_cast<T>(truth);
  if (std::isnan(nearest) || std::isnan(result)) {
    return std::isnan(nearest) && std::isnan(result) ? 0 : wrong;
  }
  if (std::signbit(result) != std::signbit(nearest)) return wrong;
  if (truth == 0 || std::isinf(nearest) || std::isinf(result)) return result == nearest ? 0 : wrong;
  const int exponent = std::max(std::ilogb(truth), limits::min_exponent - 1);
  return std::abs(result - truth) / std::ldexp(1.0L * limits::epsilon(), exponent);
}

template <class T>
void check_errors(const list<T>& results, const list<T>& x, const list<T>& y, long double bound) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    const long double error = error_of(results[i], x[i], y[i]);
    if (error > bound) FAIL("pow(", x[i], ", ", y[i], ") gave ", results[i], ": ", error, " ulp");
  }
}

template <class T>
bool same(const list<T>& a, const list<T>& b) {
  return std::ranges::equal(a, b, [](T u, T v) {
    return std::isnan(u) ? std::isnan(v) : u == v && std::signbit(u) == std::signbit(v);
  });
}

template <class T>
list<T> edges() {
  using limits = std::numeric_limits<T>;
  list<T> all;
  for (const T edge :
       {T{0}, limits::denorm_min(), 3 * limits::denorm_min(), limits::min(), T{0.5},
        1 - limits::epsilon() / 2, T{1}, 1 + limits::epsilon(), T{2}, T{2.5}, T{3}, T{10}, T{17},
        1 / limits::epsilon() + 1, limits::max(), limits::infinity(), limits::quiet_NaN()}) {
    all.insert(all.end(), {edge, -edge});
  }
  return all;
}

/// The binary logarithm of a number just beyond the range, at either end.
template <class T>
constexpr double reach = std::numeric_limits<T>::max_exponent + std::numeric_limits<T>::digits;

/// Each of the 300 first is ordinary, and the powers of the others lie anywhere in the range.
template <class T>
list<T> bases_for(T y, std::mt19937_64& engine) {
  std::uniform_real_distribution<double> any(-1, 1);
  list<T> all;
  for (int i = 0; i < 901; ++i) {
    const double spread = i < 300 ? 4 : reach<T> / std::max<double>(std::abs(y), 1);
    all.push_back(static_cast<T>(std::exp2(any(engine) * spread) * (i % 5 == 0 ? -1 : 1)));
  }
  std::ranges::copy(edges<T>(), std::back_inserter(all));
  return all;
}

struct point_power {
  template <class T>
  WEFT_HD T operator()(T x, T y) const {
    return weft::pow(x, y);
  }
};

struct constant_powers {
  template <class T>
  WEFT_HD T operator()(T x, T y) const {
    return weft::where(y < 0, weft::pow(x, -1.5F), weft::pow(x, 3));
  }
};

struct left_neighbour {
  WEFT_HD double operator()(weft::window_view<double, 1, 1> u) const { return u(0, -1); }
};

/// Where CUDA's function is called, its bound holds.
constexpr long double general_bound = on_device ? 2 : 1;

}  // namespace

TEST_CASE_TEMPLATE("a whole or half exponent is rounded once, in every form of the call", T, float,
                   double) {
  std::mt19937_64 engine(5);
  for (int halves = -34; halves <= 34; ++halves) {
    CAPTURE(halves);
    const T exponent = static_cast<T>(halves) / 2;
    const list<T> x = bases_for(exponent, engine), y(x.size(), exponent);
    const auto a = from_values(x), b = from_values(y);
    const list<T> results = values(pow(a, exponent));
    check_errors(results, x, y, general_bound);
    if (std::abs(halves) < 16) check_errors(results, {x.begin(), x.begin() + 300}, y, 0.501L);
    CHECK(same(values(pow(a, b)), results));
    CHECK(same(values(weft::map(point_power{}, a, b)), results));
    if (halves == -3 || halves == 6)
      CHECK(same(values(weft::map(constant_powers{}, a, b)), results));
  }
}

TEST_CASE_TEMPLATE("any other power keeps its digits, however large the exponent", T, float,
                   double) {
  std::mt19937_64 engine(6);
  std::uniform_real_distribution<double> any(-1, 1);
  list<T> x, y;
  for (const T base : edges<T>()) {
    for (const T exponent : edges<T>()) x.push_back(base), y.push_back(exponent);
  }
  for (int i = 0; i < 3000; ++i) {
    for (const double spread : {1e-5, 0.6, 20.0, reach<T>}) {
      x.push_back(static_cast<T>(std::exp2(any(engine) * spread)));
      y.push_back(static_cast<T>(any(engine) * reach<T> / std::log2(double{x.back()} + 1e-300)));
    }
    x.push_back(static_cast<T>(3 * any(engine)));
    y.push_back(static_cast<T>(i % 81 - 40) / 2);
  }
  const auto a = from_values(x), b = from_values(y);
  const list<T> results = values(pow(a, b));
  check_errors(results, x, y, general_bound);
  CHECK(same(values(weft::map(point_power{}, a, b)), results));
  const T odd = T{1.4F};
  CHECK(same(values(pow(a, odd)), values(pow(a, from_values(list<T>(x.size(), odd))))));
}

TEST_CASE("either operand may be a scalar, a broadcast, or an expression") {
  const array_of<double, 1> n = weft::arange<double>(700) / 100;
  const array_of<double, 2> column = weft::reshape(weft::arange<double>(-1, 3, 0.25), {16, 1});
  const list<double> table = values(pow(n + 1, column) - pow(2, pow(n, 1.5)));
  const list<double> x = values(n);
  int wrong = 0;
  for (std::size_t i = 0; i < table.size(); ++i) {
    const std::size_t row = i / x.size();
    const double first = std::pow(x[i % x.size()] + 1, static_cast<double>(row) / 4 - 1);
    const double second = std::pow(2, std::pow(x[i % x.size()], 1.5));
    wrong += int{!(std::abs(table[i] - (first - second)) <= 1e-14 * (first + second))};
  }
  CHECK(wrong == 0);
}

TEST_CASE("powers beside a window have the bits that they have without one") {
  const array_of<double, 2> u = weft::reshape(weft::linspace<double>(0, 3, 5 * 701), {5, 701});
  const auto left = weft::map(left_neighbour{}, weft::window<1>(u, weft::boundary::wrap));
  for (const double y : {2.0, 3.0, -1.5, 1.4}) {
    const auto formula = [&](const auto& v) {
      return values(u - pow(pow(v, y) + u, 2) * pow(u, y));
    };
    CHECK(same(formula(left), formula(weft::eval(left))));
  }
}

}  // namespace power_tests
