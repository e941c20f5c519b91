// Where the elements of an array or a view are.
#pragma once

#include <cstdint>

#include <weft/core/shape.hpp>
#include <weft/core/space.hpp>

namespace weft::detail {

template <class T, int Rank>
struct layout {
  static constexpr int static_rank = Rank;

  T* data = nullptr;
  shape_t<Rank> shape;
  shape_t<Rank> strides;
  int gpu = no_gpu;
};

/// The lowest and the highest offset at which something has an element.
struct reach {
  int64_t low = 0;
  int64_t high = 0;

  constexpr void extend(int64_t extent, int64_t stride) {
    if (extent > 1) (stride < 0 ? low : high) += (extent - 1) * stride;
  }
};

template <class T, int Rank>
constexpr bool is_row_major(const layout<T, Rank>& of) {
  int64_t stride = 1;
  for (int axis = of.shape.rank() - 1; axis >= 0; --axis) {
    if (of.shape[axis] != 1 && of.strides[axis] != stride) return false;
    stride *= of.shape[axis];
  }
  return true;
}

}  // namespace weft::detail
