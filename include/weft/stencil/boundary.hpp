// Boundary rules: what a window sees beyond the ends of an axis.
#pragma once

#include <concepts>

#include <weft/core/bundle.hpp>
#include <weft/detail/form/window_leaf.hpp>

namespace weft {
namespace detail {

/// The fill of a rule that has none.
struct no_fill {};

template <class Fill, class Other>
concept holds_kind = element<Fill> && kind_of<Other> <= kind_of<Fill>;

}  // namespace detail

namespace boundary {

/// The rule for one end, or both. A `rule<T>` holds any rule whose value fits a `T`, so
/// it can be chosen at run time.
template <class Fill = detail::no_fill>
struct rule {
  detail::end_kind kind;
  Fill fill;

  constexpr rule(detail::end_kind which, Fill value) : kind(which), fill(value) {}
  template <std::same_as<detail::no_fill> None>
  constexpr rule(rule<None> other) : kind(other.kind), fill{} {}
  template <detail::element Other>
    requires detail::holds_kind<Fill, Other>
  rule(rule<Other> other)
      : kind(other.kind),
        fill(detail::from_plain<Fill>(detail::convert_scalar<Fill>("constant", other.fill))) {}
};

/// `2 3 | 1 2 3 | 1 2`
inline constexpr rule<> wrap{detail::end_kind::wrap, {}};
/// `1 1 | 1 2 3 | 3 3`
inline constexpr rule<> edge{detail::end_kind::edge, {}};
/// `3 2 | 1 2 3 | 2 1`
inline constexpr rule<> reflect{detail::end_kind::reflect, {}};
/// `2 1 | 1 2 3 | 3 2`
inline constexpr rule<> symmetric{detail::end_kind::symmetric, {}};
/// Nothing lies beyond: the result leaves out the points that are within the radius of this end.
inline constexpr rule<> valid{detail::end_kind::valid, {}};

/// `c c | 1 2 3 | c c`. For a window of bundles `c` is a bundle, or one value for every member.
template <class Fill>
  requires detail::element<Fill> || detail::is_bundle<Fill>
[[nodiscard]] constexpr rule<Fill> constant(Fill c) {
  return {detail::end_kind::constant, c};
}

/// A rule for each end of an axis: `sides(low, high)`.
template <class Low, class High>
struct sides {
  rule<Low> low;
  rule<High> high;

  constexpr sides(rule<Low> at_low, rule<High> at_high) : low(at_low), high(at_high) {}
};

}  // namespace boundary

namespace detail {

template <class Fill>
constexpr boundary::sides<Fill, Fill> both_ends(const boundary::rule<Fill>& rule) {
  return {rule, rule};
}

template <class Low, class High>
constexpr boundary::sides<Low, High> both_ends(const boundary::sides<Low, High>& rules) {
  return rules;
}

template <class Sides>
inline constexpr bool may_fill = !std::same_as<Sides, boundary::sides<no_fill, no_fill>>;

template <class Rule>
concept axis_rule = requires(const Rule& rule) { detail::both_ends(rule); };

}  // namespace detail
}  // namespace weft
