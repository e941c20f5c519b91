// Products of tiny matrices on the GPU, with a thread for each element.
#pragma once

#include <cstdint>

#include <weft/kernels/cuda/each_position.cuh>
#include <weft/kernels/product_job.hpp>

namespace weft::detail::gpu {

#ifndef SMALL_MOST
#define SMALL_MOST 8
#endif
/// Whether a block for each matrix, which is what cuBLAS spends, would be nearly idle.
inline bool is_small(const product_plan& plan) {
  const int64_t most = SMALL_MOST;
  return plan.depth.extent == 0 || plan.is_within(most);
}

inline int64_t result_count(const product_plan& plan) {
  return plan.batch.count() * plan.rows.extent * plan.columns.extent;
}

/// The offsets of the result's element at `position`, where rows vary fastest.
template <class T>
__device__ product_offsets element_offsets(const product_job<T>& job, int64_t position) {
  const int64_t line = position / job.plan.rows.extent;
  const int64_t index = line / job.plan.columns.extent;
  return job.offsets_of(job.plan.batch.offsets_at(index), position - line * job.plan.rows.extent,
                        line - index * job.plan.columns.extent);
}

template <class T>
struct small_product_step {
  product_job<T> job;

  __device__ void operator()(int64_t position) const {
    job.compute(gpu::element_offsets(job, position), job.plan.depth.extent);
  }
};

template <class T>
void multiply_small(const product_job<T>& job) {
  gpu::each_position(result_count(job.plan), small_product_step<T>{job});
}

}  // namespace weft::detail::gpu
