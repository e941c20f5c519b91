// Eigen's generic algorithms on weft's packet: the only file that calls Eigen::internal.
//
// Eigen turns its own packets off under nvcc, so `packet` and `lane` are made back ends of Eigen's.
// They serve ordinary arguments only: the callers bring the others into range, or discard them.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <type_traits>

#include <weft/detail/simd/eigen_core.hpp>
#include <weft/detail/simd/lane.hpp>
#include <weft/detail/simd/packet.hpp>

namespace Eigen::internal {

template <class T, std::size_t Bytes, bool Fused>
struct unpacket_traits<weft::detail::simd::packet<T, Bytes, Fused>> {
  using type = T;
  using half = weft::detail::simd::packet<T, Bytes, Fused>;
  static constexpr int size = half::size;
  static constexpr int alignment = Bytes;
};

template <class T, bool Fused>
struct unpacket_traits<weft::detail::simd::lane<T, Fused>> {
  using type = T;
  using half = weft::detail::simd::lane<T, Fused>;
  static constexpr int size = 1;
  static constexpr int alignment = alignof(T);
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
WEFT_FROM_BITS(lane<float>)
WEFT_FROM_BITS(lane<double>)
#undef WEFT_FROM_BITS

}  // namespace Eigen::internal

namespace weft::detail::simd {

template <class P>
concept any_packet = among<P, packet<typename P::scalar>, lane<typename P::scalar>>;

/// Eigen 3.4 takes a minimum or a maximum only to clamp its first operand, which the callers have
/// brought into range already. On a lane those clamps are a third of the time of `exp`.
inline constexpr bool needs_clamps = EIGEN_VERSION_AT_LEAST(3, 4, 90);

// Eigen finds these by argument-dependent lookup. Its defaults serve for + - * / and broadcasts.
// clang-format off
template <any_packet P> P pmadd(const P& a, const P& b, const P& c) {
  return multiply_add(a, b, c);
}
template <any_packet P> P pand(const P& a, const P& b) { return a & b; }
template <any_packet P> P por(const P& a, const P& b) { return a | b; }
template <any_packet P> P pmin(const P& a, const P& b) { return needs_clamps ? min(a, b) : a; }
template <any_packet P> P pmax(const P& a, const P& b) { return needs_clamps ? max(a, b) : a; }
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
template <any_packet P>
P pldexp(const P& a, const P& exponent) {
  using scalar = typename P::scalar;
  constexpr scalar bias = std::numeric_limits<scalar>::max_exponent - 1;
  return a * ((exponent + (integer_shift<scalar> + bias)) << fraction_bits<scalar>);
}
template <any_packet P>
P pldexp_fast(const P& a, const P& exponent) {
  return pldexp(a, exponent);
}

/// Splits a positive normal number into a fraction in [1/2, 1) and an exponent.
template <any_packet P>
P pfrexp(const P& a, P& exponent) {
  using scalar = typename P::scalar;
  constexpr scalar bias = std::numeric_limits<scalar>::max_exponent - 2;
  const P shifted = (a >> fraction_bits<scalar>) | integer_shift<scalar>;
  exponent = shifted - (integer_shift<scalar> + bias);
  constexpr auto fraction_mask =
      __builtin_bit_cast(scalar, (typename P::word{1} << fraction_bits<scalar>)-1);
  return (a & fraction_mask) | scalar{0.5};
}

/// For arguments whose result is a normal number with a factor of two to spare.
template <any_packet P, class T = typename P::scalar>
[[gnu::flatten]] WEFT_INLINE P eigen_exp(const P& x) {
  if constexpr (std::is_same_v<T, float>)
    return Eigen::internal::pexp_float(x);
  else
    return Eigen::internal::pexp_double(x);
}

/// For any argument but a positive subnormal one.
template <any_packet P, class T = typename P::scalar>
[[gnu::flatten]] WEFT_INLINE P eigen_log(const P& x) {
  if constexpr (std::is_same_v<T, float>)
    return Eigen::internal::plog_float(x);
  else
    return Eigen::internal::plog_double(x);
}

/// The polynomial with these coefficients, highest power first.
template <any_packet P, class T, std::size_t Count>
WEFT_INLINE P polynomial(const P& x, const std::array<T, Count>& coefficients) {
  constexpr int degree = static_cast<int>(Count) - 1;
  return Eigen::internal::ppolevl<P, degree>::run(x, coefficients.data());
}

}  // namespace weft::detail::simd
