// How a GPU's threads cover an iteration. Plain arithmetic, tested on the host.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include <weft/core/config.hpp>
#include <weft/detail/plan/narrow.hpp>
#include <weft/kernels/cuda/tuning.cuh>

namespace weft::detail {

/// The most axes that the fast kernels take.
inline constexpr int fast_rank = 4;

/// `wanted`, brought within these limits and rounded down to a power of two.
constexpr int power_of_two_within(int wanted, int fewest, int most) {
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(std::clamp(wanted, fewest, most))));
}

/// Whether the destination and each operand can move in aligned packs of `lanes` elements along
/// axis 0, or is constant along it. `addresses` are those of the tracks' first elements.
WEFT_BOOKKEEPING inline bool moves_in_packs(const iteration& space, track_bytes bytes,
                                            const void* const* addresses, int lanes) {
  for (int track = 0; track < space.tracks(); ++track) {
    if (bytes[track] == 0 || (track > 0 && space.strides(0)[track] == 0)) continue;
    const auto pack_bytes =
        static_cast<std::uintptr_t>(lanes) * static_cast<unsigned>(bytes[track]);
    if (space.strides(0)[track] != 1) return false;
    if (reinterpret_cast<std::uintptr_t>(addresses[track]) % pack_bytes != 0) return false;
    for (int axis = 1; axis < space.rank(); ++axis) {
      if (space.strides(axis)[track] % lanes != 0) return false;
    }
  }
  return true;
}

/// The axes that tiles cut.
inline constexpr int tiled_rank = 3;

/// Each of a tile's `threads` takes `items` elements, which lie a tile's worth of threads apart
/// along `item_axis`, so that a warp's accesses stay adjacent.
struct tile_plan {
  int64_t threads[tiled_rank];
  int item_axis;
  int items = 1;
  /// With windows a thread may take patches, and then several adjacent `rows` of axis 1.
  bool has_patches = false;
  int rows = 1;
  int64_t tiles[tiled_rank] = {};
  int64_t thread_count = 0;

  int64_t size(int axis) const {
    return threads[axis] * (axis == item_axis ? items : 1) * (axis == 1 ? rows : 1);
  }
};

/// `plan` with the tiles that cover `space`.
inline tile_plan covering(const iteration& space, tile_plan plan, int items) {
  plan.items = items;
  plan.thread_count = space.extent(tiled_rank);
  for (int axis = 0; axis < tiled_rank; ++axis) {
    plan.tiles[axis] = divide_up(space.extent(axis), plan.size(axis));
    plan.thread_count *= plan.threads[axis] * plan.tiles[axis];
  }
  return plan;
}

/// Whether steps of `step` over `extent` leave at most one lane in 16 idle.
inline bool fills_steps(int64_t extent, int64_t step) {
  return (divide_up(extent, step) * step - extent) * tuning::points::lanes_an_idle_one <= extent;
}

/// Reorders `space`, pads it to `fast_rank` axes, and tiles it. A thread has `most_items`, or one.
WEFT_BOOKKEEPING inline tile_plan plan_tiles(iteration& space, track_bytes bytes, int most_items) {
  using points = tuning::points;
  const bool is_small =
      space.count() <= points::one_wave && space.tracks() <= points::most_single_tracks;
  const int items = is_small ? 1 : most_items;
  constexpr int64_t crossing_threads = points::crossing_threads;
  constexpr int64_t tile_rows = block_threads / points::row_threads;

  const crossing crossed = find_crossing(space, bytes);
  if (crossed) {
    space.move_axis(crossed.axis, 1);
    space.sort_by(crossed.track, 2);
  }
  space.pad_to(fast_rank);
  const int64_t columns = space.extent(0);
  const int64_t rows = space.extent(1);
  const int64_t row_threads = divide_up(rows, items);

  tile_plan plan{{warp_size, 1, 1}, 0};
  if (crossed) {
    plan = {{std::min(columns, items > 2 ? crossing_threads : warp_size),
             std::min(row_threads, crossing_threads), 1},
            1};
  } else if (space.tracks() >= points::fewest_compact_tracks &&
             fills_steps(columns, points::row_threads) && fills_steps(rows, tile_rows * items)) {
    // A compact tile, in which operands that are shifts of one another share their lines. The
    // items of a roll's thread go down the rows: it is short of instructions, not of lines.
    const bool has_rolls = std::count(bytes + 1, bytes + space.tracks(), 0) > 0;
    plan = {{points::row_threads, tile_rows, 1},
            !has_rolls && fills_steps(space.extent(2), items) ? 2 : 1};
  } else if (!fills_steps(columns, warp_size * items) && rows > 1) {
    plan = {{columns, divide_up(row_threads, divide_up(row_threads * columns, block_threads)), 1},
            1};
  }
  return covering(space, plan, items);
}

/// Whether the first `leaves` have the same strides, and so have all the destinations.
inline bool have_one_offset(const iteration& space, int leaves) {
  for (int axis = 0; axis < space.rank(); ++axis) {
    const int64_t* const strides = space.strides(axis);
    for (int track = 2; track < space.tracks(); ++track) {
      if (strides[track] != strides[track <= leaves ? 1 : 0]) return false;
    }
  }
  return true;
}

/// Tiles `space`, whose leaves `have_one_offset`. A thread goes through the planes, whose lines the
/// first-level cache then keeps for any operand that is a shift of another.
inline tile_plan plan_one_offset(iteration& space, track_bytes bytes) {
  using points = tuning::points;
  constexpr int64_t rows = block_threads / warp_size;
  tile_plan plan =
      plan_tiles(space, bytes, space.count() <= points::one_wave ? 1 : points::most_items);
  if (space.strides(0)[1] != 1 || space.extent(2) < points::most_items) return plan;
  const bool fills = fills_steps(space.extent(0), warp_size) && fills_steps(space.extent(1), rows);
  const tile_plan tile{{fills ? warp_size : space.extent(0), fills ? rows : 1, 1}, 2};
  plan = covering(space, tile, plan.items);
  while (plan.thread_count > points::plenty && plan.items < points::most_one_offset_items) {
    plan = covering(space, tile, 2 * plan.items);
  }
  return plan;
}

}  // namespace weft::detail
