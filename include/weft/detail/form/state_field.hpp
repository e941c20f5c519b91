// One field of the state that `iterate` advances, and the two copies between which it alternates.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <utility>

#include <weft/core/layout.hpp>
#include <weft/detail/form/window_leaf.hpp>

namespace weft::detail {

/// Where one copy of a field lies. `data` is at the first point that is computed, so a rim has
/// negative indices.
template <class T, int Rank>
struct field_memory {
  T* data;
  /// The stride from one member of a bundle to the next.
  int64_t between;
  int64_t strides[room_for(capacity<Rank>)];
};

/// The points from `first` up to `last`.
template <int Rank>
struct point_range {
  int rank;
  int64_t first[room_for(capacity<Rank>)];
  int64_t last[room_for(capacity<Rank>)];

  int64_t extent(int axis) const { return last[axis] - first[axis]; }
};

/// A bare array, one member of a bare bundle, or a window on memory. `Leaf` is how the point
/// function reads it.
template <class Leaf, int Rank>
struct state_field {
  using leaf_type = Leaf;
  using value_type = typename Leaf::value_type;
  using memory_type = field_memory<value_type, Rank>;
  static constexpr bool is_window = is_window_leaf<Leaf>;
  static constexpr int members = [] {
    if constexpr (is_window) {
      return Leaf::members;
    } else {
      return 1;
    }
  }();
  static constexpr int bytes = members * int{sizeof(value_type)};
  /// The members, if there are several, lie along one more axis, which is the last.
  using layout_type = layout<value_type, changed_rank<Rank, int{members != 1}>>;

  /// A window's has the rules.
  Leaf leaf;
  /// The caller's own, and the spare.
  memory_type copies[2];

  static WEFT_HD WEFT_INLINE constexpr int radius([[maybe_unused]] int axis) {
    if constexpr (is_window) {
      return Leaf::radius(axis);
    } else {
      return 0;
    }
  }

  /// The rule at an end. Where nothing is read beyond it, that is `valid`.
  end_kind rule([[maybe_unused]] int axis, [[maybe_unused]] int side) const {
    if constexpr (is_window) {
      if (radius(axis) > 0) return leaf.ends[axis][side].kind;
    }
    return end_kind::valid;
  }

  /// The elements beyond an end that are read, and never computed.
  int rim(int axis, int side) const {
    return rule(axis, side) == end_kind::valid ? radius(axis) : 0;
  }

  point_range<Rank> with_rim(point_range<Rank> points) const {
    for (int axis = 0; axis < points.rank; ++axis) {
      points.first[axis] -= rim(axis, 0);
      points.last[axis] += rim(axis, 1);
    }
    return points;
  }

  layout_type layout_of(int copy, const point_range<Rank>& points, int gpu) const {
    const int rank = points.rank + int{members > 1};
    layout_type part{copies[copy].data, {internal_t{}, "", rank}, {internal_t{}, "", rank}, gpu};
    for (int axis = 0; axis < rank; ++axis) {
      const bool is_member = axis == points.rank;
      part.shape[axis] = is_member ? members : points.extent(axis);
      part.strides[axis] = is_member ? copies[copy].between : copies[copy].strides[axis];
      part.data += is_member ? 0 : points.first[axis] * part.strides[axis];
    }
    return part;
  }

  /// Lays the spare out in `room`, without gaps, and with its axes in the order of the caller's.
  void place_spare(value_type* room, const point_range<Rank>& points) {
    const point_range<Rank> all = with_rim(points);
    const layout_type own = layout_of(0, all, no_gpu);
    int order[max_rank];
    std::iota(order, order + own.shape.rank(), 0);
    std::sort(order, order + own.shape.rank(), [&](int a, int b) {
      return std::pair(std::abs(own.strides[a]), b) < std::pair(std::abs(own.strides[b]), a);
    });
    memory_type& spare = copies[1];
    spare = {room, 0, {}};
    int64_t stride = 1;
    for (int at = 0; at < own.shape.rank(); ++at) {
      const int axis = order[at];
      if (axis == all.rank) {
        spare.between = stride;
      } else {
        spare.strides[axis] = stride;
        spare.data -= all.first[axis] * stride;
      }
      stride *= own.shape[axis];
    }
  }

  /// The leaf that reads `copy`. Of its tracks, the last is the offset.
  Leaf leaf_on(int copy) const {
    const memory_type& from = copies[copy];
    if constexpr (is_window) {
      Leaf moved = leaf;
      moved.source = {{from.data}, {}, {}, {from.between}};
      moved.source.offsets.extend(members, from.between);
      for (int axis = 0; axis < Rank; ++axis) {
        moved.strides[axis][0] = from.strides[axis];
        moved.set_detours(axis);
        moved.source.start[0] += leaf.first[axis] * from.strides[axis];
        moved.source.offsets.extend(leaf.extents[axis], from.strides[axis]);
      }
      moved.source.leaf.data -= moved.source.start[0];
      return moved;
    } else {
      return {from.data};
    }
  }
};

/// The field that a writable `leaf` reads. `offset_stride(axis)` is that of its last track.
template <int Rank, class Leaf, class Stride>
state_field<Leaf, Rank> field_of(const Leaf& leaf, int rank, const Stride& offset_stride) {
  using value_type = typename Leaf::value_type;
  state_field<Leaf, Rank> field{leaf, {}};
  auto& own = field.copies[0];
  if constexpr (is_window_leaf<Leaf>) {
    own.data = const_cast<value_type*>(leaf.source.leaf.data) + leaf.source.start[0];
    own.between = leaf.source.step[0];
    for (int axis = 0; axis < rank; ++axis) own.strides[axis] = leaf.strides[axis][0];
  } else {
    own.data = const_cast<value_type*>(leaf.data);
    for (int axis = 0; axis < rank; ++axis) own.strides[axis] = offset_stride(axis);
  }
  field.copies[1] = own;
  return field;
}

}  // namespace weft::detail
