// Several stores and reductions in one pass.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/ops/store.hpp>
#include <weft/reduce/folds.hpp>
#include <weft/reduce/request.hpp>

namespace weft {
namespace detail {

// A rule's `fold<Value, T>()` is the fold of `Value`s for a destination of `T`. It `needs_elements`
// if the identity is no answer.

struct summing {
  static constexpr bool needs_elements = false;

  template <class Value, class T>
  static auto fold() {
    return sum_fold<widened_t<sum_t<Value>, T>>();
  }
};

template <class Op>
struct seeking {
  static constexpr bool needs_elements = true;

  template <class Value, class T>
  static auto fold() {
    return extreme_fold<Value, Op>();
  }
};

template <class Fold>
struct given_fold {
  static constexpr bool needs_elements = false;
  Fold given;

  template <class Value, class T>
  Fold fold() const {
    return given;
  }
};

/// The one element of `out`.
template <class T, int To, int From>
layout<T, 0> results_in(const layout<T, To>& out, const shape_t<From>& /*from*/, not_given) {
  if (element_count(out.shape) != 1) {
    fail<shape_error>("fuse: the destination of a reduction has shape ", out.shape,
                      ", and must have one element");
  }
  return {out.data, {}, {}, out.gpu};
}

/// `out` with all the axes of `from`, of which it may lack the reduced ones.
template <class T, int To, int From>
layout<T, From> results_in(const layout<T, To>& out, const shape_t<From>& from, axis_set axes) {
  layout<T, From> all{out.data, reduced_shape<From>(from, axes, from.rank()), from, out.gpu};
  int left = 0;
  for (int axis = 0; axis < from.rank(); ++axis) left += int{!axes.contains(axis)};
  const bool keeps_axes = out.shape.rank() == from.rank();
  if (const auto without = reduced_shape<dyn>(from, axes, left);
      out.shape != all.shape && out.shape != without) {
    fail<shape_error>("fuse: the destination of a reduction has shape ", out.shape,
                      ", and must have shape ", without, " or ", all.shape);
  }
  for (int axis = 0, to = 0; axis < from.rank(); ++axis) {
    all.strides[axis] = keeps_axes || !axes.contains(axis) ? out.strides[to++] : 0;
  }
  return all;
}

template <class Source, class Targets, class Rule, class Axes>
struct pending_fold;

/// An item of `fuse` that reduces. `Axes` is an `axis_set`, or `not_given` for all.
template <class Source, std::size_t... Is, class... Targets, class Rule, class Axes>
struct [[nodiscard("a store does nothing until it is passed to fuse")]] pending_fold<
    Source, slots<std::index_sequence<Is...>, Targets...>, Rule, Axes> : pending {
  using space = common_space_t<typename target_space<Targets>::type..., operand_space_t<Source>>;

  Source source;
  tuple<Targets...> targets;
  Rule rule;
  Axes axes;

  auto item(const auto& form) const {
    return item_of(form, detail::concatenated(detail::layouts_of(item_at<Is>(targets))...));
  }

 private:
  template <class Form, std::size_t... Ks, class... Ts, int... Ranks>
  auto item_of(const Form& form,
               const slots<std::index_sequence<Ks...>, layout<Ts, Ranks>...>& outs) const {
    using value = typename Form::value_type;
    using folds = tuple<decltype(rule.template fold<component_t<Ks, value>, Ts>())...>;
    using results = tuple<decltype(detail::results_in(item_at<Ks>(outs), form.shape, axes))...>;
    static_assert(
        (check_result_fits<
             typename decltype(rule.template fold<component_t<Ks, value>, Ts>())::result_type,
             Ts>() &&
         ...));
    const results kept{{detail::results_in(item_at<Ks>(outs), form.shape, axes)}...};
    return folded_item<space, Form, results, folds, std::same_as<Axes, axis_set>>(
        form, kept, {{rule.template fold<component_t<Ks, value>, Ts>()}...});
  }
};

/// What a reduction in `fuse` writes: an array or a view, bare or bundled, or `into(...)`.
template <class X>
concept fold_target =
    writable<X> || is_bundled<std::remove_cvref_t<X>> || names_targets<std::remove_cvref_t<X>>;

/// What it reads: values with a shape, which need not be elements.
template <class X>
concept fold_source =
    array_like<X> || is_compound<std::remove_cvref_t<X>> || is_bundled<std::remove_cvref_t<X>>;

template <class Destination>
auto fold_targets(Destination&& destination) {
  if constexpr (target<Destination>) {
    return detail::targets_in(weft::into(std::forward<Destination>(destination)));
  } else {
    return detail::targets_in(destination);
  }
}

/// `given` is a `shape_t` of axes, or `not_given` for all of them.
template <class Targets, class X, class Rule, class Given>
auto make_fold(const char* operation, const Targets& targets, X&& x, const Rule& rule,
               [[maybe_unused]] const Given& given) {
  using result = operand_value_t<X>;
  static_assert(!is_window_view<result>, "weft: a window is an operand of map, and has no values");
  static_assert(check_results_fit(as_outputs<result>{}, std::type_identity<Targets>{}));
  const auto shape = x.shape();
  const auto axes = [&] {
    if constexpr (std::same_as<Given, not_given>) {
      if (Rule::needs_elements && element_count(shape) == 0)
        fail_without_elements(operation, shape);
      return given;
    } else {
      static_assert(shape.static_rank == dyn || Given::static_rank <= shape.static_rank,
                    "weft: this reduction has more axes than its operand");
      const axis_set checked(operation, given, shape.rank());
      for (int axis = 0; Rule::needs_elements && axis < shape.rank(); ++axis) {
        if (checked.contains(axis) && shape[axis] == 0) fail_without_elements(operation, shape);
      }
      return checked;
    }
  }();
  auto source =
      detail::make_expression([&] { return access::lazy_form_of(x); }, std::forward<X>(x));
  return pending_fold<decltype(source), Targets, Rule, std::remove_const_t<decltype(axes)>>{
      {}, std::move(source), targets, rule, axes};
}

}  // namespace detail

/// Defines `weft::name` over all axes, one, a container of them, or braces.
#define WEFT_FUSED_REDUCTION(name, rule)                                                          \
  template <detail::fold_target Destination, detail::fold_source X>                               \
  [[nodiscard]] auto name(Destination&& destination, X&& x) {                                     \
    return detail::make_fold(#name, detail::fold_targets(std::forward<Destination>(destination)), \
                             detail::unwrapped(std::forward<X>(x)), rule{}, detail::not_given{}); \
  }                                                                                               \
  template <detail::fold_target Destination, detail::fold_source X,                               \
            detail::shape_like Axes = shape_t<0>>                                                 \
  [[nodiscard]] auto name(Destination&& destination, X&& x, const Axes& axes) {                   \
    return detail::make_fold(#name, detail::fold_targets(std::forward<Destination>(destination)), \
                             detail::unwrapped(std::forward<X>(x)), rule{},                       \
                             detail::to_shape(axes));                                             \
  }                                                                                               \
  template <detail::fold_target Destination, detail::fold_source X, std::size_t N>                \
  [[nodiscard]] auto name(Destination&& destination, X&& x, const detail::braced<N>& axes) {      \
    return weft::name(std::forward<Destination>(destination), std::forward<X>(x),                 \
                      detail::to_shape(axes));                                                    \
  }

// A reduction for `fuse` is `name(out, e)`, where `out` has one element, or `name(out, e, axis)` or
// `name(out, e, {0, 2})`, where it has the shape of the result, with or without the reduced axes.
// Bundles go to `bundled<N>(out)`, and several results to `into(a, b, ...)`.

/// For `fuse`: writes the sum.
WEFT_FUSED_REDUCTION(store_sum, detail::summing)

/// For `fuse`: writes the least element, or NaN if there is one.
WEFT_FUSED_REDUCTION(store_min, detail::seeking<op::minimum>)

/// For `fuse`: the same with the greatest.
WEFT_FUSED_REDUCTION(store_max, detail::seeking<op::maximum>)

#undef WEFT_FUSED_REDUCTION

/// Carries out the items in one pass over their common shape, or one for each set of axes that
/// they reduce. Every expression reads the old values, whatever the items overwrite.
template <class... Stores>
  requires(sizeof...(Stores) > 0 && (std::derived_from<Stores, detail::pending> && ...))
void fuse(const Stores&... stores) {
  detail::run_stores("fuse", stores...);
}

}  // namespace weft
