// `bundled`, `window` and `into` of distributed arrays. Each only notes what was asked for, since
// the views that it stands for differ from step to step.
#pragma once

#include <concepts>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/mpi/distributed_array.hpp>
#include <weft/stencil/window.hpp>

namespace weft {
namespace detail {
namespace sealed {

/// A distributed array, which may be const. Unless `Members` is 0, bundles lie along `axis`.
template <class Array, int Members>
struct [[nodiscard]] spread_operand {
  Array* array;
  int axis;
};

/// `rules` has the `sides` of each axis.
template <class Source, class Rules, int... Radii>
struct [[nodiscard]] spread_window {
  Source source;
  Rules rules;
};

template <class... Sources>
struct spread_targets {
  std::tuple<Sources...> sources;
};

}  // namespace sealed

namespace ranks {

template <class X>
inline constexpr bool is_distributed = false;
template <class T, int Rank, class Space>
inline constexpr bool is_distributed<mpi::distributed_array<T, Rank, Space>> = true;

template <class X>
inline constexpr bool is_spread_operand = false;
template <class Array, int Members>
inline constexpr bool is_spread_operand<sealed::spread_operand<Array, Members>> = true;

template <class X>
inline constexpr bool is_spread_window = false;
template <class Source, class Rules, int... Radii>
inline constexpr bool is_spread_window<sealed::spread_window<Source, Rules, Radii...>> = true;

template <class X>
inline constexpr bool is_spread_targets = false;
template <class... Sources>
inline constexpr bool is_spread_targets<sealed::spread_targets<Sources...>> = true;

template <class X>
concept distributed = is_distributed<std::remove_cvref_t<X>>;

/// A distributed array, bare or bundled.
template <class X>
concept spread_source = distributed<X> || is_spread_operand<std::remove_cvref_t<X>>;

/// The same, or a window on it.
template <class X>
concept spread = spread_source<X> || is_spread_window<std::remove_cvref_t<X>>;

/// `x` as a `spread_operand`. A temporary array is read-only.
template <spread_source X>
auto source_of(X&& x) {
  if constexpr (distributed<X>) {
    using array_type =
        std::conditional_t<std::is_lvalue_reference_v<X>, std::remove_reference_t<X>, const X>;
    return sealed::spread_operand<array_type, 0>{&x, no_axis};
  } else {
    return x;
  }
}

template <class X>
constexpr void check_named() {
  static_assert(!distributed<X> || std::is_lvalue_reference_v<X>,
                "weft: window, bundled and into need a distributed array that has a name");
}

/// `block` as the ordinary operand that `source` stands for.
template <class Array, int Members, class T, int Rank, class Space>
auto local_operand([[maybe_unused]] const sealed::spread_operand<Array, Members>& source,
                   const view<T, Rank, Space>& block) {
  const view<std::conditional_t<std::is_const_v<Array>, const T, T>, Rank, Space> seen(block);
  if constexpr (Members == 0) {
    return seen;
  } else {
    return weft::bundled<Members>(seen, source.axis);
  }
}

template <class Source>
using local_operand_t =
    decltype(ranks::local_operand(std::declval<Source>(), std::declval<Source>().array->padded()));

/// `Value` and `Radii` are those of the same window on an ordinary array.
template <class Value, int... Radii, class Source, class... Rules>
auto spread_window_of(std::type_identity<window_view<Value, Radii...>>, const Source& source,
                      const Rules&... rules) {
  const std::tuple given{detail::both_ends(rules)...};
  const auto each = [&]<std::size_t... Axes>(std::index_sequence<Axes...>) {
    return std::make_tuple(std::get<Axes % sizeof...(Rules)>(given)...);
  }(std::make_index_sequence<sizeof...(Radii)>{});
  return sealed::spread_window<Source, std::remove_const_t<decltype(each)>, Radii...>{source, each};
}

template <class X>
inline constexpr bool is_writable_source = false;
template <class Array, int Members>
inline constexpr bool is_writable_source<sealed::spread_operand<Array, Members>> =
    !std::is_const_v<Array>;

}  // namespace ranks
}  // namespace detail

/// The bundles of a distributed array. Its decomposition must leave `axis` in one part.
template <int N, detail::ranks::distributed E>
[[nodiscard]] auto bundled(E&& a, detail::any_integer axis = 0) {
  constexpr int rank = decltype(a.shape())::static_rank;
  static_assert(N > 0, "weft: a bundle holds one or more values");
  static_assert(rank > 1, "weft: bundles of a distributed array need another axis to cut");
  detail::ranks::check_named<E>();
  return detail::sealed::spread_operand<std::remove_reference_t<E>, N>{
      &a, detail::checked_axis("bundled", axis, rank)};
}

/// A window on a distributed array, bare or bundled. The rules hold at the ends of the whole array,
/// and the `map` or `iterate` that takes the window exchanges the halos that it needs.
template <int... Radii, detail::ranks::spread_source E, class... Rules>
[[nodiscard]] auto window(E&& e, const Rules&... rules) {
  detail::ranks::check_named<E>();
  const auto source = detail::ranks::source_of(std::forward<E>(e));
  using local = detail::ranks::local_operand_t<decltype(source)>;
  using ordinary = decltype(weft::window<Radii...>(std::declval<local>(), rules...));
  if constexpr (!std::is_void_v<ordinary>) {
    return detail::ranks::spread_window_of(std::type_identity<value_t<decltype(ordinary::inner)>>{},
                                           source, rules...);
  }
}

/// Distributed arrays, bare or bundled, as the destinations of a `map` of distributed arrays.
template <class... Xs>
  requires(detail::ranks::spread_source<Xs> || ...)
[[nodiscard]] auto into(Xs&&... xs) {
  constexpr bool are_spread = (detail::ranks::spread_source<Xs> && ...);
  static_assert(are_spread, "weft: into() cannot mix distributed and ordinary arrays");
  if constexpr (are_spread) {
    (detail::ranks::check_named<Xs>(), ...);
    static_assert(
        (detail::ranks::is_writable_source<decltype(detail::ranks::source_of(xs))> && ...),
        "weft: into() needs a distributed array that is not const");
    return detail::sealed::spread_targets<decltype(detail::ranks::source_of(xs))...>{
        {detail::ranks::source_of(xs)...}};
  }
}

}  // namespace weft
