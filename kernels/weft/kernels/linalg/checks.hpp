// The checks of the direct solvers, as steps for either space, and the word that they report to.
#pragma once

#include <cstdint>

#include <weft/kernels/linalg/elements.hpp>
#include <weft/kernels/linalg/matrices.hpp>

namespace weft::detail {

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
    } else if (size < smallest_normal<real_t<T>> || math::is_infinite(size)) {
      flaws.report(flaw::out_of_range, line);
    }
  }
};

}  // namespace weft::detail
