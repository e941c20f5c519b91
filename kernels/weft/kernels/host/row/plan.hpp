// How the host walks a pass that reduces: groups of results, each fed by batches of blocks.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/detail/plan/reading_order.hpp>
#include <weft/kernels/host/point/plan.hpp>

namespace weft::detail {

/// A long row is added to this many bytes of lanes, and the lanes to its state.
inline constexpr int64_t fold_lane_bytes = 2048;

/// Up to this many bytes, a row of computed values is added up faster from a tile.
inline constexpr int64_t longest_tiled_row = 2 * fold_lane_bytes;

/// The most bytes that go straight to the 256 bytes of lanes in registers: 64 terms for each.
inline constexpr int64_t longest_fold_run = 16 << 10;

/// A loop over bundles takes a row this many points at a time. An operand that is constant along
/// the row is repeated only so often, and a row that has one result adds to as many lanes.
inline constexpr int64_t part_lanes = 64;

/// What the plan must know of the folds.
struct fold_needs {
  /// The size of the widest value.
  int64_t value_bytes = 0;
  /// The most parts of a bundle or of `outputs`, or 0 without any.
  int64_t parts = 0;
  bool seeks_positions = false;

  int64_t tile_bytes() const { return value_bytes * std::max<int64_t>(parts, 1); }
};

/// A group is the results that one block feeds, and its panel is their states. The blocks of a
/// batch add to one panel in turn, and the panels of a group's batches are added in pairs.
struct host_fold_plan {
  block_plan blocks;
  bool keeps_columns;
  bool keeps_rows;
  /// Short rows that share their results still have states of their own, so that a block is one
  /// run. The rows of the panel are added up at the end.
  bool replicates_rows;
  /// The values go through a tile, and not straight into states or lanes.
  bool tiles_values;
  int64_t panel_columns;
  int64_t panel_rows;
  int64_t groups;
  int64_t blocks_a_group;
  int64_t blocks_a_batch;
  int64_t batches;
};

/// Whether each operand is constant along the rows or the columns, as in a sum over pairs.
inline bool is_over_pairs(const iteration& space, track_bytes bytes) {
  for (int track = 1; track < space.tracks() && space.rank() > 1; ++track) {
    if (bytes[track] > 0 && space.strides(0)[track] != 0 && space.strides(1)[track] != 0) {
      return false;
    }
  }
  return space.rank() > 1;
}

/// Reorders `space` and plans it. `staged_bytes` is as for `plan_blocks`, without the values.
template <class StagedBytes>
host_fold_plan plan_host_folds(iteration& space, track_bytes bytes, fold_needs needs,
                               StagedBytes staged_bytes) {
  // These bound the terms that a state takes in turn, and with that the rounding error.
  // A search has none, and skips more of the values the longer it has run.
  const int64_t rows_in_turn = needs.seeks_positions ? 512 : 32;
  constexpr int64_t most_rows = 64;
  // A smaller block does not repay its setting up, so a longer axis supplies the rows.
  constexpr int64_t smallest_block = 256;
  // Over pairs a block has several rows, which share what is staged for its columns.
  constexpr int64_t pair_columns = 256;

  for (int axis = 2; axis < space.rank(); ++axis) {
    if (space.extent(0) * space.extent(1) < smallest_block &&
        space.extent(axis) > space.extent(1)) {
      space.move_axis(axis, 1);
    }
  }
  host_fold_plan plan{};
  block_plan& blocks = plan.blocks;
  // The values' tile, or else the panel, shares the cache with the other tiles.
  const bool has_pairs = is_over_pairs(space, bytes) && staged_bytes(false) > 0;
  blocks = plan_blocks(
      space, bytes, [&](bool as_one_run) { return needs.tile_bytes() + staged_bytes(as_one_run); },
      has_pairs);
  if (has_pairs && !blocks.as_one_run) {
    const int64_t room = blocks.columns * blocks.rows;
    blocks.columns = std::min(blocks.columns, pair_columns);
    blocks.rows = std::min(space.extent(1), room / blocks.columns);
  }
  if (needs.parts > 0) blocks.columns = std::min(blocks.columns, most_rows * part_lanes);
  plan.keeps_columns = !is_reduced(space, 0);
  plan.keeps_rows = !is_reduced(space, 1);
  plan.replicates_rows = plan.keeps_columns && !plan.keeps_rows && blocks.as_one_run;
  plan.tiles_values =
      needs.seeks_positions || needs.parts > 0 ||
      (!plan.keeps_columns && blocks.columns * needs.value_bytes < longest_tiled_row);
  if (!plan.tiles_values && !blocks.as_one_run && staged_bytes(false) == 0) {
    // Without tiles, a block can be as large as its rounding error allows.
    if (!plan.keeps_columns) {
      blocks.columns = std::min(space.extent(0), most_rows * fold_lane_bytes / needs.value_bytes);
    } else if (!plan.keeps_rows) {
      blocks.rows = std::min(space.extent(1), rows_in_turn);
    }
  }
  if (!plan.keeps_rows && !blocks.as_one_run) blocks.rows = std::min(blocks.rows, most_rows);
  if (blocks.as_one_run && !plan.keeps_columns && needs.value_bytes > 0) {
    blocks.rows = std::min(blocks.rows, longest_fold_run / needs.value_bytes / blocks.columns);
    // Whole lines of results, which also keeps the next block's loads aligned.
    const int64_t a_line = tile_alignment / needs.value_bytes;
    if (plan.keeps_rows && blocks.rows < space.extent(1) && blocks.rows > a_line) {
      blocks.rows -= blocks.rows % a_line;
    }
  }
  plan.panel_columns = plan.keeps_columns ? blocks.columns : 1;
  plan.panel_rows = plan.keeps_rows || plan.replicates_rows ? blocks.rows : 1;
  plan.groups = plan.blocks_a_group = 1;
  for (int axis = 0; axis < space.rank(); ++axis) {
    (is_reduced(space, axis) ? plan.blocks_a_group : plan.groups) *=
        blocks_along(space, blocks, axis);
  }
  const bool pairs_blocks = !plan.keeps_columns && !needs.seeks_positions;
  plan.blocks_a_batch = pairs_blocks ? 1 : divide_up(rows_in_turn, blocks.rows / plan.panel_rows);
  plan.batches = divide_up(plan.blocks_a_group, plan.blocks_a_batch);
  return plan;
}

}  // namespace weft::detail
