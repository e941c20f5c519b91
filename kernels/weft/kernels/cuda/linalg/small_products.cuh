// Products of tiny or thin matrices on the GPU, with a thread for each element.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/kernels/cuda/each_position.cuh>
#include <weft/kernels/linalg/product_job.hpp>

namespace weft::detail::gpu {

/// Whether a thread for each element beats a tiled kernel, whose tiles would be nearly empty. On an
/// H200 they broke even on batches of 10 x 10 to 14 x 14 floating matrices, and 32 x 32 integers.
template <class T>
bool is_small(const product_plan& plan) {
  constexpr int64_t tile_side = blas_element<T> ? 32 : 64;
  constexpr int64_t most_steps = blas_element<T> ? 2000 : 40'000;
  // Finding an element takes as long as this many terms of its sum.
  constexpr int64_t steps_to_start = 8;
  // A thread's sum is serial, and its reads are not coalesced.
  constexpr int64_t most_depth = blas_element<T> ? 64 : 256;
  const int64_t used =
      std::min(plan.rows.extent, tile_side) * std::min(plan.columns.extent, tile_side);
  // The libraries refuse operands without elements.
  if (plan.depth.extent == 0) return true;
  return plan.depth.extent <= most_depth &&
         used * (steps_to_start + plan.depth.extent) <= most_steps;
}

template <class T>
struct small_product_step {
  product_job<T> job;

  __device__ void operator()(int64_t position) const {
    job.compute(job.offsets_at(position), job.plan.depth.extent);
  }
};

template <class T>
void multiply_small(const product_job<T>& job) {
  gpu::each_position(job.plan.result_count(), small_product_step<T>{job});
}

}  // namespace weft::detail::gpu
