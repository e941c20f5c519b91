// Applying Householder reflections, in one form for every caller, since each is slow to compile.
#pragma once

#include <cstdint>

#include <weft/kernels/host/linalg/eigen.hpp>

namespace weft::detail::cpu {

/// Multiplies `target` on the left by the product of the reflections. The vector of reflection `i`
/// is 1 in row `i + shift`, and column `i` of `vectors` below that.
template <class T>
void reflect(matrices<const T> vectors, const Eigen::Matrix<T, Eigen::Dynamic, 1>& coefficients,
             int64_t shift, eigen_matrix<T>& target) {
  const Eigen::Map<const eigen_matrix<T>> columns(vectors.data, vectors.rows, vectors.columns);
  Eigen::householderSequence(columns, coefficients)
      .setLength(coefficients.size())
      .setShift(shift)
      .applyThisOnTheLeft(target);
}

}  // namespace weft::detail::cpu
