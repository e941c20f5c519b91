// How a GPU covers an iteration of any rank as one matrix, whose columns and rows each span several
// axes. A block takes a rectangle of it, a sheet.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include <weft/core/config.hpp>
#include <weft/detail/plan/iteration.hpp>
#include <weft/kernels/cuda/point/plan.hpp>
#include <weft/kernels/cuda/transpose/cost.hpp>

namespace weft::detail {

/// The elements that `track` reads in its own order before the iteration departs from it, or
/// nothing if it never does.
inline int64_t elements_in_order(const iteration& space, int track) {
  const auto stride = [&](int axis) { return std::abs(space.strides(axis)[track]); };
  int64_t elements = 1;
  for (int axis = 0; axis < space.rank(); elements *= space.extent(axis++)) {
    for (int later = axis + 1; later < space.rank(); ++later) {
      if (stride(later) != 0 && stride(later) < stride(axis)) return elements;
    }
  }
  return 0;
}

/// The operand that crosses the destination soonest, of those that are not mostly broadcast. The
/// rows follow its order. It is 0 if every operand is read in long runs.
WEFT_BOOKKEEPING inline int leading_track(const iteration& space, track_bytes bytes) {
  int64_t shortest = tuning::sheets::long_run_bytes;
  int leader = 0;
  for (int track = 1; track < space.tracks(); ++track) {
    int64_t repeats = 1;
    for (int axis = 0; axis < space.rank(); ++axis) {
      if (space.strides(axis)[track] == 0) repeats *= space.extent(axis);
    }
    const int64_t run = elements_in_order(space, track) * bytes[track];
    if (run > 0 && run < shortest && repeats <= tuning::sheets::most_repeats) {
      shortest = run;
      leader = track;
    }
  }
  return leader;
}

/// Whether a large iteration has an operand that crosses the destination.
inline bool wants_sheets(const iteration& space, track_bytes bytes) {
  return space.count() >= tuning::sheets::fewest_elements && leading_track(space, bytes) > 0;
}

/// Whether axis 0 is nearly all of `space`, so that a sheet would have too few rows.
inline bool lacks_rows(const iteration& space) {
  constexpr int64_t enough_rows = 5;
  return space.count() < enough_rows * space.extent(0);
}

/// Calls `launch(space)`. Where sheets would lack rows, it first sets apart the end of axis 0, so
/// that `plan_sheets` can split the rest evenly.
template <class Launch>
void with_even_rows(iteration& space, track_bytes bytes, const Launch& launch) {
  const bool cuts = space.rank() > 1 && lacks_rows(space) && wants_sheets(space, bytes);
  const int64_t odd = cuts ? space.extent(0) % block_threads : 0;
  if (odd == 0) return launch(space);
  for_each_part(space, 0, space.extent(0) - odd, [&](int) { launch(space); });
}

/// The width up to `most` for the columns of `plan`. It holds whole inner axes, unless the columns
/// are so many that an aligned width serves better.
inline int64_t sheet_width(const iteration& space, const sheet_plan& plan, int64_t most) {
  constexpr int64_t many_sheets = 8;
  const int64_t sheets = divide_up(plan.totals[0], most);
  int64_t whole = 1;
  for (int axis = 0; axis < plan.first_row_axis && whole * space.extent(axis) <= most; ++axis) {
    whole *= space.extent(axis);
  }
  if (sheets >= many_sheets) return most;
  return whole > 1 && sheets > 1 ? most / whole * whole : divide_up(plan.totals[0], sheets);
}

/// Sets the height of the sheets of `plan`, which have their width.
inline void choose_height(const iteration& space, sheet_plan& plan, const sheet_limits& limits) {
  constexpr int64_t many_sheets = 8;
  const int64_t width = plan.sizes[0];
  int64_t most = std::min(block_threads / width * limits.items, limits.entries - width);
  if (plan.can_turn) most = std::min(most, block_threads / divide_up(width, limits.items));
  const int64_t sheets = divide_up(plan.totals[1], most);
  const int64_t first = space.extent(plan.first_row_axis);
  plan.sizes[1] = sheets < many_sheets          ? divide_up(plan.totals[1], sheets)
                  : first * many_sheets <= most ? most / first * first
                                                : most;
}

/// Reorders `space`, pads it to two axes, and gives the cheapest of a few plans. The columns are
/// the destination's innermost axes, and the rows the others, in the order of the leading operand.
template <int Tracks>
WEFT_BOOKKEEPING sheet_plan plan_sheets(iteration_for<Tracks>& space, track_bytes bytes,
                                        sheet_limits limits) {
  constexpr int64_t enough_columns = 2048;
  const int64_t count = space.count();
  const int leader = leading_track(space, bytes);
  space.pad_to(2);
  if (lacks_rows(space) && space.extent(0) % block_threads == 0) {
    space.split(0, block_threads);
    space.move_axis(space.rank() - 1, 1);
  }
  limits.items =
      std::clamp<int64_t>(count / (tuning::sheets::fewest_blocks * block_threads), 1, limits.items);
  const int64_t widest = std::min<int64_t>(block_threads, limits.entries / 2);

  sheet_plan best{};
  double lowest_cost = highest<double>;
  iteration_for<Tracks> sorted;
  for (sheet_plan plan{1, {space.extent(0), 1}, {}, false, false};;
       plan.totals[0] *= space.extent(plan.first_row_axis++)) {
    plan.totals[1] = count / plan.totals[0];
    sorted.copy_from(space);
    sorted.sort_by(leader, plan.first_row_axis);
    plan.can_turn = leader > 0 && repays_turning(sorted, plan, leader, bytes[leader]);
    for (int64_t most = std::min(warp_size, widest); most <= widest; most *= 2) {
      plan.sizes[0] = sheet_width(sorted, plan, most);
      choose_height(sorted, plan, limits);
      for (const bool rows_first : {false, true}) {
        plan.rows_first = rows_first;
        if (const double cost = sheet_cost(sorted, bytes, leader, plan, limits);
            cost < lowest_cost) {
          lowest_cost = cost;
          best = plan;
        }
      }
    }
    // A small iteration is not worth a long search.
    const int64_t enough = count < tuning::sheets::fewest_elements ? warp_size : enough_columns;
    if (plan.first_row_axis + 1 == space.rank() || plan.totals[0] >= enough) break;
  }
  space.sort_by(leader, best.first_row_axis);
  return best;
}

}  // namespace weft::detail
