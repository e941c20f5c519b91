// Repeating a whole operand, or each of its elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/array/evaluate.hpp>
#include <weft/ops/select.hpp>
#include <weft/reduce/basic.hpp>
#include <weft/reduce/scan.hpp>
#include <weft/views/kron.hpp>
#include <weft/views/searchsorted.hpp>
#include <weft/views/take.hpp>

namespace weft {
namespace detail {

template <int Rank>
void check_repeats(const char* operation, const shape_t<Rank>& counts) {
  for (const int64_t count : counts) {
    if (count < 0) fail<value_error>(operation, ": the count ", count, " is negative");
  }
}

/// Where each slice of `e` along `axis` ends once it is repeated, and where the last does.
template <class E, class Counts>
auto ends_of_repeats(const E& e, const Counts& counts, int axis) {
  static_assert(kind_of<value_t<Counts>> <= kind::integer,
                "weft: repeat's counts must be integers");
  const int64_t extent = e.shape()[axis];
  if (counts.rank() > 1 || (counts.size() != 1 && counts.size() != extent)) {
    fail<shape_error>("repeat: counts of shape ", counts.shape(), " do not fit axis ", axis,
                      " of shape ", e.shape());
  }
  auto each =
      make_empty<int64_t,
                 settled_space_t<common_space_t<operand_space_t<E>, operand_space_t<Counts>>>>(
          "repeat", shape_t<1>{extent},
          common_gpu("repeat", detail::gpu_of(e), detail::gpu_of(counts)));
  weft::assign(each, counts);
  auto ends = weft::cumsum(each);
  int64_t total = 0;
  if (extent > 0) {
    // One wait serves the check and the total. A sum that overflows wraps below zero.
    const auto least = weft::min(weft::minimum(each, ends));
    total = weft::item(weft::where(least < 0, least, ends(slice(-1, _))));
  }
  if (total < 0) {
    fail<value_error>("repeat: a count, or their sum as int64, is negative: ", total);
  }
  return std::pair{std::move(ends), total};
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

/// Each slice of `e` along `axis` as often as its own one of `counts` says. The shape depends on
/// them, so this waits for the device and gives a new array.
template <array_like E, array_like Counts>
[[nodiscard]] auto repeat(const E& e, const Counts& counts, detail::any_integer axis) {
  const int along = detail::checked_axis("repeat", axis, e.rank());
  const auto [ends, total] = detail::ends_of_repeats(e, counts, along);
  return weft::eval(weft::take(
      e, weft::eval(weft::searchsorted(ends, weft::arange(total), search_side::right)), along));
}
template <array_like E, std::size_t N>
[[nodiscard]] auto repeat(const E& e, const detail::braced<N>& counts, detail::any_integer axis) {
  return weft::repeat(e, detail::list_expression(counts), axis);
}

/// The same for the elements of `e` in row-major order.
template <array_like E, array_like Counts>
[[nodiscard]] auto repeat(const E& e, const Counts& counts) {
  return weft::repeat(detail::in_one_row(e), counts, 0);
}
template <array_like E, std::size_t N>
[[nodiscard]] auto repeat(const E& e, const detail::braced<N>& counts) {
  return weft::repeat(e, detail::list_expression(counts));
}

}  // namespace weft
