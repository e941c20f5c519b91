// Elementary functions of floats or doubles on the host: of one number, or over a run of memory.
//
// The second writes `count` results to `out`, which is `in` or does not overlap it, at any
// alignment. A result depends on its argument alone, and has the same bits in a .cpp and a .cu
// file. Zeros, infinities, NaN and subnormals behave as in libm; errno and the exception flags do
// not.
#pragma once

#include <cstdint>

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>

// The arguments after the name are the function's stages, on a packet or a lane `P`. nvcc's device
// pass rejects vector types, and needs only the declarations.
#ifdef __CUDA_ARCH__
#define WEFT_VECTOR_FUNCTION(name, ...) \
  template <floating T>                 \
  void name(const T* in, T* out, std::int64_t count)
#else
#include <weft/detail/simd/functions.hpp>
#include <weft/detail/simd/power.hpp>
#define WEFT_VECTOR_FUNCTION(name, ...)                \
  template <floating T, class P = simd::lane<T>>       \
  WEFT_INLINE T name(T x) {                            \
    return simd::apply_in_turn<__VA_ARGS__>(x);        \
  }                                                    \
  template <floating T, class P = simd::packet<T>>     \
  void name(const T* in, T* out, std::int64_t count) { \
    simd::apply_in_turn<__VA_ARGS__>(in, out, count);  \
  }                                                    \
  static_assert(true)
#endif

/// In `WEFT_HD` code: the function `name` of one number on the host, and `other` on the device.
#ifdef __CUDA_ARCH__
#define WEFT_VECTOR_MATH_OR(name, other) other
#else
#define WEFT_VECTOR_MATH_OR(name, other) ::weft::detail::vector_math::name
#endif

namespace weft::detail::vector_math {

// Within 4 ulp.
WEFT_VECTOR_FUNCTION(exp, simd::exp_function<P>);
WEFT_VECTOR_FUNCTION(log, simd::log_function<P>);
WEFT_VECTOR_FUNCTION(sin, simd::fold_function<P, false>, simd::folded_sine_function<P>);
WEFT_VECTOR_FUNCTION(cos, simd::fold_function<P, true>, simd::folded_sine_function<P>);
WEFT_VECTOR_FUNCTION(tanh, simd::tanh_function<P>);

// Within 1 ulp. Over a run, `y` is a run too, or one number.
#ifdef __CUDA_ARCH__
template <floating T, class Exponent>
void pow(const T* x, Exponent y, T* out, std::int64_t count);
#else
template <floating T, class P = simd::lane<T>>
WEFT_INLINE T pow(T x, T y) {
  return simd::power<P>(x, y).value();
}
template <floating T, class Exponent, class P = simd::packet<T>>
void pow(const T* x, Exponent y, T* out, std::int64_t count) {
  simd::raise_run<T, Exponent, P>(x, y, out, count);
}
#endif

// Correctly rounded. `round` takes halves to the even neighbour.
WEFT_VECTOR_FUNCTION(sqrt, simd::sqrt_function<P>);
WEFT_VECTOR_FUNCTION(floor, simd::round_function<P, simd::rounding::down>);
WEFT_VECTOR_FUNCTION(ceil, simd::round_function<P, simd::rounding::up>);
WEFT_VECTOR_FUNCTION(trunc, simd::round_function<P, simd::rounding::to_zero>);
WEFT_VECTOR_FUNCTION(round, simd::round_function<P, simd::rounding::to_even>);

}  // namespace weft::detail::vector_math

#undef WEFT_VECTOR_FUNCTION
