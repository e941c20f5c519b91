// Stencils whose operands are shifts of one another, so that a thread's neighbouring elements share
// loads. Without that a box of 27 points is bound by the first-level cache.
//
// Registers are named at compile time, so the pattern is fixed: the one that nested loops over a
// box give, whichever way they nest. In each nine leaves, three are repeated one and two steps on.
// Leaves in any other order share only their offset.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>

#include <weft/detail/form/leaves.hpp>
#include <weft/detail/plan/device_tiles.hpp>
#include <weft/detail/plan/overlap.hpp>

namespace weft::detail {

inline constexpr std::size_t box_side = 3;
inline constexpr std::size_t box_face = box_side * box_side;

/// The leaves after the last nine stand alone.
WEFT_HD constexpr bool is_in_box(std::size_t leaf, std::size_t leaves) {
  return leaf < leaves / box_face * box_face;
}

/// How many steps `leaf` lies from the one that it repeats.
WEFT_HD constexpr std::size_t steps_from_repeated(std::size_t leaf, std::size_t leaves) {
  return is_in_box(leaf, leaves) ? leaf % box_face / box_side : 0;
}

/// Whether a kernel is compiled for it. The cache keeps up with fewer leaves.
template <class... Leaves>
inline constexpr bool may_share_loads = false;
template <class T, class... Others>
inline constexpr bool may_share_loads<memory_leaf<T>, Others...> =
    1 + sizeof...(Others) >= 2 * box_face && (std::same_as<Others, memory_leaf<T>> && ...);

/// Whether the first `leaves` have the same strides, so that one offset serves them all.
inline bool have_one_offset(const iteration& space, std::size_t leaves) {
  for (int axis = 0; axis < space.rank(); ++axis) {
    for (std::size_t leaf = 1; leaf < leaves; ++leaf) {
      if (space.strides(axis)[leaf + 1] != space.strides(axis)[1]) return false;
    }
  }
  return true;
}

/// Whether the leaves, which start at `addresses`, have the same strides and follow the pattern
/// along `axis`.
inline bool repeats_along(const iteration& space, int axis, int bytes,
                          const void* const* addresses) {
  const auto leaves = static_cast<std::size_t>(space.tracks() - 1);
  for (std::size_t leaf = 1; is_in_box(leaf, leaves); ++leaf) {
    if (steps_from_repeated(leaf, leaves) > 0 &&
        bytes_between(addresses[leaf - box_side], addresses[leaf]) !=
            space.strides(axis)[1] * bytes) {
      return false;
    }
  }
  return have_one_offset(space, leaves / box_face * box_face);
}

/// Whether the leaves' offsets stay narrow where one is read on `axis` in place of its repeats.
inline bool repeats_are_narrow(const iteration& space, int axis) {
  const int64_t beyond = int64_t{box_side - 1} * std::abs(space.strides(axis)[1]);
  return space.span_of(1) + beyond <= launch_limit;
}

/// Pads `space` to `fast_rank` axes, and tiles it with adjacent items along the pattern's axis, if
/// there is one.
inline std::optional<tile_plan> plan_shared_loads(iteration& space, track_bytes bytes,
                                                  const void* const* addresses, int items) {
  space.pad_to(fast_rank);
  for (int axis = 1; axis < tiled_rank; ++axis) {
    if (space.extent(axis) < items || !repeats_along(space, axis, bytes[1], addresses)) continue;
    if (!repeats_are_narrow(space, axis)) continue;
    const int64_t columns = space.extent(0);
    tile_plan plan{{fills_steps(columns, stencil_threads) ? stencil_threads : columns, 1, 1}, axis};
    const int other = tiled_rank - axis;
    plan.threads[other] =
        std::clamp<int64_t>(block_threads / plan.threads[0], 1, space.extent(other));
    return covering(space, plan, items);
  }
  return std::nullopt;
}

/// Tiles `space`, whose leaves `have_one_offset`. A stencil's thread goes through the planes, whose
/// lines the first-level cache then keeps. Finding its place costs as much as an item does, so it
/// takes more while threads are plenty.
inline tile_plan plan_one_offset(iteration& space, track_bytes bytes, int items) {
  constexpr int most_items = 16;
  constexpr int64_t plenty = 1 << 20;
  constexpr int64_t rows = block_threads / warp_size;
  tile_plan plan = plan_tiles(space, bytes, items);
  if (!is_stencil(space, bytes) || space.extent(2) < items) return plan;
  const bool fills = fills_steps(space.extent(0), warp_size) && fills_steps(space.extent(1), rows);
  const tile_plan tile{{fills ? warp_size : space.extent(0), fills ? rows : 1, 1}, 2};
  plan = covering(space, tile, plan.items);
  while (plan.thread_count > plenty && plan.items < most_items) {
    plan = covering(space, tile, 2 * plan.items);
  }
  return plan;
}

}  // namespace weft::detail
