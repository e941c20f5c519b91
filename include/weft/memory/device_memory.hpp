// Allocating, clearing and copying device memory, in stream order. None of it needs nvcc.
#pragma once

#include <cstddef>

#include <weft/core/config.hpp>
#include <weft/memory/current_stream.hpp>
#include <weft/memory/host_memory.hpp>
#include <weft/memory/pool.hpp>

#if WEFT_HAS_CUDA
namespace weft::detail {

template <>
struct memory<device> {
  static int current_gpu() { return current_device(); }

  static void* allocate(const char* operation, std::size_t bytes, int ordinal) {
    const device_scope scope(ordinal);
    if (recording* const active = current_recording()) return active->lend(operation, bytes);
    gpu::stream_state& on = *gpu::current_state();
    gpu::refuse_foreign_capture(on, operation);
    return gpu::pool_of(ordinal).allocate(operation, bytes, on);
  }

  static void release(void* data, int ordinal) noexcept {
    recording* const active = current_recording();
    if (active == nullptr || !active->take_back(data)) gpu::pool_of(ordinal).release(data);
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
    refuse_if_recording("copies from host memory", operation);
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
    refuse_recorded_wait("item or to<host>");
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
