// How a GPU's threads cover a pass that reduces. Plain arithmetic, tested on the host.
//
// Nothing here asks about the GPU or about addresses, so neither can change the order of a sum.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>

#include <weft/detail/plan/reading_order.hpp>
#include <weft/kernels/cuda/point/plan.hpp>

namespace weft::detail {

/// A thread adds up this many rounds in turn, and then as many of those totals.
inline constexpr int sequential_rounds = 32;

/// What one thread takes in a round: `packs` packs of `lanes` elements along the first reduced
/// axis.
struct fold_grain {
  int lanes;
  int packs;
  bool stores;
  /// The results that it takes at once, where each is a single pack.
  int short_results = 1;
};

/// A block's threads are `adjacent` results, times the `members` that share each, times `groups`.
/// The packs of a result are cut into `splits`, each in another block.
struct fold_plan {
  /// The reduced axes come first.
  int reduced_rank;
  int64_t columns;
  /// The lanes of a pack are this many columns apart, and packs fill the gaps between them.
  int64_t spread;
  int64_t packs_a_row;
  int64_t packs;
  int64_t results;
  int64_t adjacent;
  int64_t members;
  int64_t groups;
  int64_t splits;
  int64_t packs_a_split;
  int64_t results_a_thread;

  int64_t tiles() const {
    return divide_up(results,
                     results_a_thread > 1 ? results_a_thread * block_threads : adjacent * groups);
  }
};

/// Moves the reduced axes before the others, and returns their number.
inline int gather_reduced_axes(iteration& space) {
  int reduced = 0;
  for (int axis = 0; axis < space.rank(); ++axis) {
    if (is_reduced(space, axis)) space.move_axis(axis, reduced++);
  }
  return reduced;
}

/// Where an operand is contiguous along another reduced axis, has a block cover both at once.
inline void tile_crossing(iteration& space, crossing crossed) {
  if (!is_reduced(space, 0) || !is_reduced(space, crossed.axis)) return;
  if (space.rank() < max_rank && space.extent(0) > 2 * warp_size) {
    int64_t width = warp_size;
    while (width < 4 * warp_size && space.extent(0) % width != 0) ++width;
    if (space.extent(0) % width == 0) space.split(0, width);
  }
  space.move_axis(crossed.axis, 1);
}

inline int64_t power_of_two_from(int64_t count) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<std::uint64_t>(count)));
}

/// Whether one launch finishes `tiles` of results, each shared by `splits` blocks in which a result
/// has so many `members`.
inline bool can_collect(int64_t tiles, int64_t splits, int64_t members) {
  return tiles * splits <= tuning::folds::most_collected_blocks &&
         splits <= members * tuning::folds::states_a_collector;
}

/// Sets how many threads and blocks share a result. `contiguous_results` lie side by side in the
/// operands, and `busy_threads` would keep the GPU's memory busy to the end.
inline void share_results(fold_plan& plan, int64_t contiguous_results, int64_t busy_threads,
                          fold_grain grain) {
  const int64_t steps = std::max<int64_t>(divide_up(plan.packs, grain.packs), 1);
  const int64_t wanted = divide_up(busy_threads, plan.results);
  const bool is_wide = contiguous_results >= 2 * warp_size;
  const int64_t narrowest = is_wide ? warp_size : contiguous_results;
  plan.members =
      power_of_two_from(std::min(std::max(wanted, divide_up(warp_size, narrowest)), steps));
  plan.members = std::min(plan.members, block_threads / narrowest);
  plan.adjacent = is_wide ? block_threads / plan.members : contiguous_results;
  plan.groups = block_threads / (plan.adjacent * plan.members);

  const int64_t rounds = divide_up(steps, plan.members);
  int64_t splits = rounds <= tuning::folds::unsplit_rounds
                       ? 1
                       : std::min(divide_up(wanted, plan.members), rounds);
  // A few rounds more take less time than a second launch.
  const int64_t collected = std::min(
      plan.members * tuning::folds::states_a_collector,
      tuning::folds::most_collected_blocks / divide_up(plan.results, plan.adjacent * plan.groups));
  if (rounds <= collected * tuning::folds::collected_rounds) splits = std::min(splits, collected);
  const int64_t rounds_a_split =
      std::min(divide_up(rounds, splits), int64_t{sequential_rounds} * sequential_rounds);
  plan.splits = divide_up(rounds, rounds_a_split);
  plan.packs_a_split = rounds_a_split * plan.members * grain.packs;
}

/// Reorders `space`, which fits one launch, and plans it. With `is_empty` there are no values.
inline fold_plan plan_folds(iteration& space, track_bytes bytes, fold_grain grain, bool is_empty) {
  if (const crossing crossed = find_crossing(space, bytes)) tile_crossing(space, crossed);
  const bool along_rows = space.rank() == 0 || is_reduced(space, 0);
  const int64_t contiguous_results = along_rows ? 1 : space.extent(0);
  fold_plan plan{};
  plan.reduced_rank = gather_reduced_axes(space);
  plan.results = kept_count(space);
  plan.columns = plan.reduced_rank > 0 ? space.extent(0) : 1;
  const bool spreads = along_rows && plan.reduced_rank > 1 && grain.lanes > 1 &&
                       plan.columns >= tuning::folds::spread_row * grain.lanes;
  plan.spread = spreads ? warp_size : 1;
  plan.packs_a_row = divide_up(plan.columns, plan.spread * grain.lanes) * plan.spread;
  plan.packs = is_empty ? 0 : space.count() / plan.results / plan.columns * plan.packs_a_row;
  share_results(plan, contiguous_results,
                grain.stores ? tuning::folds::storing_threads : tuning::folds::reading_threads,
                grain);
  const bool is_short = plan.packs == 1 && plan.results >= tuning::folds::results_to_spare;
  plan.results_a_thread = is_short ? grain.short_results : 1;
  return plan;
}

/// Whether a pass of many operands goes in tiles: it has several rows, and one result.
inline bool suits_tiled_pass(const iteration& space) {
  return space.rank() > 1 && space.rank() <= fast_rank && kept_count(space) == 1;
}

/// The blocks of a tile plan that one block adds up in turn, before it combines its threads'
/// states.
inline int64_t rounds_of_tiles(const tile_plan& plan) {
  return std::min(divide_up(plan.thread_count, tuning::folds::threads_a_round),
                  tuning::folds::most_rounds);
}

/// Whether each operand and store can move in aligned packs along axis 0, or is constant along it.
inline bool folds_in_packs(const iteration& space, const fold_plan& plan, track_bytes bytes,
                           const void* const* addresses, int lanes) {
  return plan.reduced_rank > 0 && plan.spread == 1 &&
         moves_in_packs(space, bytes, addresses, lanes);
}

}  // namespace weft::detail
