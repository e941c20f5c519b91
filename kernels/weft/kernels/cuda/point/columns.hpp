// How a GPU's threads cover a pass with windows. Each takes a column of neighbouring points along
// the windows' first axis, and loads each value of that column once.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/detail/form/window_leaf.hpp>
#include <weft/kernels/cuda/point/plan.hpp>

namespace weft::detail {

/// The bytes of a window's operand at one point.
template <class Leaf>
inline constexpr int windowed_bytes = 0;
template <class Source, class Value, bool MayFill, int... Radii>
inline constexpr int windowed_bytes<window_leaf<Source, Value, MayFill, Radii...>> = sizeof(Value);

/// The points of a thread's column.
template <class Leaves>
inline constexpr int column_items = 1;
template <class Indices, class... Leaves>
inline constexpr int column_items<slots<Indices, Leaves...>> =
    static_cast<int>(std::bit_floor(static_cast<unsigned>(
        std::clamp(tuning::windows::column_bytes / std::max((0 + ... + windowed_bytes<Leaves>), 1),
                   1, tuning::windows::most_items))));

/// Whether a window, whose tracks have these `strides` on an axis, moves along it by one step of
/// its own first axis, and if it is memory, is contiguous along its last.
template <class Leaf>
bool follows_column([[maybe_unused]] const Leaf& leaf, [[maybe_unused]] const int64_t* strides) {
  if constexpr (is_window_leaf<Leaf>) {
    return strides[0] == 1 && std::count(strides + 1, strides + Leaf::rank, 0) == Leaf::rank - 1 &&
           (!is_memory_leaf<decltype(leaf.source.leaf)> || leaf.strides[Leaf::rank - 1][0] == 1);
  } else {
    return true;
  }
}

template <class Leaf>
inline constexpr int window_rank = 0;
template <class Source, class Value, bool MayFill, int... Radii>
inline constexpr int window_rank<window_leaf<Source, Value, MayFill, Radii...>> = sizeof...(Radii);

/// Reorders `space`, pads it to `fast_rank` axes, and tiles it: in columns where every window
/// follows one axis, and otherwise with one point for each thread.
template <std::size_t... Is, class... Leaves>
WEFT_BOOKKEEPING tile_plan
plan_columns(iteration& space, track_bytes bytes,
             const slots<std::index_sequence<Is...>, Leaves...>& leaves) {
  // Only in one dimension is a thread's column spread along a row.
  constexpr int first_axis = ((window_rank<Leaves> > 1) || ...) ? 1 : 0;
  constexpr int items = column_items<tuple<Leaves...>>;
  int along = first_axis;
  while (along < space.rank() &&
         !(detail::follows_column(item_at<Is>(leaves),
                                  space.strides(along) + 1 + start_of<Is, Leaves::tracks...>) &&
           ...)) {
    ++along;
  }
  if (along >= space.rank() || (items > 1 && space.count() <= tuning::points::one_wave)) {
    return plan_tiles(space, bytes, 1);
  }
  if (along == tiled_rank) space.move_axis(along--, tiled_rank - 1);
  space.pad_to(fast_rank);
  const int64_t columns = space.extent(0);
  const int64_t width = along == 2 ? tuning::windows::row_threads : warp_size;
  tile_plan plan{{along == 0 || fills_steps(columns, width) ? width : columns, 1, 1}, along};
  if (along == 2) {
    plan.threads[1] = std::clamp<int64_t>(block_threads / plan.threads[0], 1, space.extent(1));
  }
  plan.has_columns = true;
  return covering(space, plan, items);
}

}  // namespace weft::detail
