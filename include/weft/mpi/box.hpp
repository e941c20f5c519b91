// Rectangular regions of an index space.
#pragma once

#include <utility>

#include <weft/core/shape.hpp>
#include <weft/views/rearrange.hpp>

namespace weft {
namespace mpi {

/// The indices from `start` up to but without `start + shape`.
template <int Rank>
struct box {
  shape_t<Rank> start;
  shape_t<Rank> shape;
};

}  // namespace mpi

namespace detail::ranks {

using region = mpi::box<dyn>;

/// The elements of `e` in a box that lies within it.
template <array_like E, int Rank>
auto part_of(E&& e, const mpi::box<Rank>& part) {
  axis_map<static_rank_v<E>, static_rank_v<E>> map("mpi", e.rank());
  for (int axis = 0; axis < e.rank(); ++axis) {
    map.axes[axis] = {axis, part.start[axis], 1};
    map.shape[axis] = part.shape[axis];
  }
  return detail::rearranged(std::forward<E>(e), map);
}

/// `data` as a row-major view of `shape`.
template <int Rank, class Space, class T>
view<T, Rank, Space> packed(T* data, const shape_t<dyn>& shape, int gpu = no_gpu) {
  const shape_t<Rank> extents(shape);
  return {internal_t{}, layout<T, Rank>{data, extents, row_major_strides(extents), gpu}};
}

}  // namespace detail::ranks
}  // namespace weft
