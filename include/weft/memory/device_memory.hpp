// Allocating, clearing and copying device memory, in stream order. None of it needs nvcc.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <mutex>
#include <vector>

#include <weft/core/config.hpp>
#include <weft/memory/fault.hpp>
#include <weft/memory/gpu.hpp>
#include <weft/memory/host_memory.hpp>

#if WEFT_HAS_CUDA
namespace weft::detail {
namespace gpu {

inline cudaMemPool_t make_pool(int ordinal) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = ordinal;
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "device pool");
  // By default a pool hands its free memory back to the driver at every synchronisation.
  std::uint64_t keep_all = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all), "device pool");
  return pool;
}

/// weft's own pool on a GPU, so that the settings of the user's pools stay theirs.
inline cudaMemPool_t pool_of(int ordinal) {
  struct registry {
    std::mutex mutex;
    std::vector<cudaMemPool_t> pools;
  };
  // Never destroyed: the destructor of a static object may still make an array.
  static auto* const all = new registry;
  const std::scoped_lock lock(all->mutex);
  const auto index = static_cast<std::size_t>(ordinal);
  if (all->pools.size() <= index) all->pools.resize(index + 1);
  if (all->pools[index] == nullptr) all->pools[index] = make_pool(ordinal);
  return all->pools[index];
}

inline cudaPointerAttributes attributes_of(const char* operation, const void* pointer) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pointer), operation);
  return attributes;
}

inline index_fault*& fault_of_thread() {
  static thread_local index_fault* fault = nullptr;
  return fault;
}

/// Where the kernels now being launched report an index out of range.
inline index_fault* current_fault() {
  if (fault_of_thread() == nullptr) {
    void* data = nullptr;
    check(cudaHostAlloc(&data, sizeof(index_fault), cudaHostAllocPortable), "launch");
    fault_of_thread() = new (data) index_fault;
  }
  return fault_of_thread();
}

inline void wait(const char* operation) {
  check(cudaStreamSynchronize(current_stream()), operation);
  index_fault* const fault = fault_of_thread();
  if (fault == nullptr || fault->state != index_fault::raised) return;
  fault->state = index_fault::clear;
  fail_index(fault->operation, fault->index, fault->extent);
}

}  // namespace gpu

template <>
struct memory<device> {
  static int current_gpu() { return current_device(); }

  static void* allocate(const char* operation, std::size_t bytes, int ordinal) {
    const device_scope scope(ordinal);
    cudaMemPool_t pool = gpu::pool_of(ordinal);
    void* data = nullptr;
    // After a failure, finish the pending frees and give the pool's spare memory back: the second
    // try may then fit, and if it does not, the rest of the program has that memory.
    for (int tries = 0; tries < 2; ++tries) {
      const cudaError_t status = cudaMallocFromPoolAsync(&data, bytes, pool, gpu::current_stream());
      if (status != cudaErrorMemoryAllocation) {
        gpu::check(status, operation);
        return data;
      }
      gpu::forget_failure();
      gpu::wait(operation);
      gpu::check(cudaMemPoolTrimTo(pool, 0), operation);
    }
    fail<memory_error>(operation, ": out of memory on GPU ", ordinal, " for ", bytes, " bytes");
  }

  static void release(void* data, int ordinal) noexcept {
    try {
      const device_scope scope(ordinal);
      gpu::check(cudaFreeAsync(data, gpu::current_stream()), "free");
    } catch (const error&) {
      // Either a static array has outlived the runtime, which freed its memory, or the context is
      // lost and the next call will say so.
      return;
    }
  }

  static void clear(void* data, std::size_t bytes, int ordinal) {
    const device_scope scope(ordinal);
    gpu::check(cudaMemsetAsync(data, 0, bytes, gpu::current_stream()), "zeros");
  }

  static void copy(void* to, const void* from, std::size_t bytes, int ordinal) {
    const device_scope scope(ordinal);
    gpu::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, gpu::current_stream()),
               "copy");
  }

  /// When it returns, `from` may be reused.
  static void upload(void* to, const void* from, std::size_t bytes, int ordinal) {
    constexpr auto operation = "to<device>";
    const device_scope scope(ordinal);
    gpu::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, gpu::current_stream()),
               operation);
    // The runtime has staged ordinary memory by now, but it reads pinned memory later.
    if (gpu::attributes_of(operation, from).type != cudaMemoryTypeUnregistered) {
      gpu::wait(operation);
    }
  }

  static void download(void* to, const void* from, std::size_t bytes, int ordinal) {
    constexpr auto operation = "to<host>";
    const device_scope scope(ordinal);
    gpu::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, gpu::current_stream()),
               operation);
    gpu::wait(operation);
  }

  /// Copies between two GPUs. Their streams are not ordered, so it waits for both.
  static void transfer(void* to, int to_ordinal, const void* from, int from_ordinal,
                       std::size_t bytes) {
    constexpr auto operation = "to<device>";
    {
      const device_scope source(from_ordinal);
      gpu::wait(operation);
    }
    const device_scope scope(to_ordinal);
    gpu::check(
        cudaMemcpyPeerAsync(to, to_ordinal, from, from_ordinal, bytes, gpu::current_stream()),
        operation);
    gpu::wait(operation);
  }

  /// The GPU that computes on a user's pointer.
  static int owner_of(const char* operation, const void* pointer) {
    const cudaPointerAttributes attributes = gpu::attributes_of(operation, pointer);
    if (attributes.devicePointer != pointer || attributes.type == cudaMemoryTypeUnregistered) {
      fail<value_error>(operation, ": the pointer ", pointer, " is not device memory");
    }
    return attributes.type == cudaMemoryTypeDevice ? attributes.device : current_device();
  }
};

}  // namespace weft::detail
#endif
