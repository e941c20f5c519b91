// The complex functions of the contract, for both spaces, with the special values of C's Annex G.
// libcu++'s own differ from the host's at the edges, as in sqrt(-4) and pow(0, 0).
#pragma once

#include <cmath>
#include <concepts>

#include <weft/detail/math/complex.hpp>
#include <weft/detail/math/library.hpp>

namespace weft::detail::math {

/// Takes the parts by value: device code cannot bind a reference to a namespace constant.
template <complex_number C>
WEFT_HD C from_parts(real_t<C> re, real_t<C> im) {
  return C{re, im};
}

/// `factor * exp(x)`, which may be finite where `exp(x)` is not. A zero factor stays zero.
template <floating Real>
WEFT_HD Real times_exp(Real factor, Real x) {
  constexpr Real safe = std::same_as<Real, float> ? 88 : 709;
  if (is_equal(factor, 0)) return factor;
  if (!is_less(safe, x)) return multiply(factor, library::exp(x));
  const Real part = library::exp(x / 4);
  return multiply(multiply(multiply(multiply(factor, part), part), part), part);
}

template <complex_number C>
WEFT_HD C exp(C z) {
  const auto x = z.real();
  const auto y = z.imag();
  if (is_infinite(x) && !is_finite(y))
    return x < 0 ? C{0, 0} : from_parts<C>(x, not_a_number<real_t<C>>);
  return C{times_exp(library::cos(y), x), times_exp(library::sin(y), x)};
}

template <complex_number C>
WEFT_HD C log(C z) {
  using real = real_t<C>;
  const real angle = std::atan2(z.imag(), z.real());
  const real large = std::fmax(std::fabs(z.real()), std::fabs(z.imag()));
  const real small = std::fmin(std::fabs(z.real()), std::fabs(z.imag()));
  const real scale = safe_scale(z);
  const real length = std::hypot(z.real() * scale, z.imag() * scale);
  // Near the unit circle the logarithm of a rounded length would lose all its digits.
  if (scale == 1 && length > real{0.75} && length < real{1.5}) {
    return C{std::log1p(std::fma(small, small, multiply(large - 1, large + 1))) / 2, angle};
  }
  return C{library::log(length) - library::log(scale), angle};
}

/// Past this, cosh and sinh are half an exponential, and tanh is 1, to the last bit.
template <floating Real>
inline constexpr Real hyperbolic_limit = std::same_as<Real, float> ? 10 : 22;

/// `a cosh(y) + i b sinh(y)`: sin and cos, with the sine and cosine of x for `a` and `b`.
template <complex_number C, floating Real>
WEFT_HD C hyperbolic_pair(Real a, Real b, Real y) {
  if (std::fabs(y) < hyperbolic_limit<Real>) {
    return C{multiply(a, std::cosh(y)),
             is_equal(y, 0) && is_nan(b) ? y : multiply(b, std::sinh(y))};
  }
  const auto times_half_exp = [y](Real factor) {
    // Halving a subnormal factor first would round it.
    return std::fabs(factor) < 2 * smallest_normal<Real> ? times_exp(factor, std::fabs(y)) / 2
                                                         : times_exp(factor / 2, std::fabs(y));
  };
  return C{times_half_exp(a), times_half_exp(std::signbit(y) ? -b : b)};
}

template <complex_number C>
WEFT_HD C sin(C z) {
  if (!is_finite(z.real()) && is_infinite(z.imag()))
    return from_parts<C>(not_a_number<real_t<C>>, infinity<real_t<C>>);
  return hyperbolic_pair<C>(library::sin(z.real()), library::cos(z.real()), z.imag());
}

template <complex_number C>
WEFT_HD C cos(C z) {
  using real = real_t<C>;
  if (!is_finite(z.real()) && is_infinite(z.imag()))
    return from_parts<C>(infinity<real>, not_a_number<real>);
  return hyperbolic_pair<C>(library::cos(z.real()), -library::sin(z.real()), z.imag());
}

/// Kahan's formula, which has no cancellation.
template <complex_number C>
WEFT_HD C tanh(C z) {
  using real = real_t<C>;
  const real x = z.real();
  const real y = z.imag();
  if (is_equal(y, 0)) return C{library::tanh(x), y};
  if (is_equal(x, 0)) return C{x, library::tan(y)};
  const real sign = std::copysign(real{1}, x);
  if (is_infinite(x) && !is_finite(y)) return C{sign, 0};
  if (std::fabs(x) > hyperbolic_limit<real> && is_finite(y)) {
    return C{sign,
             multiply(4 * library::sin(y) * library::cos(y), library::exp(-2 * std::fabs(x)))};
  }
  const real t = library::tan(y);
  const real s = std::sinh(x);
  const real secant_squared = 1 + multiply(t, t);
  const real below = 1 + multiply(secant_squared, multiply(s, s));
  return C{secant_squared * s * std::cosh(x) / below, t / below};
}

template <complex_number C>
WEFT_HD C sqrt(C z) {
  using real = real_t<C>;
  const real x = z.real();
  const real y = z.imag();
  if (is_infinite(y)) return from_parts<C>(infinity<real>, y);
  if (is_equal(x, 0) && is_equal(y, 0)) return C{0, y};
  const real scale = safe_scale(z);
  const real sum = multiply(std::fabs(x), scale) + std::hypot(x * scale, y * scale);
  const real large = quotient(root(sum / 2), root(scale));
  const real small = quotient(std::fabs(y), 2 * large);
  return x >= 0 ? C{large, std::copysign(small, y)} : C{small, std::copysign(large, y)};
}

/// As in NumPy, small whole exponents multiply, so that `pow(i, 2)` is exactly -1.
template <complex_number C>
WEFT_HD C pow(C base, C exponent) {
  using real = real_t<C>;
  constexpr real most_by_squaring = 100;
  const real power = exponent.real();
  if (power == 0 && exponent.imag() == 0) return C{1, 0};
  if (base.real() == 0 && base.imag() == 0) {
    return power > 0 ? C{0, 0} : from_parts<C>(not_a_number<real>, not_a_number<real>);
  }
  if (exponent.imag() != 0 || !(std::fabs(power) < most_by_squaring) || power != std::rint(power)) {
    return math::exp(multiply(exponent, math::log(base)));
  }
  auto bits = static_cast<unsigned>(std::fabs(power));
  for (; bits % 2 == 0; bits /= 2) base = multiply(base, base);
  C result = base;
  while ((bits /= 2) != 0) {
    base = multiply(base, base);
    if (bits % 2 != 0) result = multiply(result, base);
  }
  return power < 0 ? math::divide(C{1, 0}, result) : result;
}

}  // namespace weft::detail::math
