// Balancing a square matrix, which LAPACK does before it seeks eigenvalues and Eigen does not.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include <weft/kernels/host/linalg/eigen.hpp>

namespace weft::detail::cpu {

/// Where an axis of a balanced matrix came from. An eigenvector's element there is the balanced
/// one times 2 to the power `exponent`.
struct balanced_axis {
  int64_t origin = 0;
  int exponent = 0;
};

/// The axes of a balanced matrix, which is triangular outside the block from `first` up to `last`.
struct balancing {
  std::vector<balanced_axis> axes;
  int64_t first;
  int64_t last;
};

/// An exact similarity that leaves `a` triangular outside one block, whose rows are about as large
/// as its columns. Eigenvalues outside the block are then exact, and the rest gain from its scale.
template <class T>
balancing balance(const matrices<T>& all, int64_t index) {
  using real = real_t<T>;
  auto a = cpu::matrix_at(all, index);
  std::vector<balanced_axis> axes(static_cast<std::size_t>(all.rows));
  balanced_axis* const axis = axes.data();
  for (int64_t i = 0; i < all.rows; ++i) axis[i].origin = i;
  int64_t first = 0;
  int64_t last = all.rows;

  const auto exchange = [&](int64_t i, int64_t j) {
    a.row(i).swap(a.row(j));
    a.col(i).swap(a.col(j));
    std::swap(axis[i], axis[j]);
  };
  const auto is_isolated = [&](const auto& line, int64_t i) {
    for (int64_t j = first; j < last; ++j) {
      if (j != i && line(j) != T{}) return false;
    }
    return true;
  };
  for (int64_t i = last - 1; i >= first; --i) {
    if (is_isolated(a.row(i), i)) {
      exchange(i, --last);
      i = last;
    } else if (is_isolated(a.col(i), i)) {
      exchange(i, first++);
      i = last;
    }
  }

  // No element overflows within this.
  constexpr int widest = std::numeric_limits<real>::max_exponent / 2;
  // LAPACK's: a smaller gain is not worth another sweep.
  constexpr auto worthwhile = static_cast<real>(0.95);
  for (bool changed = true; std::exchange(changed, false);) {
    for (int64_t i = first; i < last; ++i) {
      // With the diagonal, or a nearly triangular matrix is scaled until its vectors are lost.
      real column = 0;
      real row = 0;
      for (int64_t j = first; j < last; ++j) {
        column += std::abs(a(j, i));
        row += std::abs(a(i, j));
      }
      if (column == 0 || row == 0) continue;
      const int shift = std::clamp((std::ilogb(row) - std::ilogb(column)) / 2,
                                   std::max(-widest, -widest - axis[i].exponent),
                                   std::min(widest, widest - axis[i].exponent));
      const real factor = std::ldexp(real{1}, shift);
      if (column * factor + row / factor >= worthwhile * (column + row)) continue;
      for (int64_t j = 0; j < all.rows; ++j) {
        if (j == i) continue;
        a(j, i) *= factor;
        a(i, j) /= factor;
      }
      axis[i].exponent += shift;
      changed = true;
    }
  }
  return {std::move(axes), first, last};
}

}  // namespace weft::detail::cpu
