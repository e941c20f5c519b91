// The CPU workloads in Eigen.
#include <complex>
#include <string>
#include <type_traits>
#include <variant>

#include <Eigen/Core>

#include "peers/cpu_peers.hpp"

namespace bench {
namespace {

template <class T>
auto vector(T* data, int64_t n) {
  return Eigen::Array<std::remove_const_t<T>, Eigen::Dynamic, 1>::Map(data, n);
}

template <class T>
auto square(T* data, int64_t n) {
  using matrix =
      Eigen::Array<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return matrix::Map(data, n, n);
}

kernel kernel_for(work::triad w) {
  return [out = vector(w.out, w.n), b = vector(w.b, w.n), c = vector(w.c, w.n)]() mutable {
    out = b + 0.4 * c;
  };
}

kernel kernel_for(work::math w) {
  return [w] { vector(w.out, w.n) = (-vector(w.a, w.n)).exp() * vector(w.b, w.n).sin(); };
}

kernel kernel_for(work::mixed w) {
  return [w] {
    const auto z = vector(w.z, w.n).cast<std::complex<double>>();
    vector(w.out, w.n) = z * vector(w.r, w.n) + z;
  };
}

// Row by row, since Eigen does not vectorise `rowwise()` and `colwise()` together.
kernel kernel_for(work::broadcast w) {
  return [w] {
    for (int64_t i = 0; i < w.n; ++i) {
      vector(w.out + i * w.n, w.n) = vector(w.a + i * w.n, w.n) * vector(w.row, w.n) + w.column[i];
    }
  };
}

kernel kernel_for(work::transpose w) {
  return [w] { square(w.out, w.n) = square(w.a, w.n) + square(w.b, w.n).transpose(); };
}

// Block by block, since `kroneckerProduct` makes a temporary for each product.
kernel kernel_for(work::kron w) {
  return [w] {
    const int64_t n = w.n;
    auto out = square(w.out, n * n);
    const auto a = square(w.a, n), b = square(w.b, n), c = square(w.c, n), d = square(w.d, n);
    for (int64_t i = 0; i < n; ++i) {
      for (int64_t j = 0; j < n; ++j) out.block(i * n, j * n, n, n) = a(i, j) * b + c(i, j) * d;
    }
  };
}

// Plane by plane, since the Tensor module's slices are many times slower.
kernel kernel_for(work::stencil w) {
  return [w] {
    const int64_t n = w.n, m = n - 2;
    for (int64_t i = 0; i < m; ++i) {
      const auto u = [&](int64_t plane, int64_t j, int64_t k) {
        return square(w.u + (i + plane) * n * n, n).block(j, k, m, m);
      };
      square(w.out + i * m * m, m) = u(0, 1, 1) + u(2, 1, 1) + u(1, 0, 1) + u(1, 2, 1) +
                                     u(1, 1, 0) + u(1, 1, 2) - 6.0 * u(1, 1, 1);
    }
  };
}

kernel kernel_for(work::distance w) {
  return [w] { *w.out = (vector(w.a, w.n) - vector(w.b, w.n)).square().sum(); };
}

// Row by row, since `colwise().sum()` walks down the columns of a row-major matrix.
kernel kernel_for(work::colsum w) {
  return [w] {
    auto out = vector(w.out, w.n);
    out.setZero();
    for (int64_t i = 0; i < w.n; ++i)
      out += vector(w.a + i * w.n, w.n) * vector(w.b + i * w.n, w.n);
  };
}

}  // namespace

kernel eigen_kernel(const workload& job) {
  return std::visit([](auto w) { return kernel_for(w); }, job);
}

std::string eigen_version() {
#ifdef EIGEN_VERSION_STRING
  return EIGEN_VERSION_STRING;
#else
  return std::to_string(EIGEN_WORLD_VERSION) + '.' + std::to_string(EIGEN_MAJOR_VERSION);
#endif
}

}  // namespace bench
