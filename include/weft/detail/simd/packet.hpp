// A packet of numbers in the host's vector registers, and the arithmetic on it.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include <weft/core/ieee.hpp>

// WEFT_X86 names an intrinsic at the widest width of the target. Elsewhere the compiler's vector
// extension does all the work.
#if defined(__AVX512F__)
#include <immintrin.h>
#define WEFT_X86(name) _mm512_##name
#elif defined(__AVX2__)
#include <immintrin.h>
#define WEFT_X86(name) _mm256_##name
#elif defined(__SSE4_1__)
#include <immintrin.h>
#define WEFT_X86(name) _mm_##name
#elif defined(__SSE2__)
#include <emmintrin.h>
#define WEFT_X86(name) _mm_##name
#endif

// The intrinsic for `T`, as a function object.
#define WEFT_X86_LAMBDA(name)           \
  [](auto... v) {                       \
    if constexpr (sizeof(T) == 4)       \
      return WEFT_X86(name##_ps)(v...); \
    else                                \
      return WEFT_X86(name##_pd)(v...); \
  }

// The same for those whose unmasked AVX-512 forms set off -Wuninitialized in g++ 12.
#ifdef __AVX512F__
#define WEFT_X86_EVERY_LANE(name)                    \
  [](auto... v) {                                    \
    if constexpr (sizeof(T) == 4)                    \
      return _mm512_maskz_##name##_ps(0xffff, v...); \
    else                                             \
      return _mm512_maskz_##name##_pd(0xff, v...);   \
  }
#else
#define WEFT_X86_EVERY_LANE WEFT_X86_LAMBDA
#endif

namespace weft::detail::simd {

#ifdef WEFT_X86
inline constexpr std::size_t register_bytes = sizeof(WEFT_X86(setzero_ps)());
#else
inline constexpr std::size_t register_bytes = 16;
#endif

#if defined(__FMA__) || defined(__AVX512F__) || defined(__ARM_FEATURE_FMA) || defined(__FP_FAST_FMA)
inline constexpr bool has_fma = true;
#else
inline constexpr bool has_fma = false;
#endif

// These hide weft's public functions of the same names, leaving the packet's friends to be found.
void abs(), all(), equal(), max(), min(), select(), sqrt();

/// Two registers of `T`, worked in step so that each hides the latency of the others. The
/// target is part of the type, so the linker cannot mix pieces of files built for different ones.
template <class T, std::size_t Bytes = register_bytes, bool Fused = has_fma>
struct packet {
  using scalar = T;
  using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  using vector [[gnu::vector_size(Bytes)]] = T;
  using words [[gnu::vector_size(Bytes)]] = word;
  static constexpr std::size_t lanes = Bytes / sizeof(T);
  static constexpr std::size_t registers = 2;
  static constexpr int size = registers * lanes;

  mutable vector part[registers];  // Never changed, but g++ keeps a const struct in memory.

  packet() = default;
  packet(T value) {
    unrolled([&](std::size_t i) { part[i] = value - vector{}; });  // A sum would lose -0.
  }

  static packet load(const T* from) {
    packet x;
    unrolled([&](std::size_t i) {
      vector v;
      std::memcpy(&v, from + i * lanes, Bytes);
      x.part[i] = v;
    });
    return x;
  }
  void store(T* to) const {
    unrolled([&](std::size_t i) {
      const vector v = part[i];
      std::memcpy(to + i * lanes, &v, Bytes);
    });
  }

  /// Applies `f` to each register of the operands and takes the bits it returns as they are.
  template <class F, class... Packets>
  static packet each(F f, const Packets&... x) {
    packet y;
    unrolled([&](std::size_t i) { y.part[i] = __builtin_bit_cast(vector, f(x.part[i]...)); });
    return y;
  }
  /// As `each`, with the lanes seen as unsigned integers.
  template <class F, class... Packets>
  static packet bitwise(F f, const Packets&... x) {
    return each([f](auto... v) { return f(__builtin_bit_cast(words, v)...); }, x...);
  }

  friend packet operator+(const packet& a, const packet& b) {
    return each([](auto u, auto v) { return in_order(u + v); }, a, b);
  }
  friend packet operator-(const packet& a, const packet& b) {
    return each([](auto u, auto v) { return in_order(u - v); }, a, b);
  }
  friend packet operator-(const packet& a) {
    return each([](auto u) { return -u; }, a);
  }
  friend packet operator/(const packet& a, const packet& b) {
    if constexpr (is_estimated)
      return each_lane([](T u, T v) { return math::quotient(u, v); }, a, b);
    return each([](auto u, auto v) { return u / v; }, a, b);
  }
  friend packet operator*(const packet& a, const packet& b) {
    return each([](auto u, auto v) { return rounded(u * v); }, a, b);
  }
  friend packet operator&(const packet& a, const packet& b) {
    return bitwise([](auto u, auto v) { return u & v; }, a, b);
  }
  friend packet operator|(const packet& a, const packet& b) {
    return bitwise([](auto u, auto v) { return u | v; }, a, b);
  }
  friend packet operator^(const packet& a, const packet& b) {
    return bitwise([](auto u, auto v) { return u ^ v; }, a, b);
  }
  friend packet operator~(const packet& a) {
    return bitwise([](auto u) { return ~u; }, a);
  }
  friend packet operator<<(const packet& a, int n) {
    return bitwise([n](auto u) { return u << n; }, a);
  }
  friend packet operator>>(const packet& a, int n) {
    return bitwise([n](auto u) { return u >> n; }, a);
  }

  // A comparison gives a mask: every bit set in the lanes where it holds.
  friend packet operator<(const packet& a, const packet& b) {
    return without_nans(each([](auto u, auto v) { return u < v; }, a, b), a, b);
  }
  friend packet operator<=(const packet& a, const packet& b) {
    return without_nans(each([](auto u, auto v) { return u <= v; }, a, b), a, b);
  }
  friend packet equal(const packet& a, const packet& b) {
    // `b` may be an infinity, which fast maths must not see.
    return without_nans(each([](auto u, auto v) { return u == in_order(v); }, a, b), a, b);
  }
  friend packet select(const packet& mask, const packet& a, const packet& b) {
#if defined(__SSE4_1__) && !defined(__AVX512F__)
    return each(WEFT_X86_LAMBDA(blendv), b, a, mask);
#else
    return (mask & a) | (~mask & b);
#endif
  }

  friend bool all(const packet& mask) {
    words common = ~words{};
    unrolled([&](std::size_t i) { common &= __builtin_bit_cast(words, mask.part[i]); });
#if defined(__AVX512F__)
    return _mm512_cmpeq_epi32_mask(__builtin_bit_cast(__m512i, common), __m512i{}) == 0;
#elif defined(WEFT_X86)
    using floats = decltype(WEFT_X86(setzero_ps)());
    return WEFT_X86(movemask_ps)(__builtin_bit_cast(floats, common)) == (1 << Bytes / 4) - 1;
#else
    for (std::size_t i = 1; i < lanes; ++i) common[0] &= common[i];
    return common[0] != 0;
#endif
  }

  friend packet sign_bit(const packet& a) {
    return bitwise([](auto u) { return u & math::sign_mask<T>; }, a);
  }
  friend packet abs(const packet& a) {
    return bitwise([](auto u) { return u & ~math::sign_mask<T>; }, a);
  }
  /// Like the x86 instructions, these give `b` where either is NaN.
#if defined(WEFT_X86) && !WEFT_RELAXED_MATH
  // NOLINTBEGIN(portability-simd-intrinsics): the portable form follows.
  friend packet min(const packet& a, const packet& b) {
    return each(WEFT_X86_EVERY_LANE(min), a, b);
  }
  friend packet max(const packet& a, const packet& b) {
    return each(WEFT_X86_EVERY_LANE(max), a, b);
  }
  // NOLINTEND(portability-simd-intrinsics)
#else
  friend packet min(const packet& a, const packet& b) { return select(a < b, a, b); }
  friend packet max(const packet& a, const packet& b) { return select(b < a, a, b); }
#endif

  /// `a * b + c`, rounded once if the target can.
  friend packet multiply_add(const packet& a, const packet& b, const packet& c) {
#if defined(__FMA__) || defined(__AVX512F__)
    return each(WEFT_X86_LAMBDA(fmadd), a, b, c);
#else
    if constexpr (!Fused)
      return a * b + c;
    else
      return each(
          [](vector u, vector v, vector w) {
            for (std::size_t i = 0; i < lanes; ++i) w[i] = std::fma(u[i], v[i], w[i]);
            return w;
          },
          a, b, c);
#endif
  }

  friend packet sqrt(const packet& a) {
    if constexpr (is_estimated) return each_lane([](T u) { return math::root(u); }, a);
#ifdef WEFT_X86
    return each(WEFT_X86_EVERY_LANE(sqrt), a);
#else
    return each(
        [](vector v) {
          for (std::size_t i = 0; i < lanes; ++i) v[i] = std::sqrt(v[i]);
          return v;
        },
        a);
#endif
  }

 private:
  // A loop would stay one at -O2, and keep the packet in memory.
  template <class F>
  static void unrolled(F f) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (f(I), ...);
    }(std::make_index_sequence<registers>{});
  }

  // Hides where a result came from. Compilers fuse a product into a sum at some optimisation levels
  // only, which changes the bits.
  static vector rounded(vector result) {
#if defined(WEFT_X86)
    asm("" : "+v"(result));
#elif defined(__aarch64__)
    asm("" : "+w"(result));
#else
    asm("" : "+m"(result));
#endif
    return result;
  }

  // Fast maths would estimate quotients and roots of floats.
  static constexpr bool is_estimated = WEFT_RELAXED_MATH && sizeof(T) == 4;

  template <class F, class... Packets>
  static packet each_lane(F f, const Packets&... x) {
    return each(
        [f](auto... v) {
          vector y;
          for (std::size_t i = 0; i < lanes; ++i) y[i] = f(v[i]...);
          return y;
        },
        x...);
  }

  // Under fast maths a comparison may hold for NaN.
  static packet without_nans(const packet& mask, const packet& a, const packet& b) {
    if constexpr (!WEFT_RELAXED_MATH) return mask;
    const auto is_number = [](vector v) {
      return (__builtin_bit_cast(words, rounded(v)) & ~math::sign_mask<T>) <=
             math::exponent_mask<T>;
    };
    return mask & each(is_number, a) & each(is_number, b);
  }

  // -ffast-math would cancel the sums that round to an integer. Hiding them always costs registers.
  static vector in_order(vector sum) {
#if WEFT_RELAXED_MATH
    return rounded(sum);
#else
    return sum;
#endif
  }
};

template <class T>
inline constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;

/// From here on every `T` is an integer, so adding this rounds a smaller positive number to one,
/// which can then be read from the low bits of the sum.
template <class T>
inline constexpr T integer_shift = 1 / std::numeric_limits<T>::epsilon();

/// Numbered as x86 numbers them.
enum class rounding { to_even, down, up, to_zero };

/// `x` rounded as `Mode` says, from the `nearest` integer, which has the sign of `x`.
template <rounding Mode, class Packet>
WEFT_INLINE Packet round_from_nearest(const Packet& x, const Packet& nearest) {
  const Packet one = typename Packet::scalar{1};
  if constexpr (Mode == rounding::down) {
    return nearest - ((x < nearest) & one);
  } else if constexpr (Mode == rounding::up) {
    return (nearest + ((nearest < x) & one)) | sign_bit(x);
  } else if constexpr (Mode == rounding::to_zero) {
    return (abs(nearest) - ((abs(x) < abs(nearest)) & one)) | sign_bit(x);
  } else {
    return nearest;
  }
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-conversion"  // Inside g++'s AVX-512 macros at -O0.
/// Rounds each lane to an integer, exactly.
template <rounding Mode, class Packet>
Packet round(const Packet& x) {
  using scalar = typename Packet::scalar;
#ifdef __SSE4_1__
  return Packet::each(
      [](auto v) {
        constexpr int mode = static_cast<int>(Mode) | _MM_FROUND_NO_EXC;
#ifdef __AVX512F__
        if constexpr (sizeof(scalar) == 4)
          return _mm512_maskz_roundscale_ps(0xffff, v, mode);
        else
          return _mm512_maskz_roundscale_pd(0xff, v, mode);
#else
        if constexpr (sizeof(scalar) == 4)
          return WEFT_X86(round_ps)(v, mode);
        else
          return WEFT_X86(round_pd)(v, mode);
#endif
      },
      x);
#else
  const Packet magnitude = abs(x), limit = integer_shift<scalar>;
  const Packet shift = (magnitude < limit) & limit;
  return round_from_nearest<Mode>(x, (magnitude + shift - shift) | sign_bit(x));
#endif
}
#pragma GCC diagnostic pop

}  // namespace weft::detail::simd

#undef WEFT_X86_EVERY_LANE
#undef WEFT_X86_LAMBDA
#undef WEFT_X86
