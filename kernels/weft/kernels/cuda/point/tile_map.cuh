// Where a thread's items lie under a `tile_plan`, and loading them.
#pragma once

#include <cstdint>

#include <weft/kernels/cuda/point/plan.hpp>
#include <weft/kernels/cuda/point/read_items.cuh>

namespace weft::detail::gpu {

/// A tile has one thread along axis 2.
template <int Tracks>
struct tile_map {
  struct place {
    /// The offsets of the thread's first item.
    int first[room_for(Tracks)];
    /// The elements from it to the end of the item axis: 0 for a thread beyond an edge.
    int left;
    /// The same along axis 1.
    int rows_left;
  };

  tile_map(const iteration& space, const tile_plan& plan)
      : count(static_cast<std::uint32_t>(plan.thread_count)),
        items(plan.items),
        has_planes(space.extent(2) * space.extent(3) > 1),
        item_axis(plan.item_axis),
        item_step(static_cast<int>(plan.threads[plan.item_axis])) {
    for (int axis = 0; axis < tiled_rank; ++axis) {
      threads[axis] = fast_divisor(plan.threads[axis]);
      tiles[axis] = fast_divisor(plan.tiles[axis]);
      sizes[axis] = static_cast<std::uint32_t>(plan.size(axis));
      extents[axis] = static_cast<std::uint32_t>(space.extent(axis));
    }
    for (int track = 0; track < Tracks; ++track) {
      for (int axis = 0; axis < fast_rank; ++axis) {
        strides[axis][track] = static_cast<std::uint32_t>(space.strides(axis)[track]);
      }
      steps[track] = static_cast<int>(item_step * space.strides(item_axis)[track]);
    }
  }

  /// A thread starts at every `rows`th index of axis 1, where the plan has as many.
  __device__ __forceinline__ place locate(std::uint32_t thread, std::uint32_t rows = 1) const {
    bool is_inside = thread < count;
    const std::uint32_t beside[tiled_rank] = {threads[0].take_digit(thread),
                                              threads[1].take_digit(thread) * rows, 0};
    // Unsigned, since the offsets of an idle thread may wrap.
    std::uint32_t first[room_for(Tracks)] = {};
    std::uint32_t left = 1;
    std::uint32_t rows_left = 1;
    const auto move = [&](int axis, std::uint32_t index) {
#pragma unroll
      for (int track = 0; track < Tracks; ++track) first[track] += index * strides[axis][track];
    };
    const auto enter = [&](int axis) {
      const std::uint32_t index = beside[axis] + tiles[axis].take_digit(thread) * sizes[axis];
      is_inside &= index < extents[axis];
      left = axis == item_axis ? extents[axis] - index : left;
      rows_left = axis == 1 ? extents[axis] - index : rows_left;
      move(axis, index);
    };
    enter(0);
    enter(1);
    if (has_planes) {
      enter(2);
      move(tiled_rank, thread);
    }
    place at{{}, is_inside ? static_cast<int>(left) : 0, static_cast<int>(rows_left)};
#pragma unroll
    for (int track = 0; track < Tracks; ++track) at.first[track] = static_cast<int>(first[track]);
    return at;
  }

  /// Calls `take(values, at)` on all the thread's items at once, or where a roll's seam parts them
  /// on each in turn. `values` has those of the `leaves` for each item. One past the edge repeats
  /// the one before, so that its loads need no branch.
  template <int Items, class Leaves, class Take>
  __device__ __forceinline__ void read(place at, const Leaves& leaves, const Take& take) const {
    using values = decltype(gpu::read_all(leaves, at.first));
    int moves[room_for(Items)] = {};
#pragma unroll
    for (int item = 1; item < Items; ++item) {
      moves[item] = item * item_step < at.left ? item : moves[item - 1];
      // Or the compiler would select among products, for every leaf.
      asm("" : "+r"(moves[item]));
    }
    const bool is_alone = Tracks <= tuning::points::most_single_tracks && items == 1;
    if constexpr (Items > 1) {
      if (!is_alone && !gpu::any_meets_seam(leaves, at.first + 1, steps + 1, moves[Items - 1])) {
        values all[room_for(Items)];
#pragma unroll
        for (int item = 0; item < Items; ++item) {
          all[item] = gpu::read_all_moved(leaves, at.first + 1, steps + 1, moves[item]);
        }
        return take(all, at);
      }
    }
#pragma unroll 1
    for (int item = 0;; ++item) {
      // Or the compiler would keep a running address in registers for every track.
      if constexpr (has_rolls<Leaves>) asm volatile("" : "+r"(item));
      place here = at;
#pragma unroll
      for (int track = 0; track < Tracks; ++track) here.first[track] += item * steps[track];
      const values one[1] = {gpu::read_all(leaves, here.first + 1)};
      take(one, here);
      if (is_alone || item == moves[Items - 1] || !has_rolls<Leaves>) return;
    }
  }

  std::uint32_t count;
  int items;
  bool has_planes;
  int item_axis;
  /// The elements from one item to the next.
  int item_step;
  fast_divisor threads[tiled_rank];
  fast_divisor tiles[tiled_rank];
  std::uint32_t sizes[tiled_rank];
  std::uint32_t extents[tiled_rank];
  std::uint32_t strides[fast_rank][room_for(Tracks)];
  /// The offsets from one item to the next.
  int steps[room_for(Tracks)];
};

}  // namespace weft::detail::gpu
