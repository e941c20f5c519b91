// The plain loops of the particle rows.
#include "peers/cpu_particle_loops.hpp"

#include <algorithm>
#include <cmath>

namespace bench::particle_loops {

void scatter_add(std::span<double> sums, std::span<const std::int64_t> indices,
                 const double* values) {
  std::ranges::fill(sums, 0);
  for (const std::int64_t index : indices) sums.data()[index] += *values++;
}

void deposit(std::span<double> density, std::span<const double> places) {
  std::ranges::fill(density, 0);
  for (const double x : places) {
    const double left = std::floor(x);
    double* const cell = density.data() + static_cast<std::int64_t>(left);
    cell[0] += 1 - (x - left);
    cell[1] += x - left;
  }
}

void gather(double* out, const double* field, std::span<const double> places) {
  for (const double x : places) {
    const double left = std::floor(x);
    const double* const cell = field + static_cast<std::int64_t>(left);
    *out++ = cell[0] * (1 - (x - left)) + cell[1] * (x - left);
  }
}

}  // namespace bench::particle_loops
