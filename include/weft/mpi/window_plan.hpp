// Which points a rank computes in each step of a point function, and which halos that needs.
//
// A round is an exchange and then `depth` steps. With a radius of 1 and a halo of 3, the first step
// computes the block and 2 more points beyond each face, the second 1 more, and the third the
// block.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <weft/detail/form/window_leaf.hpp>
#include <weft/detail/plan/iteration.hpp>
#include <weft/mpi/box.hpp>

namespace weft::detail::ranks {

/// One axis of the points, as a decomposition has it. This rank's are from `begin` up to `end`.
struct cut_axis {
  const std::vector<int64_t>* cuts;
  int64_t begin;
  int64_t end;
  int64_t halo;
  bool is_periodic;

  int64_t extent() const { return cuts->back(); }
  bool is_cut() const { return cuts->size() > 2; }
  bool operator==(const cut_axis& other) const {
    return *cuts == *other.cuts && halo == other.halo && is_periodic == other.is_periodic;
  }
};

/// What an operand reads along one axis. With a radius of 0 the rules mean nothing.
struct axis_reach {
  int radius = 0;
  std::array<end_kind, 2> ends{};

  int count_of(end_kind kind) const {
    return radius > 0 ? int{ends[0] == kind} + int{ends[1] == kind} : 0;
  }
};

/// One distributed operand. Its array `changes` if that is part of the state or a destination.
template <int Rank>
struct operand_reach {
  std::array<axis_reach, std::size_t{Rank}> axes;
  bool changes;
};

/// How to make the window of some points along one axis: take `length` elements from `start`, give
/// each end its own rule or, if it `is_open`, `valid`, and drop `skipped` points from the front.
struct window_cut {
  int64_t start;
  int64_t length;
  std::array<bool, 2> is_open;
  int64_t skipped;
};

/// The plan along one axis. What it gives counts from the block's first element.
class axis_plan {
 public:
  axis_plan() = default;
  explicit axis_plan(const cut_axis& along) : along_(along) {}

  /// Takes an operand into account, or refuses it. The refusals do not depend on the number of
  /// ranks, so a program that runs on one runs on many.
  void add(const char* operation, int axis, const axis_reach& read, bool changes) {
    if (read.radius == 0) return;
    if (read.radius > along_.halo) {
      fail<value_error>(operation, ": a window has radius ", read.radius, " on axis ", axis,
                        ", but the decomposition's halo there is ", along_.halo);
    }
    const int wrapping = read.count_of(end_kind::wrap);
    if (wrapping > 0 && !along_.is_periodic) {
      fail<value_error>(operation, ": a window has boundary::wrap on axis ", axis,
                        ", but the decomposition is not periodic there");
    }
    for (std::size_t side = 0; side < 2; ++side) {
      const bool is_valid = read.ends[side] == end_kind::valid;
      if (widest_ > 0 && is_valid != (rim_[side] > 0)) {
        fail<value_error>(operation, ": at an end of axis ", axis,
                          ", one window has boundary::valid and another has not");
      }
      if (is_valid) rim_[side] = std::max(rim_[side], read.radius);
    }
    some_wrap_ = some_wrap_ || wrapping > 0;
    all_wrap_ = all_wrap_ && wrapping == 2;
    widest_ = std::max(widest_, read.radius);
    if (changes) carried_ = std::max(carried_, read.radius);
  }

  /// Has an axis that is not cut wrap through its halos too, and not by the windows' own rule.
  void wrap_through_halos() { fills_own_halos_ = all_wrap_; }

  /// Whether the exchange goes round the ends.
  bool wraps() const { return some_wrap_ && is_exchanged(); }

  /// The most steps that one exchange serves.
  int64_t depth() const {
    if (growth() == 0) return highest<int64_t>;
    // Beyond an end that only some rules wrap, a point has no one neighbourhood to compute it from.
    if (some_wrap_ && !all_wrap_) return 1;
    return (along_.halo - widest_) / growth() + 1;
  }

  /// The halo that an operand needs for `depth` steps.
  int64_t width(const axis_reach& read, int64_t depth) const {
    return is_exchanged() ? (depth - 1) * growth() + read.radius : 0;
  }

  /// The first point and the count, for a step with `later` ones after it in its round.
  std::array<int64_t, 2> points(int64_t later) const {
    int64_t first = along_.begin - later * growth();
    int64_t last = along_.end + later * growth();
    if (!is_ring()) {
      first = std::max<int64_t>(first, rim_[0]);
      last = std::min(last, along_.extent() - rim_[1]);
    }
    return {first - along_.begin, std::max<int64_t>(last - first, 0)};
  }

  /// Whether an end of the points of that step lies where the next step has none.
  bool recedes(int side, int64_t later) const {
    if (growth() == 0) return false;
    const auto [first, count] = points(later);
    return is_ring() || (side == 0 ? first + along_.begin > rim_[0]
                                   : first + count + along_.begin < along_.extent() - rim_[1]);
  }

  /// The start and the length of the rim at an end, as far as the block and its halos hold it.
  std::array<int64_t, 2> rim(int side) const {
    const int64_t from = side == 0 ? 0 : along_.extent() - rim_[1];
    const int64_t first = std::max(from, along_.begin - along_.halo);
    const int64_t last = std::min(from + rim_[side == 0 ? 0 : 1], along_.end + along_.halo);
    return {first - along_.begin, std::max<int64_t>(last - first, 0)};
  }

  /// The window of `count` points from `first` on. An end is open unless the window reaches beyond
  /// the array there, which in a thin block it can without the block being the outermost.
  window_cut cut(const axis_reach& read, int64_t first, int64_t count) const {
    if (read.radius == 0) return {first, count, {true, true}, 0};
    const int64_t extent = along_.extent();
    first += along_.begin;
    std::array<int64_t, 2> seen{first - read.radius, first + count + read.radius};
    std::array<bool, 2> is_open{seen[0] >= 0, seen[1] <= extent};
    // A mirror that reaches past the other end must find that end's own elements, and not its halo.
    const bool sees_all = read.radius >= extent && read.count_of(end_kind::wrap) == 1;
    const bool wraps_by_rule = read.count_of(end_kind::wrap) > 0 && (sees_all || !wraps());
    for (std::size_t side = 0; side < 2; ++side) {
      if (read.ends[side] == end_kind::wrap) is_open[side] = !wraps_by_rule;
      if (wraps_by_rule && read.ends[side] != end_kind::valid) is_open[side] = false;
      if (!is_open[side] || wraps_by_rule) seen[side] = side == 0 ? 0 : extent;
    }
    return {seen[0] - along_.begin, seen[1] - seen[0], is_open,
            first - seen[0] - (is_open[0] ? read.radius : 0)};
  }

 private:
  bool is_exchanged() const { return along_.is_cut() || fills_own_halos_; }
  bool is_ring() const { return wraps() && all_wrap_; }
  /// How many more points a step computes at each end than the next.
  int64_t growth() const { return is_exchanged() ? carried_ : 0; }

  cut_axis along_{};
  /// The points at each end that `valid` leaves out.
  std::array<int, 2> rim_{};
  /// The largest radius of all windows, and of those on arrays that change.
  int widest_ = 0;
  int carried_ = 0;
  bool some_wrap_ = false;
  bool all_wrap_ = true;
  bool fills_own_halos_ = false;
};

/// The plans of all axes. Every rank finds the same depth and the same widths.
template <int Rank>
class window_plan {
 public:
  static constexpr std::size_t axes = Rank;

  window_plan(const char* operation, const std::array<cut_axis, axes>& cuts,
              std::span<const operand_reach<Rank>> operands, int64_t steps, bool is_on_host)
      : depth_(std::max<int64_t>(steps, 1)) {
    int64_t mean_block = 1;
    for (std::size_t axis = 0; axis < axes; ++axis) {
      axes_[axis] = axis_plan(cuts[axis]);
      for (const auto& each : operands) {
        axes_[axis].add(operation, static_cast<int>(axis), each.axes[axis], each.changes);
      }
      depth_ = std::min(depth_, axes_[axis].depth());
      mean_block *= divide_up(cuts[axis].extent(), std::ssize(*cuts[axis].cuts) - 1);
    }
    // In a single step the host reads a halo faster than it applies a rule. But halos would limit
    // the depth of a large block, and on the device they cost launches.
    if (!is_on_host || (depth_ > 1 && mean_block > most_in_a_small_block)) return;
    for (axis_plan& each : axes_) {
      each.wrap_through_halos();
      depth_ = std::min(depth_, each.depth());
    }
  }

  const axis_plan& operator[](int axis) const { return axes_[static_cast<std::size_t>(axis)]; }

  /// The steps of a round.
  int64_t depth() const { return depth_; }

  /// The points of a step with `later` ones after it in its round.
  mpi::box<Rank> points(int64_t later) const {
    mpi::box<Rank> part;
    for (std::size_t axis = 0; axis < axes; ++axis) {
      const auto [first, count] = axes_[axis].points(later);
      part.start[axis] = first;
      part.shape[axis] = count;
    }
    return part;
  }

 private:
  /// Such a block stays in the cache from step to step, so depth saves it no reading.
  static constexpr int64_t most_in_a_small_block = 1 << 17;

  std::array<axis_plan, axes> axes_;
  int64_t depth_;
};

}  // namespace weft::detail::ranks
