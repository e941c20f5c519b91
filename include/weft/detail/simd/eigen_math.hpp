// Eigen's generic algorithms on weft's packet: the only file that calls Eigen::internal.
//
// Eigen turns its own packets off under nvcc, so `packet` is made a back end of Eigen's. It serves
// ordinary arguments only: the callers discard the other lanes, whatever they hold.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <type_traits>

#include <weft/detail/simd/eigen_core.hpp>
#include <weft/detail/simd/packet.hpp>

namespace Eigen::internal {

template <class T, std::size_t Bytes, bool Fused>
struct unpacket_traits<weft::detail::simd::packet<T, Bytes, Fused>> {
  using type = T;
  using half = weft::detail::simd::packet<T, Bytes, Fused>;
  static constexpr int size = half::size;
  static constexpr int alignment = Bytes;
};

// Argument-dependent lookup cannot find a primitive that takes no packet.
#define WEFT_FROM_BITS(...)                                                   \
  template <>                                                                 \
  EIGEN_DEVICE_FUNC inline weft::detail::simd::__VA_ARGS__ pset1frombits(     \
      weft::detail::simd::__VA_ARGS__::word bits) {                           \
    return __builtin_bit_cast(weft::detail::simd::__VA_ARGS__::scalar, bits); \
  }
WEFT_FROM_BITS(packet<float>)
WEFT_FROM_BITS(packet<double>)
#undef WEFT_FROM_BITS

}  // namespace Eigen::internal

namespace weft::detail::simd {

// Eigen finds these by argument-dependent lookup. Its defaults serve for + - * / and broadcasts.
// clang-format off
template <any_packet P> P pmadd(const P& a, const P& b, const P& c) {
  return multiply_add(a, b, c);
}
template <any_packet P> P pand(const P& a, const P& b) { return a & b; }
template <any_packet P> P por(const P& a, const P& b) { return a | b; }
template <any_packet P> P pmin(const P& a, const P& b) { return min(a, b); }
template <any_packet P> P pmax(const P& a, const P& b) { return max(a, b); }
template <any_packet P> P pcmp_eq(const P& a, const P& b) { return equal(a, b); }
template <any_packet P> P pcmp_lt(const P& a, const P& b) { return a < b; }
template <any_packet P> P pcmp_lt_or_nan(const P& a, const P& b) {
  return ~(b <= a);
}
template <any_packet P> P pselect(const P& mask, const P& a, const P& b) {
  return select(mask, a, b);
}
template <any_packet P> P pzero(const P&) { return typename P::scalar{0}; }
template <any_packet P> P pabs(const P& a) { return abs(a); }
template <any_packet P> P pfloor(const P& a) { return round<rounding::down>(a); }
// clang-format on

/// Eigen asks this only to branch for extreme arguments. Never branching also keeps every lane
/// independent of its neighbours.
template <any_packet P>
bool predux_any(const P& /*extreme*/) {
  return false;
}

/// `a * 2^exponent`, where that power is a normal number.
template <class T>
packet<T> pldexp(const packet<T>& a, const packet<T>& exponent) {
  constexpr T bias = std::numeric_limits<T>::max_exponent - 1;
  return a * ((exponent + (integer_shift<T> + bias)) << fraction_bits<T>);
}
template <class T>
packet<T> pldexp_fast(const packet<T>& a, const packet<T>& exponent) {
  return pldexp(a, exponent);
}

/// Splits a positive normal number into a fraction in [1/2, 1) and an exponent.
template <class T>
packet<T> pfrexp(const packet<T>& a, packet<T>& exponent) {
  constexpr T bias = std::numeric_limits<T>::max_exponent - 2;
  const packet<T> shifted = (a >> fraction_bits<T>) | integer_shift<T>;
  exponent = shifted - (integer_shift<T> + bias);
  return packet<T>::bitwise([](auto u) { return u & ~math::exponent_mask<T>; }, a) | T{0.5};
}

/// For arguments whose result is a normal number with a factor of two to spare.
template <class T>
packet<T> eigen_exp(const packet<T>& x) {
  if constexpr (std::is_same_v<T, float>)
    return Eigen::internal::pexp_float(x);
  else
    return Eigen::internal::pexp_double(x);
}

/// For positive normal arguments.
template <class T>
packet<T> eigen_log(const packet<T>& x) {
  if constexpr (std::is_same_v<T, float>)
    return Eigen::internal::plog_float(x);
  else
    return Eigen::internal::plog_double(x);
}

/// The polynomial with these coefficients, highest power first.
template <class T, std::size_t Count>
packet<T> polynomial(const packet<T>& x, const std::array<T, Count>& coefficients) {
  constexpr int degree = static_cast<int>(Count) - 1;
  return Eigen::internal::ppolevl<packet<T>, degree>::run(x, coefficients.data());
}

}  // namespace weft::detail::simd
