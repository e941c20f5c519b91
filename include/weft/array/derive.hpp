// Building an expression from others, within what one kernel can hold.
//
// Where the result would be too heavy, its operands give way in two steps. First the parts that
// were sliced or rolled after they were computed become stages: each shift computes such a part
// again, so that is where a user would write `eval`. If that is not enough, the heaviest operand
// does.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/array/staged.hpp>

namespace weft::detail {

/// With more leaves a GPU's kernels spill registers. A rolled leaf has several tracks.
inline constexpr int most_fused_leaves = 66, most_fused_tracks = 128;
/// A kernel has 32 KB of parameters, and its traversal needs some of them.
inline constexpr std::size_t most_fused_bytes = 16 << 10;
/// A part with fewer tracks costs less to compute again than to store and load. One that reads a
/// stage itself needs twice as many.
inline constexpr int fewest_staged_tracks = 4;

template <class Form>
inline constexpr std::size_t fused_bytes =
    sizeof(typename Form::node_type) + sizeof(typename Form::leaves_type);

template <class... Forms>
concept fit_a_kernel =
    (... + Forms::node_type::inputs) <= most_fused_leaves &&
    (... + Forms::tracks) <= most_fused_tracks && (... + fused_bytes<Forms>) <= most_fused_bytes;

/// How much an operand weighs, or 0 if a temporary cannot take its place, or would gain nothing.
template <class X>
constexpr std::size_t weight_of() {
  if constexpr (is_expression<X> && element<operand_value_t<X>>) {
    using form = form_t<X>;
    constexpr std::size_t bytes_a_track = most_fused_bytes / most_fused_tracks;
    constexpr std::size_t weight = std::max(form::tracks * bytes_a_track, fused_bytes<form>);
    return weight >= fewest_staged_tracks * bytes_a_track ? weight : 0;
  } else {
    return 0;
  }
}

template <class X>
using light_t = std::remove_cvref_t<decltype(detail::light_operand(std::declval<const X&>()))>;

template <class Node>
inline constexpr bool computes = false;
template <class T, class Op, class... Arguments>
inline constexpr bool computes<call_node<T, Op, Arguments...>> = true;

template <class E>
concept repays_storing =
    is_expression<E> && element<value_t<E>> && !std::same_as<operand_space_t<E>, anywhere> &&
    computes<typename form_t<light_t<E>>::node_type> &&
    form_t<light_t<E>>::tracks >= (has_light<E> || has_stages<E> ? 2 : 1) * fewest_staged_tracks;

/// `e`, which is likely to be read at several places. Its light form stores it.
template <class E>
WEFT_INLINE decltype(auto) reused(E&& e) {
  if constexpr (!repays_storing<E>) {
    return std::forward<E>(e);
  } else if constexpr (has_stages<E>) {
    return detail::staged<operand_space_t<E>>(std::forward<E>(e));
  } else {
    const auto plan = detail::plan_to_store(access::lazy_form_of(detail::light_operand(e)));
    const auto light = detail::light_form_of(
        detail::reader_of(plan, e.shape()),
        detail::concatenated(detail::plans_of(e),
                             tuple<std::remove_const_t<decltype(plan)>>{{plan}}));
    const auto& form = access::lazy_form_of(e);
    return detail::expression_of<operand_space_t<E>>(
        form, detail::with_light(detail::joined(access::keep(std::forward<E>(e))), light));
  }
}

template <class Form, class Plans>
inline constexpr bool is_planned_in = false;
template <class Form, class Indices, class... Ts, class... Forms>
inline constexpr bool is_planned_in<Form, slots<Indices, stage_plan<Ts, Forms>...>> =
    (std::same_as<Form, Forms> || ...);

/// One of the `Others` has a plan to store a form like that of `X`, as in `f + roll(f, 1, 0)`.
template <class X, class... Others>
concept stored_by_another =
    repays_storing<X> &&
    (is_planned_in<form_t<light_t<X>>, std::remove_cvref_t<decltype(detail::plans_of(
                                           std::declval<const Others&>()))>> ||
     ...);

template <bool Reuses, class X>
decltype(auto) reused_if(X&& x) {
  if constexpr (Reuses) {
    return detail::reused(std::forward<X>(x));
  } else {
    return std::forward<X>(x);
  }
}

template <class Space, bool Stages, class X>
decltype(auto) staged_if(X&& x) {
  if constexpr (Stages) {
    return detail::staged<Space>(std::forward<X>(x));
  } else {
    return std::forward<X>(x);
  }
}

template <class Make, class... Xs>
WEFT_INLINE auto derive(const Make& make, Xs&&... xs);

/// `derive`, where an operand has a light form.
template <class Make, class... Xs>
auto derive_with_light(const Make& make, Xs&&... xs) {
  // Rolls of rolls take the most registers, so here each track counts as a leaf.
  using whole = std::remove_cvref_t<decltype(make(xs...))>;
  if constexpr (fit_a_kernel<whole> && whole::tracks <= most_fused_leaves &&
                !(has_stages<Xs> || ...)) {
    const auto form = make(xs...);
    const auto light = detail::light_form_of(make(detail::light_operand(xs)...),
                                             detail::concatenated(detail::plans_of(xs)...));
    return detail::expression_of<common_space_t<operand_space_t<Xs>...>>(
        form, detail::with_light(detail::joined(access::keep(std::forward<Xs>(xs))...), light));
  } else {
    return detail::derive(make, detail::lightened(std::forward<Xs>(xs))...);
  }
}

/// The expression of the form `make(xs...)`. `make` may be given other operands with the same
/// values, and more than once.
template <class Make, class... Xs>
WEFT_INLINE auto derive(const Make& make, Xs&&... xs) {
  using form = std::remove_cvref_t<decltype(make(xs...))>;
  if constexpr ((has_light<Xs> || ...)) {
    return detail::derive_with_light(
        make, detail::reused_if<stored_by_another<Xs, Xs...>>(std::forward<Xs>(xs))...);
  } else if constexpr (fit_a_kernel<form>) {
    return detail::make_expression([&] { return make(xs...); }, std::forward<Xs>(xs)...);
  } else {
    using space = common_space_t<operand_space_t<Xs>...>;
    constexpr std::size_t heaviest = std::max({weight_of<Xs>()...});
    if constexpr (heaviest == 0 || std::same_as<space, anywhere>) {
      return detail::make_expression([&] { return make(xs...); }, std::forward<Xs>(xs)...);
    } else {
      return detail::derive(make, detail::staged_if < space,
                            weight_of<Xs>() == heaviest > (std::forward<Xs>(xs))...);
    }
  }
}

/// `e` with its axes edited.
template <class E, int From, int To>
auto edited_lazily(E&& e, const axis_map<From, To>& map) {
  return detail::derive([&](const auto& x) { return edited(access::lazy_form_of(x), map); },
                        std::forward<E>(e));
}

template <class E, class... Indices>
auto index_lazily(E&& e, Indices... indices) {
  const auto map = index_map(e.shape(), indices...);
  if constexpr (!names_element<static_rank_v<E>, Indices...>) {
    return detail::edited_lazily(detail::reused(std::forward<E>(e)), map);
  } else if constexpr (!std::same_as<space_t<E>, host>) {
    return detail::edited_lazily(std::forward<E>(e), map);
  } else if constexpr (has_stages<E>) {
    // Sliced first, so that the stages give only what this element reads.
    return read_only_element<host>(access::form_of(detail::edited_lazily(e, map)));
  } else {
    return read_only_element<host>(edited(access::form_of(e), map));
  }
}

}  // namespace weft::detail
