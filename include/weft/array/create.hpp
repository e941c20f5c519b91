// New arrays: uninitialised, or filled with one value.
#pragma once

#include <cstddef>
#include <type_traits>

#include <weft/array/array.hpp>

namespace weft {
namespace detail {

template <class T, class Space, int Rank>
array<T, Rank, Space> make_empty(const char* operation, const shape_t<Rank>& shape, int gpu) {
  return {internal_t{}, allocate<T, Space>(operation, shape, gpu)};
}

/// As `make_empty`, for an array that the user fills.
template <class T, class Space, int Rank>
array<T, Rank, Space> make_unset(const char* operation, const shape_t<Rank>& shape, int gpu) {
  auto result = make_empty<T, Space>(operation, shape, gpu);
  if (result.size() > 0) memory<Space>::hand_over(operation, gpu_of(result));
  return result;
}

template <class T, class Space, int Rank>
array<T, Rank, Space> make_zeros(const char* operation, const shape_t<Rank>& shape, int gpu) {
  auto result = make_empty<T, Space>(operation, shape, gpu);
  const auto& elements = access::layout_of(result);
  if (result.size() > 0) memory<Space>::clear(elements.data, byte_count(elements), elements.gpu);
  return result;
}

template <class T, class Space, int Rank, class X>
array<T, Rank, Space> make_full(const char* operation, const shape_t<Rank>& shape, int gpu,
                                const X& x) {
  auto result = make_empty<T, Space>(operation, shape, gpu);
  write_operand<Space>(operation, access::layout_of(result), x);
  return result;
}

/// `T`, or `Otherwise` where the caller named no type.
template <class T, class Otherwise>
using type_or_t = std::conditional_t<std::is_void_v<T>, Otherwise, T>;

}  // namespace detail

// A shape is braces such as `{2, 3}` or `{}`, one integer, a `shape_t`, or a container of integers.

/// An array whose elements are not set.
template <detail::element T, detail::memory_space Space = host,
          detail::shape_like Shape = shape_t<0>>
[[nodiscard]] auto empty(const Shape& shape) {
  return detail::make_unset<T, Space>("empty", detail::to_shape(shape), detail::no_gpu);
}
template <detail::element T, detail::memory_space Space = host, std::size_t N>
[[nodiscard]] auto empty(const detail::braced<N>& shape) {
  return weft::empty<T, Space>(detail::to_shape(shape));
}

/// An array of zeros.
template <detail::element T, detail::memory_space Space = host,
          detail::shape_like Shape = shape_t<0>>
[[nodiscard]] auto zeros(const Shape& shape) {
  return detail::make_zeros<T, Space>("zeros", detail::to_shape(shape), detail::no_gpu);
}
template <detail::element T, detail::memory_space Space = host, std::size_t N>
[[nodiscard]] auto zeros(const detail::braced<N>& shape) {
  return weft::zeros<T, Space>(detail::to_shape(shape));
}

/// An array of ones.
template <detail::element T, detail::memory_space Space = host,
          detail::shape_like Shape = shape_t<0>>
[[nodiscard]] auto ones(const Shape& shape) {
  return detail::make_full<T, Space>("ones", detail::to_shape(shape), detail::no_gpu, true);
}
template <detail::element T, detail::memory_space Space = host, std::size_t N>
[[nodiscard]] auto ones(const detail::braced<N>& shape) {
  return weft::ones<T, Space>(detail::to_shape(shape));
}

/// An array filled with `x`.
template <detail::element T, detail::memory_space Space = host,
          detail::shape_like Shape = shape_t<0>, detail::operand X>
[[nodiscard]] auto full(const Shape& shape, const X& x) {
  return detail::make_full<T, Space>("full", detail::to_shape(shape), detail::no_gpu, x);
}
template <detail::element T, detail::memory_space Space = host, std::size_t N, detail::operand X>
[[nodiscard]] auto full(const detail::braced<N>& shape, const X& x) {
  return weft::full<T, Space>(detail::to_shape(shape), x);
}

// These take the shape, the space and the GPU of `e`, and its element type unless `T` is given.

template <class T = void, array_like E>
[[nodiscard]] auto empty_like(const E& e) {
  return detail::make_unset<detail::type_or_t<T, value_t<E>>, space_t<E>>("empty_like", e.shape(),
                                                                          detail::gpu_of(e));
}

template <class T = void, array_like E>
[[nodiscard]] auto zeros_like(const E& e) {
  return detail::make_zeros<detail::type_or_t<T, value_t<E>>, space_t<E>>("zeros_like", e.shape(),
                                                                          detail::gpu_of(e));
}

template <class T = void, array_like E, detail::operand X>
[[nodiscard]] auto full_like(const E& e, const X& x) {
  return detail::make_full<detail::type_or_t<T, value_t<E>>, space_t<E>>("full_like", e.shape(),
                                                                         detail::gpu_of(e), x);
}

template <class T = void, array_like E>
[[nodiscard]] auto ones_like(const E& e) {
  return weft::full_like<T>(e, true);
}

}  // namespace weft
