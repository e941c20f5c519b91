// The work around an LU factorisation, as steps for `each_position` and `each_run`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <type_traits>
#include <utility>

#include <weft/kernels/linalg/checks.hpp>

namespace weft::detail {

/// A pivot no larger than this share of the terms that were subtracted from it is rounding error. A
/// factor of c misses up to about one singular matrix in c. Single precision has less room: 16
/// already refuses some matrices of condition 1e6.
template <class T>
inline constexpr real_t<T> lost_share =
    (std::is_same_v<real_t<T>, float> ? 16 : 64) * spacing_at_one<T>;

/// What is wrong with pivot `k` of the factors `lu`, of order `n`.
template <class T>
WEFT_HD flaw judge_pivot(const T* lu, int64_t n, int64_t k) {
  using real = real_t<T>;
  const T* const column = lu + k * n;
  const real pivot = detail::pivot_size(column + k);
  if (!math::is_finite(pivot)) return flaw::out_of_range;
  // No multiplier is larger than 2 in this measure, which clears most pivots without a look at the
  // row, whose elements lie far apart.
  const real above = detail::sum_over_parts(column, k, part_size{});
  if (pivot > 2 * lost_share<T> * above) return flaw::none;
  real noise = 0;
  for (int64_t j = 0; j < k; ++j) {
    noise += detail::pivot_size(lu + j * n + k) * detail::pivot_size(column + j) * lost_share<T>;
  }
  if (!math::is_finite(noise)) return flaw::out_of_range;
  return pivot > noise ? flaw::none : flaw::singular;
}

/// The row of the matrix that `count` swaps bring to `row`.
WEFT_HD inline int64_t row_before(const int64_t* swaps, int64_t count, int64_t row) {
  // Counted from 1, as the swaps are. Each exchanges its row with a later one.
  int64_t from = row < count ? swaps[row] : row + 1;
  for (int64_t k = row < count ? row : count; k > 0; --k) from = swaps[k - 1] == from ? k : from;
  return from - 1;
}

/// Reports pivots that cannot be divided by, a lost one as `if_lost`, and notes where their rows
/// came from.
template <class T>
struct check_pivots_step {
  matrices<T> lu;
  const int64_t* swaps;
  int64_t* origins;
  flaw if_lost;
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
      if (found != flaw::none)
        flaws.report(found == flaw::singular ? if_lost : found, index * n + k);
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
        detail::store_plain(to + j, convert<plain_t<T>>(j == row));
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
      detail::store_plain(factor.data + line * factor.rows + j,
                          (j < i) == is_lower ? detail::load_plain(from + j * lu.rows)
                                              : convert<plain_t<T>>(is_lower && j == i));
    }
  }
};

}  // namespace weft::detail
