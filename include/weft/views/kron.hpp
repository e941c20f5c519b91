// The Kronecker and outer products.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include <weft/detail/form/window_leaf.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/views/reshape.hpp>

namespace weft {
namespace detail {

template <int A, int B>
auto kron_shape(const char* operation, const shape_t<A>& a, const shape_t<B>& b) {
  shape_t<common_rank(A, B)> shape(internal_t{}, operation, std::max(a.rank(), b.rank()));
  for (int back = 1; back <= shape.rank(); ++back) {
    if (__builtin_mul_overflow(extent_from_end(a, back), extent_from_end(b, back),
                               &shape[shape.rank() - back])) {
      fail<shape_error>(operation, ": shapes ", a, " and ", b, " give too many elements to count");
    }
  }
  checked_count(operation, shape);
  return shape;
}

/// A factor spread over the product's `shape`, each element repeated over a `block`.
template <class E, int Rank, int Block>
auto kron_factor(E&& e, const shape_t<Rank>& shape, const shape_t<Block>& block) {
  const shape_t<Rank> strides = row_major_strides(shape);
  auto divisors = e.shape();
  for (int back = 1; back <= divisors.rank(); ++back) {
    // An empty product is never evaluated, but its divisors must not overflow.
    divisors[divisors.rank() - back] =
        element_count(shape) == 0 ? 0 : strides[shape.rank() - back] * extent_from_end(block, back);
  }
  return detail::derive(
      [&](const auto& x) {
        return remapped_form(detail::rearrangeable(access::lazy_form_of(x)), divisors, shape);
      },
      std::forward<E>(e));
}

}  // namespace detail

/// The Kronecker product: a copy of `b` for each element of `a`, scaled by it. Any ranks.
template <array_like A, array_like B>
[[nodiscard]] auto kron(A&& a, B&& b) {
  const auto shape = detail::kron_shape("kron", a.shape(), b.shape());
  auto left = detail::kron_factor(std::forward<A>(a), shape, b.shape());
  return detail::derive(detail::applying<op::multiply>{"kron"}, std::move(left),
                        detail::kron_factor(std::forward<B>(b), shape, shape_t<0>{}));
}

/// `a(i) * b(j)` at `(i, j)`, for two operands of rank 1.
template <array_like A, array_like B>
[[nodiscard]] auto outer(A&& a, B&& b) {
  static_assert(
      detail::ranks_agree<static_rank_v<A>, 1> && detail::ranks_agree<static_rank_v<B>, 1>,
      "weft: outer takes operands of rank 1; reshape them to {-1} first");
  if (a.rank() != 1 || b.rank() != 1) {
    detail::fail<shape_error>("outer: shapes ", a.shape(), " and ", b.shape(), " must have rank 1");
  }
  const shape_t<2> shape{a.size(), b.size()};
  return weft::reshape(weft::kron(std::forward<A>(a), std::forward<B>(b)), shape);
}

}  // namespace weft
