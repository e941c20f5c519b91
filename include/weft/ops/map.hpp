// A user's own functor as an elementwise operation.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <weft/ops/apply.hpp>

namespace weft {
namespace detail {

/// Host code cannot ask a `__device__` lambda for a return type that it does not state.
template <class Function>
inline constexpr bool hides_return_type =
#ifdef __CUDACC_EXTENDED_LAMBDA__
    __nv_is_extended_device_lambda_closure_type(Function) &&
    !__nv_is_extended_device_lambda_with_preserved_return_type(Function);
#else
    false;
#endif

/// How the functor is called. Host code sees a `__device__` lambda as a stand-in that is not const.
template <class Space, class Function>
using callee_t = std::conditional_t<std::same_as<Space, device>, Function&, const Function&>;

template <class Space, class T>
struct handed {
  using type = T;
};
template <class T>
struct handed<device, T> {
  using type = to_cuda_t<T>;
};

template <class Space, class Function, class... Ts>
constexpr auto mapped_value() {
  if constexpr (hides_return_type<Function>) {
    // A guess, which the kernel checks.
    return type_promote_t<Ts...>{};
  } else {
    static_assert(
        std::is_invocable_v<callee_t<Space, Function>, typename handed<Space, Ts>::type...>,
        "weft: map's functor must be callable, as a const object, with one element of "
        "each operand; on the device a complex one is a cuda::std::complex");
    using result = std::remove_cvref_t<
        std::invoke_result_t<callee_t<Space, Function>, typename handed<Space, Ts>::type...>>;
    static_assert(element<result>, "weft: map's functor must return one of the element types");
    if constexpr (complex_number<result>) {
      return std::complex<real_t<result>>{};
    } else {
      return result{};
    }
  }
}

}  // namespace detail

/// `function(x...)` for each element of the broadcast operands, which keep their own types.
/// It may be called in any order and from several threads.
template <class Function, class... Xs>
  requires detail::operands<sizeof...(Xs), Xs...>
auto map(Function function, Xs&&... xs) {
  using space = detail::common_space_t<detail::operand_space_t<Xs>...>;
  using result = decltype(detail::mapped_value<space, Function, detail::operand_value_t<Xs>...>());
  return detail::make_expression(
      [&] {
        return detail::call_form<result, detail::operand_value_t<Xs>...>(
            "map", detail::user_function<Function>{std::move(function)},
            std::index_sequence_for<Xs...>{},
            detail::operand_form<detail::operand_value_t<Xs>>("map", xs)...);
      },
      std::forward<Xs>(xs)...);
}

}  // namespace weft
