// Applying Householder reflections in blocks, as plain products of matrices.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/kernels/host/linalg/blocks.hpp>

namespace weft::detail::cpu {

/// How many reflections to join for a target with that many columns. Eigen multiplies 12 or 24 rows
/// at a time. Wider blocks do more arithmetic, and pay once the target is out of cache.
inline int64_t reflections_in_block(int64_t columns) {
  return columns <= 128 ? 16 : columns <= 1536 ? 24 : 48;
}

/// A product of reflections, as `1 - v t v^H`.
template <class T>
class reflection_block {
 public:
  /// The vector of reflection `j` is 1 on the diagonal, and column `j` of `packed` below that.
  void join(const eigen_block<T>& packed, const T* coefficients) {
    v_ = packed;
    for (int64_t j = 0; j < v_.cols(); ++j) {
      std::fill_n(&v_(0, j), j, T{0});
      v_(j, j) = 1;
    }
    t_.noalias() = v_.adjoint() * v_;
    for (int64_t j = 0; j < t_.cols(); ++j) {
      T* const column = &t_(0, j);
      // Row `k` still holds its inner product when its turn comes.
      for (int64_t k = 0; k < j; ++k) {
        const T weight = -coefficients[j] * column[k];
        column[k] = 0;
        t_.col(j).head(k + 1) += weight * t_.col(k).head(k + 1);
      }
      column[j] = coefficients[j];
      std::fill(column + j + 1, column + t_.rows(), T{0});
    }
  }

  void invert() { t_.adjointInPlace(); }

  /// Multiplies `target` on the left.
  void apply(eigen_block<T> target) {
    shares_.noalias() = v_.adjoint() * target;
    weights_.noalias() = t_ * shares_;
    target.noalias() -= v_ * weights_;
  }

 private:
  eigen_matrix<T> v_;
  eigen_matrix<T> t_;
  eigen_matrix<T> shares_;
  eigen_matrix<T> weights_;
};

/// A reflection leaves the identity's columns before its first row as they are.
enum class reflected { any_matrix, identity };

/// Multiplies `target` on the left by the product of the reflections in `packed`, a column each.
template <class T>
void reflect(eigen_block<T> packed, const Eigen::Matrix<T, Eigen::Dynamic, 1>& coefficients,
             eigen_block<T> target, reflected start = reflected::any_matrix) {
  const int64_t most = reflections_in_block(target.cols());
  reflection_block<T> block;
  for (int64_t last = coefficients.size(); last > 0;) {
    const int64_t first = (last - 1) / most * most;
    const int64_t rows = packed.rows() - first;
    block.join(packed.block(first, first, rows, last - first), coefficients.data() + first);
    block.apply(
        target.bottomRightCorner(rows, target.cols() - (start == reflected::identity ? first : 0)));
    last = first;
  }
}

}  // namespace weft::detail::cpu
