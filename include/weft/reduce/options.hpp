// The options that reductions, scans and sorts share, and the type of a sum.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <weft/ops/into.hpp>

namespace weft {
namespace detail {

struct keepdims_t {};

struct deferred_t {};

struct ddof_t {
  double value;
};

/// NumPy's type of a sum or a product of `T`.
template <element T>
using sum_t = std::conditional_t<
    (kind_of<T> > kind::integer), type_promote_t<T>,
    std::conditional_t<integer<T> && std::is_unsigned_v<T>, std::uint64_t, std::int64_t>>;

template <int Out, int Result>
void check_into(const char* operation, const shape_t<Out>& out, const shape_t<Result>& result) {
  if (out != result) {
    fail<shape_error>(operation, ": into() has shape ", out, ", but the result has shape ", result);
  }
}

}  // namespace detail

/// Leaves each reduced axis in the result, with one element.
inline constexpr detail::keepdims_t keepdims{};

/// Makes a reduction an expression, which is computed with whatever uses it.
inline constexpr detail::deferred_t deferred{};

/// Has `var` or `stddev` divide by the number of elements less `value`.
[[nodiscard]] constexpr detail::ddof_t ddof(double value) { return {value}; }

}  // namespace weft
