// The CPU workloads as raw row-major buffers, and each peer's kernel for them.
#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <variant>

#include "harness/harness.hpp"

namespace bench {

using std::int64_t;

namespace work {

/// `b + 0.4 * c` on `n` elements.
struct triad {
  double* out;
  const double *b, *c;
  int64_t n;
};

/// `exp(-a) * sin(b)` on `n` elements.
struct math {
  float* out;
  const float *a, *b;
  int64_t n;
};

/// `z * r + z` on `n` elements.
struct mixed {
  std::complex<double>* out;
  const std::complex<float>* z;
  const double* r;
  int64_t n;
};

/// `a * row + column`, where `a` is `n` by `n`.
struct broadcast {
  float* out;
  const float *a, *row, *column;
  int64_t n;
};

/// `a + transpose(b)`, each `n` by `n`.
struct transpose {
  float* out;
  const float *a, *b;
  int64_t n;
};

/// `kron(a, b) + kron(c, d)`, each factor `n` by `n`.
struct kron {
  double* out;
  const double *a, *b, *c, *d;
  int64_t n;
};

/// The 7-point Laplacian of the interior of a cube of side `n`; `out` has side `n - 2`.
struct stencil {
  double* out;
  const double* u;
  int64_t n;
};

/// `sum((a - b) * (a - b))` on `n` elements.
struct distance {
  float* out;
  const float *a, *b;
  int64_t n;
};

/// `sum(a * b, 0)`, each `n` by `n`.
struct colsum {
  float* out;
  const float *a, *b;
  int64_t n;
};

}  // namespace work

using workload =
    std::variant<work::triad, work::math, work::mixed, work::broadcast, work::transpose, work::kron,
                 work::stencil, work::distance, work::colsum>;

// A kernel holds its maps ready made, as weft's arrays are, so that making them is not timed.
kernel loop_kernel(const workload& job, bool threaded);
kernel eigen_kernel(const workload& job);
kernel xtensor_kernel(const workload& job);

std::string eigen_version();
std::string xtensor_version();

}  // namespace bench
