// Time steps: a point function whose results replace its first operands, many times over.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/detail/eval/steps.hpp>
#include <weft/ops/map.hpp>

namespace weft {
namespace detail {
namespace sealed {
struct step_number_t {};
}  // namespace sealed

template <class X>
concept is_step_number = std::same_as<std::remove_cvref_t<X>, sealed::step_number_t>;

template <class X>
concept step_operand = point_operand<X> || is_step_number<X>;

/// `x` as an operand of `mapped`. The number of the step is a scalar, to be set for each step.
template <class X>
decltype(auto) unwrapped_for_steps([[maybe_unused]] X&& x) {
  if constexpr (is_step_number<X>) {
    return int64_t{0};
  } else {
    return detail::unwrapped(std::forward<X>(x));
  }
}

/// What a writable operand holds at a point, and the leaves that read it.
template <class X>
struct state_traits {
  using value_type = typename X::value_type;
  static constexpr int leaves = component_count<value_type>;
  static constexpr int window_rank = 0;
};

template <class Expression>
struct state_traits<compound_operand<Expression, true>> {
  using value_type = typename Expression::value_type::value_type;
  static constexpr int leaves = 1;
  static constexpr int window_rank = Expression::static_rank;
};

template <class X>
void begin_stepping(const X& x) {
  if constexpr (is_compound<X>) {
    access::write_under("iterate", x.inner);
  } else if constexpr (is_bundled<X>) {
    access::layout_of(x.whole);
  } else {
    access::layout_of(x);
  }
}

template <class Result, class Value>
constexpr bool check_replaces() {
  constexpr bool has_its_size =
      is_bundle<Result> == is_bundle<Value> && component_count<Result> == component_count<Value>;
  constexpr bool has_its_kind = kind_of<member_t<Result>> <= kind_of<member_t<Value>>;
  static_assert(has_its_size,
                "weft: in iterate, a bundle of N values replaces bundled<N>(a), and one value an "
                "array");
  static_assert(
      has_its_kind,
      "weft: a result of iterate's function is of a higher kind (complex, float, integer, "
      "bool) than the operand that it replaces; say so with cast<T>(x)");
  return has_its_size && has_its_kind;
}

/// Whether a stage of `call` reads the state, its first leaves `Fs`. It must then run for each
/// step.
template <class Call, std::size_t... Fs>
bool stages_read(const Call& call, std::index_sequence<Fs...>) {
  const auto& form = access::lazy_form_of(call);
  std::vector<memory_read> reads;
  for (const auto& each : access::kept_of(call).stages()) each->list_reads(reads);
  bool is_read = false;
  const auto meet = [&]<class T>(const T* data, reach offsets) {
    for (const memory_read& each : reads) {
      is_read = is_read || ranges_meet(each.where, {data, sizeof(T), offsets});
    }
  };
  int track = 0;
  ((detail::each_memory(item_at<Fs>(form.leaves), track_reach(form, track), meet),
    track += item_at<Fs>(form.leaves).tracks),
   ...);
  return is_read;
}

/// The operands `Xs` of a function with `Results`.
template <class Results, class... Xs>
struct step_operands;

template <class... Results, class... Xs>
struct step_operands<outputs<Results...>, Xs...> {
  template <std::size_t K>
  using operand = std::tuple_element_t<K, std::tuple<Xs...>>;
  template <std::size_t K>
  using state = state_traits<std::remove_cvref_t<operand<K>>>;
  using state_indices = std::index_sequence_for<Results...>;

  /// Whether the results can replace the first operands. If not, a sentence says why.
  template <std::size_t... Ks>
  static constexpr bool check(std::index_sequence<Ks...>) {
    static_assert(sizeof...(Ks) <= sizeof...(Xs),
                  "weft: iterate's function has more results than operands for them to replace");
    if constexpr (sizeof...(Ks) > sizeof...(Xs)) {
      return false;
    } else if constexpr (!(may_write<operand<Ks>>() && ...)) {
      static_assert(never<Xs...>,
                    "weft: each result of iterate's function replaces one of the first operands, "
                    "which must be a named array or a view, and not const: bare, bundled or in a "
                    "window");
      return false;
    } else {
      constexpr int rank = std::max({state<Ks>::window_rank...});
      constexpr bool has_one_rank =
          ((state<Ks>::window_rank == 0 || state<Ks>::window_rank == rank) && ...);
      static_assert(has_one_rank, "weft: the windows on iterate's state must have one rank");
      return has_one_rank &&
             (detail::check_replaces<Results, typename state<Ks>::value_type>() && ...);
    }
  }

  /// `call` is the function's expression, which keeps the operands' buffers.
  template <class Call, std::size_t... Ks>
  static void run(const step_span& steps, const auto& take, const Call& call,
                  std::index_sequence<Ks...>,
                  const std::tuple<const std::remove_cvref_t<Xs>&...>& xs) {
    constexpr int window_rank = std::max({state<Ks>::window_rank...});
    constexpr int fields = (... + state<Ks>::leaves);
    const auto shape = std::get<0>(xs).shape();
    const auto check_shape = [&](std::size_t k, const auto& other) {
      if (other == shape) return;
      fail<shape_error>("iterate: operand 0 of the state has ", shape,
                        " points to compute, but operand ", k, " has ", other);
    };
    (check_shape(Ks, std::get<Ks>(xs).shape()), ...);
    if constexpr (has_stages<Call>) {
      if (steps.count > 1 && detail::stages_read(call, indices_below<fields>{})) {
        for (int64_t done = 0; done < steps.count; ++done) {
          run({steps.first + done, 1, steps.open_ends}, take, call, std::index_sequence<Ks...>{},
              xs);
        }
        return;
      }
    }
    const auto& form = access::form_of(call);
    (detail::begin_stepping(std::get<Ks>(xs)), ...);
    detail::take_steps<space_t<Call>, std::integer_sequence<bool, is_step_number<Xs>...>>(
        steps, take, form,
        shape_t<(window_rank > 0 ? window_rank : decltype(shape)::static_rank)>(shape),
        indices_below<fields>{},
        indices_below<std::remove_cvref_t<decltype(form)>::node_type::inputs - fields>{});
  }
};

/// Copies of the operands go into the call, since the state is looked at again.
template <class Function, class... Xs>
auto step_call_of(Function& function, Xs&... xs) {
  return detail::mapped<anywhere>("iterate", function, detail::unwrapped_for_steps(xs)...);
}

template <class Function, class... Xs>
using step_operands_for =
    step_operands<typename as_outputs<value_t<decltype(detail::step_call_of(
                      std::declval<Function&>(), std::declval<Xs&>()...))>>::type,
                  Xs...>;

/// Checks the operands, and calls `take(stepper)` unless there are no points.
template <class Function, class... Xs>
void with_stepper(const step_span& steps, const auto& take, Function& function, Xs&&... xs) {
  const auto call = detail::step_call_of(function, xs...);
  using operands = step_operands_for<Function, Xs...>;
  if constexpr (operands::check(typename operands::state_indices{})) {
    operands::run(steps, take, call, typename operands::state_indices{}, {xs...});
  }
}

template <class Function, class... Xs>
void iterate_over(const step_span& steps, Function& function, Xs&&... xs) {
  detail::with_stepper(steps, [](auto& ready) { ready.run(); }, function, std::forward<Xs>(xs)...);
}

/// A user's count of steps.
template <integer Count>
int64_t checked_steps(Count steps) {
  if (std::cmp_less(steps, 0) || !std::in_range<int64_t>(steps)) {
    fail<value_error>("iterate: the count of steps is ", +steps, ", and must be from 0 to ",
                      highest<int64_t>);
  }
  return static_cast<int64_t>(steps);
}

}  // namespace detail

/// An operand of `iterate` that gives the function the number of the step, from 0, as an `int64_t`.
inline constexpr detail::sealed::step_number_t step_number{};

/// Applies a point function `steps` times. Its k results replace its first k operands, the state,
/// which are arrays or views: bare, bundled or in a window. The result is that of a loop of `map`,
/// but several steps are taken in each pass over memory where that is faster.
template <class Count, class Function, detail::step_operand... Xs>
  requires(std::is_arithmetic_v<Count> && sizeof...(Xs) > 0)
void iterate(Count steps, Function function, Xs&&... xs) {
  static_assert(detail::integer<Count>, "weft: iterate's count of steps must be an integer");
  if constexpr (detail::integer<Count>) {
    detail::iterate_over({0, detail::checked_steps(steps), 0}, function, std::forward<Xs>(xs)...);
  }
}

}  // namespace weft
