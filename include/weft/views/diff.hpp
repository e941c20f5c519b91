// Differences between neighbours, lazily.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/expr/lookup_leaves.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/compare.hpp>

namespace weft {
namespace detail {

template <class Form>
auto differenced_form(const Form& form, int64_t order, int axis) {
  using value_type = typename Form::value_type;
  auto shape = form.shape;
  shape[axis] -= std::clamp<int64_t>(order, 0, shape[axis]);
  if (order < 0 || (order > max_difference_order && element_count(shape) > 0)) {
    fail<value_error>("diff: the order ", order, " is not from 0 to ", max_difference_order);
  }
  const auto source = detail::steer<value_type>(form, axis);
  using difference =
      std::conditional_t<std::same_as<value_type, bool>, op::not_equal, op::subtract>;
  const differenced_leaf<decltype(source.leaf), difference> leaf{
      source, static_cast<int>(std::min<int64_t>(order, max_difference_order))};
  auto result = detail::form_around(leaf, shape, form.gpu);
  for (int a = 0; a < shape.rank(); ++a) follow_axis(result, a, 0, form, a);
  return result;
}

}  // namespace detail

/// Each element's successor along `axis` minus itself, `order` times over, up to 32. For `bool`,
/// whether they differ.
template <array_like E>
[[nodiscard]] auto diff(E&& e, detail::any_integer order = 1, detail::any_integer axis = -1) {
  static_assert(static_rank_v<E> != 0, "weft: an operand of rank 0 has no axis for diff");
  const int along = detail::checked_axis("diff", axis, e.rank());
  return detail::make_expression(
      [&] { return detail::differenced_form(detail::access::form_of(e), order.value, along); },
      std::forward<E>(e));
}

}  // namespace weft
