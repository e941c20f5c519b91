// Letting a kernel of a graph start while the one before it still runs.
//
// Between small kernels most of the time goes to starting the next. From Hopper on it can be
// started early, provided that it then waits before it touches memory.
#pragma once

#include <cstdint>

#include <weft/memory/recording.hpp>

namespace weft::detail::gpu {

/// The oldest architecture whose code can wait, as `cudaFuncAttributes::ptxVersion` counts.
inline constexpr int first_early_starter = 90;

/// Whether a kernel begins with `await_earlier_kernels`, at least where `starts_early` holds.
enum class launch_time { in_turn, early };

/// Whether a kernel that can wait is started early. Beside a large one the start is nothing.
inline bool starts_early(std::int64_t blocks) {
  constexpr std::int64_t most_blocks = 1024;
  return blocks <= most_blocks && current_recording() != nullptr;
}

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
  bool is_early;
  __device__ __forceinline__ void operator()(std::uint32_t thread) const {
    if (is_early) await_earlier_kernels();
    traversal(thread);
  }
};

}  // namespace weft::detail::gpu
