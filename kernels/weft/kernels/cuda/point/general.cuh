// The traversal of everything else: 64-bit offsets, and leaves that divide or hold tables. One
// element a thread.
#pragma once

#include <cstdint>

#include <weft/kernels/cuda/assignment.cuh>
#include <weft/kernels/cuda/point/plan.hpp>

namespace weft::detail::gpu {

template <class Assignment>
struct general_traversal {
  static constexpr int tracks = Assignment::tracks;

  general_traversal(const Assignment& assigned, const iteration& space)
      : work(assigned), rank(space.rank()) {
    for (int axis = 0; axis < rank; ++axis) {
      extents[axis] = fast_divisor(space.extent(axis));
      for (int track = 0; track < tracks; ++track)
        strides[axis][track] = space.strides(axis)[track];
    }
  }

  __device__ __forceinline__ void operator()(std::uint32_t thread) const {
    int64_t at[room_for(tracks)] = {};
#pragma unroll 1
    for (int axis = 0; axis < rank; ++axis) {
      const int64_t index = extents[axis].take_digit(thread);
#pragma unroll
      for (int track = 0; track < tracks; ++track) at[track] += index * strides[axis][track];
    }
    work.write_one(at);
  }

  Assignment work;
  int rank;
  fast_divisor extents[max_rank];
  int64_t strides[max_rank][room_for(tracks)] = {};
};

/// CUB has no form for this traversal: it copies its functor, and a copy that is indexed at run
/// time lives in each thread's local memory. A grid constant is indexed where it is.
template <class Assignment>
__global__ void general_kernel(std::uint32_t count,
                               const __grid_constant__ general_traversal<Assignment> traversal) {
  const std::uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x;
  if (thread < count) traversal(thread);
}

}  // namespace weft::detail::gpu
