// What a back end is asked to scatter.
#pragma once

#include <cstdint>

#include <weft/core/layout.hpp>
#include <weft/detail/plan/lines.hpp>

namespace weft::detail {

/// Elements with any strides, by their row-major position.
template <class T>
struct strided_elements {
  T* data;
  position_map<1> positions;

  WEFT_HD WEFT_INLINE T* at(int64_t position) const {
    int64_t offset = 0;
    positions.locate(position, &offset);
    return data + offset;
  }

  /// The stride, where the positions are linear.
  int64_t step() const {
    int64_t offset = 0;
    positions.locate(1, &offset);
    return offset;
  }
};

/// The elements of `of`, broadcast to `shape`, which is not empty.
template <class T, int From, int To>
strided_elements<T> by_position(const layout<T, From>& of, const shape_t<To>& shape) {
  iteration_for<2> space;
  int64_t inner = 1;
  for (int axis = shape.rank() - 1, from = of.shape.rank() - 1; axis >= 0; --axis, --from) {
    int64_t* const strides = space.add_axis(shape[axis]);
    strides[0] = inner;
    if (from >= 0 && of.shape[from] != 1) strides[1] = of.strides[from];
    inner *= shape[axis];
  }
  space.merge_axes();
  return {of.data, position_map<1>(space)};
}

enum class scatter_mode {
  /// Of the values for one element, the last is stored.
  put,
  /// As `put`, where no element is given two different values.
  put_in_any_order,
  add,
  add_in_any_order
};

constexpr bool adds(scatter_mode mode) {
  return mode == scatter_mode::add || mode == scatter_mode::add_in_any_order;
}

/// Sends element `j` of each line of `values` to element `keys[j]` of that line of `target`.
/// Nothing overlaps, and nothing is empty.
template <class T>
struct scatter_job {
  strided_elements<T> target;
  strided_elements<const T> values;
  /// The target's. Those of the values are `count` long.
  line_extents lines;
  const int64_t* keys;
  int64_t count;
};

}  // namespace weft::detail
