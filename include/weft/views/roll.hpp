// Rotating elements along axes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/detail/form/window_leaf.hpp>
#include <weft/views/reshape.hpp>

namespace weft {

/// Element `i` along `axis` moves to `i + shift`, and those that leave come in at the other end.
template <array_like E, detail::integer Shift, detail::integer Axis>
[[nodiscard]] auto roll(E&& e, Shift shift, Axis axis) {
  static_assert(static_rank_v<E> != 0, "weft: an operand of rank 0 has no axis to roll");
  const int along = detail::checked_axis("roll", axis, e.rank());
  const std::int64_t extent = e.shape()[along];
  std::int64_t by = extent > 0 ? detail::any_integer(shift).value % extent : 0;
  if (by < 0) by += extent;
  return detail::derive(
      [&](const auto& x) {
        return detail::rolled_form(detail::rearrangeable(detail::access::lazy_form_of(x)), along,
                                   by);
      },
      detail::reused(std::forward<E>(e)));
}

namespace detail {

template <std::size_t Count, class E>
auto roll_each(E&& e, const any_integer* shifts, const any_integer* axes) {
  auto rolled = weft::roll(std::forward<E>(e), shifts->value, axes->value);
  if constexpr (Count == 1) {
    return rolled;
  } else {
    return detail::roll_each<Count - 1>(std::move(rolled), shifts + 1, axes + 1);
  }
}

}  // namespace detail

/// Rolls by each shift along its axis: `roll(e, {1, -1}, {0, 1})`.
template <array_like E, std::size_t N>
[[nodiscard]] auto roll(E&& e, const detail::braced<N>& shifts, const detail::braced<N>& axes) {
  return detail::roll_each<N>(std::forward<E>(e), shifts, axes);
}

/// Rolls the elements in row-major order.
template <array_like E, detail::integer Shift>
[[nodiscard]] auto roll(E&& e, Shift shift) {
  const auto shape = e.shape();
  return weft::reshape(weft::roll(weft::reshape(std::forward<E>(e), {-1}), shift, 0), shape);
}

}  // namespace weft
