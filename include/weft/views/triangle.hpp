// The upper and lower triangles of matrices, lazily.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include <weft/ops/select.hpp>
#include <weft/views/generators.hpp>

namespace weft {
namespace detail {

struct is_not_negative {
  WEFT_HD bool operator()(int64_t i) const { return i >= 0; }
};

/// `e` where `sign * (column - row - offset)` is not negative, and zero elsewhere.
template <class E>
auto triangle_of(const char* operation, E&& e, int64_t offset, int64_t sign) {
  static_assert(static_rank_v<E> != 0, "weft: an operand of rank 0 has no triangle");
  if (e.rank() == 0) fail<shape_error>(operation, ": shape () has no triangle");
  const int64_t rows = e.shape()[std::max(e.rank() - 2, 0)];
  const int64_t columns = e.shape()[e.rank() - 1];
  auto kept = detail::generate<bool>(operation, is_not_negative{},
                                     -sign * std::clamp(offset, -rows, columns),
                                     shape_t<2>{rows, columns}, {-sign, sign});
  return weft::where(std::move(kept), std::forward<E>(e), false);
}

}  // namespace detail

// Both work on the last two axes. An operand of rank 1 is each row of a square.

/// `e` with zeros below the diagonal that lies `offset` places above the main one.
template <array_like E>
[[nodiscard]] auto triu(E&& e, detail::any_integer offset = 0) {
  return detail::triangle_of("triu", std::forward<E>(e), offset.value, 1);
}

/// `e` with zeros above the diagonal that lies `offset` places above the main one.
template <array_like E>
[[nodiscard]] auto tril(E&& e, detail::any_integer offset = 0) {
  return detail::triangle_of("tril", std::forward<E>(e), offset.value, -1);
}

}  // namespace weft
