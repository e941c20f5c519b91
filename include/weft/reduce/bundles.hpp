// Sums and extremes of values that are bundles or several results, in one pass.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/reduce/fuse.hpp>

namespace weft {
namespace detail {

/// A lazy `map` that gives bundles or `outputs`, or a bundled operand.
template <class X>
concept has_parts = is_compound<X> || is_bundled<X>;

template <class Option>
concept parts_option = reduction_option<Option> || names_targets<Option>;

template <class First, class... Rest>
const auto& targets_among(const First& first, [[maybe_unused]] const Rest&... rest) {
  if constexpr (names_targets<First>) {
    return first;
  } else {
    return detail::targets_among(rest...);
  }
}

template <std::size_t... Is, class... Targets, int Rank>
void check_each_into(const char* operation,
                     const slots<std::index_sequence<Is...>, Targets...>& targets,
                     const shape_t<Rank>& shape) {
  (check_into(operation, item_at<Is>(targets).shape(), shape), ...);
}

template <class Rule, class X, int Listed, class... Options>
void reduce_parts([[maybe_unused]] const char* operation, [[maybe_unused]] const X& x,
                  [[maybe_unused]] const shape_t<Listed>& axes,
                  [[maybe_unused]] const Options&... options) {
  constexpr int intos = (0 + ... + int{names_targets<Options>});
  constexpr int keeps = (0 + ... + int{std::same_as<Options, keepdims_t>});
  constexpr bool has_its_options = intos == 1 && intos + keeps == sizeof...(Options);
  static_assert(has_its_options,
                "weft: a reduction of bundles or outputs needs one into(...), with bundled<N>(out) "
                "for a bundle, and its only other option is keepdims");
  if constexpr (has_its_options) {
    const auto targets = detail::targets_in(detail::targets_among(options...));
    const auto folded = detail::make_fold(operation, targets, detail::unwrapped(x), Rule{}, axes);
    const auto shape = x.shape();
    detail::check_each_into(
        operation, targets,
        reduced_shape<dyn>(shape, folded.axes, shape.rank() - (keeps > 0 ? 0 : axes.rank())));
    detail::run_stores(operation, folded);
  }
}

}  // namespace detail

/// Defines `weft::name` over all axes, one, a container of them, or braces, each with options.
#define WEFT_REDUCTION_OF_PARTS(name, rule)                                         \
  template <detail::has_parts X, detail::parts_option... Options>                   \
  void name(const X& x, const Options&... options) {                                \
    detail::reduce_parts<rule>(#name, x, detail::all_axes(x.shape()), options...);  \
  }                                                                                 \
  template <detail::has_parts X, detail::shape_like Axes = shape_t<0>,              \
            detail::parts_option... Options>                                        \
  void name(const X& x, const Axes& axes, const Options&... options) {              \
    detail::reduce_parts<rule>(#name, x, detail::to_shape(axes), options...);       \
  }                                                                                 \
  template <detail::has_parts X, std::size_t N, detail::parts_option... Options>    \
  void name(const X& x, const detail::braced<N>& axes, const Options&... options) { \
    detail::reduce_parts<rule>(#name, x, detail::to_shape(axes), options...);       \
  }

// `name(map(f, e...), axes, into(bundled<N>(out)))` reduces each member of the bundles that `f`
// gives, and calls `f` once for each point. With `outputs`, `into` names a destination for each.

/// The sum of each member.
WEFT_REDUCTION_OF_PARTS(sum, detail::summing)

/// The least of each member, or NaN if there is one.
WEFT_REDUCTION_OF_PARTS(min, detail::seeking<op::minimum>)

/// The greatest of each member, or NaN if there is one.
WEFT_REDUCTION_OF_PARTS(max, detail::seeking<op::maximum>)

#undef WEFT_REDUCTION_OF_PARTS

}  // namespace weft
