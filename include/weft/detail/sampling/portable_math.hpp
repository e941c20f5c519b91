// The logarithm, sine and cosine behind normal numbers. They have no branch, and use only correctly
// rounded operations in a fixed order, so every compiler and both spaces give the same bits.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>

#include <weft/detail/math/real.hpp>

namespace weft::detail::sampling {

/// Products that no compiler flag can fuse with a later sum: on the host their bits pass through a
/// zero that the compiler cannot see. Make one outside the loop that uses it.
class unfused {
 public:
  WEFT_HD WEFT_INLINE unfused() {
#ifndef __CUDA_ARCH__
    const volatile std::uint64_t hidden = 0;
    zero_ = hidden;
#endif
  }

  template <floating T>
  WEFT_HD WEFT_INLINE T operator()(T a, T b) const {
    using bits = math::wrapping_t<T>;
    return __builtin_bit_cast(
        T, __builtin_bit_cast(bits, math::multiply(a, b)) ^ static_cast<bits>(zero_));
  }

 private:
  std::uint64_t zero_ = 0;
};

// nvcc's --use_fast_math would approximate the plain forms of these two in float.

template <floating T>
WEFT_HD WEFT_INLINE T rounded_quotient(T a, T b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::same_as<T, float>) a = __fdiv_rn(a, b);
  if constexpr (std::same_as<T, double>) a = __ddiv_rn(a, b);
  return a;
#else
  return a / b;
#endif
}

template <floating T>
WEFT_HD WEFT_INLINE T rounded_root(T a) {
#ifdef __CUDA_ARCH__
  if constexpr (std::same_as<T, float>) a = __fsqrt_rn(a);
  if constexpr (std::same_as<T, double>) a = __dsqrt_rn(a);
  return a;
#else
  return std::sqrt(a);
#endif
}

template <int N>
inline constexpr double factorial = N * factorial<N - 1>;
template <>
inline constexpr double factorial<0> = 1;

// Coefficient K of the Taylor series in x^2 of atanh(x) / x, sin(x) / x and cos(x).

struct atanh_series {
  template <int K>
  static constexpr double coefficient = 1.0 / (2 * K + 1);
};
struct sine_series {
  template <int K>
  static constexpr double coefficient = (K % 2 == 0 ? 1 : -1) / factorial<2 * K + 1>;
};
struct cosine_series {
  template <int K>
  static constexpr double coefficient = (K % 2 == 0 ? 1 : -1) / factorial<2 * K>;
};

/// On the ranges used here, the first term left out is below half a unit in the last place.
template <class T>
inline constexpr int series_terms = std::same_as<T, float> ? 5 : 10;

template <class Series, int K = 0, floating T>
WEFT_HD WEFT_INLINE T horner(T square, unfused times) {
  constexpr auto coefficient = static_cast<T>(Series::template coefficient<K>);
  if constexpr (K + 1 == series_terms<T>) {
    return coefficient;
  } else {
    return coefficient + times(square, sampling::horner<Series, K + 1>(square, times));
  }
}

/// The logarithm of a positive number that is not subnormal.
template <floating T>
WEFT_HD WEFT_INLINE T logarithm(T u, unfused times) {
  using bits = math::wrapping_t<T>;
  constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
  constexpr T least = std::numbers::sqrt2_v<T> / 2;
  // u = m 2^e, with m from `least` up to twice that.
  const bits least_bits = __builtin_bit_cast(bits, T{least});
  const bits moved = __builtin_bit_cast(bits, u) + (__builtin_bit_cast(bits, T{1}) - least_bits);
  const auto e = static_cast<T>(static_cast<std::int32_t>(moved >> fraction_bits) - bias);
  const T m = __builtin_bit_cast(T, (moved & ((bits{1} << fraction_bits) - 1)) + least_bits);
  const T s = sampling::rounded_quotient(m - 1, m + 1);
  return times(e, T{std::numbers::ln2_v<T>}) +
         times(s + s, sampling::horner<atanh_series>(times(s, s), times));
}

/// The cosine and sine of an angle from -pi/4 to pi/4.
template <floating T>
WEFT_HD WEFT_INLINE plain_complex<T> direction(T angle, unfused times) {
  const T square = times(angle, angle);
  return {sampling::horner<cosine_series>(square, times),
          times(angle, sampling::horner<sine_series>(square, times))};
}

}  // namespace weft::detail::sampling
