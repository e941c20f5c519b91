// What a scan accumulates: a `state` that elements `enter` and `leave`, and that `join`s in order.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include <weft/core/convert.hpp>
#include <weft/detail/math/complex.hpp>

namespace weft::detail {

template <class T>
struct unscaled_rule {
  using value_type = T;
  using state = plain_t<T>;
  static WEFT_HD state enter(state value) { return value; }
  static WEFT_HD state leave(state value) { return value; }
};

template <class T>
struct running_sum : unscaled_rule<T> {
  using state = plain_t<T>;
  /// Negative zero is the one that changes no float.
  static WEFT_HD state neutral() {
    if constexpr (complex_number<T>) {
      return {real_t<T>{-0.0}, real_t<T>{-0.0}};
    } else {
      return static_cast<T>(-0.0);
    }
  }
  static WEFT_HD state join(state a, state b) { return math::add(a, b); }
};

template <class T>
struct running_product : unscaled_rule<T> {
  using state = plain_t<T>;
  static WEFT_HD state neutral() { return convert<state>(1); }
  static WEFT_HD state join(state a, state b) { return math::multiply(a, b); }
};

/// A product with its exponent apart. A parallel scan multiplies stretches from the middle of a
/// line, which may overflow where no running product does: 0, 1, 2, ... would give NaN.
template <class T>
struct scaled_product {
  using value_type = T;
  struct state {
    plain_t<T> fraction;
    std::int64_t exponent;
  };

  static WEFT_HD state neutral() { return {convert<plain_t<T>>(1), 0}; }

  static WEFT_HD state enter(plain_t<T> value) {
    real_t<T> size = convert<real_t<T>>(value);
    if constexpr (complex_number<T>) size = std::fmax(std::fabs(size), std::fabs(value.imag()));
    int exponent = 0;
    if (math::is_finite(size)) static_cast<void>(std::frexp(size, &exponent));
    return {shifted(value, -exponent), exponent};
  }

  static WEFT_HD state join(state a, state b) {
    state product = enter(math::multiply(a.fraction, b.fraction));
    product.exponent += a.exponent + b.exponent;
    return product;
  }

  static WEFT_HD plain_t<T> leave(state product) {
    constexpr std::int64_t past_range = 1 << 12;
    const std::int64_t below = product.exponent < past_range ? product.exponent : past_range;
    return shifted(product.fraction, static_cast<int>(below > -past_range ? below : -past_range));
  }

 private:
  static WEFT_HD plain_t<T> shifted(plain_t<T> value, int exponent) {
    if constexpr (complex_number<T>) {
      return {std::ldexp(value.real(), exponent), std::ldexp(value.imag(), exponent)};
    } else {
      return std::ldexp(value, exponent);
    }
  }
};

template <class Rule>
inline constexpr bool is_inexact_product = false;
template <class T>
inline constexpr bool is_inexact_product<running_product<T>> = !integer<T>;

}  // namespace weft::detail
