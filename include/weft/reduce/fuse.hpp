// Several stores and reductions in one pass.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include <weft/detail/eval/fuse.hpp>
#include <weft/reduce/folds.hpp>
#include <weft/reduce/request.hpp>

namespace weft {
namespace detail {

/// An item of `fuse`: a view, the expression that it awaits, and a fold or `not_given`.
template <class View, class Source, class Fold>
struct [[nodiscard("a store does nothing until it is passed to fuse")]] pending_store {
  using space = common_space_t<space_t<View>, operand_space_t<Source>>;

  View out;
  Source source;
  Fold fold;
  bool needs_elements;

  auto item() const {
    using type = value_t<View>;
    const auto& form = access::form_of(source);
    const auto& to = access::layout_of(out);
    const auto with = [&]<class Sink>(const Sink& sink) {
      return fused_item<space, Sink, std::remove_cvref_t<decltype(form)>, type,
                        static_rank_v<View>>(sink, form, to, needs_elements);
    };
    if constexpr (std::same_as<Fold, not_given>) {
      return with(store_sink<type, decltype(form.node)>{form.node, to.data, false, false});
    } else {
      auto node = detail::converted_node<typename Fold::value_type>(form.node);
      return with(fold_sink<type, Fold, decltype(node)>{node, fold, to.data});
    }
  }
};

template <class Item>
inline constexpr bool is_pending_store = false;
template <class View, class Source, class Fold>
inline constexpr bool is_pending_store<pending_store<View, Source, Fold>> = true;

/// `Result` is the type of what is stored.
template <class Result, class Destination, class X, class Fold>
auto make_store(Destination&& destination, X&& x, const Fold& fold, bool needs_elements) {
  using type = value_t<Destination>;
  static_assert(kind_of<Result> <= kind_of<type>,
                "weft: this store goes down a kind (complex, float, integer, bool); say so with "
                "cast<T>(e)");
  auto out = weft::into(std::forward<Destination>(destination)).out;
  auto source = detail::make_expression([&] { return detail::operand_form<type>("store", x); },
                                        std::forward<X>(x));
  return pending_store<decltype(out), decltype(source), Fold>{out, std::move(source), fold,
                                                              needs_elements};
}

}  // namespace detail

/// For `fuse`: writes `x` into the elements of an array or a view, broadcasting it.
template <detail::writable Destination, detail::operand X>
[[nodiscard]] auto store(Destination&& destination, X&& x) {
  return detail::make_store<detail::operand_value_t<X>>(
      std::forward<Destination>(destination), std::forward<X>(x), detail::not_given{}, false);
}

/// For `fuse`: writes the sum of `e` into the one element of `destination`.
template <detail::writable Destination, array_like E>
[[nodiscard]] auto store_sum(Destination&& destination, E&& e) {
  using total = detail::widened_t<detail::sum_t<value_t<E>>, value_t<Destination>>;
  return detail::make_store<total>(std::forward<Destination>(destination), std::forward<E>(e),
                                   detail::sum_fold<total>(), false);
}

/// For `fuse`: writes the least element of `e`, or NaN, into the one element of `destination`.
template <detail::writable Destination, array_like E>
[[nodiscard]] auto store_min(Destination&& destination, E&& e) {
  return detail::make_store<value_t<E>>(std::forward<Destination>(destination), std::forward<E>(e),
                                        detail::extreme_fold<value_t<E>, op::minimum>(), true);
}

/// For `fuse`: the same with the greatest.
template <detail::writable Destination, array_like E>
[[nodiscard]] auto store_max(Destination&& destination, E&& e) {
  return detail::make_store<value_t<E>>(std::forward<Destination>(destination), std::forward<E>(e),
                                        detail::extreme_fold<value_t<E>, op::maximum>(), true);
}

/// Carries out the stores in one pass over their common shape. Every expression reads the old
/// values, whatever the stores overwrite.
template <class... Stores>
  requires(sizeof...(Stores) > 0 && (detail::is_pending_store<Stores> && ...))
void fuse(const Stores&... stores) {
  detail::fuse_items<detail::common_space_t<typename Stores::space...>>(stores.item()...);
}

}  // namespace weft
