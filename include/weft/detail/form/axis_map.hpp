// The one edit behind slices, transposes, flips, diagonals and broadcasts.
#pragma once

#include <cstdint>

#include <weft/core/layout.hpp>
#include <weft/core/shape.hpp>
#include <weft/detail/form/normal_form.hpp>

namespace weft::detail {

/// An old axis's index is `start + step * (the index on new axis "to")`. With step 0 it is fixed.
struct axis_source {
  int to = 0;
  int64_t start = 0;
  int64_t step = 0;
};

/// A new shape, and a source for each of the `From` old axes.
template <int From, int To>
struct axis_map {
  axis_map(const char* operation, int64_t rank) : shape(internal_t{}, operation, rank) {}

  /// Old axis `from`, of `extent` elements, becomes new axis `to`.
  void keep(int from, int to, int64_t extent) {
    axes[from] = {to, 0, 1};
    shape[to] = extent;
  }

  shape_t<To> shape;
  axis_source axes[room_for(capacity<From>)];
};

// In both edits an empty result stays where it is: its first index may be out of range.

template <class T, int From, int To>
layout<T, To> edited(const layout<T, From>& old, const axis_map<From, To>& map) {
  layout<T, To> result{old.data, map.shape, {internal_t{}, "", map.shape.rank()}, old.gpu};
  int64_t offset = 0;
  for (int axis = 0; axis < old.shape.rank(); ++axis) {
    const auto [to, start, step] = map.axes[axis];
    offset += start * old.strides[axis];
    if (step != 0) result.strides[to] += step * old.strides[axis];
  }
  if (element_count(map.shape) > 0) result.data += offset;
  return result;
}

template <class Node, class Leaves, int From, int To>
normal_form<Node, Leaves, To> edited(const normal_form<Node, Leaves, From>& old,
                                     const axis_map<From, To>& map) {
  constexpr int tracks = track_count<Leaves>;
  normal_form<Node, Leaves, To> result(old.node, old.leaves, map.shape, old.gpu);
  int64_t offsets[room_for(tracks)] = {};
  for (int axis = 0; axis < old.shape.rank(); ++axis) {
    const auto [to, start, step] = map.axes[axis];
    for (int track = 0; track < tracks; ++track) {
      offsets[track] += start * old.strides[axis][track];
      if (To != 0 && step != 0) result.strides[to][track] += step * old.strides[axis][track];
    }
  }
  if (element_count(map.shape) > 0) advance_all(result.leaves, offsets);
  return result;
}

}  // namespace weft::detail
