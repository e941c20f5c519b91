// The rows of point functions as nested loops with constant bounds. They are the reference too.
#include "peers/cpu_point_loops.hpp"

#include <cmath>
#include <cstdint>

#include <weft/kernels/loop_hints.hpp>

#include "peers/cpu_outer_loop.hpp"
#include "peers/plain_stencils.hpp"

namespace bench::point_loops {
namespace {

using std::int64_t;

template <class Body>
loops over(int64_t count, Body body) {
  return {outer_loop(false, count, body), outer_loop(true, count, body)};
}

/// The indices before, at and after one on a periodic axis.
struct around {
  int64_t before, here, after;

  WEFT_INLINE int64_t operator[](int by) const { return by < 0 ? before : by > 0 ? after : here; }
};

around wrapped(int64_t index, int64_t extent) {
  return {(index + extent - 1) % extent, index, (index + 1) % extent};
}

/// Calls `point` along a periodic row. The ends stand apart, so that the rest is vectorised.
template <int64_t Extent>
WEFT_INLINE void periodic_row(const auto& point) {
  point(wrapped(0, Extent));
  WEFT_INDEPENDENT
  for (int64_t k = 1; k < Extent - 1; ++k) point(around{k - 1, k, k + 1});
  point(wrapped(Extent - 1, Extent));
}

template <class Stencil, class T>
[[gnu::flatten]] void valid_plane(T* __restrict out, const T* u, int64_t i) {
  constexpr int64_t n = cube, r = Stencil::radius, m = n - 2 * r;
  for (int64_t j = 0; j < m; ++j) {
    for (int64_t k = 0; k < m; ++k) {
      const T* const centre = u + ((i + r) * n + j + r) * n + k + r;
      out[(i * m + j) * m + k] =
          Stencil::at([centre](int di, int dj, int dk) { return centre[(di * n + dj) * n + dk]; });
    }
  }
}

template <class Stencil, class T>
[[gnu::flatten]] void periodic_plane(T* __restrict out, const T* u, around i) {
  static_assert(Stencil::radius == 1, "a periodic loop reaches only the nearest neighbours");
  constexpr int64_t n = cube;
  for (int64_t row = 0; row < n; ++row) {
    const around j = wrapped(row, n);
    periodic_row<n>([&](around k) {
      out[(i.here * n + j.here) * n + k.here] =
          Stencil::at([&](int di, int dj, int dk) { return u[(i[di] * n + j[dj]) * n + k[dk]]; });
    });
  }
}

[[gnu::flatten]] void hdiff_plane(double* __restrict out, const double* field,
                                  const double* coefficient, int64_t i) {
  constexpr int64_t n = hdiff_size, levels = n / 4, y = levels, x = (n + 4) * y;
  const auto laplacian = [](const double* u) { return 4 * u[0] - (u[x] + u[-x] + u[y] + u[-y]); };
  const auto flux = [&](const double* from, const double* to) {
    const double change = laplacian(to) - laplacian(from);
    return change * (*to - *from) > 0 ? 0 : change;
  };
  for (int64_t j = 0; j < n; ++j) {
    for (int64_t k = 0; k < levels; ++k) {
      const double* const u = field + (i + 2) * x + (j + 2) * y + k;
      const int64_t at = (i * n + j) * levels + k;
      out[at] = *u - coefficient[at] *
                         (flux(u, u + x) - flux(u - x, u) + flux(u, u + y) - flux(u - y, u));
    }
  }
}

[[gnu::flatten]] void lbm_row(double* __restrict out, const double* in, around i) {
  constexpr int64_t n = lbm_size;
  constexpr double omega = 1.2;
  static constexpr int x[] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, y[] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
  static constexpr double weight[] = {4.0 / 9,  1.0 / 9,  1.0 / 9,  1.0 / 9, 1.0 / 9,
                                      1.0 / 36, 1.0 / 36, 1.0 / 36, 1.0 / 36};
  periodic_row<n>([&](around j) {
    double f[9];
#pragma GCC unroll 9
    for (int q = 0; q < 9; ++q) f[q] = in[(q * n + i[-x[q]]) * n + j[-y[q]]];
    const double density = f[0] + f[1] + f[2] + f[3] + f[4] + f[5] + f[6] + f[7] + f[8];
    const double u = (f[1] - f[3] + f[5] - f[6] - f[7] + f[8]) / density;
    const double v = (f[2] - f[4] + f[5] + f[6] - f[7] - f[8]) / density;
#pragma GCC unroll 9
    for (int q = 0; q < 9; ++q) {
      const double along = x[q] * u + y[q] * v;
      const double equilibrium =
          weight[q] * density * (1 + 3 * along + 4.5 * along * along - 1.5 * (u * u + v * v));
      out[(q * n + i.here) * n + j.here] = f[q] + omega * (equilibrium - f[q]);
    }
  });
}

/// The conserved fields of a cell, and their fluxes and fastest wave along each axis.
struct gas {
  double q[4], flux[2][4], speed[2];
};

gas gas_at(const double* fields, int64_t i, int64_t j) {
  constexpr int64_t n = euler_size;
  constexpr double gamma = 1.4;
  const double* const at = fields + i * n + j;
  const double density = at[0], mx = at[n * n], my = at[2 * n * n], energy = at[3 * n * n];
  const double volume = 1 / density, u = mx * volume, v = my * volume;
  const double p = (gamma - 1) * (energy - 0.5 * (mx * mx + my * my) * volume);
  const double sound = std::sqrt(gamma * p * volume);
  return {{density, mx, my, energy},
          {{mx, mx * u + p, my * u, (energy + p) * u}, {my, mx * v, my * v + p, (energy + p) * v}},
          {std::fabs(u) + sound, std::fabs(v) + sound}};
}

double face(const gas& a, const gas& b, int axis, int field) {
  const double fastest = a.speed[axis] > b.speed[axis] ? a.speed[axis] : b.speed[axis];
  return 0.5 * (a.flux[axis][field] + b.flux[axis][field]) -
         0.5 * fastest * (b.q[field] - a.q[field]);
}

[[gnu::flatten]] void euler_row(double* __restrict out, const double* in, around i) {
  constexpr int64_t n = euler_size;
  constexpr double courant = 0.1;
  periodic_row<n>([&](around j) {
    const gas here = gas_at(in, i.here, j.here);
    const gas south = gas_at(in, i.before, j.here), north = gas_at(in, i.after, j.here);
    const gas west = gas_at(in, i.here, j.before), east = gas_at(in, i.here, j.after);
#pragma GCC unroll 4
    for (int field = 0; field < 4; ++field) {
      out[(field * n + i.here) * n + j.here] =
          here.q[field] - courant * (face(here, north, 0, field) - face(south, here, 0, field) +
                                     face(here, east, 1, field) - face(west, here, 1, field));
    }
  });
}

struct triple {
  double x, y, z;
};

triple slope(triple s) {
  return {10 * (s.y - s.x), s.x * (28 - s.z) - s.y, s.x * s.y - 8.0 / 3 * s.z};
}

triple moved(triple s, double by, triple k) {
  return {s.x + by * k.x, s.y + by * k.y, s.z + by * k.z};
}

/// Threads share out the systems in blocks of this many.
constexpr int64_t lorenz_block = 4096;

[[gnu::flatten]] void lorenz_systems(double* __restrict out, const double* in) {
  constexpr int64_t n = lorenz_size;
  constexpr double h = 0.005;
  for (int64_t i = 0; i < lorenz_block; ++i) {
    const triple s{in[i], in[n + i], in[2 * n + i]};
    const triple k1 = slope(s), k2 = slope(moved(s, h / 2, k1));
    const triple k3 = slope(moved(s, h / 2, k2)), k4 = slope(moved(s, h, k3));
    const triple next = moved(s, h / 6, moved(moved(moved(k1, 2, k2), 2, k3), 1, k4));
    out[i] = next.x;
    out[n + i] = next.y;
    out[2 * n + i] = next.z;
  }
}

}  // namespace

template <class Stencil, bool Periodic, class T>
loops window(T* out, const T* u) {
  return over(plain::result_side<Stencil, Periodic, cube>, [=](int64_t i) {
    if constexpr (Periodic) {
      periodic_plane<Stencil>(out, u, wrapped(i, cube));
    } else {
      valid_plane<Stencil>(out, u, i);
    }
  });
}

template loops window<plain::seven, false>(double*, const double*);
template loops window<plain::seven, false>(float*, const float*);
template loops window<plain::seven, true>(double*, const double*);
template loops window<plain::seven, true>(float*, const float*);
template loops window<plain::box, false>(double*, const double*);
template loops window<plain::box, false>(float*, const float*);
template loops window<plain::star, false>(float*, const float*);

loops hdiff(double* out, const double* field, const double* coefficient) {
  return over(hdiff_size, [=](int64_t i) { hdiff_plane(out, field, coefficient, i); });
}

loops lbm(double* out, const double* f) {
  return over(lbm_size, [=](int64_t i) { lbm_row(out, f, wrapped(i, lbm_size)); });
}

loops euler(double* out, const double* q) {
  return over(euler_size, [=](int64_t i) { euler_row(out, q, wrapped(i, euler_size)); });
}

loops lorenz(double* out, const double* s) {
  return over(lorenz_size / lorenz_block,
              [=](int64_t i) { lorenz_systems(out + i * lorenz_block, s + i * lorenz_block); });
}

loops nbody(double* out, const double* position, const double* mass) {
  return over(nbody_size, [=](int64_t i) {
    constexpr double softening = 0.1;
    const double* const here = position + 3 * i;
    double total[3] = {};
    for (int64_t j = 0; j < nbody_size; ++j) {
      const double* const there = position + 3 * j;
      const double x = there[0] - here[0], y = there[1] - here[1], z = there[2] - here[2];
      const double inverse = 1 / std::sqrt(x * x + y * y + z * z + softening * softening);
      const double weight = inverse * inverse * inverse * mass[j];
      total[0] += x * weight;
      total[1] += y * weight;
      total[2] += z * weight;
    }
    for (int axis = 0; axis < 3; ++axis) out[3 * i + axis] = total[axis];
  });
}

}  // namespace bench::point_loops
