// How a GPU's threads cover a sum over pairs. Plain arithmetic, tested on the host.
//
// As in any plan of folds, nothing here asks about the GPU or about addresses.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/kernels/cuda/row/plan.hpp>

namespace weft::detail {

/// A pack is up to `stretch` terms along the first reduced axis, `spread` columns apart. The packs
/// that follow fill the gaps between those, then go down the `rows`, which are the other reduced
/// axes, and then on along the columns.
struct walk_plan : fold_plan {
  int64_t stretch;
  int64_t rows;
};

/// The axis for threads to walk along, or -1. A pass is walked if it reads its operands so often
/// that they stay in the caches, and if one of them stands still along a long reduced axis.
inline int axis_to_walk(const iteration& space, track_bytes bytes, int leaves) {
  for (int track = 1; track <= leaves; ++track) {
    int64_t repeats = 1;
    for (int axis = 0; axis < space.rank(); ++axis) {
      if (space.strides(axis)[track] == 0) repeats *= space.extent(axis);
    }
    if (bytes[track] > 0 && repeats < tuning::walks::fewest_repeats) return -1;
  }
  int best = -1;
  for (int axis = 0; axis < space.rank(); ++axis) {
    const int64_t* const first = space.strides(axis) + 1;
    if (is_reduced(space, axis) && space.rank() > 1 &&
        space.extent(axis) >= (best < 0 ? tuning::walks::shortest_axis : space.extent(best)) &&
        std::find(first, first + leaves, 0) != first + leaves) {
      best = axis;
    }
  }
  return best;
}

/// Reorders `space`, which fits one launch, and plans a walk along `axis`.
inline walk_plan plan_walk(iteration& space, int axis) {
  using walks = tuning::walks;
  space.move_axis(axis, 0);
  walk_plan plan{};
  plan.reduced_rank = gather_reduced_axes(space);
  plan.results = kept_count(space);
  plan.columns = space.extent(0);
  const int64_t terms = space.count() / plan.results;
  plan.rows = terms / plan.columns;
  const int64_t threads =
      std::clamp(space.count() / walks::terms_a_thread, walks::fewest_threads, walks::most_threads);
  const int64_t wanted =
      std::clamp(divide_up(threads, plan.results),
                 divide_up(terms, int64_t{sequential_rounds} * sequential_rounds), terms);
  plan.members = power_of_two_from(wanted);
  if (plan.members > block_threads) {
    // Several blocks share a result anyway, so each may as well serve several.
    plan.members = block_threads / std::min(power_of_two_from(plan.results), walks::side_by_side);
  }
  plan.adjacent = block_threads / plan.members;
  plan.groups = plan.packs_a_row = plan.results_a_thread = 1;
  plan.spread = plan.rows < walks::side_by_side ? std::min(plan.members, walks::side_by_side) : 1;

  // The columns are cut into parts, as many as give all the threads the same number of packs.
  const int64_t sharers = divide_up(wanted, plan.members) * plan.members;
  const int64_t packs_a_part = plan.spread * plan.rows;
  const int64_t fewest_parts = divide_up(plan.columns, plan.spread * sequential_rounds);
  const int64_t turns = divide_up(fewest_parts * packs_a_part, sharers);
  plan.stretch = divide_up(plan.columns, turns * sharers / packs_a_part * plan.spread);
  plan.packs = divide_up(plan.columns, plan.stretch * plan.spread) * packs_a_part;
  plan.packs_a_split = std::min<int64_t>(turns, 2 * sequential_rounds) * plan.members;
  plan.splits = divide_up(plan.packs, plan.packs_a_split);
  return plan;
}

}  // namespace weft::detail
