// The work around a decomposition, as steps for `each_position` in either space.
//
// Complex elements are handled as pairs of reals, which both spaces spell alike.
#pragma once

#include <cmath>
#include <cstdint>

#include <weft/kernels/linalg/elements.hpp>

namespace weft::detail {

/// Multiplies each run of `length` reals by 2 to the power of `multiple` times its exponent.
template <class Real>
struct rescale_step {
  Real* parts;
  int64_t length;
  const int* exponents;
  int multiple;

  WEFT_HD void operator()(int64_t at) const {
    parts[at] = std::ldexp(parts[at], multiple * exponents[at / length]);
  }
};

/// Exchanges the triangles of square matrices, as a step for `each_run` over their rows. If
/// `completes`, the result is instead the transpose of the Hermitian matrix that the row-major
/// lower triangle stands for.
template <class Real, int Parts>
struct mirror_step {
  Real* parts;
  int64_t order;
  bool completes;

  WEFT_HD void operator()(int64_t line, int64_t first, int64_t last) const {
    const int64_t row = line % order;
    for (int64_t column = first; column < last && column <= row; ++column) {
      Real* const below = parts + Parts * (line * order + column);
      Real* const above = below - Parts * (row - column) * (order - 1);
      for (int part = 0; part < Parts; ++part) {
        const Real value = below[part];
        const Real opposite = above[part];
        const Real conjugate = part == 0 ? value : row == column ? 0 : -value;
        above[part] = value;
        below[part] = completes ? conjugate : opposite;
      }
    }
  }
};

/// Puts one complex eigenvalue in its place in the order, and its column-major vector, if there are
/// vectors, in that column of a row-major matrix, at unit length.
template <class Real>
struct place_eigenpair_step {
  const Real* values;
  const Real* vectors;
  Real* placed_values;
  Real* placed_vectors;
  int64_t order;

  WEFT_HD void operator()(int64_t at) const {
    const int64_t first = at - at % order;
    const Real re = values[2 * at];
    const Real im = values[2 * at + 1];
    int64_t place = 0;
    for (int64_t other = first; other < first + order; ++other) {
      const Real* const z = values + 2 * other;
      if (z[0] != re ? z[0] < re : z[1] != im ? z[1] < im : other < at) ++place;
    }
    placed_values[2 * (first + place)] = re;
    placed_values[2 * (first + place) + 1] = im;
    if (vectors == nullptr) return;

    const Real* const from = vectors + 2 * at * order;
    double most = 0;
    for (int64_t i = 0; i < 2 * order; ++i) most = std::fmax(most, std::fabs(double{from[i]}));
    double squares = 0;
    for (int64_t i = 0; i < 2 * order; ++i) squares += (from[i] / most) * (from[i] / most);
    const double length = std::sqrt(squares);
    Real* const to = placed_vectors + 2 * (first * order + place);
    for (int64_t i = 0; i < 2 * order; ++i) {
      to[i / 2 * 2 * order + i % 2] = static_cast<Real>(from[i] / most / length);
    }
  }
};

/// Divides each row of `length` reals by its singular value, or clears it if that is at most
/// `rcond` times the first of the matrix's `rows` values.
template <class Real>
struct divide_rows_step {
  Real* parts;
  const Real* values;
  int64_t rows;
  int64_t length;
  double rcond;

  WEFT_HD void operator()(int64_t at) const {
    const int64_t row = at / length;
    parts[at] = values[row] > rcond * values[row - row % rows] ? parts[at] / values[row] : 0;
  }
};

}  // namespace weft::detail
