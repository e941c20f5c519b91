// Arithmetic on real scalars, defined for every input and rounded alike in both spaces.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include <weft/core/convert.hpp>

namespace weft::detail::math {

/// The unsigned type in which `T` wraps. It is never narrower than `int`, which would promote.
template <class T>
using wrapping_t = std::conditional_t<(sizeof(T) > 4), std::uint64_t, std::uint32_t>;

template <class T>
WEFT_HD WEFT_INLINE T add(T a, T b) {
  if constexpr (integer<T>) {
    return static_cast<T>(static_cast<wrapping_t<T>>(a) + static_cast<wrapping_t<T>>(b));
  } else if constexpr (std::same_as<T, bool>) {
    return a | b;
  } else {
    return pinned(a + b);
  }
}

template <class T>
WEFT_HD WEFT_INLINE T subtract(T a, T b) {
  if constexpr (integer<T>) {
    return static_cast<T>(static_cast<wrapping_t<T>>(a) - static_cast<wrapping_t<T>>(b));
  } else {
    return pinned(a - b);
  }
}

/// A product that is rounded on its own, as NumPy's is: nvcc may not fuse it with a later sum.
template <class T>
WEFT_HD WEFT_INLINE T multiply(T a, T b) {
  if constexpr (integer<T>) {
    return static_cast<T>(static_cast<wrapping_t<T>>(a) * static_cast<wrapping_t<T>>(b));
  } else if constexpr (std::same_as<T, bool>) {
    return a & b;
#ifdef __CUDA_ARCH__
  } else if constexpr (std::same_as<T, float>) {
    return __fmul_rn(a, b);
  } else if constexpr (std::same_as<T, double>) {
    return __dmul_rn(a, b);
#endif
  } else {
    return pinned(a * b);
  }
}

template <class T>
WEFT_HD WEFT_INLINE T negate(T a) {
  if constexpr (integer<T>) {
    return math::subtract(T{0}, a);
  } else {
#ifdef __CUDA_ARCH__
    return -a;
#else
    // Hidden from GCC 12.2, which fuses the products before a complex number's sum and difference
    // whatever it is told, and only in vector code.
    return from_bits<T>(bits_of(a) ^ sign_mask<T>);
#endif
  }
}

template <class T>
WEFT_HD WEFT_INLINE bool is_negative([[maybe_unused]] T a) {
  if constexpr (std::is_signed_v<T>) {
    return math::is_less(a, 0);
  } else {
    return false;
  }
}

/// `a * b + c`, rounded once. Under fast maths clang would round twice where no instruction fuses.
template <floating T>
WEFT_HD WEFT_INLINE T fused(T a, T b, T c) {
#if WEFT_RELAXED_MATH && defined(__clang__) && !defined(__NVCC__)
#pragma clang fp reassociate(off)
#endif
  if constexpr (std::same_as<T, float>) {
    return pinned(__builtin_fmaf(a, b, c));
  } else {
    return pinned(__builtin_fma(a, b, c));
  }
}

/// `condition ? a : b`. On the host floats are picked by a mask: GCC would move their arithmetic
/// into a branch, where it may trap and so cannot be vectorised.
template <class T>
WEFT_HD WEFT_INLINE T select(bool condition, T a, T b) {
  if constexpr (complex_number<T>) {
    return T{math::select(condition, a.real(), b.real()),
             math::select(condition, a.imag(), b.imag())};
#ifndef __CUDA_ARCH__
  } else if constexpr (floating<T>) {
    using bits = wrapping_t<T>;
    const bits mask = condition ? ~bits{0} : bits{0};
    return __builtin_bit_cast(
        T, (__builtin_bit_cast(bits, a) & mask) | (__builtin_bit_cast(bits, b) & ~mask));
#endif
  } else {
    return condition ? a : b;
  }
}

template <floating T>
WEFT_HD WEFT_INLINE T hypot(T a, T b) {
  const T length = std::hypot(a, b);
  // CUDA's may round the largest finite number up to infinity.
  const T large = std::fmax(std::fabs(a), std::fabs(b));
  return is_infinite(length) && is_equal(std::fabs(a) + std::fabs(b), large) ? large : length;
}

template <class T>
struct quotient_and_remainder {
  T quotient;
  T remainder;
};

/// The whole number that `quotient` misses only by rounding. Halves go down, as in NumPy.
template <floating T>
WEFT_HD WEFT_INLINE T snapped(T quotient) {
  const T below = std::floor(quotient);
  return quotient - below > T{0.5} ? below + 1 : below;
}

/// Division that rounds towards zero. An integer divided by 0 gives 0 and 0.
template <class T>
WEFT_HD WEFT_INLINE quotient_and_remainder<T> truncated_division(T a, T b) {
  if constexpr (floating<T>) {
    const T remainder = std::fmod(a, b);
    if (is_equal(b, 0)) return {math::quotient(a, b), remainder};
    const T whole = snapped(std::fabs(math::quotient(a - remainder, b)));
    return {std::copysign(whole, math::quotient(a, b)), remainder};
  } else {
    if (b == 0) return {0, 0};
    if (is_negative(b) && b == static_cast<T>(-1)) return {negate(a), 0};
    return {static_cast<T>(a / b), static_cast<T>(a % b)};
  }
}

/// Division that rounds down, as Python's does: the remainder has the sign of `b`.
template <class T>
WEFT_HD WEFT_INLINE quotient_and_remainder<T> floored_division(T a, T b) {
  const auto [quotient, remainder] = truncated_division(a, b);
  const bool steps_down = b != 0 && remainder != 0 && is_negative(remainder) != is_negative(b);
  if constexpr (floating<T>) {
    if (b == 0) return {quotient, remainder};
    const T whole = snapped(math::quotient(a - remainder, b) - (steps_down ? T{1} : T{0}));
    return {std::copysign(whole, math::quotient(a, b)),
            std::copysign(steps_down ? remainder + b : remainder, b)};
  } else {
    if (steps_down) return {math::subtract(quotient, T{1}), math::add(remainder, b)};
    return {quotient, remainder};
  }
}

/// A negative exponent gives the truncated true value, and 0 for a base of 0.
template <integer T>
WEFT_HD T integer_power(T base, T exponent) {
  if (is_negative(exponent) && base != 1 && base != static_cast<T>(-1)) return 0;
  T result = 1;
  for (auto bits = static_cast<std::make_unsigned_t<T>>(exponent); bits != 0; bits /= 2) {
    if (bits % 2 != 0) result = math::multiply(result, base);
    base = math::multiply(base, base);
  }
  return result;
}

}  // namespace weft::detail::math
