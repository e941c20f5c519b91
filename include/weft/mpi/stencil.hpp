// `map` and `iterate` of distributed arrays.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/mpi/operands.hpp>
#include <weft/mpi/rounds.hpp>

namespace weft {
namespace detail::ranks {

/// Whether `X` may stand beside distributed arrays. If not, a sentence says why.
template <class X>
constexpr bool check_operand() {
  using type = std::remove_cvref_t<X>;
  constexpr bool fits = [] {
    if constexpr (array_like<X>) {
      return ranks_agree<static_rank_v<X>, 0>;
    } else {
      return spread<X> || scalar<X> || is_bundle<type> || is_step_number<X>;
    }
  }();
  static_assert(fits,
                "weft: beside distributed arrays, an ordinary operand must be a scalar, a bundle "
                "or of rank 0; make it a distributed_array");
  return fits;
}

/// The rank of a distributed operand's points; 0 for any other.
template <class X>
inline constexpr int point_rank = 0;
template <spread X>
inline constexpr int point_rank<X> = bound_t<X>::rank;

template <class... Xs>
constexpr bool check_operands() {
  constexpr int rank = std::max({point_rank<Xs>...});
  constexpr bool has_one_rank = ((point_rank<Xs> == 0 || point_rank<Xs> == rank) && ...);
  static_assert(has_one_rank,
                "weft: distributed operands do not broadcast, and must have one rank");
  return has_one_rank && (ranks::check_operand<Xs>() && ...);
}

/// The ordinary operand that `X` gives a rank.
template <class X>
struct local : std::type_identity<const std::remove_cvref_t<X>&> {};
template <spread X>
struct local<X> {
  static constexpr int rank = point_rank<X>;
  using type = decltype(std::declval<const bound_t<X>&>().for_steps(
      std::declval<const window_plan<rank>&>(), std::declval<const mpi::box<rank>&>()));
};

template <class Function, class... Xs>
void iterate_spread(const auto& count, Function& function, Xs&&... xs) {
  using operands = step_operands_for<Function, typename local<Xs>::type...>;
  constexpr typename operands::state_indices state{};
  if constexpr (operands::check(state)) {
    constexpr bool is_state_spread = []<std::size_t... Ks>(std::index_sequence<Ks...>) {
      return (spread<std::tuple_element_t<Ks, std::tuple<Xs...>>> && ...);
    }(state);
    static_assert(is_state_spread, "weft: beside distributed arrays, the state is distributed");
    joint_call<sizeof...(Xs), 0, state.size(), bound_t<Xs>...> call(
        "iterate", ranks::to_bind(std::forward<Xs>(xs))...);
    rounds<true, Function, decltype(call)>(function, call).run(count);
  }
}

/// `arguments` are the operands `Is`, and then the destinations.
template <class Function, class... Targets, class Arguments, std::size_t... Is>
void map_spread(Function& function, const std::tuple<Targets...>& targets, Arguments arguments,
                std::index_sequence<Is...>) {
  constexpr bool has_step_number = (is_step_number<std::tuple_element_t<Is, Arguments>> || ...);
  static_assert(!has_step_number, "weft: step_number is an operand of iterate, and not of map");
  if constexpr (ranks::check_operands<std::tuple_element_t<Is, Arguments>..., Targets...>()) {
    const auto run = [&](const Targets&... each) {
      joint_call<sizeof...(Is), sizeof...(Is), sizeof...(Targets),
                 bound_t<std::tuple_element_t<Is, Arguments>>..., bound_t<Targets>...>
          call("map", ranks::to_bind(std::get<Is>(std::move(arguments)))..., each...);
      rounds<false, Function, decltype(call)>(function, call).run([] { return int64_t{1}; });
    };
    std::apply(run, targets);
  }
}

}  // namespace detail::ranks

/// Collective. `map(function, x..., into(a, b, ...))` of distributed arrays, with the results that
/// one process gets on the whole arrays. Under `boundary::valid` a destination keeps its rim.
template <class Function, class... Xs>
  requires((detail::ranks::spread<Xs> ||
            detail::ranks::is_spread_targets<std::remove_cvref_t<Xs>>) ||
           ...)
void map(Function function, Xs&&... xs) {
  constexpr std::size_t last = sizeof...(Xs) - 1;
  constexpr bool has_targets = detail::ranks::is_spread_targets<
      std::remove_cvref_t<std::tuple_element_t<last, std::tuple<Xs...>>>>;
  static_assert(has_targets && last > 0,
                "weft: a map of distributed arrays is not lazy; give it operands, and then "
                "into(...) with distributed arrays");
  if constexpr (has_targets && last > 0) {
    detail::ranks::map_spread(function, std::get<last>(std::tie(xs...)).sources,
                              std::forward_as_tuple(std::forward<Xs>(xs)...),
                              std::make_index_sequence<last>{});
  }
}

/// Collective. `iterate` of distributed arrays, with the results that one process gets on the whole
/// arrays. It takes as many steps between two exchanges as the halo allows.
template <class Count, class Function, class... Xs>
  requires(std::is_arithmetic_v<Count> && (detail::ranks::spread<Xs> || ...))
void iterate(Count steps, Function function, Xs&&... xs) {
  static_assert(detail::integer<Count>, "weft: iterate's count of steps must be an integer");
  if constexpr (detail::integer<Count> && detail::ranks::check_operands<Xs...>()) {
    detail::ranks::iterate_spread([&] { return detail::checked_steps(steps); }, function,
                                  std::forward<Xs>(xs)...);
  }
}

}  // namespace weft
