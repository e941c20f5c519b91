// How a GPU's threads cover a sum over pairs. Plain arithmetic, tested on the host.
//
// As in any plan of folds, nothing here asks about the GPU or about addresses.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/kernels/cuda/row/plan.hpp>

namespace weft::detail {

/// The most terms that a thread adds in turn, and the most such sums.
inline constexpr int64_t pairs_in_turn = 2 * sequential_rounds;

/// The columns are axis 0, which is reduced, and the lines are axis 1. Every operand is constant
/// along one of the two. The other reduced axes follow, and then the other kept ones.
///
/// A block takes a tile of lines, each shared by so many `members`, and a part of the columns. It
/// goes through those a `stage` at a time.
struct pair_plan {
  int reduced_end;
  int64_t members;
  int64_t line_tiles;
  int64_t stage;
  int64_t columns_a_part;
  int64_t parts;
  /// The indices of the other kept axes.
  int64_t planes;
  /// The blocks with different results, those that share theirs, and the threads that do in each.
  int64_t tiles;
  int64_t splits;
  int64_t sharers;

  /// Otherwise each stage serves one line, and a thread waits for one load after another.
  bool repays_staging() const { return members < block_threads || columns_a_part <= stage; }
};

/// Moves the columns and the lines of a sum over pairs to the front, if `space` has such axes.
inline bool find_pairs(iteration& space, int leaves) {
  int64_t most = tuning::pairs::fewest_pairs - 1;
  int columns = -1;
  int lines = -1;
  for (int a = 0; a < space.rank(); ++a) {
    if (!is_reduced(space, a) || space.extent(a) < tuning::pairs::fewest_columns) continue;
    for (int b = 0; b < space.rank(); ++b) {
      bool fits = b != a && space.extent(b) >= tuning::pairs::fewest_lines;
      for (int track = 1; track <= leaves; ++track) {
        fits = fits && (space.strides(a)[track] == 0 || space.strides(b)[track] == 0);
      }
      if (!fits || space.extent(a) * space.extent(b) <= most) continue;
      most = space.extent(a) * space.extent(b);
      columns = a;
      lines = b;
    }
  }
  if (columns < 0) return false;
  space.move_axis(columns, 0);
  space.move_axis(lines < columns ? lines + 1 : lines, 1);
  return true;
}

/// Reorders the other axes of `space`, which fits one launch, and plans it. A stage has `room` for
/// so many columns.
inline pair_plan plan_pairs(iteration& space, int64_t room) {
  pair_plan plan{};
  plan.reduced_end = 2;
  plan.planes = 1;
  int64_t repeats = 1;
  for (int axis = 2; axis < space.rank(); ++axis) {
    (is_reduced(space, axis) ? repeats : plan.planes) *= space.extent(axis);
    if (is_reduced(space, axis)) space.move_axis(axis, plan.reduced_end++);
  }
  const int64_t columns = space.extent(0);
  const int64_t lines = space.extent(1);
  const int64_t busy = space.count() / tuning::pairs::terms_a_thread;
  const int64_t threads =
      std::clamp(busy, tuning::pairs::fewest_threads, tuning::pairs::most_threads);
  const int64_t wanted = std::clamp<int64_t>(threads / (space.count() / columns), 1, columns);
  plan.members = std::min(power_of_two_from(wanted),
                          busy > tuning::pairs::one_wave ? tuning::pairs::most_members : room);
  plan.members = std::max(plan.members, block_threads / power_of_two_from(lines));
  plan.line_tiles = divide_up(lines, block_threads / plan.members);
  plan.stage = std::min(room, pairs_in_turn * plan.members);
  const int64_t parts =
      std::max(wanted / plan.members, divide_up(columns, pairs_in_turn * plan.stage));
  plan.columns_a_part = divide_up(columns, parts * plan.members) * plan.members;
  plan.parts = divide_up(columns, plan.columns_a_part);
  const bool keeps_lines = !is_reduced(space, 1);
  plan.tiles = plan.planes * (keeps_lines ? plan.line_tiles : 1);
  plan.splits = plan.parts * repeats * (keeps_lines ? 1 : plan.line_tiles);
  plan.sharers = keeps_lines ? plan.members : block_threads;
  return plan;
}

}  // namespace weft::detail
