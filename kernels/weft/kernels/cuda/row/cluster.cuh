// Passing states between the blocks of a cluster, through their shared memory.
//
// Each block posts its states to every block's mailbox, whose barrier counts the bytes that arrive.
// A barrier of the whole cluster would also wait for all earlier stores, and empty the caches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::detail::gpu {

/// A barrier in shared memory, which is used once.
class cluster_mail {
 public:
  __device__ __forceinline__ explicit cluster_mail(void* barrier) : barrier_(address_of(barrier)) {}

  /// By one thread, before `meet`.
  __device__ __forceinline__ void open() const {
#if __CUDA_ARCH__ >= 900
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barrier_) : "memory");
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
#endif
  }

  /// Waits until every block has opened its mailboxes. All threads must call it.
  static __device__ __forceinline__ void meet() {
#if __CUDA_ARCH__ >= 900
    asm volatile("barrier.cluster.arrive.relaxed;\n barrier.cluster.wait;" ::: "memory");
#endif
  }

  /// Writes `letter`, which is whole words, to `place` in the shared memory of `block`.
  template <class Letter>
  __device__ __forceinline__ void post([[maybe_unused]] const Letter& letter,
                                       [[maybe_unused]] Letter* place,
                                       [[maybe_unused]] unsigned block) const {
#if __CUDA_ARCH__ >= 900
    std::uint32_t words[sizeof(Letter) / sizeof(std::uint32_t)];
    memcpy(words, &letter, sizeof(Letter));
    std::uint32_t to = address_of(place), barrier = barrier_;
    asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(to) : "r"(block));
    asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(barrier) : "r"(block));
#pragma unroll
    for (const std::uint32_t word : words) {
      asm volatile(
          "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];" ::"r"(
              to),
          "r"(word), "r"(barrier)
          : "memory");
      to += sizeof(word);
    }
#endif
  }

  /// Waits until `bytes` have arrived. The block's first thread must be among those that call it.
  __device__ __forceinline__ void await([[maybe_unused]] std::uint32_t bytes) const {
#if __CUDA_ARCH__ >= 900
    if (threadIdx.x == 0) {
      asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier_),
                   "r"(bytes)
                   : "memory");
    }
    for (std::uint32_t done = 0; done == 0;) {
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, "
          "p; }"
          : "=r"(done)
          : "r"(barrier_)
          : "memory");
    }
#endif
  }

 private:
  static __device__ __forceinline__ std::uint32_t address_of(const void* shared) {
    return static_cast<std::uint32_t>(__cvta_generic_to_shared(shared));
  }

  std::uint32_t barrier_;
};

}  // namespace weft::detail::gpu
