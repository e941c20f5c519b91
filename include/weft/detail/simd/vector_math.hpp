// Elementary functions over runs of floats or doubles in host memory.
//
// Each writes `count` results to `out`, which is `in` or does not overlap it, at any alignment.
// A result depends on its argument alone, and has the same bits in a .cpp and a .cu file. Zeros,
// infinities, NaN and subnormals behave as in libm; errno and the exception flags do not.
#pragma once

#include <concepts>
#include <cstdint>

// nvcc's device pass rejects vector types, and needs only the declarations.
#ifdef __CUDA_ARCH__
#define WEFT_VECTOR_FUNCTION(name, ...) \
  template <std::floating_point T>      \
  void name(const T* in, T* out, std::int64_t count)
#else
#include <weft/detail/simd/functions.hpp>
#define WEFT_VECTOR_FUNCTION(name, ...)                              \
  template <std::floating_point T>                                   \
  void name(const T* in, T* out, std::int64_t count) {               \
    static_assert(std::same_as<T, float> || std::same_as<T, double>, \
                  "Vector maths takes float or double.");            \
    simd::__VA_ARGS__(in, out, count);                               \
  }                                                                  \
  static_assert(true)
#endif

namespace weft::detail::vector_math {

// Within 4 ulp.
WEFT_VECTOR_FUNCTION(exp, apply<simd::exp_function<T>>);
WEFT_VECTOR_FUNCTION(log, apply<simd::log_function<T>>);
WEFT_VECTOR_FUNCTION(sin, apply_sine<false>);
WEFT_VECTOR_FUNCTION(cos, apply_sine<true>);
WEFT_VECTOR_FUNCTION(tanh, apply<simd::tanh_function<T>>);

// Correctly rounded. `round` takes halves to the even neighbour.
WEFT_VECTOR_FUNCTION(sqrt, apply<simd::sqrt_function<T>>);
WEFT_VECTOR_FUNCTION(floor, apply<simd::round_function<T, simd::rounding::down>>);
WEFT_VECTOR_FUNCTION(ceil, apply<simd::round_function<T, simd::rounding::up>>);
WEFT_VECTOR_FUNCTION(trunc, apply<simd::round_function<T, simd::rounding::to_zero>>);
WEFT_VECTOR_FUNCTION(round, apply<simd::round_function<T, simd::rounding::to_even>>);

}  // namespace weft::detail::vector_math

#undef WEFT_VECTOR_FUNCTION
