// The work around LU and Cholesky factorisations, as steps for `each_position` in either space.
//
// A step with three arguments is for `each_run`: it handles elements `first` to `last` of a line.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numeric>
#include <type_traits>
#include <utility>

#include <weft/kernels/matrices.hpp>
#include <weft/kernels/spectral_steps.hpp>
#include <weft/math/complex.hpp>

namespace weft::detail {

template <class T>
WEFT_HD plain_t<T> read_plain(const T* at) {
  const auto* const parts = reinterpret_cast<const real_t<T>*>(at);
  if constexpr (complex_number<T>) {
    return {parts[0], parts[1]};
  } else {
    return *parts;
  }
}

template <class T>
WEFT_HD void write_plain(T* at, plain_t<T> value) {
  auto* const parts = reinterpret_cast<real_t<T>*>(at);
  if constexpr (complex_number<T>) {
    parts[0] = value.re;
    parts[1] = value.im;
  } else {
    *parts = value;
  }
}

/// The sum of the magnitudes of the parts, by which LAPACK too chooses pivots.
template <class T>
WEFT_HD real_t<T> pivot_size(const T* at) {
  if constexpr (complex_number<T>) {
    return std::fabs(read_plain(at).re) + std::fabs(read_plain(at).im);
  } else {
    return std::fabs(*at);
  }
}

template <class T>
WEFT_HD real_t<T> modulus_at(const T* at) {
  if constexpr (complex_number<T>) {
    return math::hypot(read_plain(at).re, read_plain(at).im);
  } else {
    return std::fabs(*at);
  }
}

template <class Plain>
WEFT_HD Plain times_power_of_two(Plain z, int exponent) {
  if constexpr (complex_number<Plain>) {
    return {std::ldexp(z.re, exponent), std::ldexp(z.im, exponent)};
  } else {
    return std::ldexp(z, exponent);
  }
}

struct times_zero {
  WEFT_HD auto operator()(auto part) const { return part * 0; }
};
struct part_size {
  WEFT_HD auto operator()(auto part) const { return std::fabs(part); }
};
struct part_square {
  WEFT_HD auto operator()(auto part) const { return part * part; }
};

/// The sum of `term(part)` over the parts of `count` elements, in lanes that compilers vectorise.
template <class T, class Term>
WEFT_HD real_t<T> sum_over_parts(const T* elements, int64_t count, Term term) {
  constexpr int width = 32 / int{sizeof(real_t<T>)};
  const auto* parts = reinterpret_cast<const real_t<T>*>(elements);
  real_t<T> lanes[std::size_t{width}] = {};
  for (count *= parts_in<T>; count >= width; count -= width, parts += width) {
    for (int lane = 0; lane < width; ++lane) lanes[lane] += term(parts[lane]);
  }
  real_t<T> sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += term(parts[i]);
  for (const auto lane : lanes) sum += lane;
  return sum;
}

template <class T>
WEFT_HD bool are_finite(const T* elements, int64_t count) {
  return detail::sum_over_parts(elements, count, times_zero{}) == 0;
}

/// Atomically raises `*word` to `value`.
WEFT_HD inline void raise_word(unsigned long long* word, unsigned long long value) {
#ifdef __CUDA_ARCH__
  atomicMax(word, value);
#else
  auto seen = __atomic_load_n(word, __ATOMIC_RELAXED);
  while (seen < value && !__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
  }
#endif
}

/// What can be wrong with an operand.
enum class flaw : unsigned {
  non_finite_matrix,
  non_finite_side,
  out_of_range,
  singular,
  indefinite,
  none
};

/// One word that keeps the first of the flaws that steps report, or 0.
struct flaw_word {
  static constexpr int flaw_bits = 3;
  static constexpr int stage_shift = 62;

  unsigned long long* word;

  /// `place` is a row, counted through the batch. Elements that are not finite come first, and then
  /// pivots by place, since a bad one spoils those after it.
  WEFT_HD void report(flaw found, int64_t place) const {
    const auto code = static_cast<unsigned long long>(found);
    const unsigned long long stage = found > flaw::non_finite_side ? 2 : code;
    raise_word(
        word, ~(stage << stage_shift | static_cast<unsigned long long>(place) << flaw_bits | code));
  }

  static flaw flaw_in(unsigned long long value) {
    return static_cast<flaw>(~value % (1U << flaw_bits));
  }
  static int64_t place_in(unsigned long long value) {
    return static_cast<int64_t>(~value % (1ULL << stage_shift) >> flaw_bits);
  }
};

/// Gives a step for `each_run` whole lines.
template <class Step>
struct by_lines {
  Step step;
  int64_t length;

  WEFT_HD void operator()(int64_t line) const { step(line, 0, length); }
};

/// Gives it single elements.
template <class Step>
struct by_elements {
  Step step;
  int64_t length;

  WEFT_HD void operator()(int64_t at) const { step(at / length, at % length, at % length + 1); }
};

/// Reports whole matrices, each taken as one line, that are not finite.
template <class T>
struct check_finite_step {
  matrices<T> a;
  flaw kind;
  int64_t rows;
  flaw_word flaws;

  WEFT_HD void operator()(int64_t index, int64_t first, int64_t last) const {
    if (!detail::are_finite(a[index] + first, last - first)) flaws.report(kind, index * rows);
  }
};

/// Reports triangles that are not finite and, if `is_divisor`, those that cannot be divided by.
template <class T>
struct check_triangle_step {
  triangles<T> t;
  bool is_divisor;
  flaw_word flaws;

  WEFT_HD void operator()(int64_t line, int64_t first, int64_t last) const {
    const int64_t k = line % t.stored.rows;
    const T* const elements = t.stored.data + line * t.stored.rows;
    const int64_t skipped = t.has_unit_diagonal ? 1 : 0;
    if (t.is_lower == t.is_row_major) {
      last = last < k + 1 - skipped ? last : k + 1 - skipped;
    } else {
      first = first > k + skipped ? first : k + skipped;
    }
    if (first >= last) return;
    if (!detail::are_finite(elements + first, last - first))
      flaws.report(flaw::non_finite_matrix, line);
    if (!is_divisor || k < first || k >= last) return;
    const auto size = detail::pivot_size(elements + k);
    if (size == 0) {
      flaws.report(flaw::singular, line);
    } else if (size < smallest_normal<real_t<T>> || size > highest<real_t<T>>) {
      flaws.report(flaw::out_of_range, line);
    }
  }
};

template <class T>
inline constexpr real_t<T> spacing_at_one = std::numeric_limits<real_t<T>>::epsilon();

/// A pivot no larger than this share of the terms that were subtracted from it is rounding error. A
/// factor of c misses up to about one singular matrix in c. Single precision has less room: 16
/// already refuses some matrices of condition 1e6.
template <class T>
inline constexpr real_t<T> lost_share =
    (std::is_same_v<real_t<T>, float> ? 16 : 64) * spacing_at_one<T>;

/// The same for Cholesky's pivots. A miss does less harm there, since the factor is still accurate,
/// and matrices are often made definite by a small shift.
template <class T>
inline constexpr real_t<T> lost_square_share = 4 * spacing_at_one<T>;

/// What is wrong with pivot `k` of the factors `lu`, of order `n`.
template <class T>
WEFT_HD flaw judge_pivot(const T* lu, int64_t n, int64_t k) {
  using real = real_t<T>;
  const T* const column = lu + k * n;
  const real pivot = detail::pivot_size(column + k);
  if (!(pivot <= highest<real>)) return flaw::out_of_range;
  // No multiplier is larger than 2 in this measure, which clears most pivots without a look at the
  // row, whose elements lie far apart.
  const real above = detail::sum_over_parts(column, k, part_size{});
  if (pivot > 2 * lost_share<T> * above) return flaw::none;
  real noise = 0;
  for (int64_t j = 0; j < k; ++j) {
    noise += detail::pivot_size(lu + j * n + k) * detail::pivot_size(column + j) * lost_share<T>;
  }
  if (!(noise <= highest<real>)) return flaw::out_of_range;
  return pivot > noise ? flaw::none : flaw::singular;
}

/// The row of the matrix that `count` swaps bring to `row`.
WEFT_HD inline int64_t row_before(const int64_t* swaps, int64_t count, int64_t row) {
  // Counted from 1, as the swaps are. Each exchanges its row with a later one.
  int64_t from = row < count ? swaps[row] : row + 1;
  for (int64_t k = row < count ? row : count; k > 0; --k) from = swaps[k - 1] == from ? k : from;
  return from - 1;
}

/// Reports pivots that cannot be divided by, and notes where their rows came from.
template <class T>
struct check_pivots_step {
  matrices<T> lu;
  const int64_t* swaps;
  int64_t* origins;
  flaw_word flaws;

  WEFT_HD void operator()(int64_t index, int64_t first, int64_t last) const {
    const int64_t n = lu.rows;
    for (int64_t k = first; k < last; ++k) {
      flaw found = detail::judge_pivot(lu[index], n, k);
      // The libraries multiply by its reciprocal.
      if (found == flaw::none &&
          detail::pivot_size(lu[index] + k * (n + 1)) < smallest_normal<real_t<T>>) {
        found = flaw::out_of_range;
      }
      if (found != flaw::none) flaws.report(found, index * n + k);
    }
    const int64_t* const own_swaps = swaps + index * n;
    int64_t* const own = origins + index * n;
#ifdef __CUDA_ARCH__
    // Swaps that were chosen among NaNs must not lead out of the matrix.
    const int64_t origin = row_before(own_swaps, n, first);
    own[first] = origin >= 0 && origin < n ? origin : first;
#else
    std::iota(own, own + n, 0);
    for (int64_t k = 0; k < n; ++k) std::swap(own[k], own[own_swaps[k] - 1]);
#endif
  }
};

/// Copies and checks the rows of right sides, in the order `origins` unless that is null. Null
/// `sides` stand for the identity.
template <class T>
struct place_sides_step {
  const T* sides;
  batch_map which_side;
  const int64_t* origins;
  batch_map which_matrix;
  matrices<T> x;
  flaw_word flaws;

  WEFT_HD void operator()(int64_t line, int64_t first, int64_t last) const {
    const int64_t n = x.columns;
    const int64_t index = line / n;
    const int64_t row = origins == nullptr ? line % n : origins[which_matrix(index) * n + line % n];
    T* const to = x.data + line * x.rows;
    if (sides == nullptr) {
      for (int64_t j = first; j < last; ++j)
        detail::write_plain(to + j, convert<plain_t<T>>(j == row));
      return;
    }
    const int64_t source = which_side(index) * n + row;
    const T* const from = sides + source * x.rows;
    std::memcpy(static_cast<void*>(to + first), from + first,
                static_cast<std::size_t>(last - first) * sizeof(T));
    if (!detail::are_finite(from + first, last - first))
      flaws.report(flaw::non_finite_side, source);
  }
};

/// Writes the ones of the row-major permutation matrices, which are zero so far.
template <class T>
struct permutation_step {
  const int64_t* swaps;
  int64_t count;
  int64_t rows;
  real_t<T>* p;

  WEFT_HD void operator()(int64_t at) const {
    const int64_t k = at % rows;
    const int64_t origin = row_before(swaps + at / rows * count, count, k);
    if (origin >= 0 && origin < rows) p[(at - k + origin) * rows + k] = 1;
  }
};

/// Writes the rows of one of the factors in `lu`.
template <class T>
struct unpack_factor_step {
  matrices<T> lu;
  matrices<T> factor;
  bool is_lower;

  WEFT_HD void operator()(int64_t line, int64_t first, int64_t last) const {
    const int64_t i = line % factor.columns;
    const T* const from = lu[line / factor.columns] + i;
    for (int64_t j = first; j < last; ++j) {
      detail::write_plain(factor.data + line * factor.rows + j,
                          (j < i) == is_lower ? detail::read_plain(from + j * lu.rows)
                                              : convert<plain_t<T>>(is_lower && j == i));
    }
  }
};

/// Notes each pivot with the sign of its swap, or a zero or a NaN for one that has a flaw.
template <class T>
struct signed_pivot_step {
  matrices<T> lu;
  const int64_t* swaps;
  T* pivots;

  WEFT_HD void operator()(int64_t at) const {
    const int64_t n = lu.rows;
    const int64_t k = at % n;
    const flaw found = detail::judge_pivot(lu[at / n], n, k);
    const real_t<T> sign = found == flaw::singular ? 0
                           : found != flaw::none   ? not_a_number<real_t<T>>
                           : swaps[at] == k + 1    ? 1
                                                   : -1;
    detail::write_plain(pivots + at,
                        math::multiply(detail::read_plain(lu.data + at * n + k), sign));
  }
};

/// Multiplies a matrix's pivots, with the exponent kept apart. It writes the product, or its sign
/// and the logarithm of its magnitude if there is a place for that.
template <class T>
struct determinant_step {
  const T* pivots;
  int64_t order;
  T* values;
  real_t<T>* logarithms;
  flaw_word flaws;

  using wide = std::conditional_t<complex_number<T>, plain_complex<double>, double>;

  /// `z` near 1, and the rest of it in `exponent`.
  WEFT_HD static wide reduced(wide z, int64_t& exponent) {
    int own = 0;
    std::frexp(detail::pivot_size(&z), &own);
    exponent += own - 1;
    return detail::times_power_of_two(z, 1 - own);
  }

  WEFT_HD void operator()(int64_t index) const {
    auto product = convert<wide>(1.0);
    int64_t exponent = 0;
    for (int64_t at = index * order; at < (index + 1) * order; ++at) {
      const auto size = detail::pivot_size(pivots + at);
      if (!(size > 0)) {
        if (size != 0) flaws.report(flaw::out_of_range, at);
        product = wide{};
        break;
      }
      product =
          reduced(math::multiply(product,
                                 reduced(convert<wide>(detail::read_plain(pivots + at)), exponent)),
                  exponent);
    }
    if (logarithms == nullptr) {
      constexpr int64_t most = 4096;  // Past the range of any type.
      product =
          detail::times_power_of_two(product, static_cast<int>(exponent > most    ? most
                                                               : exponent < -most ? -most
                                                                                  : exponent));
    } else {
      constexpr double log_of_two = 0.6931471805599453;
      const double length = detail::modulus_at(&product);
      logarithms[index] =
          static_cast<real_t<T>>(std::log(length) + static_cast<double>(exponent) * log_of_two);
      if (length > 0) {
        if constexpr (complex_number<T>) {
          product = {product.re / length, product.im / length};
        } else {
          product /= length;
        }
      }
    }
    detail::write_plain(values + index, convert<plain_t<T>>(product));
  }
};

/// Clears what is not part of a row of a Cholesky factor, and reports a pivot that is lost.
template <class T>
struct finish_cholesky_step {
  matrices<T> l;
  flaw_word flaws;

  WEFT_HD void operator()(int64_t line, int64_t first, int64_t last) const {
    using real = real_t<T>;
    const int64_t k = line % l.rows;
    T* const row = l.data + line * l.rows;
    for (int64_t j = first > k ? first : k + 1; j < last; ++j) detail::write_plain(row + j, {});
    if (k < first || k >= last) return;
    const real root = *reinterpret_cast<const real*>(row + k);
    detail::write_plain(row + k, convert<plain_t<T>>(root));
    const real subtracted = detail::sum_over_parts(row, k, part_square{});
    if (!(root > 0 && root * root > lost_square_share<T> * subtracted))
      flaws.report(flaw::indefinite, line);
  }
};

}  // namespace weft::detail
