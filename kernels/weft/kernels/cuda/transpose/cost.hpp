// What a way of cutting an iteration into sheets costs a GPU's memory system.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include <weft/core/config.hpp>
#include <weft/detail/plan/iteration.hpp>
#include <weft/kernels/cuda/point/plan.hpp>

namespace weft::detail {

/// Side 0 is the columns, which are the axes before `first_row_axis`, and side 1 the rows.
struct sheet_plan {
  int first_row_axis;
  int64_t totals[2];
  int64_t sizes[2];
  /// The threads can also cover a sheet column by column.
  bool can_turn;
  /// Consecutive blocks go down the rows.
  bool rows_first;

  int64_t sheets(int side) const { return divide_up(totals[side], sizes[side]); }
};

struct sheet_limits {
  /// The elements that a thread can take.
  int64_t items;
  /// A sheet's columns and rows together.
  int64_t entries;
};

/// About how many cache lines a warp touches, if it reads `track` along the axes from `first` on.
WEFT_BOOKKEEPING inline int64_t lines_a_warp(const iteration& space, int first, int track,
                                             int bytes) {
  constexpr int64_t line_bytes = 128;
  int64_t lanes = 1;
  int64_t pieces = 1;
  int64_t span = 0;
  for (int step = 0; step < space.rank() && lanes < warp_size; ++step) {
    const int axis = (first + step) % space.rank();
    const int64_t taken = std::min(space.extent(axis), divide_up(warp_size, lanes));
    const int64_t stride = std::abs(space.strides(axis)[track]) * bytes;
    lanes *= taken;
    if (stride >= line_bytes) {
      pieces *= taken;
    } else {
      span += (taken - 1) * stride;
    }
  }
  return pieces * (1 + span / line_bytes);
}

/// The lines that a warp can touch in the time that its elements take to come from memory.
inline int64_t free_lines(int bytes) {
  return std::min<int64_t>(2 * int64_t{bytes}, warp_size / 2);
}

/// Whether `track` is better read column by column, and turned in shared memory.
inline bool repays_turning(const iteration& space, const sheet_plan& plan, int track, int bytes) {
  return bytes > 0 &&
         lines_a_warp(space, 0, track, bytes) >
             lines_a_warp(space, plan.first_row_axis, track, bytes) + free_lines(bytes);
}

/// A stretch of a track's memory that one sheet covers without a gap.
struct sheet_run {
  double bytes;
  /// It starts or ends inside a sector of the cache.
  bool is_misaligned;
  /// From 0 to 1: how surely the block that goes on from it comes too late to share its lines.
  double lateness;
};

WEFT_BOOKKEEPING inline sheet_run run_in_sheet(const iteration& space, const sheet_plan& plan,
                                               int track, int bytes) {
  constexpr int64_t sector_bytes = 32;
  constexpr double blocks_in_cache = 256;
  const auto stride = [&](int axis) { return std::abs(space.strides(axis)[track]); };
  int64_t run = 1;
  int64_t blocks_to_next = 1;
  for (int step = 0; step < space.rank(); ++step) {
    int axis = 0;
    int64_t below = 1;
    for (; axis < space.rank() && (stride(axis) != run || space.extent(axis) == 1); ++axis) {
      below = axis + 1 == plan.first_row_axis ? 1 : below * space.extent(axis);
    }
    if (axis == space.rank()) break;
    const int side = int{axis >= plan.first_row_axis};
    blocks_to_next = std::max<int64_t>(below / plan.sizes[side], 1) *
                     (side == int{plan.rows_first} ? 1 : plan.sheets(1 - side));
    const bool is_whole = below * space.extent(axis) <= plan.sizes[side];
    run = is_whole ? run * space.extent(axis) : std::max(run, run * plan.sizes[side] / below);
    if (!is_whole) break;
  }
  bool is_misaligned = run * bytes % sector_bytes != 0;
  for (int axis = 0; axis < space.rank(); ++axis) {
    is_misaligned |= stride(axis) > run && stride(axis) * bytes % sector_bytes != 0;
  }
  const auto distance = static_cast<double>(blocks_to_next);
  return {static_cast<double>(run * bytes), is_misaligned, distance / (distance + blocks_in_cache)};
}

/// The time lost, as a share of a copy's. The weights were fitted to an H100's times for every plan
/// of 110 permutations. Most is lost where two blocks write parts of one sector.
WEFT_BOOKKEEPING inline double sheet_cost(const iteration& space, track_bytes bytes, int leader,
                                          const sheet_plan& plan, const sheet_limits& limits) {
  // The bytes that the end of a run wastes.
  constexpr double split_sector = 32;
  constexpr double late_split_sector = 80;
  constexpr double late_write = 32;
  constexpr double any_read = 1;
  constexpr double late_read = 2;
  constexpr double idle_weight = 0.04;
  constexpr double harmless_idling = 1.5;
  constexpr double line_weight = 0.14;

  const sheet_run written = run_in_sheet(space, plan, 0, bytes[0]);
  const sheet_run read = run_in_sheet(space, plan, leader, bytes[leader]);
  const double split =
      written.is_misaligned ? split_sector + late_split_sector * written.lateness : 0;
  const double room = static_cast<double>(plan.sheets(0)) * static_cast<double>(plan.sheets(1)) *
                      static_cast<double>(block_threads * limits.items);
  const double idling = room / static_cast<double>(space.count());
  const int64_t lines =
      lines_a_warp(space, plan.can_turn ? plan.first_row_axis : 0, leader, bytes[leader]);
  const int64_t excess = std::max<int64_t>(lines - free_lines(bytes[leader]), 0);
  return (split + late_write * written.lateness) / written.bytes +
         (any_read + late_read * read.lateness) / read.bytes +
         idle_weight * std::max(idling - harmless_idling, 0.0) +
         line_weight * static_cast<double>(excess) / bytes[leader];
}

}  // namespace weft::detail
