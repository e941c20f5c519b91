// weft's elements and sizes as cuBLAS and cuSOLVER spell them.
#pragma once

#include <complex>
#include <cstdint>
#include <limits>
#include <tuple>
#include <type_traits>

#include <cuComplex.h>
#include <library_types.h>

#include <weft/core/element.hpp>
#include <weft/core/error.hpp>

namespace weft::detail::gpu {

/// Of four alternatives in BLAS's order (s, d, c, z), the one for `T`.
template <class T, class... Four>
constexpr auto for_type(Four... alternatives) {
  constexpr int at = (complex_number<T> ? 2 : 0) + (std::is_same_v<real_t<T>, double> ? 1 : 0);
  return std::get<at>(std::tuple(alternatives...));
}

template <class T>
inline constexpr cudaDataType data_type =
    for_type<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);

template <class T>
using vendor_t = decltype(for_type<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));

/// The vendor's complex types are aligned to their size, as the elements of a device array are.
template <class T>
auto* vendor(T* elements) {
  using plain = vendor_t<std::remove_const_t<T>>;
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const plain, plain>*>(elements);
}

/// A size for a call that has no 64-bit form.
inline int vendor_int(const char* operation, std::int64_t size) {
  if (size > std::numeric_limits<int>::max()) {
    fail<shape_error>(operation, ": a size of ", size, " is more than the GPU's libraries take");
  }
  return static_cast<int>(size);
}

}  // namespace weft::detail::gpu
