// The traversal of a pass with one result, in tiles: fused stencils and their sums.
#pragma once

#include <cstdint>
#include <type_traits>

#include <weft/kernels/cuda/row/pass.cuh>
#include <weft/kernels/cuda/window/patches.cuh>

namespace weft::detail::gpu {

/// A thread's items are the lanes of the pass. A block takes `rounds` blocks of the plan in turn,
/// and posts its states, or else leaves them at its own number.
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
      take_tile((blockIdx.x * rounds + round) * block_threads + threadIdx.x, total);
    }
    const int64_t offset = relay.letters == nullptr ? blockIdx.x : 0;
    const int origin[Pass::tracks] = {};
    work.template finish<members_are::the_block>(
        total, {{threadIdx.x, block_threads, 1}, true, 0, blockIdx.x, offset, origin}, relay);
  }

  __device__ __forceinline__ void take_tile(std::uint32_t thread,
                                            typename Pass::states& total) const {
    const auto take = [&](const auto& values, const int* at, int left) {
      total = work.combine(total, work.take(values, at, map.steps, {left, map.item_step, false}));
    };
    if constexpr (Pass::is_windowed) {
      map.visit(thread, work.leaves, [&](const auto& rows, const int* first) {
#pragma unroll
        for (int row = 0; row < int{std::extent_v<std::remove_reference_t<decltype(rows)>>};
             ++row) {
          int at[Pass::tracks];
#pragma unroll
          for (int track = 0; track < Pass::tracks; ++track)
            at[track] = map.moved(first, track, row, 0);
          take(rows[row], at, highest<int>);
        }
      });
    } else if (const auto place = map.locate(thread); place.left > 0) {
      map.template read<Pass::lanes>(place, work.leaves, [&](const auto& values, const auto& at) {
        take(values, at.first, at.left);
      });
    }
  }

  Pass work;
  std::conditional_t<Pass::is_windowed, patch_map<Pass::tracks, typename Pass::leaves_type>,
                     tile_map<Pass::tracks>>
      map;
  std::uint32_t rounds;
  handover relay;
};

}  // namespace weft::detail::gpu
