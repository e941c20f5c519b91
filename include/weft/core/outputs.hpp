// Several results of one point function, and any result as a flat list of elements.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/core/bundle.hpp>

namespace weft {

/// What a point function returns for several destinations: `outputs{a, b}`, of elements or bundles.
template <class... Ts>
struct outputs {
  detail::tuple<Ts...> results;

  outputs() = default;
  WEFT_HD WEFT_INLINE constexpr outputs(Ts... values) : results{{values}...} {}

  /// For `const auto [a, b] = f(x)`.
  template <std::size_t I>
  WEFT_HD WEFT_INLINE auto get() const {
    return detail::item_at<I>(results);
  }
};

namespace detail {

template <class... Ts>
struct on_device<outputs<Ts...>> {
  using type = outputs<to_cuda_t<Ts>...>;
};

/// The number of elements in a result.
template <class Result>
inline constexpr int component_count = 1;
template <class T, int N>
inline constexpr int component_count<bundle<T, N>> = N;
template <class... Ts>
inline constexpr int component_count<outputs<Ts...>> = (0 + ... + component_count<Ts>);

/// `at<K>(result)` is element `K` of a result.
template <class Result>
struct components {
  template <int K>
  static WEFT_HD WEFT_INLINE const Result& at(const Result& result) {
    return result;
  }
};

template <class T, int N>
struct components<bundle<T, N>> {
  template <int K>
  static WEFT_HD WEFT_INLINE const T& at(const bundle<T, N>& result) {
    return result.values[K];
  }
};

template <class... Ts>
struct components<outputs<Ts...>> {
  template <int K, std::size_t I = 0>
  static WEFT_HD WEFT_INLINE const auto& at(const outputs<Ts...>& result) {
    if constexpr (K >= start_of<I + 1, component_count<Ts>...>) {
      return at<K, I + 1>(result);
    } else {
      using member = std::tuple_element_t<I, outputs<Ts...>>;
      return components<member>::template at<K - start_of<I, component_count<Ts>...>>(
          detail::item_at<I>(result.results));
    }
  }
};

template <std::size_t K, class Result>
WEFT_HD WEFT_INLINE const auto& component(const Result& result) {
  return components<Result>::template at<int{K}>(result);
}

/// The type of element `K` of a result. Device code may not call `std::declval`.
template <std::size_t K, class Result>
using component_t =
    std::remove_cvref_t<decltype(detail::component<K>(*static_cast<const Result*>(nullptr)))>;

}  // namespace detail
}  // namespace weft

template <class... Ts>
struct std::tuple_size<weft::outputs<Ts...>> : std::integral_constant<std::size_t, sizeof...(Ts)> {
};

template <std::size_t I, class... Ts>
struct std::tuple_element<I, weft::outputs<Ts...>> : std::tuple_element<I, std::tuple<Ts...>> {};
