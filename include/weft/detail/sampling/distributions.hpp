// From random words to values. Users' results rest on this mapping, which docs/reference/random.md
// states, so no bit of it may change.
//
// A distribution turns `words` words into a sample of `parts` numbers of type `part`. Each is an
// element, or half of a complex one.
#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

#include <weft/core/error.hpp>
#include <weft/detail/sampling/philox.hpp>
#include <weft/detail/sampling/portable_math.hpp>

namespace weft::detail::sampling {

__extension__ using int128 = __int128;
__extension__ using uint128 = unsigned __int128;

template <class T>
inline constexpr int parts_in = complex_number<T> ? 2 : 1;

template <class T>
inline constexpr int words_in = sizeof(T) > sizeof(std::uint32_t) ? 2 : 1;

/// As many words as `Bits` holds, the lowest first.
template <class Bits>
WEFT_HD WEFT_INLINE Bits joined_words(const std::uint32_t* from) {
  if constexpr (words_in<Bits> == 1) {
    return from[0];
  } else {
    return from[0] | Bits{from[1]} << word_bits;
  }
}

/// The top `Count` of `bits` as a number below 1. It goes through `int32_t`, the one type that
/// every vector unit converts.
template <floating T, int Count = std::numeric_limits<T>::digits, class Bits>
WEFT_HD WEFT_INLINE T fraction(Bits bits) {
  constexpr int width = words_in<Bits> * word_bits;
  constexpr int taken = Count < word_bits ? Count : word_bits - 1;
  constexpr T scale = 1 / static_cast<T>(std::uint32_t{1} << taken);
  const auto top = static_cast<T>(static_cast<std::int32_t>(bits >> (width - taken)));
  // The products are exact, so it does not matter whether they are fused.
  if constexpr (taken == Count) {
    return top * scale;
  } else {
    return (top + sampling::fraction<T, Count - taken>(bits << taken)) * scale;
  }
}

template <class T>
class uniform {
 public:
  using part = real_t<T>;
  static constexpr int parts = parts_in<T>;
  static constexpr int words = parts * words_in<part>;

  uniform(double low, double high)
      : low_(static_cast<part>(low)),
        width_(static_cast<part>(high) - low_),
        last_(std::nextafter(static_cast<part>(high), low_)) {
    if (!math::is_at_most(low, high) || !math::is_finite(width_)) {
      fail<value_error>("uniform: from ", low, " to ", high, " is not a finite, rising range of ",
                        type_name<part>());
    }
  }

  WEFT_HD WEFT_INLINE void operator()(const std::uint32_t* from, part* to, unfused times) const {
    to[0] = one(from, times);
    if constexpr (parts == 2) to[1] = one(from + words_in<part>, times);
  }

 private:
  WEFT_HD WEFT_INLINE part one(const std::uint32_t* from, unfused times) const {
    const part value =
        low_ + times(width_, fraction<part>(joined_words<math::wrapping_t<part>>(from)));
    return math::select(value < last_, value, last_);
  }

  part low_;
  part width_;
  /// Rounding could otherwise reach the upper bound.
  part last_;
};

/// Box and Muller's method.
template <class T>
class normal {
 public:
  using part = real_t<T>;
  static constexpr int parts = 2;
  static constexpr int words = parts * words_in<part>;

  template <class Mean>
  normal(Mean mean, double deviation)
      : scale_(static_cast<part>(complex_number<T> ? deviation * (std::numbers::sqrt2 / 2)
                                                   : deviation)) {
    const auto centre = convert<plain_complex<part>>(to_plain(mean));
    means_ = {centre.re, complex_number<T> ? centre.im : centre.re};
    if (!math::is_finite(centre.re) || !math::is_finite(centre.im) || !math::is_finite(scale_) ||
        deviation < 0) {
      fail<value_error>("normal: the mean ", +mean, " and the deviation ", deviation,
                        " must be finite in ", type_name<T>(), ", and the deviation not negative");
    }
  }

  WEFT_HD WEFT_INLINE void operator()(const std::uint32_t* from, part* to, unfused times) const {
    on_circle(sampling::rounded_root(squared_radius(from, times)), from, to, times);
  }

  // The two halves are apart for the host, whose compilers do not vectorise a loop with a root.

  static WEFT_HD WEFT_INLINE part squared_radius(const std::uint32_t* from, unfused times) {
    // More bits than a float holds make its small values finer, and so the tails longer.
    constexpr int used = std::same_as<part, float> ? 31 : 53;
    const bits odd = joined_words<bits>(from) | bits{1} << (width - used);
    const part log = sampling::logarithm(fraction<part, used>(odd), times);
    return std::fabs(log + log);
  }

  WEFT_HD WEFT_INLINE void on_circle(part radius, const std::uint32_t* from, part* to,
                                     unfused times) const {
    // The top two bits choose a quarter of the circle, and the rest a point on it.
    const bits turn = joined_words<bits>(from + words_in<part>);
    const bool swaps = (turn >> (width - 1)) != 0;
    const bool negates = (turn >> (width - 2) & 1) != 0;
    const auto [cosine, sine] = sampling::direction(
        times(fraction<part>(turn << 2) - part{0.5}, part{std::numbers::pi_v<part> / 2}), times);
    const part length = math::select(negates, -radius, radius);
    to[0] = means_.re + times(scale_, times(length, math::select(swaps, sine, cosine)));
    to[1] = means_.im + times(scale_, times(length, math::select(swaps, cosine, sine)));
  }

 private:
  using bits = math::wrapping_t<part>;
  static constexpr int width = words_in<part> * word_bits;

  plain_complex<part> means_{};
  part scale_;
};

/// Scales a fraction of twice the bits of the widest range, which leaves too little bias to reject.
template <class T>
class integers {
  using bits = math::wrapping_t<T>;

 public:
  using part = T;
  static constexpr int parts = 1;
  static constexpr int words = 2 * words_in<T>;

  template <class Low, class High>
  integers(Low low, High high, bool endpoint) {
    const int128 last = int128{high} - (endpoint ? 0 : 1);
    if (int128{low} < int128{lowest<T>} || last < int128{low} || last > int128{highest<T>}) {
      fail<value_error>("integers: [", +low, ", ", +high, endpoint ? "]" : ")",
                        last < int128{low} ? " is empty" : " does not fit ",
                        last < int128{low} ? "" : type_name<T>());
    }
    low_ = static_cast<bits>(int128{low});
    span_ = static_cast<bits>(last - int128{low});
  }

  WEFT_HD WEFT_INLINE void operator()(const std::uint32_t* from, T* to, unfused) const {
    using wide = std::conditional_t<words_in<T> == 1, std::uint64_t, uint128>;
    constexpr int width = words_in<T> * word_bits;
    // The number of values, `span_ + 1`, may not fit `bits`.
    const auto times_count = [this](bits x) { return wide{x} * span_ + x; };
    const wide scaled = times_count(joined_words<bits>(from + words_in<T>)) +
                        (times_count(joined_words<bits>(from)) >> width);
    to[0] = static_cast<T>(low_ + static_cast<bits>(scaled >> width));
  }

 private:
  bits low_ = 0;
  bits span_ = 0;
};

}  // namespace weft::detail::sampling
