// The shape of a sweep: what a block and a thread hold while they take several steps.
//
// A sweep has up to three axes. It moves along the *planes*; a plane has *rows*; and a warp's
// threads lie side by side along a row's *columns*. A grid of rank 2 is either planes of one row,
// or one plane.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <utility>

#include <weft/kernels/cuda/tuning.cuh>
#include <weft/kernels/steps_job.hpp>

namespace weft::detail {

inline constexpr int along_planes = 0;
inline constexpr int along_rows = 1;
inline constexpr int along_columns = 2;
inline constexpr int sweep_axes = 3;

/// A thread has a patch of `planes` x `rows` x `columns` neighbouring points. A block has `lanes`
/// threads along a row, and several such groups along the rows. With one plane, it does not move.
struct sweep_sizes {
  int lanes;
  int planes;
  int rows;
  int columns;
  /// The launch bounds.
  int most_threads;
  int blocks;
};

/// The bytes of registers that the values of `Inputs`, which are fields or leaves, take at a point.
template <class Inputs>
inline constexpr int register_bytes = 0;
template <class Indices, class... Inputs>
inline constexpr int register_bytes<slots<Indices, Inputs...>> = (0 + ... + [] {
  const int one = std::max(int{sizeof(typename Inputs::value_type)}, 4);
  if constexpr (requires { Inputs::members; }) return one * Inputs::members;
  return one;
}());

template <class Job>
inline constexpr int held_bytes =
    register_bytes<typename Job::fields_type> + register_bytes<typename Job::leaves_type>;

/// The sizes that are compiled for a job. Those without lanes are not: there a patch that holds its
/// neighbours would not fit in registers.
template <class Job>
inline constexpr std::array<sweep_sizes, 2> sizes_of_sweeps = []() -> std::array<sweep_sizes, 2> {
  using policy = tuning::sweeps;
  constexpr int rank = Job::static_rank;
  const int bytes = rank == 3 ? policy::cube_patch_bytes : policy::patch_bytes;
  const auto points = static_cast<int>(std::bit_floor(
      static_cast<unsigned>(std::min(bytes / held_bytes<Job>, policy::most_points))));
  const int along_first = Job::radius(0);
  const int widest = std::max({along_first, Job::radius(1), Job::radius(2)});
  if (rank == 1 && points >= 4 && widest <= 16) return {{{256, 1, 1, 4, 256, 2}, {}}};
  const bool is_light = points >= 8 || (along_first <= 1 && held_bytes<Job> <= policy::most_bytes);
  if (rank == 2 && is_light && widest <= 4) {
    const sweep_sizes still{32, 1, std::min(points / 2, 4), 1, 1024, 1};
    if (points == 16) return {{{128, 8, 1, 2, 128, 3}, still}};
    return {{{256, points, 1, 1, 256, 2}, still}};
  }
  const int planes = 2 * std::max(along_first, 1);
  if (rank == 3 && points >= 2 * planes && widest <= 2) {
    const int columns = points >= 4 * planes ? 2 : 1;
    return {{{32, planes, points / planes / columns, columns, 512, 1}, {}}};
  }
  return {};
}();

/// What follows from the sizes and from the types of a job.
template <class Job, sweep_sizes Sizes, class Fields = typename Job::fields_type>
struct sweep_shape;

template <class Job, sweep_sizes Sizes, std::size_t... Fs, class... Fields>
struct sweep_shape<Job, Sizes, slots<std::index_sequence<Fs...>, Fields...>> {
  static constexpr int rank = Job::static_rank;
  static constexpr int lanes = Sizes.lanes;
  static constexpr int planes = Sizes.planes;
  static constexpr int rows = Sizes.rows;
  static constexpr int columns = Sizes.columns;
  static constexpr int most_threads = Sizes.most_threads;
  static constexpr int blocks = Sizes.blocks;
  static constexpr int width = lanes * columns;

  /// The axis of the grid that lies `along` the sweep, or `no_axis`.
  static WEFT_HD WEFT_INLINE constexpr int grid_axis(int along) {
    if (along == along_columns) return rank - 1;
    if (along == along_planes) return planes > 1 ? 0 : no_axis;
    return rank - int{planes > 1} > 1 ? rank - 2 : no_axis;
  }

  static WEFT_HD WEFT_INLINE constexpr bool has(int along) { return grid_axis(along) != no_axis; }

  template <class Of = Job>
  static WEFT_HD WEFT_INLINE constexpr int radius(int along) {
    return has(along) ? Of::radius(grid_axis(along)) : 0;
  }

  /// The planes that a chunk leaves for the next one, at each step.
  static constexpr int carried = 2 * radius(along_planes);
  static_assert(planes >= carried, "a patch holds all the planes that it carries");

  /// In shared memory a *line* is one row of each member of each field. The odd end spreads a
  /// column over the banks.
  template <class Field>
  static constexpr int field_bytes = width * Field::bytes;
  template <std::size_t F>
  static constexpr int place_in_line = start_of<F, field_bytes<Fields>...>;
  static constexpr int line_bytes = place_in_line<sizeof...(Fs)> + 16;

  static WEFT_HD WEFT_INLINE constexpr int tile_extent(int along, int groups) {
    if (along == along_rows) return has(along_rows) ? groups * rows : 1;
    return along == along_planes ? planes : width;
  }

  /// The carried planes of one step lie in a *slot*, and a chunk's other planes in a *body*.
  static WEFT_HD WEFT_INLINE constexpr int slot_bytes(int groups) {
    return carried * tile_extent(along_rows, groups) * line_bytes;
  }
  static WEFT_HD WEFT_INLINE constexpr int body_bytes(int groups) {
    return (planes - carried) * tile_extent(along_rows, groups) * line_bytes;
  }

  /// There are two bodies, and two slots more than steps, so that a step needs only one barrier:
  /// what it writes was last read two steps before.
  static constexpr int shared_bytes(int groups, int depth) {
    return 2 * body_bytes(groups) + (depth + 2) * slot_bytes(groups);
  }
};

/// One axis of one pass, in indices that count from the first point that the job computes.
struct sweep_axis {
  int extent = 1;
  /// The extent if the axis wraps, and otherwise 0.
  int period = 0;
  /// What the first step computes, and what each later one loses at either end.
  int first = 0;
  int last = 1;
  int recedes[2] = {};
  /// What the pass writes, rims included, as tiles of `core` points.
  int first_written = 0;
  int last_written = 1;
  int core = 1;
  int tiles = 1;
  /// Whether a field mirrors its ends here, and whether one does that or has a constant.
  bool mirrors = false;
  bool pads = false;
};

}  // namespace weft::detail
