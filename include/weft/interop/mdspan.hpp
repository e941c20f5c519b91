// `std::mdspan`, both ways, where the standard library has it: `wrap` and `as_mdspan`.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <version>

#include <weft/interop/detail/mdspan.hpp>

#ifdef __cpp_lib_mdspan
#include <mdspan>

namespace weft {
namespace detail {

struct std_mdspans {
  template <std::size_t Rank>
  using list = std::array<int64_t, Rank>;
  template <class T, std::size_t Rank>
  using row_major = std::mdspan<T, std::dextents<int64_t, Rank>>;
  template <class T, std::size_t Rank>
  using strided = std::mdspan<T, std::dextents<int64_t, Rank>, std::layout_stride>;
};

}  // namespace detail

/// A view of the elements of an mdspan with any strided layout.
template <detail::memory_space Space = host, class T, class Extents, class Layout, class Accessor>
[[nodiscard]] auto wrap(const std::mdspan<T, Extents, Layout, Accessor>& from) {
  return detail::wrap_mdspan<Space, std::default_accessor<T>>(from);
}

/// A named host array as an mdspan with `layout_right`, or a view as one with `layout_stride`.
template <detail::viewable E>
[[nodiscard]] auto as_mdspan(E&& e) {
  static_assert(std::same_as<space_t<E>, host>,
                "weft: a std::mdspan cannot reach device memory; use as_cuda_mdspan");
  return detail::make_mdspan<detail::std_mdspans, detail::viewed_t<E>>("as_mdspan", e);
}

}  // namespace weft
#endif
