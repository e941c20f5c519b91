// Operands of `map` whose value at a point is more than one element, and `bundled`.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/array/expression.hpp>
#include <weft/array/view.hpp>
#include <weft/core/bundle.hpp>
#include <weft/detail/form/axis_map.hpp>
#include <weft/detail/form/combine.hpp>

namespace weft {
namespace detail {
namespace sealed {

/// An expression of windows, bundles or outputs. It is wrapped so that only `map` and `store` take
/// it. `Writable` marks a window on elements that its maker may write.
template <class Expression, bool Writable = false>
struct [[nodiscard]] compound_operand {
  Expression inner;

  const auto& shape() const { return inner.shape(); }

  /// Any use as an array comes here, and gets a sentence.
  template <class Result = void>
  static Result refuse() {
    static_assert(never<Expression, Result>,
                  "weft: a window is only an operand of map; a bundle or outputs is also for "
                  "store(into(...), x), or give map an into(...)");
    throw;
  }

  template <is_array Array>
  operator Array() const {
    return refuse<Array>();
  }
  friend void eval(const compound_operand&) { refuse(); }
  friend void operator+(const compound_operand&, const operand auto&) { refuse(); }
  friend void operator-(const compound_operand&, const operand auto&) { refuse(); }
  friend void operator*(const compound_operand&, const operand auto&) { refuse(); }
  friend void operator/(const compound_operand&, const operand auto&) { refuse(); }
};

template <class Expression>
compound_operand(Expression) -> compound_operand<Expression>;

/// A view or an expression, with the axis along which its bundles lie.
template <int N, class Whole>
struct [[nodiscard]] bundled_operand {
  using value_type = bundle<value_t<Whole>, N>;
  static constexpr int static_rank = changed_rank<static_rank_v<Whole>, -1>;

  Whole whole;
  int axis;

  template <class X>
  void operator=(const X& /*x*/) const&& {
    static_assert(never<X>, "weft: write bundles with map(f, x..., into(bundled<N>(a)))");
  }

  /// The shape without that axis.
  shape_t<static_rank> shape() const { return map_to(0).shape; }

  /// The edit that leaves member `k` of each bundle.
  axis_map<static_rank_v<Whole>, static_rank> map_to(int k) const {
    axis_map<static_rank_v<Whole>, static_rank> map("bundled", whole.rank() - 1);
    for (int from = 0; from < whole.rank(); ++from) {
      if (from != axis) map.keep(from, from - int{from > axis}, whole.shape()[from]);
    }
    map.axes[axis] = {0, k, 0};
    return map;
  }
};

}  // namespace sealed

using sealed::compound_operand;

template <class X>
inline constexpr bool is_compound = false;
template <class Expression, bool Writable>
inline constexpr bool is_compound<compound_operand<Expression, Writable>> = true;

template <class X>
inline constexpr bool is_writable_window = false;
template <class Expression>
inline constexpr bool is_writable_window<compound_operand<Expression, true>> = true;

template <class X>
inline constexpr bool is_bundled = false;
template <int N, class Whole>
inline constexpr bool is_bundled<sealed::bundled_operand<N, Whole>> = true;

/// Whether `X` is a named array or a view whose elements are not const: bare, bundled or in a
/// window.
template <class X>
constexpr bool may_write() {
  using type = std::remove_cvref_t<X>;
  if constexpr (is_bundled<type>) {
    return is_view<decltype(type::whole)> && may_write<decltype(type::whole)>();
  } else if constexpr (viewable<X>) {
    return !std::is_const_v<viewed_t<X>>;
  } else {
    return is_writable_window<type>;
  }
}

/// Anything that `map` takes.
template <class X>
concept point_operand = operand<X> || is_bundle<std::remove_cvref_t<X>> ||
                        is_compound<std::remove_cvref_t<X>> || is_bundled<std::remove_cvref_t<X>>;

struct bundling {
  template <class T, class... Rest>
  WEFT_HD WEFT_INLINE bundle<T, 1 + int{sizeof...(Rest)}> operator()(T first, Rest... rest) const {
    return {{first, rest...}};
  }
};

template <class T, std::size_t>
using repeated_t = T;

/// A leaf for each member, so that every traversal takes them as it takes any operands.
template <int N, class Whole, std::size_t... Ks>
auto bundled_form(const sealed::bundled_operand<N, Whole>& x, std::index_sequence<Ks...> members) {
  const auto& form = access::lazy_form_of(x.whole);
  return detail::call_form<bundle<value_t<Whole>, N>, repeated_t<value_t<Whole>, Ks>...>(
      "bundled", user_function<bundling>{}, members, detail::edited(form, x.map_to(int{Ks}))...);
}

template <class T, int N, std::size_t... Ks>
auto bundled_form(const bundle<T, N>& x, std::index_sequence<Ks...> members) {
  return detail::call_form<bundle<T, N>, repeated_t<T, Ks>...>(
      "bundle", user_function<bundling>{}, members, detail::scalar_form<T>("bundle", x[Ks])...);
}

/// `x` as a scalar, an array, a view or an expression, whose values need not be elements.
template <point_operand X>
WEFT_INLINE decltype(auto) unwrapped(X&& x) {
  using type = std::remove_cvref_t<X>;
  if constexpr (is_compound<type>) {
    return (std::forward<X>(x).inner);
  } else if constexpr (is_bundled<type>) {
    return detail::make_expression(
        [&] { return detail::bundled_form(x, indices_below<type::value_type::size()>{}); },
        std::forward<X>(x).whole);
  } else if constexpr (is_bundle<type>) {
    return detail::make_expression(
        [&] { return detail::bundled_form(x, indices_below<type::size()>{}); }, false);
  } else {
    return std::forward<X>(x);
  }
}

}  // namespace detail

/// `a` without `axis`, which has `N` elements: they are the members of a `bundle` at each point.
/// It is an operand of `map` or `window`, and if `a` can be written, a destination for `into`.
template <int N, array_like E>
[[nodiscard]] auto bundled(E&& a, detail::any_integer axis = 0) {
  static_assert(N > 0, "weft: a bundle holds one or more values");
  static_assert(static_rank_v<E> != 0, "weft: bundled needs an operand with an axis");
  const int along = detail::checked_axis("bundled", axis, a.rank());
  if (a.shape()[along] != N) {
    detail::fail<shape_error>("bundled: axis ", along, " of shape ", a.shape(), " does not have ",
                              N, " elements");
  }
  const auto whole = [&] {
    if constexpr (detail::viewable<E>) {
      return view<detail::viewed_t<E>, static_rank_v<E>, space_t<E>>(a);
    } else {
      return detail::make_expression([&] { return detail::access::lazy_form_of(a); },
                                     std::forward<E>(a));
    }
  };
  return detail::sealed::bundled_operand<N, decltype(whole())>{whole(), along};
}

}  // namespace weft
