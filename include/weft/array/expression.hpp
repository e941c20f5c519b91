// A lazy expression: a normal form, its space, and the temporaries that it owns.
#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

#include <weft/array/operand.hpp>
#include <weft/array/slice.hpp>

namespace weft::detail {

WEFT_INLINE nothing_kept joined() { return {}; }

template <class First, class... Rest>
WEFT_INLINE auto joined([[maybe_unused]] First first, [[maybe_unused]] Rest... rest) {
  if constexpr (std::same_as<First, nothing_kept>) {
    return detail::joined(std::move(rest)...);
  } else if constexpr (!among<keepsake, Rest...>) {
    return first;
  } else {
    return keepsake(std::make_shared<std::pair<keepsake, keepsake>>(
        std::move(first), detail::joined(std::move(rest)...)));
  }
}

/// The last parameter makes argument-dependent lookup find the operators in `weft`.
template <class Form, class Space, class Kept, class = host>
class expression;

/// The expression whose form `make` builds from `operands`. It takes over their temporaries.
template <class Make, class... Operands>
WEFT_INLINE auto make_expression(const Make& make, Operands&&... operands) {
  using kept = decltype(detail::joined(access::keep(std::forward<Operands>(operands))...));
  return expression<std::remove_cvref_t<decltype(make())>,
                    common_space_t<operand_space_t<Operands>...>, kept>(
      internal_t{}, make, std::forward<Operands>(operands)...);
}

/// `e(indices...)` as an expression, or on the host the value of one element.
template <class E, class... Indices>
auto index_lazily(E&& e, Indices... indices) {
  const auto make = [&] { return edited(access::form_of(e), index_map(e.shape(), indices...)); };
  if constexpr (names_element<rank_v<E>, Indices...> && std::same_as<space_t<E>, host>) {
    return read_only_element<host>(make());
  } else {
    return detail::make_expression(make, std::forward<E>(e));
  }
}

template <class Form, class Space, class Kept, class>
class [[nodiscard]] expression
    : public operand_base<expression<Form, Space, Kept>, role::expression,
                          typename Form::value_type, Form::static_rank, Space> {
 public:
  /// The form is built in place, and before any operand is moved from.
  template <class Make, class... Operands>
  WEFT_INLINE expression(internal_t, const Make& make, Operands&&... operands)
      : form_(make()), kept_(detail::joined(access::keep(std::forward<Operands>(operands))...)) {}

  expression(const expression&) = default;
  expression(expression&&) = default;
  /// Only a named expression can be replaced: `roll(a, 1, 0) = ...` would look like a write.
  expression& operator=(const expression&) & = default;
  expression& operator=(expression&&) & = default;
  ~expression() = default;

  /// A slice; or one element, which on the device is an expression of rank 0.
  template <index_like... Indices>
  auto operator()(Indices... indices) const {
    return detail::index_lazily(*this, indices...);
  }

  /// One element.
  template <integer... Indices>
  auto at(Indices... indices) const {
    static_assert(names_element<Form::static_rank, Indices...>,
                  "weft: at() needs one index for each axis");
    return (*this)(indices...);
  }

 private:
  friend struct access;
  friend typename expression::operand_base;

  WEFT_HD const shape_t<Form::static_rank>& own_shape() const { return form_.shape; }

  Form form_;
  Kept kept_;
};

}  // namespace weft::detail
