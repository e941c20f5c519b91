// A short vector by value: the state at one point.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/tuple.hpp>

namespace weft {

/// `N` values of one element type, as in `bundle<double, 3>{x, y, z}`. Integers wrap.
template <class T, int N>
struct bundle {
  static_assert(detail::element<T> && N > 0,
                "weft: a bundle holds one or more values of an element type");
  using value_type = T;

  T values[detail::room_for(N)];

  static WEFT_HD constexpr int size() { return N; }

  /// One value, unchecked.
  template <std::integral I>
  WEFT_HD WEFT_INLINE constexpr T& operator[](I index) {
    return values[index];
  }
  template <std::integral I>
  WEFT_HD WEFT_INLINE constexpr const T& operator[](I index) const {
    return values[index];
  }

  /// For `const auto [x, y, z] = b`.
  template <std::size_t I>
  WEFT_HD WEFT_INLINE constexpr T get() const {
    return values[I];
  }

  WEFT_HD WEFT_INLINE constexpr bundle& operator+=(const bundle& b) { return *this = *this + b; }
  WEFT_HD WEFT_INLINE constexpr bundle& operator-=(const bundle& b) { return *this = *this - b; }
  template <detail::element Factor>
  WEFT_HD WEFT_INLINE constexpr bundle& operator*=(Factor factor) {
    return *this = *this * factor;
  }
  template <detail::element Factor>
  WEFT_HD WEFT_INLINE constexpr bundle& operator/=(Factor factor) {
    return *this = *this / factor;
  }
};

template <class T, std::same_as<T>... Rest>
WEFT_HD bundle(T, Rest...) -> bundle<T, 1 + int{sizeof...(Rest)}>;

namespace detail {

template <class T>
inline constexpr bool is_bundle = false;
template <class T, int N>
inline constexpr bool is_bundle<bundle<T, N>> = true;

template <class T, int N>
struct on_device<bundle<T, N>> {
  using type = bundle<to_cuda_t<T>, N>;
};

template <int N>
using indices_below = std::make_index_sequence<static_cast<std::size_t>(N)>;

/// `a Sign b`, for `+`, `-`, `*` and `/`. A product with a real number keeps that one real.
WEFT_ANY_SPACE
template <char Sign, class T, class U>
WEFT_HD WEFT_INLINE constexpr T member_of_result(T a, U b) {
  using left = std::conditional_t<integer<T>, std::uint64_t, T>;
  using right = std::conditional_t<complex_number<U>, left, real_t<left>>;
  const auto x = static_cast<left>(a);
  const auto y = static_cast<right>(b);
  if constexpr (Sign == '+') return static_cast<T>(x + y);
  if constexpr (Sign == '-') return static_cast<T>(x - y);
  if constexpr (Sign == '*') return static_cast<T>(x * y);
  if constexpr (Sign == '/') return static_cast<T>(x / y);
}

/// Spelled out for each member: a loop inside a point function can keep it from being vectorised.
template <char Sign, class T, int N, class B, std::size_t... Is>
WEFT_HD WEFT_INLINE constexpr bundle<T, N> member_by_member(const bundle<T, N>& a, const B& b,
                                                            std::index_sequence<Is...>) {
  static_assert(!std::same_as<T, bool>, "weft: a bundle of bool has no arithmetic");
  if constexpr (is_bundle<B>) {
    return {{detail::member_of_result<Sign>(a.values[Is], b.values[Is])...}};
  } else {
    static_assert(
        kind_of<B> <= kind_of<T>,
        "weft: this factor is of a higher kind (complex, float, integer) than the bundle");
    static_assert(Sign != '/' || !integer<T>, "weft: a bundle of integers cannot be divided");
    return {{detail::member_of_result<Sign>(a.values[Is], b)...}};
  }
}

}  // namespace detail

template <class T, int N>
WEFT_HD WEFT_INLINE constexpr bundle<T, N> operator+(const bundle<T, N>& a, const bundle<T, N>& b) {
  return detail::member_by_member<'+'>(a, b, detail::indices_below<N>{});
}

template <class T, int N>
WEFT_HD WEFT_INLINE constexpr bundle<T, N> operator-(const bundle<T, N>& a, const bundle<T, N>& b) {
  return detail::member_by_member<'-'>(a, b, detail::indices_below<N>{});
}

template <class T, int N, detail::element Factor>
WEFT_HD WEFT_INLINE constexpr bundle<T, N> operator*(const bundle<T, N>& a, Factor factor) {
  return detail::member_by_member<'*'>(a, factor, detail::indices_below<N>{});
}

template <class T, int N, detail::element Factor>
WEFT_HD WEFT_INLINE constexpr bundle<T, N> operator/(const bundle<T, N>& a, Factor factor) {
  return detail::member_by_member<'/'>(a, factor, detail::indices_below<N>{});
}

template <detail::element Factor, class T, int N>
WEFT_HD WEFT_INLINE constexpr bundle<T, N> operator*(Factor factor, const bundle<T, N>& a) {
  return a * factor;
}

template <class T, int N>
WEFT_HD WEFT_INLINE constexpr bundle<T, N> operator-(const bundle<T, N>& a) {
  return a * -1;
}

}  // namespace weft

template <class T, int N>
struct std::tuple_size<weft::bundle<T, N>>
    : std::integral_constant<std::size_t, static_cast<std::size_t>(N)> {};

template <std::size_t I, class T, int N>
struct std::tuple_element<I, weft::bundle<T, N>> {
  using type = T;
};
