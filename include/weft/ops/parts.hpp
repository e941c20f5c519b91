// The parts of a complex number. They take real numbers too.
#pragma once

#include <cmath>
#include <type_traits>

#include <weft/detail/math/real.hpp>
#include <weft/ops/apply.hpp>

namespace weft {
namespace op {

/// The real part.
struct real : detail::giving_real<detail::promoting> {
  WEFT_HD auto operator()(auto a) const { return detail::convert<detail::real_t<decltype(a)>>(a); }
};

/// The imaginary part.
struct imag : detail::giving_real<detail::promoting> {
  template <class T>
  WEFT_HD auto operator()([[maybe_unused]] T a) const {
    if constexpr (detail::complex_number<T>) {
      return a.imag();
    } else {
      return T{0};
    }
  }
};

/// The complex conjugate.
struct conj : detail::counting {
  template <class T>
  WEFT_HD T operator()(T a) const {
    if constexpr (detail::complex_number<T>) {
      return T{a.real(), detail::math::negate(a.imag())};
    } else {
      return a;
    }
  }
};

/// The angle from the positive real axis, from -pi to pi: NumPy's `angle`.
struct arg : detail::giving_real<detail::real_math> {
  template <class... Ts>
  using common =
      std::conditional_t<detail::among<bool, Ts...>, double, type_promote_t<float, Ts...>>;
  WEFT_HD auto operator()(auto a) const { return std::atan2(imag{}(a), real{}(a)); }
};

}  // namespace op

WEFT_FUNCTION(real, 1)
WEFT_FUNCTION(imag, 1)
WEFT_FUNCTION(conj, 1)
WEFT_FUNCTION(arg, 1)

}  // namespace weft
