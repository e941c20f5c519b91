// The coordinates of a grid, from those along each of its axes.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/views/rearrange.hpp>
#include <weft/views/reshape.hpp>

namespace weft {

/// The order of a grid's axes.
enum class grid_indexing {
  /// The first operand runs along axis 1 and the second along axis 0, as in a plot.
  xy,
  /// Operand `i` runs along axis `i`.
  ij
};

namespace detail {

/// `line`, of rank 1, along `axis` of `shape` and repeated along the others.
template <class E, int Rank>
auto spread_over_grid(E&& line, const shape_t<Rank>& shape, int axis) {
  axis_map<1, Rank> map("meshgrid", Rank);
  map.shape = shape;
  map.keep(0, axis, shape[axis]);
  // Broadcasting to its own shape makes a view read-only.
  return weft::broadcast_to(detail::rearranged(std::forward<E>(line), map), shape);
}

template <std::size_t... Is, class Operands>
auto grids_of(std::index_sequence<Is...>, Operands operands, grid_indexing indexing) {
  constexpr int rank = sizeof...(Is);
  const auto axis_of = [&](int i) {
    return indexing == grid_indexing::xy && rank > 1 && i < 2 ? 1 - i : i;
  };
  shape_t<rank> shape;
  ((shape[axis_of(Is)] = std::get<Is>(operands).size()), ...);
  checked_count("meshgrid", shape);
  return std::make_tuple(detail::spread_over_grid(
      detail::in_one_row(std::forward<std::tuple_element_t<Is, Operands>>(std::get<Is>(operands))),
      shape, axis_of(Is))...);
}

/// One or more operands, and then perhaps the indexing.
template <class... Xs>
concept lines_then_indexing =
    (array_like<Xs> || ...) &&
    (0U + ... + unsigned{array_like<Xs>}) +
            unsigned{
                std::is_convertible_v<std::tuple_element_t<sizeof...(Xs) - 1, std::tuple<Xs...>>,
                                      grid_indexing>} ==
        sizeof...(Xs);

}  // namespace detail

/// A `std::tuple` of each operand broadcast over the grid that they span, with nothing copied:
/// `auto [x, y] = meshgrid(xs, ys)`. A last argument `grid_indexing::ij` replaces the default `xy`.
template <class... Xs>
  requires detail::lines_then_indexing<Xs...>
[[nodiscard]] auto meshgrid(Xs&&... xs) {
  constexpr auto count = (0U + ... + unsigned{array_like<Xs>});
  return detail::grids_of(std::make_index_sequence<count>{},
                          std::forward_as_tuple(std::forward<Xs>(xs)...),
                          std::get<count>(std::forward_as_tuple(xs..., grid_indexing::xy)));
}

}  // namespace weft
