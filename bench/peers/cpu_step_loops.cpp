// The rows of time steps as plain loops. They are the reference too.
#include "peers/cpu_step_loops.hpp"

#include "peers/cpu_outer_loop.hpp"

namespace bench::step_loops {
namespace {

using std::int64_t;

void five_row(double* __restrict out, const double* up, const double* u, const double* down,
              int64_t side, bool is_periodic) {
  const auto point = [&](int64_t left, int64_t j, int64_t right) {
    out[j] = u[j] + 0.2 * (up[j] + down[j] + u[left] + u[right] - 4 * u[j]);
  };
  if (is_periodic) point(side - 1, 0, 1);
  for (int64_t j = 1; j < side - 1; ++j) point(j - 1, j, j + 1);
  if (is_periodic) point(side - 2, side - 1, 0);
}

}  // namespace

point_loops::loops five(double* out, const double* u, int64_t side, bool is_periodic) {
  const int64_t rim = is_periodic ? 0 : 1;
  const auto body = [=](int64_t row) {
    const int64_t i = row + rim;
    five_row(out + i * side, u + (i + side - 1) % side * side, u + i * side,
             u + (i + 1) % side * side, side, is_periodic);
  };
  return {outer_loop(false, side - 2 * rim, body), outer_loop(true, side - 2 * rim, body)};
}

}  // namespace bench::step_loops
