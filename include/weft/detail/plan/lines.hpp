// Row-major elements seen as lines along one axis, and positions turned back into tracks.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/core/shape.hpp>
#include <weft/detail/plan/iteration.hpp>
#include <weft/detail/plan/narrow.hpp>

namespace weft::detail {

/// Element `k` of the line `(o, i)` is at position `(o * length + k) * inner + i`.
struct line_extents {
  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;

  WEFT_HD int64_t lines() const { return outer * inner; }
  WEFT_HD int64_t count() const { return outer * length * inner; }
};

/// The axes from `first` up to but without `last`, which count as one.
struct axis_range {
  int first;
  int last;
};

/// `shape` with the axes `along` replaced by `inserted`.
template <int To, int Rank, int Inserted>
shape_t<To> with_axes_replaced(const char* operation, const shape_t<Rank>& shape, axis_range along,
                               const shape_t<Inserted>& inserted) {
  shape_t<To> result(internal_t{}, operation,
                     shape.rank() - (along.last - along.first) + inserted.rank());
  for (int to = 0; to < result.rank(); ++to) {
    const int within = to - along.first;
    if (within >= 0 && within < inserted.rank()) {
      result[to] = inserted[within];
    } else {
      result[to] = shape[within < 0 ? to : along.last + within - inserted.rank()];
    }
  }
  checked_count(operation, result);
  return result;
}

inline axis_range one_axis(const char* operation, any_integer axis, int rank) {
  const int along = checked_axis(operation, axis, rank);
  return {along, along + 1};
}

template <int Rank>
line_extents lines_along(const shape_t<Rank>& shape, axis_range along) {
  line_extents lines;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    (axis < along.first  ? lines.outer
     : axis < along.last ? lines.length
                         : lines.inner) *= shape[axis];
  }
  return lines;
}

/// From a row-major position to the tracks of an iteration, but for track 0, which is the position.
template <int Tracks>
class position_map {
 public:
  explicit position_map(const iteration& space)
      : divisions_(std::max(space.rank() - 1, 0)), narrow_(space.count() <= launch_limit) {
    for (int axis = 0; axis < space.rank(); ++axis) {
      extents_[axis] = space.extent(axis);
      if (narrow_) divisors_[axis] = fast_divisor(extents_[axis]);
      std::copy_n(space.strides(axis) + 1, Tracks, strides_[axis]);
    }
  }

  /// Whether each track is a multiple of the position.
  WEFT_HD bool is_linear() const { return divisions_ == 0; }

  /// Sets `at` to the tracks' values. `Linear` promises `is_linear()`.
  template <bool Linear = false>
  WEFT_HD WEFT_INLINE void locate(int64_t position, int64_t* at) const {
    for (int track = 0; track < Tracks; ++track) at[track] = 0;
    int axis = 0;
    if constexpr (!Linear) {
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
      for (; axis < divisions_; ++axis) {
        const int64_t index = take_digit(axis, position);
        for (int track = 0; track < Tracks; ++track) at[track] += index * strides_[axis][track];
      }
    }
    for (int track = 0; track < Tracks; ++track) at[track] += position * strides_[axis][track];
  }

 private:
  WEFT_HD WEFT_INLINE int64_t take_digit(int axis, int64_t& position) const {
    if (narrow_) {
      auto rest = static_cast<std::uint32_t>(position);
      const int64_t index = divisors_[axis].take_digit(rest);
      position = rest;
      return index;
    }
    const int64_t index = position % extents_[axis];
    position /= extents_[axis];
    return index;
  }

  int divisions_;
  bool narrow_;
  int64_t strides_[max_rank][room_for(Tracks)] = {};
  fast_divisor divisors_[max_rank];
  int64_t extents_[max_rank] = {};
};

}  // namespace weft::detail
