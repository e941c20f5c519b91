// Complex arithmetic, written once for the complex types of both spaces.
#pragma once

#include <cmath>
#include <concepts>

#include <weft/detail/math/real.hpp>

namespace weft::detail::math {

template <complex_number C>
WEFT_HD WEFT_INLINE C add(C a, C b) {
  return C{add(a.real(), b.real()), add(a.imag(), b.imag())};
}

template <complex_number C>
WEFT_HD WEFT_INLINE C subtract(C a, C b) {
  return C{subtract(a.real(), b.real()), subtract(a.imag(), b.imag())};
}

template <complex_number C>
WEFT_HD WEFT_INLINE C negate(C a) {
  return C{negate(a.real()), negate(a.imag())};
}

template <complex_number C>
WEFT_HD WEFT_INLINE C multiply(C a, C b) {
  return C{multiply(a.real(), b.real()) + multiply(negate(a.imag()), b.imag()),
           multiply(a.real(), b.imag()) + multiply(a.imag(), b.real())};
}

template <complex_number C>
WEFT_HD WEFT_INLINE C multiply(C a, real_t<C> b) {
  return C{multiply(a.real(), b), multiply(a.imag(), b)};
}

template <complex_number C>
WEFT_HD WEFT_INLINE C multiply(real_t<C> a, C b) {
  return math::multiply(b, a);
}

/// A power of two that lifts a subnormal number to full precision. Its square root is exact.
template <floating Real>
inline constexpr Real subnormal_scale = std::same_as<Real, float> ? Real{0x1p26} : Real{0x1p54};

/// A power of four that takes `z` away from overflow and from the subnormal numbers.
template <complex_number C, class Real = real_t<C>>
WEFT_HD WEFT_INLINE Real safe_scale(C z) {
  const Real size = std::fabs(z.real()) + std::fabs(z.imag());
  constexpr Real lift = subnormal_scale<Real>;
  return select(size > highest<Real> / 4, Real{0.25},
                select(size < smallest_normal<Real> * lift, lift * lift, Real{1}));
}

/// Smith's method on scaled operands.
template <complex_number C>
WEFT_HD WEFT_INLINE C divide(C numerator, C denominator) {
  using real = real_t<C>;
  const real scale_above = safe_scale(numerator);
  const real scale_below = safe_scale(denominator);
  C a = multiply(numerator, scale_above);
  C b = multiply(denominator, scale_below);
  // Turning both by -i makes the denominator's real part the larger.
  const bool turns = std::fabs(b.real()) < std::fabs(b.imag());
  a = select(turns, C{a.imag(), -a.real()}, a);
  b = select(turns, C{b.imag(), -b.real()}, b);
  const bool by_zero = is_equal(b.real(), 0) && is_equal(b.imag(), 0);
  const real ratio = quotient(b.imag(), b.real());
  const real length = select(by_zero, real{0}, b.real() + multiply(b.imag(), ratio));
  const C top =
      select(by_zero, a,
             C{a.real() + multiply(a.imag(), ratio), a.imag() + multiply(negate(a.real()), ratio)});
  return multiply(C{quotient(top.real(), length), quotient(top.imag(), length)},
                  quotient(scale_below, scale_above));
}

}  // namespace weft::detail::math
