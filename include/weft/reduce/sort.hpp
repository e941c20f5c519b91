// Stable sorts along an axis.
#pragma once

#include <cstdint>
#include <type_traits>

#include <weft/array/create.hpp>
#include <weft/detail/eval/sort.hpp>
#include <weft/reduce/options.hpp>

namespace weft {
namespace detail {

template <bool Order>
inline constexpr const char* sort_name = Order ? "argsort" : "sort";

template <bool Order, class E, class Out>
void sort_into(const E& e, any_integer axis, const Out& out) {
  using space = common_space_t<space_t<Out>, operand_space_t<E>>;
  const int along = checked_axis(sort_name<Order>, axis, e.rank());
  detail::check_into(sort_name<Order>, out.shape(), e.shape());
  common_gpu(sort_name<Order>, detail::gpu_of(out), detail::gpu_of(e));
  if constexpr (complex_number<value_t<E>>) {
    static_assert(never<E>, "weft: sort and argsort are not defined for complex numbers");
  } else if constexpr (static_rank_v<E> != 0 && static_rank_v<Out> != 0) {
    detail::sort_along<Order, space>(sort_name<Order>, access::layout_of(out), access::form_of(e),
                                     along);
  }
}

template <bool Order, class E>
auto sorted_array(const E& e, any_integer axis) {
  auto result = make_empty<std::conditional_t<Order, int64_t, value_t<E>>, space_t<E>>(
      sort_name<Order>, e.shape(), detail::gpu_of(e));
  detail::sort_into<Order>(e, axis, result);
  return result;
}

}  // namespace detail

/// `e` in rising order along `axis`. Equal elements keep their order, and NaNs go last.
template <array_like E>
[[nodiscard]] auto sort(const E& e, detail::any_integer axis = -1) {
  return detail::sorted_array<false>(e, axis);
}
template <array_like E, class View>
View sort(const E& e, detail::any_integer axis, const detail::into_t<View>& to) {
  detail::sort_into<false>(e, axis, to.out);
  return to.out;
}
template <array_like E, class View>
View sort(const E& e, const detail::into_t<View>& to) {
  return weft::sort(e, -1, to);
}

/// The `int64_t` indices along `axis` that put `e` in the order of `sort`.
template <array_like E>
[[nodiscard]] auto argsort(const E& e, detail::any_integer axis = -1) {
  return detail::sorted_array<true>(e, axis);
}
template <array_like E, class View>
View argsort(const E& e, detail::any_integer axis, const detail::into_t<View>& to) {
  detail::sort_into<true>(e, axis, to.out);
  return to.out;
}
template <array_like E, class View>
View argsort(const E& e, const detail::into_t<View>& to) {
  return weft::argsort(e, -1, to);
}

}  // namespace weft
