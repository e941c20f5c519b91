// `std::span`, both ways: `wrap` and `as_span`.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>

#include <weft/interop/detail/flat.hpp>

namespace weft {
namespace detail {

template <class T, std::size_t Extent>
struct flat_traits<std::span<T, Extent>> {
  using space = anywhere;
  static constexpr bool owns = false;

  static T* data(std::span<T, Extent> span) { return span.data(); }
};

}  // namespace detail

/// The elements of a named array or a view on the host, which must be row-major without gaps.
template <detail::viewable E>
[[nodiscard]] std::span<detail::viewed_t<E>> as_span(E&& e) {
  static_assert(std::same_as<space_t<E>, host>,
                "weft: a std::span cannot reach device memory; use as_cuda_mdspan or elements");
  const auto& of = detail::access::place_of(e);
  if (e.size() > 0 && !detail::is_row_major(of)) {
    detail::fail<shape_error>("as_span: shape ", of.shape, " with strides ", of.strides,
                              " is not row-major without gaps");
  }
  return {e.data(), static_cast<std::size_t>(e.size())};
}

}  // namespace weft
