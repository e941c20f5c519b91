// How a GPU's threads cover a pass with windows. Each takes a patch of neighbouring points, whose
// windows share their loads, and then the next patches along the windows' first axis.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include <weft/detail/form/window_leaf.hpp>
#include <weft/kernels/cuda/point/plan.hpp>

namespace weft::detail {

/// What sizes a patch: the windows' bytes at one point and in their stars, their rank, their radius
/// along the first axis, and whether they reach along the second.
struct window_traits {
  int bytes = 0;
  int star_bytes = 0;
  int rank = 0;
  int radius = 0;
  bool spans_rows = false;

  constexpr window_traits operator+(const window_traits& other) const {
    return {bytes + other.bytes, star_bytes + other.star_bytes, std::max(rank, other.rank),
            std::max(radius, other.radius), spans_rows || other.spans_rows};
  }
};

/// A window's *star* is its point and the neighbours along each axis.
template <class Leaf>
inline constexpr int star_size = 1 + 2 * Leaf::radii_before(Leaf::rank);

template <class Leaf>
inline constexpr window_traits traits_of{};
template <class Leaf>
  requires is_window_leaf<Leaf>
inline constexpr window_traits traits_of<Leaf> = [] {
  constexpr int bytes = Leaf::members * int{sizeof(typename Leaf::value_type)};
  return window_traits{bytes, bytes * star_size<Leaf>, Leaf::rank, Leaf::radius(0),
                       Leaf::radius(1) > 0};
}();

/// A patch is `depth` points along the windows' first axis, by `rows` along their second. It never
/// extends along the last of several, where a warp's threads lie side by side.
template <class Leaves>
struct patch_shape;

template <class Indices, class... Leaves>
struct patch_shape<slots<Indices, Leaves...>> {
  using policy = tuning::windows;
  static constexpr window_traits all = (... + traits_of<Leaves>);
  static constexpr int points =
      power_of_two_within(policy::patch_bytes / all.bytes, 1,
                          all.rank > 2 && all.radius >= policy::far_radius ? policy::most_far_points
                                                                           : policy::most_points);
  static constexpr int rows = all.spans_rows && all.rank > 2 && points > 2 ? 2 : 1;
  static constexpr int depth = points / rows;
  /// Turns keep the planes that they share in the first-level cache.
  static constexpr bool may_turn = all.rank > 2 && depth > 1;
  /// Whether a point's stars are loaded before its function is called.
  static constexpr bool loads_early = points == 1 && all.star_bytes <= policy::early_bytes;
};

/// Whether the elements that a window in memory reads for two patches of `depth` are within 30 bits
/// of the first point, but for the detours of axis 0, and the other axes have extents as narrow.
template <class Leaf>
bool has_narrow_reach([[maybe_unused]] const Leaf& leaf, [[maybe_unused]] int depth) {
  constexpr int64_t limit = launch_limit / 2;
  if constexpr (is_window_leaf<Leaf>) {
    if (!is_memory_leaf<decltype(leaf.source.leaf)>) return true;
    int64_t span = 0;
    for (int axis = 0; axis < Leaf::rank; ++axis) {
      const int64_t hops = std::min<int64_t>(axis == 0 ? 2 * depth : 1, leaf.extents[axis] - 1);
      span += (hops + Leaf::radius(axis)) * std::abs(leaf.strides[axis][0]);
      if (axis == 0) continue;
      if (Leaf::radius(axis) > 0 && leaf.extents[axis] > limit) return false;
      int64_t longest = 0;
      for (int entry = Leaf::entry_of(axis, 0); entry < Leaf::entry_of(axis + 1, 0); ++entry) {
        longest = std::max(longest, std::abs(leaf.detours[entry][0]));
      }
      span += longest;
    }
    return span <= limit;
  } else {
    return true;
  }
}

/// Whether a window, whose tracks have these `strides` on an axis, moves along it by one step of
/// its own axis `along`, and if it is memory, is contiguous along its last.
template <class Leaf>
bool follows([[maybe_unused]] const Leaf& leaf, [[maybe_unused]] const int64_t* strides,
             [[maybe_unused]] int along) {
  if constexpr (is_window_leaf<Leaf>) {
    return along < Leaf::rank && strides[along] == 1 &&
           std::count(strides, strides + Leaf::rank, 0) == Leaf::rank - 1 &&
           (!is_memory_leaf<decltype(leaf.source.leaf)> || leaf.strides[Leaf::rank - 1][0] == 1);
  } else {
    return true;
  }
}

/// The first axis of `space`, from `axis` on, that is axis `along` of every window; or else the
/// rank.
template <std::size_t... Is, class... Leaves>
int axis_following(const iteration& space,
                   const slots<std::index_sequence<Is...>, Leaves...>& leaves, int axis,
                   int along) {
  while (axis < space.rank() &&
         !(detail::follows(item_at<Is>(leaves),
                           space.strides(axis) + 1 + start_of<Is, Leaves::tracks...>, along) &&
           ...)) {
    ++axis;
  }
  return axis;
}

/// Reorders `space`, pads it to `fast_rank` axes, and tiles it: in patches where the windows all
/// follow its axes, and otherwise with one point for each thread. The rows of a patch then lie
/// along axis 1, and its depth along the item axis. A GPU's multiprocessor holds `resident` threads
/// of the kernel. Where a window reaches too far, the plan has more threads than any launch.
template <std::size_t... Is, class... Leaves>
WEFT_BOOKKEEPING tile_plan plan_patches(iteration& space, track_bytes bytes,
                                        const slots<std::index_sequence<Is...>, Leaves...>& leaves,
                                        int resident = tuning::windows::usual_resident) {
  using shape = patch_shape<tuple<Leaves...>>;
  using policy = tuning::windows;
  if (!(detail::has_narrow_reach(item_at<Is>(leaves), shape::depth) && ...)) {
    return {.threads = {}, .item_axis = 0, .thread_count = highest<int64_t>};
  }
  // Only in one dimension is a thread's patch spread along a row.
  constexpr int first_axis = shape::all.rank > 1 ? 1 : 0;
  const auto find = [&](int along) {
    return detail::axis_following(space, leaves, first_axis, along);
  };
  if (find(0) >= space.rank() || (shape::rows > 1 && find(1) >= space.rank()) ||
      (shape::points > 1 && space.count() <= tuning::points::one_wave)) {
    return plan_tiles(space, bytes, 1);
  }
  if (shape::rows > 1) space.move_axis(find(1), 1);
  if (find(0) == tiled_rank) space.move_axis(tiled_rank, tiled_rank - 1);
  const int along = find(0);
  space.pad_to(fast_rank);
  const int64_t columns = space.extent(0);
  int64_t width = along == 2 ? policy::row_threads : warp_size;
  while (width > warp_size && !fills_steps(columns, width)) width /= 2;
  if (along > 0 && !fills_steps(columns, width)) width = columns;
  tile_plan plan{{width, 1, 1}, along, 1, true, shape::rows};
  if (along == 2) {
    plan.threads[1] =
        std::clamp<int64_t>(block_threads / width, 1, divide_up(space.extent(1), shape::rows));
  }
  plan = covering(space, plan, shape::depth);
  const int most_items = policy::resident_patches / resident * shape::depth;
  while (shape::may_turn && plan.thread_count > policy::plenty && 2 * plan.items <= most_items) {
    plan = covering(space, plan, 2 * plan.items);
  }
  return plan;
}

}  // namespace weft::detail
