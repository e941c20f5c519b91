// `wrap` for containers whose elements are adjacent. The header of each container describes it.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/array/wrap.hpp>

namespace weft {
namespace detail {

/// A specialisation has `space` (`anywhere` if the type does not say), `owns`, and `data(c)`.
template <class Container>
struct flat_traits {};

template <class Container>
using flat_traits_of = flat_traits<std::remove_cvref_t<Container>>;

template <class Container>
concept flat_container = requires { typename flat_traits_of<Container>::space; };

template <class Space>
concept space_or_default = memory_space<Space> || std::same_as<Space, anywhere>;

}  // namespace detail

/// A row-major view of all of a vector or a span, in `shape`.
template <detail::space_or_default Space = detail::anywhere, detail::flat_container Container,
          detail::shape_like Shape = shape_t<0>>
[[nodiscard]] auto wrap(Container&& container, const Shape& shape) {
  using traits = detail::flat_traits_of<Container>;
  static_assert(std::is_lvalue_reference_v<Container> || !traits::owns,
                "weft: a view of a temporary vector would dangle; give the vector a name");
  const auto extents = detail::to_shape(shape);
  if (std::cmp_not_equal(detail::checked_count("wrap", extents), container.size())) {
    detail::fail<shape_error>("wrap: ", container.size(), " elements do not have shape ", extents);
  }
  using space = detail::settled_space_t<detail::common_space_t<Space, typename traits::space>>;
  return weft::wrap<space>(traits::data(container), extents);
}
template <detail::space_or_default Space = detail::anywhere, detail::flat_container Container,
          std::size_t N>
[[nodiscard]] auto wrap(Container&& container, const detail::braced<N>& shape) {
  return weft::wrap<Space>(std::forward<Container>(container), detail::to_shape(shape));
}

/// A view of rank 1 of a vector or a span.
template <detail::space_or_default Space = detail::anywhere, detail::flat_container Container>
[[nodiscard]] auto wrap(Container&& container) {
  const std::size_t size = container.size();
  return weft::wrap<Space>(std::forward<Container>(container), size);
}

}  // namespace weft
