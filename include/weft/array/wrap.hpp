// Views of a user's own memory.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include <weft/array/view.hpp>

namespace weft {
namespace detail {

struct column_major_t {};

template <int Rank, class Strides>
shape_t<Rank> strides_for(const shape_t<Rank>& shape, const Strides& given) {
  if constexpr (std::same_as<Strides, column_major_t>) {
    shape_t<Rank> strides = shape;
    int64_t stride = 1;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      strides[axis] = stride;
      stride *= std::max<int64_t>(shape[axis], 1);
    }
    return strides;
  } else {
    const auto strides = to_shape(given);
    if (strides.rank() != shape.rank()) {
      fail<shape_error>("wrap: shape ", shape, " and strides ", strides, " differ in rank");
    }
    return at_rank<Rank>("wrap", strides);
  }
}

/// Every offset must be a number of bytes that the planner can add and subtract.
template <class T, int Rank>
void check_addressable(const layout<T, Rank>& of) {
  constexpr int64_t limit = highest<int64_t> / 8 / int64_t{sizeof(T)};
  int64_t left = limit;
  for (int axis = 0; axis < of.shape.rank(); ++axis) {
    const int64_t steps = std::max<int64_t>(of.shape[axis] - 1, 1);
    const int64_t stride = of.strides[axis];
    if (stride < -left / steps || stride > left / steps) {
      fail<shape_error>("wrap: shape ", of.shape, " with strides ", of.strides,
                        " is larger than any memory");
    }
    left -= std::abs(stride) * steps;
  }
}

template <class Strides>
concept strides_like = shape_like<Strides> || std::same_as<Strides, column_major_t>;

}  // namespace detail

/// In place of strides: the first axis is contiguous, as in Fortran.
inline constexpr detail::column_major_t column_major{};

/// A view of memory that the caller owns, with strides in elements, or `column_major`.
template <detail::memory_space Space = host, class T, detail::shape_like Shape = shape_t<0>,
          detail::strides_like Strides = shape_t<0>>
[[nodiscard]] auto wrap(T* data, const Shape& shape, const Strides& strides) {
  const auto extents = detail::to_shape(shape);
  const bool has_elements = detail::checked_count("wrap", extents) > 0;
  constexpr int rank = decltype(extents)::static_rank;
  detail::layout<T, rank> of{data, extents, detail::strides_for(extents, strides), detail::no_gpu};
  detail::check_addressable(of);
  if (has_elements && data == nullptr) {
    detail::fail<value_error>("wrap: a null pointer for shape ", extents);
  }
  if constexpr (std::same_as<Space, device>) {
    if (reinterpret_cast<std::uintptr_t>(data) % sizeof(T) != 0) {
      detail::fail<value_error>("wrap: device elements must be aligned to their ", sizeof(T),
                                " bytes");
    }
    if (has_elements) of.gpu = detail::memory<Space>::owner_of("wrap", data);
  }
  return view<T, rank, Space>(detail::internal_t{}, of);
}
template <detail::memory_space Space = host, class T, std::size_t N, detail::strides_like Strides>
[[nodiscard]] auto wrap(T* data, const detail::braced<N>& shape, const Strides& strides) {
  return weft::wrap<Space>(data, detail::to_shape(shape), strides);
}
template <detail::memory_space Space = host, class T, detail::shape_like Shape, std::size_t N>
[[nodiscard]] auto wrap(T* data, const Shape& shape, const detail::braced<N>& strides) {
  return weft::wrap<Space>(data, shape, detail::to_shape(strides));
}
template <detail::memory_space Space = host, class T, std::size_t N, std::size_t M>
[[nodiscard]] auto wrap(T* data, const detail::braced<N>& shape, const detail::braced<M>& strides) {
  return weft::wrap<Space>(data, detail::to_shape(shape), detail::to_shape(strides));
}

/// A row-major view of memory that the caller owns.
template <detail::memory_space Space = host, class T, detail::shape_like Shape = shape_t<0>>
[[nodiscard]] auto wrap(T* data, const Shape& shape) {
  const auto extents = detail::to_shape(shape);
  detail::checked_count("wrap", extents);
  return weft::wrap<Space>(data, extents, detail::row_major_strides(extents));
}
template <detail::memory_space Space = host, class T, std::size_t N>
[[nodiscard]] auto wrap(T* data, const detail::braced<N>& shape) {
  return weft::wrap<Space>(data, detail::to_shape(shape));
}

}  // namespace weft
