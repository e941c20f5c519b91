// The options that reductions, scans and sorts share, and the type of a sum.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <weft/array/evaluate.hpp>

namespace weft {
namespace detail {

struct keepdims_t {};

struct ddof_t {
  double value;
};

template <class View>
struct into_t {
  View out;
};

template <class Option>
inline constexpr bool is_into = false;
template <class View>
inline constexpr bool is_into<into_t<View>> = true;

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

/// Has `var` or `stddev` divide by the number of elements less `value`.
[[nodiscard]] constexpr detail::ddof_t ddof(double value) { return {value}; }

/// Has the result written to a named array or a view of its shape. The call returns a view of it.
template <detail::writable Destination>
[[nodiscard]] auto into(Destination&& out) {
  static_assert(detail::viewable<Destination>, "weft: into() needs a named array or a view");
  using target = view<value_t<Destination>, static_rank_v<Destination>, space_t<Destination>>;
  return detail::into_t<target>{
      target(detail::internal_t{}, detail::layout_to_write(detail::access::place_of(out)), out)};
}

}  // namespace weft
