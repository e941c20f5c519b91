// The rows of point functions as nested loops with constant bounds: their peer on the CPU.
#pragma once

#include "harness/harness.hpp"

namespace bench::point_loops {

/// The side of a window's cube, and the sizes of the models. All are far beyond the caches.
inline constexpr int cube = 256, hdiff_size = 256, lbm_size = 1024, euler_size = 1024,
                     lorenz_size = 1 << 22;
inline constexpr int nbody_size = 4099;

/// One loop, on one thread and under OpenMP.
struct loops {
  kernel serial, threaded;
};

/// `Stencil` is one of plain_stencils.hpp.
template <class Stencil, bool Periodic, class T>
loops window(T* out, const T* u);

loops hdiff(double* out, const double* field, const double* coefficient);
loops lbm(double* out, const double* f);
loops euler(double* out, const double* q);
loops lorenz(double* out, const double* s);
loops nbody(double* out, const double* position, const double* mass);

}  // namespace bench::point_loops
