// The traversal of a pass with one result, in tiles: fused stencils and their sums.
#pragma once

#include <cstdint>

#include <weft/kernels/cuda/point/tile_map.cuh>
#include <weft/kernels/cuda/row/fold.cuh>

namespace weft::detail::gpu {

/// A thread's items are the lanes of the pass. A block takes `rounds` blocks of the plan in turn,
/// and leaves its states at its own number.
template <class Pass>
struct tiled_pass {
  /// Three blocks leave a thread 80 registers. That is a tenth faster than the compiler's own
  /// choice for a fused stencil, and more tracks than these would spill.
  static constexpr int blocks =
      !Pass::is_windowed && Pass::tracks > 12 && Pass::tracks <= 25 ? 3 : 0;

  __device__ __forceinline__ void operator()(std::uint32_t /*thread*/) const {
    typename Pass::states total = work.identity();
#pragma unroll 1
    for (std::uint32_t round = 0; round < rounds; ++round) {
      const auto place = map.locate((blockIdx.x * rounds + round) * block_threads + threadIdx.x);
      if (place.left <= 0) continue;
      map.template read<Pass::items>(place, work.leaves, [&](const auto& values, const auto& at) {
        total = work.combine(
            total, work.take(values, at.first, map.steps, {at.left, map.item_step, false}));
      });
    }
    work.finish(total, {threadIdx.x, block_threads, 1}, threadIdx.x == 0, blockIdx.x);
  }

  Pass work;
  tile_map<Pass::tracks> map;
  std::uint32_t rounds;
};

}  // namespace weft::detail::gpu
