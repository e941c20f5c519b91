// The C library's functions that nvcc's --use_fast_math would replace with estimates, such as a
// sine that does not reduce its argument. In float, device code calls them by libdevice's names.
#pragma once

#include <cmath>

#include <weft/core/ieee.hpp>

#ifdef __CUDA_ARCH__
#define WEFT_LIBRARY_FUNCTION(name, ...)                   \
  extern "C" __device__ float __nv_##name##f(__VA_ARGS__); \
  template <floating T, class... More>                     \
  WEFT_HD WEFT_INLINE T name(T a, More... more) {          \
    if constexpr (sizeof(T) == sizeof(float)) {            \
      return __nv_##name##f(a, more...);                   \
    } else {                                               \
      return std::name(a, more...);                        \
    }                                                      \
  }
#else
#define WEFT_LIBRARY_FUNCTION(name, ...)          \
  template <floating T, class... More>            \
  WEFT_HD WEFT_INLINE T name(T a, More... more) { \
    return std::name(a, more...);                 \
  }
#endif

namespace weft::detail::library {

WEFT_LIBRARY_FUNCTION(exp, float)
WEFT_LIBRARY_FUNCTION(log, float)
WEFT_LIBRARY_FUNCTION(log2, float)
WEFT_LIBRARY_FUNCTION(log10, float)
WEFT_LIBRARY_FUNCTION(sin, float)
WEFT_LIBRARY_FUNCTION(cos, float)
WEFT_LIBRARY_FUNCTION(tan, float)
WEFT_LIBRARY_FUNCTION(tanh, float)
WEFT_LIBRARY_FUNCTION(pow, float, float)

template <floating T>
WEFT_HD WEFT_INLINE T sqrt(T a) {
  return math::root(a);
}

template <floating T>
WEFT_HD WEFT_INLINE T rsqrt(T a) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == sizeof(float)) {
    return ::rsqrtf(a);
  } else {
    return ::rsqrt(a);
  }
#else
  return math::quotient(T{1}, math::root(a));
#endif
}

}  // namespace weft::detail::library

#undef WEFT_LIBRARY_FUNCTION
