// Real powers on the GPU, where a small whole or half exponent takes a few products.
//
// A root or a reciprocal is estimated, and raised to a whole power in two words. What the estimate
// missed is then put back, so the result is rounded only once.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include <weft/detail/math/library.hpp>
#include <weft/detail/math/real.hpp>

namespace weft::detail::math {

/// An exponent is small if it is a whole number, or half an odd one, that has this many bits.
inline constexpr int small_exponent_bits = 4;

#ifdef __CUDA_ARCH__

/// `1 / x`, or else `1 / sqrt(x)`, to 20 bits. In double no more than 21 are set.
template <floating T>
__device__ __forceinline__ T estimated_inverse(T x, bool of_root) {
  T y;
  if constexpr (std::is_same_v<T, float>) {
    if (of_root) {
      asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
    } else {
      asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
    }
  } else if (of_root) {
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
  } else {
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
  }
  return y;
}

/// Whether `x` is so far from overflow and underflow that its second word is right.
template <floating T>
__device__ __forceinline__ bool has_room_for_two_words(T x) {
  // By the leading 32 bits, which spares the units for doubles.
  constexpr bool is_float = std::is_same_v<T, float>;
  constexpr unsigned least = is_float ? 26U << 23 : 56U << 20;
  constexpr unsigned beyond = is_float ? 254U << 23 : 2046U << 20;
  const auto leading = static_cast<unsigned>(bits_of(x) >> (8 * sizeof(T) - 32));
  return (leading & 0x7fff'ffffU) - least < beyond - least;
}

/// `x` to the power `size`, or `-size`, which is `count` times 1 or 1/2. It holds only where the
/// result `has_room_for_two_words`.
template <floating T>
__device__ __forceinline__ T small_power(T x, T size, int count, bool is_half, bool is_negative) {
  // The true power is factor^count (1 - missed)^-size (1 + lost).
  T factor = x;
  T missed = 0;
  T lost = 0;
  if (is_half) {
    const T y = estimated_inverse(x, true);
    const T root = multiply(x, y);
    const T below = fused(x, y, -root);
    missed = std::is_same_v<T, float> ? fused(-below, y, fused(-root, y, T{1}))
                                      : fused(-x, multiply(y, y), T{1});
    factor = is_negative ? y : root;
    if (!is_negative) lost = multiply(multiply(below, y), size + size);
  } else if (is_negative) {
    factor = estimated_inverse(x, false);
    missed = fused(-x, factor, T{1});
  }
  T high = factor;
  T low = 0;
  bool has_low = false;
#pragma unroll
  for (int bit = small_exponent_bits - 2; bit >= 0; --bit) {
    if (count >> bit < 2) continue;
    const T square = multiply(high, high);
    const T error = fused(high, high, -square);
    low = has_low ? fused(high + high, low, error) : error;
    high = square;
    has_low = true;
    if ((count >> bit & 1) == 0) continue;
    const T product = multiply(high, factor);
    low = fused(low, factor, fused(high, factor, -product));
    high = product;
  }
  if (!is_half && !is_negative) return high + low;
  T series = size;
  if constexpr (std::is_same_v<T, double>) {
    const T second = size * (size + 1) / 2, third = second * (size + 2) * (1.0 / 3);
    series = fused(fused(third, missed, second), missed, size);
  }
  const T excess = is_negative ? multiply(series, missed) : fused(series, missed, lost);
  return high + fused(high, excess, low);
}

/// Twice the size of `y` if that is small, and otherwise 0. In integers and without a branch, so
/// that a kernel works it out once for an exponent that is a parameter.
template <floating T>
__device__ __forceinline__ unsigned halves_in(T y) {
  constexpr int kept = small_exponent_bits - 1;
  constexpr int lower_bits = std::numeric_limits<T>::digits - small_exponent_bits;
  constexpr unsigned one = 1U << kept;
  const auto leading = static_cast<unsigned>((bits_of(y) & ~sign_mask<T>) >> lower_bits);
  // 0 for a size from 1/2 up to 1.
  const unsigned doublings = leading / one - (std::numeric_limits<T>::max_exponent - 2);
  const unsigned scaled = (one + leading % one) << doublings % 8;
  const bool is_small = (bits_of(y) % (bits_t<T>{1} << lower_bits) == 0) &
                        (doublings <= small_exponent_bits) & (scaled % one == 0);
  return is_small ? scaled / one : 0;
}

/// False where the C library must do it.
template <floating T>
__device__ __forceinline__ bool find_power(T x, T y, T& result) {
  const unsigned halves = halves_in(y);
  const bool is_half = halves % 2 != 0;
  const auto count = static_cast<int>(is_half ? halves : halves / 2);
  const T size = std::fabs(y);
  if (halves == 0) return false;
  if (y == 2) {
    result = multiply(x, x);
    return true;
  }
  // Floats come from memory too fast for all the tests of the flags, so the commonest exponents
  // skip them. In double that would only cost registers.
  constexpr bool is_float = std::is_same_v<T, float>;
  if (is_float && y == 3) {
    result = small_power(x, size, 3, false, false);
  } else if (is_float && y == 4) {
    result = small_power(x, size, 4, false, false);
  } else if (count == 1 && (y > 0 || !is_half)) {
    // Unlike a root, a power takes -0 and -infinity as positive.
    result = is_half ? root(x == x + x ? std::fabs(x) : x) : y > 0 ? x : quotient(T{1}, x);
    return true;
  } else if (is_float && halves == 3) {
    result = small_power(x, T{1.5}, 3, true, y < 0);
  } else {
    result = small_power(x, size, count, is_half, y < 0);
  }
  if (__builtin_expect(has_room_for_two_words(result), 1)) return true;
  result = halves % 4 == 2 ? x : T{0};
  return x == 0 && y > 0;
}

template <floating T>
__device__ __forceinline__ T power(T x, T y) {
  T result;
  return find_power(x, y, result) ? result : library::pow(x, y);
}

#endif

}  // namespace weft::detail::math
