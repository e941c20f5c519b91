// Differences between neighbours, lazily.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/detail/form/lookup_leaves.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/compare.hpp>

namespace weft {
namespace detail {

/// The last step of a difference, which order 0 leaves out.
template <class Op>
struct last_difference {
  bool left_out;

  template <class T>
  WEFT_HD T operator()(T element, T next) const {
    return math::select(left_out, element, convert<T>(Op{}(next, element)));
  }
};

/// The functor takes the last step between two leaves of one order less. At order 1 those only
/// load, so the common case is as fast as a difference of slices.
template <class Form>
auto differenced_form(const Form& form, int64_t order, int axis) {
  using type = typename Form::value_type;
  using difference = std::conditional_t<std::same_as<type, bool>, op::not_equal, op::subtract>;
  auto shape = form.shape;
  shape[axis] -= std::clamp<int64_t>(order, 0, shape[axis]);
  if (order < 0 || (order > max_difference_order && element_count(shape) > 0)) {
    fail<value_error>("diff: the order ", order, " is not from 0 to ", max_difference_order);
  }
  const auto source = detail::steer<type>(form, axis);
  const differenced_leaf<decltype(source.leaf), difference> leaf{
      source, static_cast<int>(std::clamp<int64_t>(order, 1, max_difference_order)) - 1};
  auto elements = detail::form_around(leaf, shape, form.gpu);
  for (int a = 0; a < shape.rank(); ++a) follow_axis(elements, a, 0, form, a);
  auto successors = elements;
  if (order > 0) advance_all(successors.leaves, source.step);
  return detail::call_form<type, type, type>("diff", last_difference<difference>{order == 0},
                                             std::make_index_sequence<2>{}, elements, successors);
}

}  // namespace detail

/// Each element's successor along `axis` minus itself, `order` times over, up to 32. For `bool`,
/// whether they differ.
template <array_like E>
[[nodiscard]] auto diff(E&& e, detail::any_integer order = 1, detail::any_integer axis = -1) {
  static_assert(static_rank_v<E> != 0, "weft: an operand of rank 0 has no axis for diff");
  const int along = detail::checked_axis("diff", axis, e.rank());
  return detail::make_expression(
      [&] { return detail::differenced_form(detail::access::lazy_form_of(e), order.value, along); },
      std::forward<E>(e));
}

}  // namespace weft
