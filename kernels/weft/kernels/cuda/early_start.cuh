// Letting a kernel of a graph start while the one before it still runs.
//
// Between small kernels most of the time goes to starting the next. From Hopper on it can be
// started early, provided that it then waits before it touches memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include <weft/kernels/cuda/tuning.cuh>
#include <weft/runtime/recording.hpp>

namespace weft::detail::gpu {

/// The oldest architecture whose code can wait, as `cudaFuncAttributes::ptxVersion` counts.
inline constexpr int first_early_starter = 90;

/// Whether a kernel begins with `await_earlier_kernels`, at least where `starts_early` holds.
enum class launch_time { in_turn, early };

/// Whether a kernel that can wait is started early.
inline bool starts_early(std::int64_t blocks) {
  return blocks <= tuning::most_early_blocks && current_recording() != nullptr;
}

/// Waits until the earlier kernels have finished, and lets the next one start. In a kernel that was
/// started in its turn it does nothing. Meanwhile it reads the first `Bytes` of the kernel's
/// `parameters`, each line of which would otherwise miss the constant cache afterwards.
template <std::size_t Bytes>
__device__ __forceinline__ void await_earlier_kernels([[maybe_unused]] const void* parameters) {
#if __CUDA_ARCH__ >= 900
  constexpr std::size_t line_bytes = 64;
  constexpr std::uint32_t unlikely = 0x9e3779b9;
  std::uint32_t mixed = 0;
#pragma unroll
  for (std::size_t at = 0; at < Bytes + line_bytes; at += line_bytes) {
    mixed ^= static_cast<const std::uint32_t*>(
        parameters)[(at < Bytes ? at : Bytes - 1) / sizeof(mixed)];
  }
  // Something must depend on the reads, or the compiler drops them.
  if (mixed == unlikely) __nanosleep(0);
  asm volatile("griddepcontrol.wait;" ::: "memory");
  // Any sooner, and several waiting kernels would pile up, and spread their blocks unevenly.
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

template <class Traversal>
struct awaiting {
  Traversal traversal;
  bool is_early;

  __device__ __forceinline__ void await() const {
    if (is_early) await_earlier_kernels<sizeof(*this)>(this);
  }
};

}  // namespace weft::detail::gpu
