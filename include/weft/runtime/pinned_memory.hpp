// Allocating host memory that a GPU's copy engine can reach while the host goes on.
#pragma once

#include <cstddef>

#include <weft/core/config.hpp>
#include <weft/core/space.hpp>
#include <weft/runtime/current_stream.hpp>

#if WEFT_HAS_CUDA
namespace weft::detail {

struct pinned_memory {
  static int current_gpu() { return no_gpu; }

  static void* allocate(const char* operation, std::size_t bytes, int /*gpu*/) {
    refuse_if_recording("makes a host array", operation);
    void* data = nullptr;
    const cudaError_t status = cudaHostAlloc(&data, bytes, cudaHostAllocPortable);
    if (status == cudaErrorMemoryAllocation) {
      gpu::forget_failure();
      fail<memory_error>(operation, ": out of pinned host memory for ", bytes, " bytes");
    }
    gpu::check(status, operation);
    return data;
  }

  /// Waits first, because a copy on any stream may still use the memory.
  static void release(void* data, int /*gpu*/) noexcept {
    if (recording* const active = current_recording()) active->reject(recording::frees);
    try {
      const int count = device_count();
      const gpu::beside_capture allowed;
      for (int ordinal = 0; ordinal < count; ++ordinal) {
        gpu::traffic& all = gpu::traffic_of(ordinal);
        if (!all.was_used()) continue;
        const device_scope scope(ordinal);
        all.drain(*gpu::stream_frame::state_on(ordinal), "free");
      }
      gpu::check(cudaFreeHost(data), "free");
    } catch (const error&) {
      // Either a static array has outlived the runtime, which freed its memory, or the context is
      // lost and the next call will say so.
      return;
    }
  }
};

}  // namespace weft::detail
#endif
