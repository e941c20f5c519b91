// How the host walks an iteration whose inner axes are short: a block's columns and its rows each
// span several axes, and tables give their offsets.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <optional>

#include <weft/core/config.hpp>
#include <weft/core/convert.hpp>
#include <weft/detail/plan/iteration.hpp>
#include <weft/kernels/host/point/plan.hpp>

namespace weft::detail {

using table_entry = std::int32_t;

/// The axes from `first` to `last`. A block has `chunk` indices of the last, and all of the others.
struct axis_run {
  int first;
  int last;
  int64_t chunk;
  /// The elements for one index of the last axis.
  int64_t below;

  int64_t size() const { return below * chunk; }
};

struct table_plan {
  axis_run columns;
  axis_run rows;
};

/// The axes from `first` on, and before `end`, that give about `wanted` elements and no more.
WEFT_BOOKKEEPING inline axis_run run_of_axes(const iteration& space, int first, int end,
                                             int64_t wanted) {
  axis_run run{first, first, 1, 1};
  // A whole axis that gives a third is better than a cut one: more operands repeat their block.
  constexpr int64_t enough = 3;
  while (run.last + 1 < end && run.below * space.extent(run.last) * enough <= wanted) {
    run.below *= space.extent(run.last++);
  }
  const int64_t extent = space.extent(run.last);
  run.chunk = divide_up(extent, divide_up(extent, wanted / run.below));
  return run;
}

/// Whether `track` takes the offsets 0, `step`, 2 `step` and so on along a run.
WEFT_BOOKKEEPING inline bool steps_evenly(const iteration& space, const axis_run& run, int track,
                                          int64_t step) {
  for (int axis = run.first; axis <= run.last; step *= space.extent(axis++)) {
    const bool moves = (axis < run.last ? space.extent(axis) : run.chunk) > 1;
    if (moves && space.strides(axis)[track] != step) return false;
  }
  return true;
}

/// Writes the offset of each element of a run.
WEFT_BOOKKEEPING inline void fill_table(const iteration& space, const axis_run& run, int track,
                                        table_entry* table) {
  table[0] = 0;
  int64_t filled = 1;
  for (int axis = run.first; axis <= run.last; ++axis) {
    const int64_t end = filled * (axis < run.last ? space.extent(axis) : run.chunk);
    const int64_t stride = space.strides(axis)[track];
    for (int64_t i = filled; i < end; ++i) {
      table[i] = static_cast<table_entry>(table[i - filled] + stride);
    }
    filled = end;
  }
}

/// The axis after `columns`, and after the rows before `end`, on which `track` goes on from what
/// they read: if there is none, its lines are used up or have gaps.
WEFT_BOOKKEEPING inline std::optional<int> continuing_axis(const iteration& space,
                                                           const axis_run& columns, int end,
                                                           int track) {
  int64_t dense = 1;
  for (int step = 0; step < space.rank(); ++step) {
    int axis = 0;
    while (axis < space.rank() &&
           (std::abs(space.strides(axis)[track]) != dense || space.extent(axis) == 1)) {
      ++axis;
    }
    if (axis == space.rank() || (axis == columns.last && columns.chunk < space.extent(axis))) break;
    if (axis >= end) return axis;
    dense *= space.extent(axis);
  }
  return std::nullopt;
}

/// Moves to just after the columns the axes along which `track` is dense, for about `wanted` rows.
/// Gives the axis after them.
inline int bring_rows(iteration& space, const axis_run& columns, int track, int64_t wanted) {
  int end = columns.last + 1;
  for (int64_t rows = 1; rows < wanted; rows *= space.extent(end++)) {
    const auto axis = continuing_axis(space, columns, end, track);
    if (!axis) break;
    space.move_axis(*axis, end);
  }
  return end;
}

/// Whether `track` needs a tile that differs from column to column.
inline bool is_gathered(const iteration& space, const axis_run& columns, int track) {
  return !steps_evenly(space, columns, track, 1) && !steps_evenly(space, columns, track, 0);
}

/// Whether `track` is small and mostly broadcast, so that it stays in the cache in any order.
inline bool stays_cached(const iteration& space, int track) {
  constexpr int64_t most_elements = 1 << 15;
  return space.span_of(track) < most_elements && is_mostly_broadcast(space, track);
}

/// The first operand that the columns gather from parts of lines, or 0. One that stays in the cache
/// is no reason to write the destination in parts of lines.
inline int crossing_track(const iteration& space, track_bytes bytes, const axis_run& columns) {
  const bool is_ragged = columns.size() * bytes[0] % tile_alignment != 0;
  for (int track = 1; track < space.tracks(); ++track) {
    const bool has_gaps = std::abs(space.strides(0)[track]) > 1 || columns.last > 0;
    if (is_ragged && stays_cached(space, track)) continue;
    if (has_gaps && is_gathered(space, columns, track) &&
        continuing_axis(space, columns, columns.last + 1, track)) {
      return track;
    }
  }
  return 0;
}

/// Moves to just after the columns an axis along which the largest gathered operand is constant, so
/// that one row of it serves a block. Gives whether there is one.
inline bool bring_repeats(iteration& space, const axis_run& columns) {
  int largest = 0;
  int64_t widest = 0;
  for (int track = 1; track < space.tracks(); ++track) {
    if (is_gathered(space, columns, track) && space.span_of(track) > widest) {
      widest = space.span_of(track);
      largest = track;
    }
  }
  for (int axis = columns.last + 1; largest > 0 && axis < space.rank(); ++axis) {
    if (space.strides(axis)[largest] != 0) continue;
    space.move_axis(axis, columns.last + 1);
    return true;
  }
  return false;
}

/// The rows of a track's tile.
inline int64_t tile_rows(const iteration& space, const axis_run& rows, int track) {
  return steps_evenly(space, rows, track, 0) ? 1 : rows.size();
}

/// The stack memory that a plan needs, if each table and tile starts on a cache line.
inline int64_t staged_bytes(const iteration& space, track_bytes bytes, const table_plan& plan) {
  constexpr int64_t entry = sizeof(table_entry);
  constexpr int64_t parts = 3;
  int64_t total = 0;
  for (int track = 0; track < space.tracks(); ++track) {
    total += parts * tile_alignment + plan.rows.size() * entry;
    if (steps_evenly(space, plan.columns, track, 1)) continue;
    total += plan.columns.size() * (entry + tile_rows(space, plan.rows, track) * bytes[track]);
  }
  return total;
}

/// Plans `space`, every track of which is memory. It gives nothing where blocks of two axes do as
/// well, or where the tiles would not fit. It may reorder the axes after the first.
WEFT_BOOKKEEPING inline std::optional<table_plan> plan_tables(iteration& space, track_bytes bytes) {
  constexpr int64_t fewest_elements = 4096;
  constexpr int64_t in_order_columns = 2048;
  constexpr int64_t crossing_columns = 256;
  constexpr int64_t most_rows = 64;
  constexpr int64_t fewest_columns = 32;
  if (space.rank() < 2 || space.rank() == max_rank || space.count() < fewest_elements) return {};
  for (int track = 0; track < space.tracks(); ++track) {
    if (space.span_of(track) > highest<table_entry>) return {};
  }
  const int rank = space.rank();
  const axis_run narrow = run_of_axes(space, 0, rank, crossing_columns);
  const int crossed = crossing_track(space, bytes, narrow);
  if (has_long_rows(space, bytes) && (crossed == 0 || space.strides(0)[crossed] == 1)) return {};

  table_plan plan{crossed > 0 ? narrow : run_of_axes(space, 0, rank, in_order_columns), {}};
  const int first = plan.columns.last + 1;
  space.pad_to(first + 1);
  int end = first + 1;
  int64_t rows = most_rows;
  if (crossed > 0) {
    end = std::max(end, bring_rows(space, narrow, crossed, rows));
  } else if (!bring_repeats(space, plan.columns)) {
    rows = 1;
  }
  // Rows give way down to a few, then columns, then the rest of the rows.
  constexpr int64_t few_rows = 4;
  while (true) {
    plan.rows = run_of_axes(space, first, end, rows);
    if (staged_bytes(space, bytes, plan) <= staging_bytes) return plan;
    if (rows <= few_rows && plan.columns.chunk > 1 && plan.columns.size() > fewest_columns) {
      plan.columns.chunk = divide_up(plan.columns.chunk, 2);
    } else if (rows > 1) {
      rows /= 2;
    } else {
      return {};
    }
  }
}

}  // namespace weft::detail
