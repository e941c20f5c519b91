// Thomas's algorithm as plain loops.
#include "peers/cpu_line_loops.hpp"

#include <cstddef>
#include <vector>

namespace bench::line_loops {
namespace {

/// Calls `solve(start, ratios)` on each row, with room for `n` numbers.
point_loops::loops on_rows(std::int64_t rows, std::int64_t n, const auto& solve) {
  const auto run = [=]([[maybe_unused]] bool threaded) {
#pragma omp parallel default(shared) if (threaded)
    {
      std::vector<double> ratios(static_cast<std::size_t>(n));
#pragma omp for
      for (std::int64_t row = 0; row < rows; ++row) solve(row * n, ratios.data());
    }
  };
  return {[=] { run(false); }, [=] { run(true); }};
}

void substitute(double* x, const double* ratios, std::int64_t n) {
  double last = x[n - 1];
  for (std::int64_t k = n - 2; k >= 0; --k) x[k] = last = x[k] - ratios[k] * last;
}

}  // namespace

point_loops::loops thomas(double* x, const double* lower, const double* diagonal,
                          const double* upper, const double* b, std::int64_t rows, std::int64_t n) {
  return on_rows(rows, n, [=](std::int64_t start, double* ratios) {
    double ratio = 0, last = 0;
    for (std::int64_t i = start; i < start + n; ++i) {
      const double scale = 1 / (diagonal[i] - lower[i] * ratio);
      ratios[i - start] = ratio = upper[i] * scale;
      x[i] = last = (b[i] - lower[i] * last) * scale;
    }
    substitute(x + start, ratios, n);
  });
}

point_loops::loops thomas_constant(double* x, const double* b, std::int64_t rows, std::int64_t n) {
  std::vector<double> scales, ratios;
  for (std::int64_t k = 0; k < n; ++k) {
    scales.push_back(1 / (middle - (k > 0 ? beside * ratios.back() : 0)));
    ratios.push_back(beside * scales.back());
  }
  return on_rows(rows, n, [=](std::int64_t start, double* /*room*/) {
    double last = 0;
    std::int64_t i = start;
    for (const double scale : scales) {
      x[i] = last = (b[i] - beside * last) * scale;
      ++i;
    }
    substitute(x + start, ratios.data(), n);
  });
}

}  // namespace bench::line_loops
