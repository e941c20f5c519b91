// Operators and vectors for the tests of the matrix-free methods.
#pragma once

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <tuple>
#include <type_traits>

#include "linalg/matrices.hpp"

namespace testing::operators {

// Each type costs nvcc seven kernels, so the device takes one of each kind and precision.
using scalars =
    std::conditional_t<on_device, std::tuple<double, std::complex<float>>,
                       std::tuple<double, std::complex<float>, float, std::complex<double>>>;

/// The operators here work on the host, and share one type, so that they compile no kernels.
template <class T>
using action = std::function<array_of<T>(const array_of<T>&)>;

template <class T>
action<T> times(const plain_matrices& a) {
  return [a](const array_of<T>& x) { return stored<T>(a * plain(x)); };
}

inline plain_matrices as_column(const list<double>& elements) {
  return tabulated({std::ssize(elements), 1},
                   [&](auto, auto i, auto) { return elements[static_cast<std::size_t>(i)]; });
}

inline action<double> diagonal_of(const list<double>& entries) {
  return [entries](const array_of<double>& x) {
    auto y = values(x);
    for (std::size_t i = 0; i < y.size(); ++i) y[i] *= entries[i];
    return array_of<double>(from_values(y, x.shape()));
  };
}

inline array_of<double> vector_of(const list<double>& elements) {
  return stored<double>(as_column(elements));
}

inline double length(const plain_matrices& x) {
  return std::sqrt((adjoints(x) * x)(0, 0, 0).real());
}

/// A Hermitian matrix with the eigenvalues `value(0)`, `value(1)` and so on.
template <class T, class Value>
plain_matrices with_eigenvalues(std::int64_t n, unsigned seed, Value value) {
  const plain_matrices q = orthonormal_matrices<T>({n, n}, seed);
  return tabulated({n, n}, [&](auto, auto i,
                               auto j) { return q(0, i, j) * value(static_cast<double>(j)); }) *
         adjoints(q);
}

/// The stencil (4, -1, -1, -1, -1) with zeros around the square.
inline array_of<double> poisson(const array_of<double>& x) {
  const std::int64_t n = x.shape(0);
  const auto in = values(x);
  auto out = in;
  const double* u = in.data();
  double* v = out.data();
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t j = 0; j < n; ++j, ++u) {
      *v++ = 4 * *u - (i > 0 ? u[-n] : 0) - (i < n - 1 ? u[n] : 0) - (j > 0 ? u[-1] : 0) -
             (j < n - 1 ? u[1] : 0);
    }
  }
  return from_values(out, x.shape());
}

inline array_of<double> square_of(std::int64_t n, double value) {
  return from_values(list<double>(static_cast<std::size_t>(n * n), value), extents{n, n});
}

}  // namespace testing::operators
