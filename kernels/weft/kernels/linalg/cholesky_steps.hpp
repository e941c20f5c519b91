// The work after a Cholesky factorisation, as a step for `each_run`.
#pragma once

#include <cstdint>

#include <weft/kernels/linalg/checks.hpp>

namespace weft::detail {

/// A squared pivot no larger than this share of what was subtracted from it is rounding error. It
/// is less than LU's: a miss leaves the factor accurate, and a small shift often makes a matrix
/// definite.
template <class T>
inline constexpr real_t<T> lost_square_share = 4 * spacing_at_one<T>;

/// Clears what is not part of a row of a Cholesky factor, and reports a pivot that is lost.
template <class T>
struct finish_cholesky_step {
  matrices<T> l;
  flaw_word flaws;

  WEFT_HD void operator()(int64_t line, int64_t first, int64_t last) const {
    using real = real_t<T>;
    const int64_t k = line % l.rows;
    T* const row = l.data + line * l.rows;
    for (int64_t j = first > k ? first : k + 1; j < last; ++j) detail::store_plain(row + j, {});
    if (k < first || k >= last) return;
    const real root = *reinterpret_cast<const real*>(row + k);
    detail::store_plain(row + k, convert<plain_t<T>>(root));
    const real subtracted = detail::sum_over_parts(row, k, part_square{});
    if (!math::is_less(real{0}, root) ||
        !math::is_less(lost_square_share<T> * subtracted, root * root))
      flaws.report(flaw::indefinite, line);
  }
};

}  // namespace weft::detail
