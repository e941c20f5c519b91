// Gaussian elimination with partial pivoting of a tridiagonal system, as a recurrence.
#pragma once

#include <cmath>
#include <cstdint>

#include <weft/core/outputs.hpp>
#include <weft/kernels/linalg/elements.hpp>
#include <weft/kernels/line_job.hpp>
#include <weft/runtime/fault.hpp>

namespace weft::detail {

/// Divides by one number. `exactly` gives every quotient that can be represented, so that equal
/// rows cancel. `roughly` is one product.
template <class T>
class pivot_divisor {
 public:
  WEFT_HD WEFT_INLINE explicit pivot_divisor(T pivot) : pivot_(pivot) {
#ifdef __CUDA_ARCH__
    // The next step waits for this, and a division has a branch for pivots that are refused anyway.
    if constexpr (std::same_as<T, float>) {
      asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse_) : "f"(pivot));
    } else {
      asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse_) : "d"(pivot));
    }
    const T error = math::fused(-pivot, inverse_, T{1});
    inverse_ = math::fused(std::same_as<T, float> ? error : math::fused(error, error, error),
                           inverse_, inverse_);
#else
    inverse_ = math::quotient(T{1}, pivot);
#endif
  }

  WEFT_HD WEFT_INLINE T roughly(T a) const { return math::multiply(a, inverse_); }

  WEFT_HD WEFT_INLINE T exactly(T a) const {
#ifdef __CUDA_ARCH__
    const T rough = roughly(a);
    return math::fused(math::fused(-rough, pivot_, a), inverse_, rough);
#else
    return math::quotient(a, pivot_);
#endif
  }

 private:
  T pivot_;
  T inverse_;
};

template <complex_number T>
class pivot_divisor<T> {
  using real = real_t<T>;

 public:
  WEFT_HD WEFT_INLINE explicit pivot_divisor(T pivot)
      : turn_(turn_of(pivot)), length_(math::multiply(pivot, turn_).re) {}

  WEFT_HD WEFT_INLINE T roughly(T a) const {
    return math::multiply(a, T{length_.roughly(turn_.re), length_.roughly(turn_.im)});
  }

  WEFT_HD WEFT_INLINE T exactly(T a) const {
    const T turned = math::multiply(a, turn_);
    return {length_.exactly(turned.re), length_.exactly(turned.im)};
  }

 private:
  /// The conjugate, times the power of two that brings it near 1.
  static WEFT_HD WEFT_INLINE T turn_of(T z) {
    const auto exponent = math::bits_of(detail::pivot_size(&z)) & math::exponent_mask<real>;
    return math::multiply(T{z.re, -z.im},
                          math::from_bits<real>(2 * math::bits_of(real{1}) - exponent));
  }

  T turn_;
  pivot_divisor<real> length_;
};

/// `T` is real or a `plain_complex`. Each step takes in one equation and eliminates one unknown.
///
/// In their own order the corners of a cyclic matrix would fill a column, whose elements can grow
/// exponentially in spite of pivoting. Taken from both ends in turn, the matrix is a band with two
/// diagonals on each side, where they cannot.
template <class T, bool Cyclic>
struct tridiagonal_recurrence {
  using real = real_t<T>;
  static constexpr bool from_both_ends = Cyclic;
  /// The diagonals on each side, and so the equations that wait for a later step.
  static constexpr int waiting = Cyclic ? 2 : 1;
  /// The unknowns after its own that an equation can have, once rows are exchanged.
  static constexpr int reach = 2 * waiting;

  using initial = T;
  /// The lower, main and upper diagonal, and the right side.
  using inputs = bundle<T, 4>;
  /// An unknown is the first of these, less the others times the unknowns after it.
  using kept = bundle<T, 1 + reach>;
  /// Those after so many are 0, unless rows were exchanged.
  static constexpr int usually_kept = 1 + waiting;
  /// The waiting equations; the smallest and the largest pivot; and for each waiting equation the
  /// size below which its first factor is lost.
  using state = outputs<bundle<T, waiting * (1 + reach)>, bundle<real, 2>, bundle<real, waiting>>;
  /// The latest unknowns, and those pivots.
  using back_state = outputs<bundle<T, reach>, bundle<real, 2>>;

  int64_t length;
  /// A factor that cancels to this share of itself is nothing but rounding.
  real noise;
  /// Throws for the number of a line and its `line_flaw`.
  fault_thrower fail;

  /// The first equations to wait say that unknowns before the line are 0.
  static WEFT_HD WEFT_INLINE state start(T /*initial*/) {
    bundle<T, waiting * (1 + reach)> rows{};
    WEFT_UNROLL(2)
    for (int r = 0; r < waiting; ++r) rows[r * (1 + reach) + 1 + r] = convert<T>(1);
    return {rows, {{1, 1}}, {}};
  }

  WEFT_HD WEFT_INLINE kept forward(state& s, const inputs& in, int64_t step) const {
    const auto only = [](bool condition, T value) { return math::select(condition, value, T{}); };
    const int64_t left = length - 1 - step;
    if constexpr (Cyclic) {
      // The neighbours on the line are two steps away, but adjacent where its halves join.
      const T back = math::select(step % 2 == 0, in[0], in[2]);
      const T ahead = math::select(step % 2 == 0, in[2], in[0]);
      const bool alone = length == 1;
      return eliminate(s, {{in[3], only(step > 1, back),
                            math::add(only(step == 1, back), only((left == 0) & !alone, ahead)),
                            math::add(in[1], only(alone, math::add(back, ahead))),
                            math::add(only((step == 0) & !alone, back), only(left == 1, ahead)),
                            only(left > 1, ahead)}});
    } else {
      return eliminate(s, {{in[3], only(step > 0, in[0]), in[1], only(left > 0, in[2])}});
    }
  }

  WEFT_HD WEFT_INLINE back_state turn(state s) const {
    const auto& pivots = item_at<1>(s.results);
    kept last[room_for(waiting)];
    if constexpr (Cyclic) last[1] = eliminate(s, {});
    last[0] = eliminate(s, {});
    back_state back{{}, pivots};
    if (pivot_flaw(pivots) != line_flaw::none)
      item_at<0>(back.results)[0] = convert<T>(not_a_number<real>);
    for (const kept& row : last) backward(back, row);
    return back;
  }

  static WEFT_HD WEFT_INLINE T backward(back_state& s, const kept& row) {
    auto& x = item_at<0>(s.results);
    const T result = x[waiting - 1];
    T next = row[0];
    WEFT_UNROLL(4)
    for (int c = reach - 1; c >= 0; --c) {
      next = less_product(next, row[1 + c], x[c]);
      x[c] = c > 0 ? x[c - 1] : next;
    }
    return result;
  }

  /// Whatever is not finite spreads to every unknown before it.
  static WEFT_HD WEFT_INLINE line_flaw flaw_of(const back_state& s) {
    const line_flaw found = pivot_flaw(item_at<1>(s.results));
    const bool finite = math::is_finite(size(item_at<0>(s.results)[0]));
    return found != line_flaw::none || finite ? found : line_flaw::non_finite;
  }

  static WEFT_HD WEFT_INLINE bool is_usual(const kept& row) {
    bool usual = true;
    WEFT_UNROLL(2)
    for (int c = usually_kept; c <= reach; ++c) usual &= size(row[c]) == 0;
    return usual;
  }

 private:
  /// The right side, and the factors from the unknown to eliminate on.
  using equation = bundle<T, 2 + reach>;

  static WEFT_HD WEFT_INLINE real size(T value) { return detail::pivot_size(&value); }

  /// Compilers vectorise this on any target, part by part, and for a single line they may branch.
  template <class U>
  static WEFT_HD WEFT_INLINE U pick(bool condition, U a, U b) {
    if constexpr (complex_number<U>) {
      return {condition ? a.re : b.re, condition ? a.im : b.im};
    } else {
      return condition ? a : b;
    }
  }

  static WEFT_HD WEFT_INLINE T less_product(T from, T a, T b) {
#ifdef __CUDA_ARCH__
    if constexpr (floating<T>) return math::fused(-a, b, from);
#endif
    return math::subtract(from, math::multiply(a, b));
  }

  static WEFT_HD WEFT_INLINE line_flaw pivot_flaw(const bundle<real, 2>& pivots) {
    // The inverse of a pivot must be a normal number too.
    const bool is_extreme = pivots[0] < smallest_normal<real> || pivots[1] > highest<real> / 8;
    line_flaw found = is_extreme ? line_flaw::out_of_range : line_flaw::none;
    found = math::is_finite(pivots[1]) ? found : line_flaw::non_finite;
    return math::is_equal(pivots[0], 0) ? line_flaw::singular : found;
  }

  WEFT_HD WEFT_INLINE kept eliminate(state& s, const equation& incoming) const {
    auto& rows = item_at<0>(s.results);
    auto& pivots = item_at<1>(s.results);
    equation all[room_for(waiting + 1)] = {};
    WEFT_UNROLL(10)
    for (int i = 0; i < waiting * (1 + reach); ++i) all[i / (1 + reach)][i % (1 + reach)] = rows[i];
    all[waiting] = incoming;
    real floors[room_for(waiting + 1)] = {};
    WEFT_UNROLL(2)
    for (int r = 0; r < waiting; ++r) floors[r] = item_at<2>(s.results)[r];
    equation& top = all[0];
    WEFT_UNROLL(2)
    for (int r = 1; r <= waiting; ++r) {
      const bool swaps = size(top[1]) < size(all[r][1]);
      WEFT_UNROLL(6)
      for (int c = 0; c < 2 + reach; ++c) {
        const T other = all[r][c];
        all[r][c] = pick(swaps, top[c], other);
        top[c] = pick(swaps, other, top[c]);
      }
      const real other = floors[r];
      floors[r] = pick(swaps, floors[0], other);
      floors[0] = pick(swaps, other, floors[0]);
    }
    const real pivot = pick(size(top[1]) < floors[0], real{0}, size(top[1]));
    pivots = {
        {pick(pivot < pivots[0], pivot, pivots[0]), pick(pivots[1] < pivot, pivot, pivots[1])}};
    const pivot_divisor<T> divided(top[1]);
    kept result;
    WEFT_UNROLL(5)
    for (int c = 0; c <= reach; ++c) {
      const int from = c == 0 ? 0 : c + 1;
      result[c] = divided.roughly(top[from]);
      WEFT_UNROLL(2)
      for (int r = 1; r <= waiting; ++r) {
        rows[(r - 1) * (1 + reach) + c] =
            less_product(all[r][from], divided.exactly(all[r][1]), top[from]);
      }
    }
    WEFT_UNROLL(2)
    for (int r = 1; r <= waiting; ++r) {
      // A multiple of a lost factor is lost too.
      const real inherited = pick(size(all[r][1]) < floors[r], floors[r], real{0});
      item_at<2>(s.results)[r - 1] = noise * size(all[r][2]) + inherited * size(result[1]);
    }
    return result;
  }
};

}  // namespace weft::detail
