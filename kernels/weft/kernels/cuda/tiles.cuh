// The traversal of any strides on up to four axes: stencils, transposes, rolls, ragged rows.
// A thread loads several single elements before it stores any, to keep enough bytes in flight.
#pragma once

#include <cstdint>

#include <weft/kernels/cuda/evaluate.cuh>
#include <weft/plan/device_tiles.hpp>

namespace weft::detail::gpu {

/// Follows a `tile_plan`. Arithmetic is unsigned, since idle threads may compute offsets that wrap.
template <class Assignment, int Items>
struct tile_traversal {
  static constexpr int tracks = Assignment::tracks;

  tile_traversal(const Assignment& assigned, const iteration& space, const tile_plan& plan)
      : work(assigned), planes(space.extent(2)), transposes(plan.transposes) {
    for (int axis = 0; axis < 2; ++axis) {
      const bool has_items = axis == plan.item_axis;
      threads[axis] = fast_divisor(plan.threads[axis]);
      tiles[axis] = fast_divisor(plan.tiles[axis]);
      tile_size[axis] = static_cast<std::uint32_t>(plan.threads[axis] * (has_items ? Items : 1));
      item_step[axis] = static_cast<std::uint32_t>(has_items ? plan.threads[axis] : 0);
      extents[axis] = static_cast<std::uint32_t>(space.extent(axis));
    }
    for (int track = 0; track < tracks; ++track) {
      for (int axis = 0; axis < fast_rank; ++axis) {
        strides[axis][track] = static_cast<std::uint32_t>(space.strides(axis)[track]);
      }
      item_strides[track] = item_step[plan.item_axis] * strides[plan.item_axis][track];
    }
  }

  __device__ __forceinline__ void operator()(std::uint32_t thread) const {
    std::uint32_t column = threads[0].take_digit(thread);
    std::uint32_t row = threads[1].take_digit(thread);
    column += tiles[0].take_digit(thread) * tile_size[0];
    row += tiles[1].take_digit(thread) * tile_size[1];
    const std::uint32_t plane = planes.take_digit(thread);
    if (column >= extents[0] || row >= extents[1]) return;

    // An item past the edge repeats the first one's loads, which needs no branch.
    bool inside[room_for(Items)];
    int at[room_for(Items)][room_for(tracks)];
#pragma unroll
    for (std::uint32_t item = 0; item < Items; ++item) {
      inside[item] =
          column + item * item_step[0] < extents[0] && row + item * item_step[1] < extents[1];
#pragma unroll
      for (int track = 0; track < tracks; ++track) {
        at[item][track] = static_cast<int>(column * strides[0][track] + row * strides[1][track] +
                                           plane * strides[2][track] + thread * strides[3][track] +
                                           (inside[item] ? item : 0) * item_strides[track]);
      }
    }
    decltype(gpu::read_all(work.leaves, at[0])) inputs[room_for(Items)];
    if (transposes) {
#pragma unroll
      for (int item = 0; item < Items; ++item)
        inputs[item] = read_all<true>(work.leaves, at[item] + 1);
    } else {
#pragma unroll
      for (int item = 0; item < Items; ++item)
        inputs[item] = read_all<false>(work.leaves, at[item] + 1);
    }
#pragma unroll
    for (int item = 0; item < Items; ++item) {
      const auto result = work.compute(inputs[item]);
      if (inside[item]) work.out[at[item][0]] = result;
    }
  }

  Assignment work;
  fast_divisor threads[2];
  fast_divisor tiles[2];
  fast_divisor planes;
  std::uint32_t tile_size[2];
  std::uint32_t item_step[2];
  std::uint32_t extents[2];
  std::uint32_t strides[fast_rank][room_for(tracks)];
  std::uint32_t item_strides[room_for(tracks)];
  bool transposes;
};

}  // namespace weft::detail::gpu
