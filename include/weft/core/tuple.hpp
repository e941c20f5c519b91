// A tuple that is trivially copyable, usable in device code and quick to compile.
#pragma once

#include <cstddef>
#include <utility>

#include <weft/core/config.hpp>

namespace weft::detail {

template <std::size_t I, class T>
struct slot {
  T value;
};

template <class Indices, class... Ts>
struct slots;

template <std::size_t... Is, class... Ts>
struct slots<std::index_sequence<Is...>, Ts...> : slot<Is, Ts>... {};

/// An aggregate: `tuple<A, B>{{a}, {b}}`. Match it as `slots` to get its indices and types.
template <class... Ts>
using tuple = slots<std::index_sequence_for<Ts...>, Ts...>;

template <std::size_t I, class T>
WEFT_HD WEFT_INLINE const T& item_at(const slot<I, T>& from) {
  return from.value;
}

template <std::size_t I, class T>
WEFT_HD WEFT_INLINE T& item_at(slot<I, T>& from) {
  return from.value;
}

template <class Tuple>
WEFT_INLINE Tuple concatenated(const Tuple& only) {
  return only;
}

template <std::size_t... Is, class... As, std::size_t... Js, class... Bs, class... Rest>
WEFT_INLINE auto concatenated(const slots<std::index_sequence<Is...>, As...>& a,
                              const slots<std::index_sequence<Js...>, Bs...>& b,
                              const Rest&... rest) {
  return detail::concatenated(tuple<As..., Bs...>{{item_at<Is>(a)}..., {item_at<Js>(b)}...},
                              rest...);
}

/// The sum of the first `I` of `Counts`: where item `I` starts in a flat list.
template <std::size_t I, int... Counts>
inline constexpr int start_of = [] {
  constexpr int counts[] = {Counts..., 0};
  int sum = 0;
  for (std::size_t i = 0; i != I; ++i) sum += counts[i];
  return sum;
}();

/// The length of a C array that holds `count` items, which may be none.
WEFT_HD constexpr std::size_t room_for(int count) {
  return count > 0 ? static_cast<std::size_t>(count) : 1;
}

}  // namespace weft::detail
