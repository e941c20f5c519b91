// Several stores and reductions in one pass.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <weft/ops/store.hpp>
#include <weft/reduce/folds.hpp>
#include <weft/reduce/request.hpp>

namespace weft {
namespace detail {

/// An item of `fuse`: a view of one element, and the expression and the fold that it awaits.
template <class View, class Source, class Fold>
struct [[nodiscard("a store does nothing until it is passed to fuse")]] pending_fold : pending {
  using space = common_space_t<space_t<View>, operand_space_t<Source>>;

  View out;
  Source source;
  Fold fold;
  bool needs_elements;

  auto item() const {
    const auto& form = access::form_of(source);
    const auto& to = access::layout_of(out);
    auto node = detail::converted_node<typename Fold::value_type>(form.node);
    return folded_item(form, fold_sink<value_t<View>, Fold, decltype(node)>{node, fold, to.data},
                       to, needs_elements);
  }
};

/// `Result` is the type of what is stored.
template <class Result, class Destination, class E, class Fold>
auto make_fold(Destination&& destination, E&& e, const Fold& fold, bool needs_elements) {
  static_assert(check_result_fits<Result, value_t<Destination>>());
  auto out = detail::target_of(std::forward<Destination>(destination));
  auto source =
      detail::make_expression([&] { return access::lazy_form_of(e); }, std::forward<E>(e));
  return pending_fold<decltype(out), decltype(source), Fold>{
      {}, out, std::move(source), fold, needs_elements};
}

}  // namespace detail

/// For `fuse`: writes the sum of `e` into the one element of `destination`.
template <detail::writable Destination, array_like E>
[[nodiscard]] auto store_sum(Destination&& destination, E&& e) {
  using total = detail::widened_t<detail::sum_t<value_t<E>>, value_t<Destination>>;
  return detail::make_fold<total>(std::forward<Destination>(destination), std::forward<E>(e),
                                  detail::sum_fold<total>(), false);
}

/// For `fuse`: writes the least element of `e`, or NaN, into the one element of `destination`.
template <detail::writable Destination, array_like E>
[[nodiscard]] auto store_min(Destination&& destination, E&& e) {
  return detail::make_fold<value_t<E>>(std::forward<Destination>(destination), std::forward<E>(e),
                                       detail::extreme_fold<value_t<E>, op::minimum>(), true);
}

/// For `fuse`: the same with the greatest.
template <detail::writable Destination, array_like E>
[[nodiscard]] auto store_max(Destination&& destination, E&& e) {
  return detail::make_fold<value_t<E>>(std::forward<Destination>(destination), std::forward<E>(e),
                                       detail::extreme_fold<value_t<E>, op::maximum>(), true);
}

/// Carries out the stores in one pass over their common shape. Every expression reads the old
/// values, whatever the stores overwrite.
template <class... Stores>
  requires(sizeof...(Stores) > 0 && (std::derived_from<Stores, detail::pending> && ...))
void fuse(const Stores&... stores) {
  detail::fuse_items<detail::common_space_t<typename Stores::space...>>("fuse", stores.item()...);
}

}  // namespace weft
