// How the host walks a pass that reduces: groups of results, each fed by batches of blocks.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/plan/host_blocks.hpp>
#include <weft/plan/reading_order.hpp>

namespace weft::detail {

/// A group is the results that one block feeds, and its panel is their states. The blocks of a
/// batch add to one panel in turn, and the panels of a group's batches are added in pairs.
struct host_fold_plan {
  block_plan blocks;
  bool keeps_columns;
  bool keeps_rows;
  /// Short rows that share their results still have states of their own, so that a block is one
  /// run. The rows of the panel are added up at the end.
  bool replicates_rows;
  int64_t panel_columns;
  int64_t panel_rows;
  int64_t groups;
  int64_t blocks_a_group;
  int64_t blocks_a_batch;
  int64_t batches;
};

/// Reorders `space` and plans it. `staged_bytes` is as for `plan_blocks`.
template <class StagedBytes>
host_fold_plan plan_host_folds(iteration& space, track_bytes bytes, StagedBytes staged_bytes) {
  // These bound the terms that a state takes in turn, and with that the rounding error.
  constexpr int64_t rows_in_turn = 16;
  constexpr int64_t most_rows = 64;
  // A smaller block does not repay its setting up, so a longer axis supplies the rows.
  constexpr int64_t smallest_block = 256;

  for (int axis = 2; axis < space.rank(); ++axis) {
    if (space.extent(0) * space.extent(1) < smallest_block &&
        space.extent(axis) > space.extent(1)) {
      space.move_axis(axis, 1);
    }
  }
  host_fold_plan plan{};
  block_plan& blocks = plan.blocks;
  blocks = plan_blocks(space, bytes, staged_bytes);
  plan.keeps_columns = !is_reduced(space, 0);
  plan.keeps_rows = !is_reduced(space, 1);
  plan.replicates_rows = plan.keeps_columns && !plan.keeps_rows && blocks.as_one_run;
  if (!plan.keeps_rows && !blocks.as_one_run) blocks.rows = std::min(blocks.rows, most_rows);
  plan.panel_columns = plan.keeps_columns ? blocks.columns : 1;
  plan.panel_rows = plan.keeps_rows || plan.replicates_rows ? blocks.rows : 1;
  plan.groups = plan.blocks_a_group = 1;
  for (int axis = 0; axis < space.rank(); ++axis) {
    (is_reduced(space, axis) ? plan.blocks_a_group : plan.groups) *=
        blocks_along(space, blocks, axis);
  }
  plan.blocks_a_batch =
      plan.keeps_columns ? divide_up(rows_in_turn, blocks.rows / plan.panel_rows) : 1;
  plan.batches = divide_up(plan.blocks_a_group, plan.blocks_a_batch);
  return plan;
}

}  // namespace weft::detail
