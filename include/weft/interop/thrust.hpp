// `wrap` for Thrust's vectors, and a policy that runs Thrust on weft's stream.
#pragma once

#include <weft/core/config.hpp>
#include <weft/interop/detail/flat.hpp>
#include <weft/runtime/stream.hpp>

#if WEFT_HAS_CUDA
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/system/cuda/execution_policy.h>

namespace weft {
namespace detail {

template <class Space>
struct thrust_vector_traits {
  using space = Space;
  static constexpr bool owns = true;

  static auto* data(auto& vector) { return ::thrust::raw_pointer_cast(vector.data()); }
};

/// Its allocator may give pinned memory, which a GPU can use.
template <class T, class Allocator>
struct flat_traits<::thrust::host_vector<T, Allocator>> : thrust_vector_traits<anywhere> {};

#if THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_CUDA
template <class T, class Allocator>
struct flat_traits<::thrust::device_vector<T, Allocator>> : thrust_vector_traits<device> {};
#endif

}  // namespace detail

/// Puts a Thrust algorithm on the current stream, in order with weft's work. The host waits only
/// where Thrust must.
[[nodiscard]] inline auto thrust_policy() {
  return ::thrust::cuda::par_nosync.on(current_stream().handle());
}

}  // namespace weft
#endif
