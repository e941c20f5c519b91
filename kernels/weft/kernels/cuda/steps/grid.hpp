// A job's grid as a sweep sees it, and whether a sweep can take it at all.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <utility>

#include <weft/detail/plan/iteration.hpp>
#include <weft/kernels/backend.hpp>
#include <weft/kernels/cuda/steps/shape.hpp>

namespace weft::detail {

/// All that a plan depends on, beside the types and the GPU.
struct sweep_grid {
  struct axis {
    int extent = 1;
    int radius = 0;
    bool wraps = false;
    bool mirrors = false;
    bool pads = false;
    bool is_open[2] = {};
    /// The widest of the fields' rims.
    int rims[2] = {};

    bool operator==(const axis&) const = default;
  };

  /// Those of the grid.
  axis axes[sweep_axes];
  int64_t steps = 0;
  /// What the read-only operands load for each point.
  int operand_bytes = 0;
  /// Whether all offsets fit an `int`, as they must for a sweep that takes the grid as one plane.
  bool is_narrow = true;

  bool operator==(const sweep_grid&) const = default;
};

/// Whether the strides on the axes of `shape` suit a sweep: each fits an `int`, and so does every
/// offset from axis `first` on. With `is_state`, a warp's accesses must also lie close together.
template <int Rank, class Stride>
bool suits_sweeps(const shape_t<Rank>& shape, int first, const Stride& stride_of, bool is_state) {
  constexpr int64_t most = 1 << 30;
  constexpr int64_t widest_rims = 2 * int64_t{max_radius};
  int64_t in_plane = 0;
  for (int axis = 0; axis < Rank; ++axis) {
    const int64_t stride = std::abs(stride_of(axis));
    if (stride > most || shape[axis] > most) return false;
    if (is_state && shape[axis] > 1 && stride < std::abs(stride_of(Rank - 1))) return false;
    if (axis >= first) in_plane += stride * (shape[axis] + widest_rims);
  }
  return in_plane <= highest<int>;
}

/// Nothing, if the tiles of a sweep cannot stand for the job's rules or reach its memory.
template <class Call, std::size_t... Fs, class... Fields, class Leaves, int Rank>
std::optional<sweep_grid> sweep_grid_of(
    const steps_job<Call, slots<std::index_sequence<Fs...>, Fields...>, Leaves, Rank>& job) {
  const auto suits = [&](int first) {
    bool all =
        (suits_sweeps(
             job.shape, first,
             [&](int axis) { return item_at<Fs>(job.fields).copies[0].strides[axis]; }, true) &&
         ...);
    for (int track = 0; track < track_count<Leaves>; ++track) {
      all &=
          suits_sweeps(job.shape, first, [&](int axis) { return job.strides[axis][track]; }, false);
    }
    return all;
  };
  sweep_grid grid{{}, job.steps.count, 0, suits(0)};
  bool fits = suits(1);
  const track_bytes bytes = bytes_of_pass<tuple<>, Leaves>.of + 1;
  for (int track = 0; track < track_count<Leaves>; ++track) {
    const auto varies = [&](const auto& strides) { return strides[track] != 0; };
    grid.operand_bytes += std::ranges::all_of(job.strides, varies) ? bytes[track] : 0;
  }
  for (int axis = 0; axis < Rank && fits; ++axis) {
    sweep_grid::axis& each = grid.axes[axis];
    each.extent = static_cast<int>(job.shape[axis]);
    each.radius = job.radius(axis);
    bool has_ends = false;
    for (int side = 0; side < 2; ++side) {
      each.is_open[side] = job.steps.is_open(axis, side);
      const auto note = [&]<class Field>(const Field& field) {
        if (Field::radius(axis) == 0) return;
        const end_kind rule = field.rule(axis, side);
        (rule == end_kind::wrap ? each.wraps : has_ends) = true;
        each.pads |= rule != end_kind::wrap && rule != end_kind::valid;
        each.mirrors |=
            rule != end_kind::wrap && rule != end_kind::valid && rule != end_kind::constant;
        each.rims[side] = std::max(each.rims[side], field.rim(axis, side));
      };
      (note(item_at<Fs>(job.fields)), ...);
    }
    // Beyond an end a tile holds the other end or ghosts, not both; a mirror must not reach those.
    fits = !(each.wraps && has_ends) && !(each.mirrors && each.extent <= each.radius);
  }
  return fits ? std::optional(grid) : std::nullopt;
}

}  // namespace weft::detail
