// How a GPU's threads cover an iteration. Plain arithmetic, tested on the host.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>

#include <weft/core/config.hpp>
#include <weft/core/convert.hpp>
#include <weft/detail/plan/iteration.hpp>

namespace weft::detail {

/// One launch counts its threads, and where it can its offsets, in 31 bits.
inline constexpr int64_t launch_limit = highest<std::int32_t>;

/// The most axes that the fast kernels take.
inline constexpr int fast_rank = 4;

/// What one thread should load from each operand: on an H100 both less and more are slower.
inline constexpr int bytes_a_thread = 16;

inline constexpr int64_t warp_size = 32;
inline constexpr int block_threads = 256;

/// Division of numbers up to `launch_limit` by a multiplication and a shift.
class fast_divisor {
 public:
  fast_divisor() = default;
  explicit fast_divisor(int64_t divisor)
      : divisor_(static_cast<std::uint32_t>(divisor)),
        shift_(static_cast<std::uint32_t>(std::bit_width(divisor_ - 1))),
        multiplier_(static_cast<std::uint32_t>(
            (((std::uint64_t{1} << shift_) - divisor_) << word_bits) / divisor_ + 1)) {}

  WEFT_HD std::uint32_t divisor() const { return divisor_; }

  /// Divides `number` and returns the remainder.
  WEFT_HD std::uint32_t take_digit(std::uint32_t& number) const {
    const auto high =
        static_cast<std::uint32_t>((std::uint64_t{number} * multiplier_) >> word_bits);
    const std::uint32_t quotient = (high + number) >> shift_;
    const std::uint32_t remainder = number - quotient * divisor_;
    number = quotient;
    return remainder;
  }

 private:
  static constexpr int word_bits = 32;
  std::uint32_t divisor_ = 1;
  std::uint32_t shift_ = 0;
  std::uint32_t multiplier_ = 1;
};

/// Whether every track stays within 31 bits of its start.
WEFT_BOOKKEEPING inline bool has_narrow_offsets(const iteration& space) {
  for (int track = 0; track < space.tracks(); ++track) {
    if (space.span_of(track) > launch_limit) return false;
  }
  return true;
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
  int64_t tiles[tiled_rank] = {};
  int64_t thread_count = 0;
};

/// `plan` with the tiles that cover `space`.
inline tile_plan covering(const iteration& space, tile_plan plan, int items) {
  plan.items = items;
  plan.thread_count = space.extent(tiled_rank);
  for (int axis = 0; axis < tiled_rank; ++axis) {
    const int64_t covered = plan.threads[axis] * (axis == plan.item_axis ? items : 1);
    plan.tiles[axis] = divide_up(space.extent(axis), covered);
    plan.thread_count *= plan.threads[axis] * plan.tiles[axis];
  }
  return plan;
}

/// Whether steps of `step` over `extent` leave at most one lane in 16 idle.
inline bool fills_steps(int64_t extent, int64_t step) {
  constexpr int64_t lanes_an_idle_one = 16;
  return (divide_up(extent, step) * step - extent) * lanes_an_idle_one <= extent;
}

/// The threads along a row of a stencil's tile, whose other threads take neighbouring rows.
inline constexpr int64_t stencil_threads = 64;

/// Whether many operands are read in rows, as a stencil's are, whose neighbouring rows share lines.
inline bool is_stencil(const iteration& space, track_bytes bytes) {
  constexpr int fewest_points = 4;
  int points = 0;
  for (int track = 1; track < space.tracks(); ++track) {
    points += int{bytes[track] > 0 && space.strides(0)[track] == 1 && space.strides(1)[track] != 0};
  }
  return points >= fewest_points;
}

/// With more tracks a kernel has no path for single items, which would cost it registers.
inline constexpr int most_single_tracks = 20;

/// Reorders `space`, pads it to `fast_rank` axes, and tiles it. A thread has `most_items`, or one.
WEFT_BOOKKEEPING inline tile_plan plan_tiles(iteration& space, track_bytes bytes, int most_items) {
  // So few elements can all have a thread at once, and then only the time of a thread counts.
  constexpr int64_t one_wave = 1 << 17;
  const int items =
      space.count() <= one_wave && space.tracks() <= most_single_tracks ? 1 : most_items;
  // Measured on an H100: 16 x 64 elements of 4 bytes, and 32 x 32 of 8.
  constexpr int64_t crossing_threads = 16;
  constexpr int64_t stencil_rows = block_threads / stencil_threads;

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
  } else if (is_stencil(space, bytes) && fills_steps(columns, stencil_threads) &&
             fills_steps(rows, stencil_rows * items)) {
    // The items of a roll's thread go down the rows: it is short of instructions, not of lines.
    const bool has_rolls = std::count(bytes + 1, bytes + space.tracks(), 0) > 0;
    plan = {{stencil_threads, stencil_rows, 1},
            !has_rolls && fills_steps(space.extent(2), items) ? 2 : 1};
  } else if (!fills_steps(columns, warp_size * items) && rows > 1) {
    plan = {{columns, divide_up(row_threads, divide_up(row_threads * columns, block_threads)), 1},
            1};
  }
  return covering(space, plan, items);
}

/// Whether one launch with 31-bit counts and offsets can take `space`.
inline bool fits_launch(const iteration& space) {
  return space.count() <= launch_limit && has_narrow_offsets(space);
}

/// The axis along which some track goes furthest.
WEFT_BOOKKEEPING inline int longest_axis(const iteration& space) {
  int longest = 0;
  int64_t longest_reach = 0;
  for (int axis = 0; axis < space.rank(); ++axis) {
    for (int track = 0; track < space.tracks(); ++track) {
      const int64_t stride = std::max<int64_t>(std::abs(space.strides(axis)[track]), 1);
      if ((space.extent(axis) - 1) * stride > longest_reach) {
        longest_reach = (space.extent(axis) - 1) * stride;
        longest = axis;
      }
    }
  }
  return longest;
}

/// Calls `visit(0)` and `visit(1)`, with `space` restricted to the `first` indices of `axis` and to
/// the others.
template <class Visit>
void for_each_part(iteration& space, int axis, int64_t first, const Visit& visit) {
  const int64_t extent = space.extent(axis);
  space.restrict_axis(axis, 0, first);
  visit(0);
  space.restrict_axis(axis, first, extent - first);
  visit(1);
  space.restrict_axis(axis, -first, extent);
}

/// The same for about half of them.
template <class Visit>
void for_each_half(iteration& space, int axis, const Visit& visit) {
  // A power of two keeps both pieces as well aligned as the whole.
  const auto first = std::bit_floor(static_cast<std::uint64_t>(space.extent(axis) - 1));
  for_each_part(space, axis, static_cast<int64_t>(first), visit);
}

/// Calls `launch(space)` on pieces that fit one launch: on the whole, unless that is too large.
/// With `narrow` their offsets fit too.
template <class Launch>
WEFT_BOOKKEEPING void for_each_launch(iteration& space, const Launch& launch, bool narrow = false) {
  // Pieces of a large iteration are cut further, until the fast kernels can take them.
  if (narrow ? fits_launch(space) : space.count() <= launch_limit) {
    launch(space);
  } else {
    for_each_half(space, longest_axis(space), [&](int) { for_each_launch(space, launch, true); });
  }
}

}  // namespace weft::detail
