// What the matrix-free methods are given: an operator in either form, and options to check.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include <weft/linalg/krylov/arrays.hpp>

namespace weft::detail::krylov {

inline constexpr std::int64_t default_max_iterations = 100'000;

/// What `std::bind` makes ignores a second argument, and is told apart by its result.
template <class Apply, class V>
concept writing_operator = std::invocable<Apply&, const V&, V&> &&
                           (std::is_void_v<std::invoke_result_t<Apply&, const V&, V&>> ||
                            !std::invocable<Apply&, const V&>);

/// Callable as `apply(x, y)` or as `y = apply(x)`.
template <class Apply, class V>
concept operator_on = writing_operator<Apply, V> || std::invocable<Apply&, const V&>;

template <class V, class Other>
void check_shape(const char* operation, const char* what, const V& x, const Other& other) {
  if constexpr (array_like<V>) {
    if (other.shape() != x.shape()) {
      fail<shape_error>(operation, ": ", what, " has shape ", other.shape(), ", not ", x.shape());
    }
  }
}

/// Refuses a vector that holds something beside its elements which an operator would read.
template <class V>
void check_argument(const char* operation, const char* what, const V& v) {
  if constexpr (requires { flat_elements<V>::check_rest(operation, what, v); }) {
    flat_elements<V>::check_rest(operation, what, v);
  }
}

inline constexpr auto operator_result = "the operator's result";

/// Sets `y`, which has the shape of `x`, to the image of `x`.
template <class V, operator_on<V> Apply>
void apply_into(const char* operation, Apply& apply, const V& x, V& y,
                const char* what = operator_result) {
  if constexpr (writing_operator<Apply, V>) {
    apply(x, y);
    krylov::check_shape(operation, what, x, y);
  } else {
    auto&& result = apply(x);
    krylov::check_shape(operation, what, x, result);
    y = std::forward<decltype(result)>(result);
  }
}

/// The image of `x`, as a new vector.
template <class V, operator_on<V> Apply>
V image(const char* operation, Apply& apply, const V& x) {
  if constexpr (writing_operator<Apply, V>) {
    V y = krylov::blank_like(x);
    krylov::apply_into(operation, apply, x, y);
    return y;
  } else {
    auto&& result = apply(x);
    krylov::check_shape(operation, operator_result, x, result);
    return V(std::forward<decltype(result)>(result));
  }
}

inline void check_at_least(const char* operation, const char* option, std::int64_t value,
                           std::int64_t least) {
  if (value < least) {
    fail<value_error>(operation, ": ", option, " is ", value, ", and must be at least ", least);
  }
}

/// The tolerance that was given, or else the precision of `V` to this `power`.
template <class V>
double checked_tolerance(const char* operation, std::optional<double> given, double power) {
  const double tolerance = given.value_or(std::pow(epsilon<V>, power));
  if (!math::is_finite(tolerance) || tolerance < 0) {
    fail<value_error>(operation, ": tolerance is ", tolerance,
                      ", and must be finite and not negative");
  }
  return tolerance;
}

}  // namespace weft::detail::krylov
