// Seeded matrices, and residuals by plain loops on the host that share nothing with the library.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

#include "support/support.hpp"

namespace testing {

using wide = std::complex<double>;
using extents = std::vector<std::int64_t>;

template <class T>
inline constexpr double epsilon = std::numeric_limits<weft::detail::real_t<T>>::epsilon();

/// Row-major matrices on the host, in the one type in which tests calculate.
struct plain_matrices {
  extents shape;
  std::vector<wide> elements;

  explicit plain_matrices(extents of) : shape(std::move(of)) {
    elements.resize(static_cast<std::size_t>(count() * rows() * columns()));
  }

  std::int64_t rows() const { return shape.end()[-2]; }
  std::int64_t columns() const { return shape.back(); }
  std::int64_t count() const {
    std::int64_t product = 1;
    for (std::size_t axis = 2; axis < shape.size(); ++axis) product *= shape[axis - 2];
    return product;
  }

  /// The shape of this batch with other matrices.
  extents shape_with(std::int64_t new_rows, std::int64_t new_columns) const {
    extents result = shape;
    result.end()[-2] = new_rows;
    result.back() = new_columns;
    return result;
  }

  wide& operator()(std::int64_t matrix, std::int64_t i, std::int64_t j) {
    return elements[static_cast<std::size_t>((matrix * rows() + i) * columns() + j)];
  }
  wide operator()(std::int64_t matrix, std::int64_t i, std::int64_t j) const {
    return elements[static_cast<std::size_t>((matrix * rows() + i) * columns() + j)];
  }
};

/// Element `(i, j)` of each matrix is `element(matrix, i, j)`.
template <class Element>
plain_matrices tabulated(const extents& shape, Element element) {
  plain_matrices a(shape);
  const std::int64_t count = a.count();
  const std::int64_t rows = a.rows();
  const std::int64_t columns = a.columns();
  wide* next = a.elements.data();
  for (std::int64_t matrix = 0; matrix < count; ++matrix) {
    for (std::int64_t i = 0; i < rows; ++i) {
      for (std::int64_t j = 0; j < columns; ++j) *next++ = element(matrix, i, j);
    }
  }
  return a;
}

/// The matrices of an operand in either space.
template <weft::array_like E>
plain_matrices plain(const E& e) {
  plain_matrices a(extents(e.shape().begin(), e.shape().end()));
  const auto elements = values(e);
  std::copy(elements.begin(), elements.end(), a.elements.begin());
  return a;
}

/// `a` rounded to `T`, in the space under test, without a kernel. A real `T` takes the real parts.
template <class T>
array_of<T> stored(const plain_matrices& a) {
  std::vector<T> elements;
  elements.reserve(a.elements.size());
  for (const wide z : a.elements) {
    if constexpr (std::floating_point<T>) {
      elements.push_back(static_cast<T>(z.real()));
    } else {
      elements.push_back(static_cast<T>(z));
    }
  }
  return from_values(elements, a.shape);
}

inline plain_matrices identities(const extents& shape) {
  return tabulated(shape, [](auto, auto i, auto j) { return i == j ? 1.0 : 0.0; });
}

/// A diagonal matrix for each row of `e`.
template <weft::array_like E>
plain_matrices diagonals(const E& e) {
  extents shape(e.shape().begin(), e.shape().end());
  const std::int64_t n = shape.back();
  shape.push_back(n);
  const auto elements = values(e);
  return tabulated(shape, [&](auto matrix, auto i, auto j) {
    return i == j ? wide(elements[static_cast<std::size_t>(matrix * n + i)]) : wide();
  });
}

inline plain_matrices adjoints(const plain_matrices& a) {
  return tabulated(a.shape_with(a.columns(), a.rows()),
                   [&](auto matrix, auto i, auto j) { return std::conj(a(matrix, j, i)); });
}

/// Products of two batches of one length.
inline plain_matrices operator*(const plain_matrices& a, const plain_matrices& b) {
  REQUIRE((a.count() == b.count() && a.columns() == b.rows()));
  plain_matrices c(a.shape_with(a.rows(), b.columns()));
  const std::int64_t rows = a.rows();
  const std::int64_t inner = a.columns();
  const std::int64_t width = 2 * b.columns();
  // On the parts, since without optimisation each complex operation is a call.
  const auto* x = reinterpret_cast<const double*>(a.elements.data());
  auto* z = reinterpret_cast<double*>(c.elements.data());
  for (std::int64_t row = 0; row < a.count() * rows; ++row, z += width) {
    const auto* y = reinterpret_cast<const double*>(b.elements.data()) + row / rows * inner * width;
    for (std::int64_t k = 0; k < inner; ++k, x += 2, y += width) {
      for (std::int64_t j = 0; j < width; j += 2) {
        z[j] += x[0] * y[j] - x[1] * y[j + 1];
        z[j + 1] += x[0] * y[j + 1] + x[1] * y[j];
      }
    }
  }
  return c;
}

inline plain_matrices operator*(double factor, plain_matrices a) {
  for (wide& z : a.elements) z *= factor;
  return a;
}

inline plain_matrices operator+(plain_matrices a, const plain_matrices& b) {
  REQUIRE(a.shape == b.shape);
  for (std::size_t i = 0; i < a.elements.size(); ++i) a.elements[i] += b.elements[i];
  return a;
}

/// The largest magnitude. A NaN counts as infinite.
inline double largest(const plain_matrices& a) {
  double most = 0;
  for (const wide z : a.elements)
    most = std::isnan(std::abs(z)) ? HUGE_VAL : std::max(most, std::abs(z));
  return most;
}

/// The largest difference, over the largest magnitude in `expected` unless that is zero.
inline double relative_error(const plain_matrices& got, const plain_matrices& expected) {
  const double scale = largest(expected);
  return largest(got + -1 * expected) / (scale > 0 ? scale : 1);
}

/// How far the columns of `q` are from orthonormal.
inline double orthogonality_error(const plain_matrices& q) {
  return relative_error(adjoints(q) * q, identities(q.shape_with(q.columns(), q.columns())));
}

// The makers give real elements if `T` is real, and do not round them: `stored<T>` does.

/// Parts between -1 and 1.
template <class T>
plain_matrices random_matrices(const extents& shape, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> part(-1, 1);
  return tabulated(shape, [&](auto...) {
    return wide{part(random), std::floating_point<T> ? 0 : part(random)};
  });
}

/// Orthonormal columns, of which there are no more than rows: a product of three reflections.
template <class T>
plain_matrices orthonormal_matrices(const extents& shape, unsigned seed) {
  plain_matrices q = identities(shape);
  for (unsigned turn = 0; turn < 3; ++turn) {
    const plain_matrices v = random_matrices<T>(q.shape_with(q.rows(), 1), 3 * seed + turn);
    const plain_matrices squares = adjoints(v) * v;
    const plain_matrices along = adjoints(v) * q;
    q = tabulated(shape, [&](auto matrix, auto i, auto j) {
      return q(matrix, i, j) - 2.0 * v(matrix, i, 0) * along(matrix, 0, j) / squares(matrix, 0, 0);
    });
  }
  return q;
}

/// Matrices whose singular values are `value(0)`, `value(1)` and so on.
template <class T, class Value>
plain_matrices with_singular_values(const extents& shape, unsigned seed, Value value) {
  const plain_matrices a(shape);
  const std::int64_t k = std::min(a.rows(), a.columns());
  const plain_matrices u = orthonormal_matrices<T>(a.shape_with(a.rows(), k), 2 * seed);
  const plain_matrices v = orthonormal_matrices<T>(a.shape_with(a.columns(), k), 2 * seed + 1);
  return tabulated(u.shape,
                   [&](auto matrix, auto i, auto j) { return u(matrix, i, j) * value(j); }) *
         adjoints(v);
}

template <class T>
plain_matrices rank_deficient_matrices(const extents& shape, std::int64_t rank, unsigned seed) {
  const plain_matrices a(shape);
  return random_matrices<T>(a.shape_with(a.rows(), rank), 2 * seed) *
         random_matrices<T>(a.shape_with(rank, a.columns()), 2 * seed + 1);
}

/// Singular values that fall geometrically from 1 to `smallest`.
template <class T>
plain_matrices graded_matrices(const extents& shape, double smallest, unsigned seed) {
  const auto steps = static_cast<double>(std::min(shape.end()[-2], shape.back()) - 1);
  return with_singular_values<T>(shape, seed, [&](std::int64_t i) {
    return std::pow(smallest, static_cast<double>(i) / std::max(steps, 1.0));
  });
}

}  // namespace testing
