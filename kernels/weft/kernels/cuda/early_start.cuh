// Letting a kernel of a graph start while the one before it still runs.
//
// Between small kernels most of the time goes to starting the next. From Hopper on it can be
// started early, provided that it then waits before it touches memory.
#pragma once

#include <cstdint>

namespace weft::detail::gpu {

/// The oldest architecture whose code can wait, as `cudaFuncAttributes::ptxVersion` counts.
inline constexpr int first_early_starter = 90;

/// Whether a kernel begins with `await_earlier_kernels`.
enum class launch_time { in_turn, early };

/// Lets the next kernel start, and waits until the earlier ones have finished. In a kernel that was
/// started in its turn it does nothing.
__device__ __forceinline__ void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

template <class Traversal>
struct awaiting {
  Traversal traversal;
  __device__ __forceinline__ void operator()(std::uint32_t thread) const {
    await_earlier_kernels();
    traversal(thread);
  }
};

}  // namespace weft::detail::gpu
