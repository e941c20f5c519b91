// The CPU workloads as plain loops, on one thread or under OpenMP. They are also the reference
// for the elementwise rows.
#include <algorithm>
#include <cmath>
#include <complex>
#include <variant>

#include "peers/cpu_outer_loop.hpp"
#include "peers/cpu_peers.hpp"

namespace bench {
namespace {

struct loops {
  bool threaded;

  template <class Body>
  kernel over(int64_t count, Body body) const {
    return outer_loop(threaded, count, body);
  }

  kernel operator()(work::triad w) const {
    return over(w.n, [w](int64_t i) { w.out[i] = w.b[i] + 0.4 * w.c[i]; });
  }

  kernel operator()(work::math w) const {
    return over(w.n, [w](int64_t i) { w.out[i] = std::exp(-w.a[i]) * std::sin(w.b[i]); });
  }

  kernel operator()(work::mixed w) const {
    return over(w.n, [w](int64_t i) {
      const std::complex<double> z = w.z[i];
      w.out[i] = z * w.r[i] + z;
    });
  }

  kernel operator()(work::broadcast w) const {
    return over(w.n, [w](int64_t i) {
      const float shift = w.column[i];
      for (int64_t j = 0; j < w.n; ++j) w.out[i * w.n + j] = w.a[i * w.n + j] * w.row[j] + shift;
    });
  }

  kernel operator()(work::transpose w) const {
    return over(w.n, [w](int64_t i) {
      for (int64_t j = 0; j < w.n; ++j) w.out[i * w.n + j] = w.a[i * w.n + j] + w.b[j * w.n + i];
    });
  }

  kernel operator()(work::kron w) const {
    return over(w.n * w.n, [w](int64_t line) {
      const int64_t n = w.n, i = line / n, k = line % n;
      for (int64_t j = 0; j < n; ++j) {
        const double a = w.a[i * n + j], c = w.c[i * n + j];
        double* out = w.out + (line * n + j) * n;
        for (int64_t l = 0; l < n; ++l) out[l] = a * w.b[k * n + l] + c * w.d[k * n + l];
      }
    });
  }

  kernel operator()(work::stencil w) const {
    return over(w.n - 2, [w](int64_t i) {
      const int64_t n = w.n, m = n - 2, plane = n * n;
      for (int64_t j = 0; j < m; ++j) {
        const double* u = w.u + (i + 1) * plane + (j + 1) * n + 1;
        double* out = w.out + (i * m + j) * m;
        for (int64_t k = 0; k < m; ++k) {
          out[k] =
              u[k - plane] + u[k + plane] + u[k - n] + u[k + n] + u[k - 1] + u[k + 1] - 6 * u[k];
        }
      }
    });
  }

  kernel operator()(work::distance w) const {
#ifdef _OPENMP
    if (threaded) {
      return [w] {
        float total = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : total)
        for (int64_t i = 0; i < w.n; ++i) total += (w.a[i] - w.b[i]) * (w.a[i] - w.b[i]);
        *w.out = total;
      };
    }
#endif
    return [w] {
      float total = 0;
      for (int64_t i = 0; i < w.n; ++i) total += (w.a[i] - w.b[i]) * (w.a[i] - w.b[i]);
      *w.out = total;
    };
  }

  static void add_row(work::colsum w, int64_t i, float* totals) {
    for (int64_t j = 0; j < w.n; ++j) totals[j] += w.a[i * w.n + j] * w.b[i * w.n + j];
  }

  kernel operator()(work::colsum w) const {
#ifdef _OPENMP
    if (threaded) {
      return [w] {
        float* totals = w.out;
        std::fill_n(totals, w.n, 0.0F);
#pragma omp parallel for schedule(static) reduction(+ : totals[ : w.n])
        for (int64_t i = 0; i < w.n; ++i) add_row(w, i, totals);
      };
    }
#endif
    return [w] {
      std::fill_n(w.out, w.n, 0.0F);
      for (int64_t i = 0; i < w.n; ++i) add_row(w, i, w.out);
    };
  }
};

}  // namespace

kernel loop_kernel(const workload& job, bool threaded) { return std::visit(loops{threaded}, job); }

}  // namespace bench
