// One number with the operations of a packet, each of which gives the packet's bits.
//
// They are plain scalar code without a branch, so a compiler can vectorise a loop that uses them.
#pragma once

#include <cmath>

#include <weft/core/ieee.hpp>
#include <weft/detail/math/real.hpp>
#include <weft/detail/simd/packet.hpp>

namespace weft::detail::simd {

/// It holds bits and not a `T`, since a mask is a NaN, which fast maths may assume away.
template <class T, bool Fused = has_fma>
class lane {
 public:
  using scalar = T;
  using word = math::bits_t<T>;
  static constexpr int size = 1;

  lane() = default;
  lane(T number) : bits_(__builtin_bit_cast(word, number)) {}
  T value() const { return math::from_bits<T>(bits_); }

  static lane load(const T* from) { return *from; }
  void store(T* to) const { *to = value(); }

  friend lane operator+(lane a, lane b) { return math::add(a.value(), b.value()); }
  friend lane operator-(lane a, lane b) { return math::subtract(a.value(), b.value()); }
  friend lane operator-(lane a) { return -a.value(); }
  friend lane operator/(lane a, lane b) { return math::quotient(a.value(), b.value()); }
  /// Adding -0 changes no product, and leaves none for the compiler to fuse into the next sum.
  friend lane operator*(lane a, lane b) {
    if constexpr (Fused && !WEFT_RELAXED_MATH) return multiply_add(a, b, -T{0});
    return math::multiply(a.value(), b.value());
  }
  friend lane multiply_add(lane a, lane b, lane c) {
    if constexpr (Fused) {
      return math::fused(a.value(), b.value(), c.value());
    } else {
      return a * b + c;
    }
  }
  friend lane sqrt(lane a) { return math::root(a.value()); }

  friend lane operator&(lane a, lane b) { return of_bits(a.bits_ & b.bits_); }
  friend lane operator|(lane a, lane b) { return of_bits(a.bits_ | b.bits_); }
  friend lane operator^(lane a, lane b) { return of_bits(a.bits_ ^ b.bits_); }
  friend lane operator~(lane a) { return of_bits(~a.bits_); }
  friend lane operator<<(lane a, int n) { return of_bits(a.bits_ << n); }
  friend lane operator>>(lane a, int n) { return of_bits(a.bits_ >> n); }
  friend lane sign_bit(lane a) { return of_bits(a.bits_ & math::sign_mask<T>); }
  friend lane abs(lane a) { return of_bits(a.bits_ & ~math::sign_mask<T>); }

  friend lane operator<(lane a, lane b) { return mask_of(a.value() < b.value(), a, b); }
  friend lane operator<=(lane a, lane b) { return mask_of(a.value() <= b.value(), a, b); }
  friend lane equal(lane a, lane b) { return mask_of(a.value() == math::pinned(b.value()), a, b); }
  friend lane select(lane mask, lane a, lane b) { return (mask & a) | (~mask & b); }
  friend lane min(lane a, lane b) { return select(a < b, a, b); }
  friend lane max(lane a, lane b) { return select(b < a, a, b); }

 private:
  static lane of_bits(word bits) {
    lane x;
    x.bits_ = bits;
    return x;
  }

  static word all_if(bool condition) { return condition ? ~word{0} : word{0}; }

  // Under fast maths a comparison may hold for NaN.
  static lane mask_of(bool holds, lane a, lane b) {
    if constexpr (!WEFT_RELAXED_MATH) return of_bits(all_if(holds));
    return of_bits(all_if(holds) & all_if(!math::is_nan(a.value())) &
                   all_if(!math::is_nan(b.value())));
  }

  word bits_;
};

/// Of the C library's roundings GCC vectorises only `rint`, unless told that nothing traps.
template <rounding Mode, class T>
WEFT_INLINE lane<T> round(const lane<T>& x) {
  return round_from_nearest<Mode, lane<T>>(x, std::rint(x.value()));
}

}  // namespace weft::detail::simd
