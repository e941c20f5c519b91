// Windows: operands of `map` whose function sees a neighbourhood.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/detail/form/window_leaf.hpp>
#include <weft/ops/bundled.hpp>
#include <weft/stencil/boundary.hpp>

namespace weft {
namespace detail {

/// Enters `rule` for end `side` of `axis`, and returns how many points the result loses there.
template <class Leaf, class Fill>
int set_end(Leaf& leaf, int axis, int side, const boundary::rule<Fill>& rule) {
  using type = typename Leaf::value_type;
  auto& end = leaf.ends[axis][side];
  end.kind = rule.kind;
  end.is_filled = rule.kind == end_kind::constant;
  if constexpr (!std::same_as<Fill, no_fill>) {
    static_assert(kind_of<member_t<Fill>> <= kind_of<type>,
                  "weft: this boundary's constant is of a higher kind (complex, float, integer, "
                  "bool) than the window's elements");
    static_assert(!is_bundle<Fill> || component_count<Fill> == Leaf::members,
                  "weft: this boundary's constant is a bundle of another size than the window's");
    for (int k = 0; k < Leaf::members; ++k) {
      if constexpr (is_bundle<Fill>) {
        end.fill[k] = convert_scalar<type>("window", rule.fill[k]);
      } else {
        end.fill[k] = convert_scalar<type>("window", rule.fill);
      }
    }
  }
  return rule.kind == end_kind::valid ? Leaf::radius(axis) : 0;
}

/// The windows on `form`, whose axis `bundled_axis`, unless it is `no_axis`, holds their members.
template <class Value, int... Radii, class Form, class... Rules>
auto window_form(const Form& form, int bundled_axis, const Rules&... rules) {
  const auto source = detail::steer<typename Form::value_type>(form, bundled_axis);
  using leaf_type = window_leaf<decltype(source.leaf), Value,
                                (may_fill<decltype(detail::both_ends(rules))> || ...), Radii...>;
  constexpr int rank = leaf_type::rank;
  normal_form<input_node<typename leaf_type::view_type>, tuple<leaf_type>, rank> result(
      {}, {{leaf_type{source, {}, {}, {}, {}, {}, nullptr}}}, {}, form.gpu);
  leaf_type& leaf = item_at<0>(result.leaves);
  int64_t skipped[room_for(leaf_type::tracks)] = {};
  int axis = 0;
  const auto add_axis = [&](const auto& ends) {
    const int from = axis + int{bundled_axis != no_axis && axis >= bundled_axis};
    leaf.extents[axis] = form.shape[from];
    result.strides[axis][axis] = 1;
    follow_axis(result, axis, rank, form, from);
    std::copy_n(result.strides[axis] + rank, Form::tracks, leaf.strides[axis]);
    const int low = detail::set_end(leaf, axis, 0, ends.low);
    const int high = detail::set_end(leaf, axis, 1, ends.high);
    leaf.set_detours(axis);
    result.shape[axis] = std::max<int64_t>(form.shape[from] - low - high, 0);
    for (int track = 0; track < leaf_type::tracks; ++track) {
      skipped[track] += low * result.strides[axis][track];
    }
    ++axis;
  };
  while (axis < rank) (add_axis(detail::both_ends(rules)), ...);
  leaf.advance(skipped);
  return result;
}

template <int... Radii, class E, class... Rules>
auto window_of(E&& e, const Rules&... rules) {
  const auto make = [&] {
    if constexpr (is_bundled<std::remove_cvref_t<E>>) {
      using value = typename std::remove_cvref_t<E>::value_type;
      return detail::make_expression(
          [&] {
            return detail::window_form<value, Radii...>(access::lazy_form_of(e.whole), e.axis,
                                                        rules...);
          },
          std::forward<E>(e).whole);
    } else {
      return detail::make_expression(
          [&] {
            return detail::window_form<value_t<E>, Radii...>(access::lazy_form_of(e), no_axis,
                                                             rules...);
          },
          std::forward<E>(e));
    }
  };
  return compound_operand<decltype(make()), may_write<E>()>{make()};
}

template <int Radius, std::size_t>
inline constexpr int repeated = Radius;

template <int Radius, std::size_t... Axes, class E, class... Rules>
auto cubic_window_of(std::index_sequence<Axes...>, E&& e, const Rules&... rules) {
  return detail::window_of<repeated<Radius, Axes>...>(std::forward<E>(e), rules...);
}

}  // namespace detail

/// An operand of `map` whose function gets a `window_view` of `e` around each point. `e` is an
/// array, a view, an expression or `bundled`, of static rank. One radius or rule serves all axes.
template <int... Radii, class E, class... Rules>
  requires array_like<E> || detail::is_bundled<std::remove_cvref_t<E>>
[[nodiscard]] auto window(E&& e, const Rules&... rules) {
  constexpr int rank = std::remove_cvref_t<E>::static_rank;
  constexpr int radii = sizeof...(Radii);
  constexpr int given = sizeof...(Rules);
  constexpr bool has_rank = rank > 0;
  constexpr bool has_radii = radii == 1 || radii == rank;
  constexpr bool has_rules = (given == 1 || given == rank) && (detail::axis_rule<Rules> && ...);
  constexpr bool fits = ((Radii >= 0 && Radii <= max_radius) && ...);
  static_assert(has_rank, "weft: a window needs an operand of static rank, with one axis or more");
  static_assert(!has_rank || has_radii, "weft: a window takes one radius, or one for each axis");
  static_assert(!has_rank || has_rules,
                "weft: a window takes one rule such as boundary::wrap, or one for each axis");
  static_assert(fits, "weft: a window's radius is from 0 to 128");
  if constexpr (has_rank && has_radii && has_rules && fits) {
    if constexpr (radii == rank) {
      return detail::window_of<Radii...>(std::forward<E>(e), rules...);
    } else {
      return detail::cubic_window_of<Radii...>(detail::indices_below<rank>{}, std::forward<E>(e),
                                               rules...);
    }
  }
}

template <int... Radii, class E, class... Rules>
  requires detail::is_compound<E>
void window(const E& /*e*/, const Rules&... /*rules*/) {
  static_assert(detail::never<E>,
                "weft: a window of bundles needs bundled<N>(a); store this map's results first");
}

}  // namespace weft
