// The memory through which halos travel, in each space.
#pragma once

#include <cstddef>
#include <cstdint>

#include <weft/mpi/decomposition.hpp>
#include <weft/mpi/gpus.hpp>
#include <weft/runtime/buffer.hpp>
#include <weft/runtime/pinned_memory.hpp>
#include <weft/runtime/stream.hpp>

namespace weft::detail::ranks {

inline constexpr auto exchanging = "exchange";

/// Pieces are packed into `packed()` and unpacked from `arrived()`. MPI sends from `outbox()` after
/// `publish()`, and receives into `inbox()` before `collect()`.
template <class T, class Space>
class halo_buffers;

template <class T>
class halo_buffers<T, host> {
 public:
  halo_buffers(const grid& of, int gpu)
      : out_(allocate<T, host>(exchanging, shape_t<1>{of.outgoing.total}, gpu)),
        in_(allocate<T, host>(exchanging, shape_t<1>{of.incoming.remote}, gpu)) {}

  T* packed() const { return out_.elements.data; }
  T* arrived() const { return in_.elements.data; }
  T* outbox() const { return packed(); }
  T* inbox() const { return arrived(); }

  void prepare() const {}
  void publish() const {}
  void collect() const {}
  void retire() const {}

 private:
  storage<T, 1, host> out_;
  storage<T, 1, host> in_;
};

#if WEFT_HAS_CUDA
/// Device memory from outside the pool, which MPI cannot share between processes.
struct shareable_memory {
  static int current_gpu() { return current_device(); }

  static void* allocate(const char* operation, std::size_t bytes, int ordinal) {
    const device_scope scope(ordinal);
    void* data = nullptr;
    const cudaError_t status = cudaMalloc(&data, bytes);
    if (status == cudaErrorMemoryAllocation) {
      gpu::forget_failure();
      fail<memory_error>(operation, ": out of memory on GPU ", ordinal, " for ", bytes, " bytes");
    }
    gpu::check(status, operation);
    return data;
  }

  static void release(void* data, int /*ordinal*/) noexcept { gpu::ignore(cudaFree(data)); }
};

template <class T>
class halo_buffers<T, device> {
 public:
  halo_buffers(const grid& of, int gpu)
      : is_direct_(of.device_route == mpi::route::direct ||
                   (of.device_route == mpi::route::automatic && mpi::is_cuda_aware())),
        out_(on_gpu(of.outgoing.total, gpu)),
        in_(on_gpu(of.incoming.remote, gpu)),
        pinned_out_(pinned(is_direct_ ? 0 : of.outgoing.remote)),
        pinned_in_(pinned(is_direct_ ? 0 : of.incoming.remote)),
        has_peers_(of.outgoing.remote + of.incoming.remote > 0) {}

  halo_buffers(const halo_buffers&) = delete;
  halo_buffers& operator=(const halo_buffers&) = delete;
  ~halo_buffers() {
    if (last_use_.handle() != nullptr) gpu::ignore(cudaEventSynchronize(last_use_.handle()));
  }

  T* packed() const { return out_.elements.data; }
  T* arrived() const { return in_.elements.data; }
  T* outbox() const { return is_direct_ ? packed() : pinned_out_.elements.data; }
  T* inbox() const { return is_direct_ ? arrived() : pinned_in_.elements.data; }

  /// The last exchange may have been on another stream.
  void prepare() const { current_stream().wait_for(last_use_); }

  /// MPI knows no streams, so the host waits.
  void publish() {
    copy(outbox(), packed(), byte_count(pinned_out_.elements));
    retire();
    if (has_peers_) last_use_.wait();
  }

  void collect() const {
    prepare();
    copy(arrived(), inbox(), byte_count(pinned_in_.elements));
  }

  void retire() { last_use_ = current_stream().record(); }

 private:
  static storage<T, 1, device> on_gpu(int64_t count, int gpu) {
    return allocate<T, device, shareable_memory>(exchanging, shape_t<1>{count}, gpu);
  }

  static storage<T, 1, host> pinned(int64_t count) {
    return allocate<T, host, pinned_memory>(exchanging, shape_t<1>{count}, no_gpu);
  }

  static void copy(T* to, const T* from, std::size_t bytes) {
    if (bytes == 0) return;
    gpu::check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, gpu::current_stream()),
               exchanging);
  }

  bool is_direct_;
  storage<T, 1, device> out_;
  storage<T, 1, device> in_;
  storage<T, 1, host> pinned_out_;
  storage<T, 1, host> pinned_in_;
  bool has_peers_;
  event last_use_;
};
#endif

}  // namespace weft::detail::ranks
