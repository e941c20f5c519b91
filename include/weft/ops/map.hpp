// A user's own point function as an operation.
#pragma once

#include <concepts>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/ops/apply.hpp>
#include <weft/ops/store.hpp>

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

/// A functor's result as the host spells it, or `void` for one that weft cannot store.
template <class Result>
struct on_host : std::type_identity<void> {};
template <element T>
struct on_host<T> : std::conditional<complex_number<T>, std::complex<real_t<T>>, T> {};
template <class T, int N>
struct on_host<bundle<T, N>> : std::type_identity<bundle<typename on_host<T>::type, N>> {};
template <class... Ts>
  requires((element<Ts> || is_bundle<Ts>) && ...)
struct on_host<outputs<Ts...>> : std::type_identity<outputs<typename on_host<Ts>::type...>> {};

/// The element type of an operand's value.
template <class T>
struct element_in : member_type<T> {};
template <class Value, int... Radii>
struct element_in<window_view<Value, Radii...>> : member_type<Value> {};

template <class Space, class Function, class... Ts>
constexpr auto mapped_value() {
  if constexpr (hides_return_type<Function>) {
    // A guess, which the kernel checks.
    return std::type_identity<type_promote_t<typename element_in<Ts>::type...>>{};
  } else {
    static_assert(
        std::is_invocable_v<callee_t<Space, Function>, typename handed<Space, Ts>::type...>,
        "weft: map's functor must be callable, as a const object, with one element, bundle or "
        "window_view for each operand; on the device a complex one is a cuda::std::complex");
    using result = typename on_host<std::remove_cvref_t<std::invoke_result_t<
        callee_t<Space, Function>, typename handed<Space, Ts>::type...>>>::type;
    static_assert(!std::is_void_v<result>,
                  "weft: map's functor must return one of the element types, a bundle, or outputs "
                  "of those");
    return std::type_identity<result>{};
  }
}

/// `Space` is that of the destinations, if they are known.
template <class Space, class Function, class... Xs>
WEFT_INLINE auto mapped(const char* operation, Function& function, Xs&&... xs) {
  using space = common_space_t<Space, operand_space_t<Xs>...>;
  using result =
      typename decltype(detail::mapped_value<space, Function, operand_value_t<Xs>...>())::type;
  return detail::derive(
      [&]<class... Ys>(const Ys&... ys) {
        return detail::call_form<result, operand_value_t<Ys>...>(
            operation, user_function<Function>{function}, std::index_sequence_for<Ys...>{},
            detail::operand_form<operand_value_t<Ys>>(operation, ys)...);
      },
      std::forward<Xs>(xs)...);
}

/// `arguments` are the operands `Is`, and then the destinations.
template <class Function, class Arguments, std::size_t... Is>
void map_into(Function& function, Arguments arguments, std::index_sequence<Is...>) {
  const auto& targets = detail::targets_in(std::get<sizeof...(Is)>(arguments));
  using space = typename target_space<std::remove_cvref_t<decltype(item_at<0>(targets))>>::type;
  const auto stored = detail::make_store(
      targets, detail::mapped<space>("map", function,
                                     detail::unwrapped(std::get<Is>(std::move(arguments)))...));
  if constexpr (std::derived_from<decltype(stored), pending>) {
    detail::run_stores("map", stored);
  }
}

template <class... Xs>
concept operands_and_into =
    sizeof...(Xs) > 1 && (int{point_operand<Xs>} + ...) + 1 == sizeof...(Xs) &&
    names_targets<std::remove_cvref_t<std::tuple_element_t<sizeof...(Xs) - 1, std::tuple<Xs...>>>>;

}  // namespace detail

/// `function(x...)` at each point of the broadcast operands, which keep their own types. It may be
/// called in any order and from several threads. With one element for a result this is an
/// expression like any other. With a bundle or `outputs` it is for `store`, or another `map`.
template <class Function, detail::point_operand... Xs>
  requires(!(detail::scalar<Xs> || detail::is_bundle<std::remove_cvref_t<Xs>>) || ...)
auto map(Function function, Xs&&... xs) {
  const auto make = [&] {
    return detail::mapped<detail::anywhere>("map", function,
                                            detail::unwrapped(std::forward<Xs>(xs))...);
  };
  if constexpr (detail::element<value_t<decltype(make())>>) {
    return make();
  } else {
    return detail::compound_operand{make()};
  }
}

/// `map(function, x..., into(a, b, ...))` runs at once, in one pass, and writes each result into
/// its destination. The function sees the old values, whatever is overwritten.
template <class Function, class... Xs>
  requires detail::operands_and_into<Xs...>
void map(Function function, Xs&&... xs) {
  detail::map_into(function, std::forward_as_tuple(std::forward<Xs>(xs)...),
                   std::make_index_sequence<sizeof...(Xs) - 1>{});
}

}  // namespace weft
