// Repeating a whole operand, or each of its elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/views/kron.hpp>

namespace weft {
namespace detail {

template <int Rank>
void check_repeats(const char* operation, const shape_t<Rank>& counts) {
  for (const int64_t count : counts) {
    if (count < 0) fail<value_error>(operation, ": the count ", count, " is negative");
  }
}

}  // namespace detail

/// Copies of `e` side by side, lazily: `counts` of them along each of the last axes.
template <array_like E, detail::shape_like Counts = shape_t<0>>
[[nodiscard]] auto tile(E&& e, const Counts& counts) {
  const auto copies = detail::to_shape(counts);
  detail::check_repeats("tile", copies);
  const auto shape = detail::kron_shape("tile", e.shape(), copies);
  return detail::kron_factor(std::forward<E>(e), shape, shape_t<0>{});
}
template <array_like E, std::size_t N>
[[nodiscard]] auto tile(E&& e, const detail::braced<N>& counts) {
  return weft::tile(std::forward<E>(e), detail::to_shape(counts));
}

/// Each slice of `e` along `axis`, `count` times in a row, lazily.
template <array_like E, detail::integer Count>
[[nodiscard]] auto repeat(E&& e, Count count, detail::any_integer axis) {
  static_assert(static_rank_v<E> != 0, "weft: an operand of rank 0 has no axis to repeat along");
  const int along = detail::checked_axis("repeat", axis, e.rank());
  auto block = e.shape();
  for (int a = 0; a < block.rank(); ++a)
    block[a] = a == along ? detail::any_integer(count).value : 1;
  detail::check_repeats("repeat", block);
  const auto shape = detail::kron_shape("repeat", e.shape(), block);
  return detail::kron_factor(std::forward<E>(e), shape, block);
}

/// Each element of `e`, in row-major order, `count` times in a row, lazily.
template <array_like E, detail::integer Count>
[[nodiscard]] auto repeat(E&& e, Count count) {
  return weft::repeat(detail::in_one_row(std::forward<E>(e)), count, 0);
}

}  // namespace weft
