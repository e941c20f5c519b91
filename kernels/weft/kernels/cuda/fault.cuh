// Reporting an index out of range, or another error, from a kernel.
#pragma once

#include <cstdint>

#include <weft/runtime/device_memory.hpp>
#include <weft/runtime/fault.hpp>

namespace weft::detail::gpu {

/// Fills `fault`, which is from `current_fault()`, unless an earlier error is waiting there.
__device__ inline void raise(index_fault* fault, const char* operation, std::int64_t index,
                             std::int64_t extent, limit beyond = limit::extent,
                             fault_thrower thrower = nullptr) {
  volatile index_fault* const record = fault;
  // The record is across the bus, where atomics are slow: one thread of a warp tries, at most.
  if (record->state != index_fault::clear) return;
  const unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  if ((__activemask() & ((1U << thread % warpSize) - 1)) != 0) return;
  if (atomicCAS(&fault->state, index_fault::clear, index_fault::being_written) !=
      index_fault::clear) {
    return;
  }
  record->operation = operation;
  record->index = index;
  record->extent = extent;
  record->beyond = beyond;
  record->thrower = thrower;
  __threadfence_system();
  record->state = index_fault::raised;
}

}  // namespace weft::detail::gpu
