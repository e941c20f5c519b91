// `cuda::std::mdspan`, both ways: `wrap` and `as_cuda_mdspan`.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <weft/core/config.hpp>
#include <weft/interop/detail/mdspan.hpp>

#if WEFT_HAS_CUDA
#include <cuda/std/array>
#include <cuda/std/mdspan>

namespace weft {
namespace detail {

struct cuda_mdspans {
  template <std::size_t Rank>
  using list = ::cuda::std::array<int64_t, Rank>;
  template <class T, std::size_t Rank>
  using row_major = ::cuda::std::mdspan<T, ::cuda::std::dextents<int64_t, Rank>>;
  template <class T, std::size_t Rank>
  using strided =
      ::cuda::std::mdspan<T, ::cuda::std::dextents<int64_t, Rank>, ::cuda::std::layout_stride>;
};

}  // namespace detail

/// A view of the elements of an mdspan with any strided layout, which are in `Space`.
template <detail::memory_space Space = host, class T, class Extents, class Layout, class Accessor>
[[nodiscard]] auto wrap(const ::cuda::std::mdspan<T, Extents, Layout, Accessor>& from) {
  return detail::wrap_mdspan<Space, ::cuda::std::default_accessor<T>>(from);
}

/// A named array as an mdspan with `layout_right`, or a view as one with `layout_stride`. On the
/// device its elements are `to_cuda_t<T>`.
template <detail::viewable E>
[[nodiscard]] auto as_cuda_mdspan(E&& e) {
  using viewed = detail::viewed_t<E>;
  using element = std::conditional_t<std::same_as<space_t<E>, device>, to_cuda_t<viewed>, viewed>;
  return detail::make_mdspan<detail::cuda_mdspans, element>("as_cuda_mdspan", e);
}

}  // namespace weft
#endif
