// What a back end is asked to scatter.
#pragma once

#include <cstdint>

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
};

enum class scatter_mode {
  /// Of the values for one element, the last is stored.
  put,
  /// As `put`, where no element is given two different values.
  put_in_any_order,
  add
};

/// Sends element `j` of each line of `values` to element `keys[j]` of that line of `target`. A key
/// equal to `lines.length` is skipped, and only the host takes negative ones. Nothing overlaps, and
/// nothing is empty.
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
