// The work between the products of a matrix exponential, as steps for either space.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include <weft/detail/math/complex_functions.hpp>
#include <weft/kernels/linalg/checks.hpp>

namespace weft::detail {

/// The places of the 1-norms of a matrix and of its two sides of the diagonal. Each is kept as the
/// bits of a double, which rise with its value and are highest for a NaN.
inline constexpr int whole_norm = 0, norm_above = 1, norm_below = 2, norm_parts = 3;

/// The places in a matrix's plan: its squarings, and whether it is either kind of triangular.
inline constexpr int planned_squarings = 0, planned_lower = 1, planned_upper = 2, plan_parts = 3;

/// Raises a row-major matrix's norms to those of one column, and writes its magnitudes unless there
/// is no place for them.
template <class T>
struct column_norm_step {
  matrices<T> a;
  unsigned long long* norms;
  double* magnitudes;

  WEFT_HD void operator()(int64_t at) const {
    const int64_t index = at / a.rows;
    const int64_t j = at % a.rows;
    double above = 0;
    double diagonal = 0;
    double below = 0;
    for (int64_t i = 0; i < a.columns; ++i) {
      const T* const element = a[index] + i * a.rows + j;
      const double size = detail::modulus_at(element);
      if (magnitudes != nullptr) magnitudes[element - a.data] = size;
      above += i < j ? size : 0;
      diagonal += i == j ? size : 0;
      below += i > j ? size : 0;
    }
    unsigned long long* const own = norms + index * norm_parts;
    raise_word(own + whole_norm, __builtin_bit_cast(unsigned long long, above + diagonal + below));
    raise_word(own + norm_above, __builtin_bit_cast(unsigned long long, above));
    raise_word(own + norm_below, __builtin_bit_cast(unsigned long long, below));
  }
};

/// The norm up to which the backward error of the Pade approximant of degree 9 is below a double's
/// rounding.
inline constexpr double pade_reach = 2.097847961257068;
/// That error's series starts with this power over this divisor.
inline constexpr int pade_error_power = 19;
inline constexpr double pade_error_divisor = 5914384781877411840000.0;

/// Writes a matrix's plan, its scale and the square of that, and raises `most` to its squarings.
/// `norms` has those of all matrices, then of their powers 6 and 8, then of the error's power of
/// their magnitudes.
template <class Real>
struct plan_squarings_step {
  const unsigned long long* norms;
  int64_t count;
  int* plans;
  Real* scales;
  Real* squares;
  unsigned long long* most;

  WEFT_HD double norm(int slot, int64_t index, int part = whole_norm) const {
    return __builtin_bit_cast(double, norms[(slot * count + index) * norm_parts + part]);
  }

  WEFT_HD double halvings(int64_t index) const {
    const double own = norm(0, index);
    if (own <= pade_reach) return 0;
    // For a norm that overflowed: it is a sum of far fewer than 2^16 numbers near the largest.
    constexpr double widest = std::numeric_limits<Real>::max_exponent + 16;
    const double enough = std::fmin(std::log2(own / pade_reach), widest);
    if (!math::is_finite(own + norm(1, index) + norm(2, index) + norm(3, index))) return enough;
    const double for_truncation =
        std::fmax(std::log2(norm(1, index)) / 6, std::log2(norm(2, index)) / 8) -
        std::log2(pade_reach);
    // Powers that are small only through cancellation are less accurate than they look.
    const double for_rounding =
        std::log2(norm(3, index) / own / pade_error_divisor / (double{spacing_at_one<Real>} / 2)) /
        (pade_error_power - 1);
    return std::fmin(std::fmax(std::fmax(for_truncation, for_rounding), 0.0), enough);
  }

  WEFT_HD void operator()(int64_t index) const {
    const auto squarings = static_cast<int>(std::ceil(halvings(index)));
    int* const plan = plans + index * plan_parts;
    plan[planned_squarings] = squarings;
    plan[planned_lower] = norm(0, index, norm_above) == 0;
    plan[planned_upper] = norm(0, index, norm_below) == 0;
    scales[index] = std::ldexp(Real{1}, -squarings);
    squares[index] = scales[index] * scales[index];
    raise_word(most, static_cast<unsigned long long>(squarings));
  }
};

/// Transposes the matrices that are lower triangular.
template <class T>
struct turn_lower_step {
  matrices<T> a;
  const int* plans;

  WEFT_HD void operator()(int64_t line, int64_t first, int64_t last) const {
    const int64_t index = line / a.rows;
    const int64_t i = line % a.rows;
    if (plans[index * plan_parts + planned_lower] == 0) return;
    for (int64_t j = first; j < last && j < i; ++j) {
      T* const below = a[index] + i * a.rows + j;
      T* const above = a[index] + j * a.rows + i;
      const auto held = detail::load_plain(below);
      detail::store_plain(below, detail::load_plain(above));
      detail::store_plain(above, held);
    }
  }
};

/// Amends the rows of `result`, which has been squared `round` times. A matrix that needs fewer
/// goes back to `before`. A triangular one gets its zeros and its diagonal afresh from `scaled`,
/// since each squaring doubles their error.
template <class T>
struct amend_square_step {
  matrices<T> result;
  const T* before;
  const T* scaled;
  const int* plans;
  int round;

  WEFT_HD void operator()(int64_t line, int64_t first, int64_t last) const {
    const int64_t i = line % result.rows;
    const int* const plan = plans + line / result.rows * plan_parts;
    if (round <= plan[planned_squarings] && plan[planned_lower] + plan[planned_upper] == 0) return;
    for (int64_t j = first, at = line * result.rows + first; j < last; ++j, ++at) {
      if (round > plan[planned_squarings]) {
        detail::store_plain(result.data + at, detail::load_plain(before + at));
      } else if (j == i) {
        const auto exponent = detail::times_power_of_two(detail::load_plain(scaled + at), round);
        if constexpr (complex_number<T>) {
          detail::store_plain(result.data + at, math::exp(exponent));
        } else {
          result.data[at] = std::exp(exponent);
        }
      } else if (plan[j > i ? planned_lower : planned_upper] != 0) {
        detail::store_plain(result.data + at, {});
      }
    }
  }
};

}  // namespace weft::detail
