// The one loop of main.f90 that has moved to weft.
#include <cstdio>
#include <exception>

#include <weft/weft.hpp>

/// One step of diffusion inside the `nx` by `ny` field. It gives 0, or 1 after printing an error:
/// an exception must not reach Fortran.
extern "C" int diffuse(const double* field, double* result, int nx, int ny, double rate_x,
                       double rate_y) noexcept {
  using namespace weft;
  try {
    // u(i, j) is Fortran's u(i + 1, j + 1), in the same memory.
    const auto u = wrap(field, {nx, ny}, column_major);
    const auto next = wrap(result, {nx, ny}, column_major);
    const auto mid = slice(1, -1), lo = slice(_, -2), hi = slice(2, _);
    next(mid, mid) = u(mid, mid) + rate_x * (u(lo, mid) + u(hi, mid) - 2 * u(mid, mid)) +
                     rate_y * (u(mid, lo) + u(mid, hi) - 2 * u(mid, mid));
    return 0;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "diffuse: %s\n", failure.what());
    return 1;
  }
}
