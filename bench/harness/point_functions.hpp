// The point functions of the benchmark, for both spaces.
#pragma once

#include <weft/weft.hpp>

namespace bench {

/// A step of diffusion in three dimensions.
struct seven_points {
  template <class T>
  WEFT_HD T operator()(weft::window_view<T, 1, 1, 1> u) const {
    return T(0.4) * u(0, 0, 0) + T(0.1) * (u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) +
                                           u(0, 0, -1) + u(0, 0, 1));
  }
};

/// The whole box, by distance from the centre, so that no nesting of loops gives its order.
struct box_points {
  template <class T>
  WEFT_HD T operator()(weft::window_view<T, 1, 1, 1> u) const {
    const T faces = u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1);
    const T edges = u(-1, -1, 0) + u(-1, 1, 0) + u(1, -1, 0) + u(1, 1, 0) + u(-1, 0, -1) +
                    u(-1, 0, 1) + u(1, 0, -1) + u(1, 0, 1) + u(0, -1, -1) + u(0, -1, 1) +
                    u(0, 1, -1) + u(0, 1, 1);
    const T corners = u(-1, -1, -1) + u(-1, -1, 1) + u(-1, 1, -1) + u(-1, 1, 1) + u(1, -1, -1) +
                      u(1, -1, 1) + u(1, 1, -1) + u(1, 1, 1);
    return T(0.2) * u(0, 0, 0) + T(0.06) * faces + T(0.03) * edges + T(0.01) * corners;
  }
};

/// The Laplacian of eighth order, as in seismic codes.
struct star_points {
  template <class T>
  WEFT_HD T operator()(weft::window_view<T, 4, 4, 4> u) const {
    const auto ring = [u](int r) {
      return u(-r, 0, 0) + u(r, 0, 0) + u(0, -r, 0) + u(0, r, 0) + u(0, 0, -r) + u(0, 0, r);
    };
    return T(-205.0 / 24) * u(0, 0, 0) + T(8.0 / 5) * ring(1) - T(1.0 / 5) * ring(2) +
           T(8.0 / 315) * ring(3) - T(1.0 / 560) * ring(4);
  }
};

/// The horizontal diffusion of a weather model, with limited fluxes.
struct hdiff_point {
  WEFT_HD double operator()(weft::window_view<double, 2, 2, 0> u, double coefficient) const {
    const auto laplacian = [u](int i, int j) {
      return 4 * u(i, j, 0) - (u(i + 1, j, 0) + u(i - 1, j, 0) + u(i, j + 1, 0) + u(i, j - 1, 0));
    };
    const auto flux = [&](int i, int j, int to_i, int to_j) {
      const double change = laplacian(to_i, to_j) - laplacian(i, j);
      return change * (u(to_i, to_j, 0) - u(i, j, 0)) > 0 ? 0 : change;
    };
    return u(0, 0, 0) - coefficient * (flux(0, 0, 1, 0) - flux(-1, 0, 0, 0) + flux(0, 0, 0, 1) -
                                       flux(0, -1, 0, 0));
  }
};

/// The D2Q9 lattice Boltzmann scheme.
namespace lattice {

inline constexpr int directions = 9;
inline constexpr double omega = 1.2;
using populations = weft::bundle<double, directions>;

WEFT_HD constexpr int x_of(int q) {
  return int{q == 1 || q == 5 || q == 8} - int{q == 3 || q == 6 || q == 7};
}
WEFT_HD constexpr int y_of(int q) {
  return int{q == 2 || q == 5 || q == 6} - int{q == 4 || q == 7 || q == 8};
}
WEFT_HD constexpr double weight_of(int q) { return q == 0 ? 4.0 / 9 : q < 5 ? 1.0 / 9 : 1.0 / 36; }

struct collide {
  WEFT_HD populations operator()(const populations& f) const {
    const double density = f[0] + f[1] + f[2] + f[3] + f[4] + f[5] + f[6] + f[7] + f[8];
    const double u = (f[1] - f[3] + f[5] - f[6] - f[7] + f[8]) / density;
    const double v = (f[2] - f[4] + f[5] + f[6] - f[7] - f[8]) / density;
    populations relaxed{};
    WEFT_UNROLL(9)
    for (int q = 0; q < directions; ++q) {
      const double along = x_of(q) * u + y_of(q) * v;
      const double equilibrium =
          weight_of(q) * density * (1 + 3 * along + 4.5 * along * along - 1.5 * (u * u + v * v));
      relaxed[q] = f[q] + omega * (equilibrium - f[q]);
    }
    return relaxed;
  }
};

struct stream {
  WEFT_HD populations operator()(weft::window_view<populations, 1, 1> f) const {
    populations arrived{};
    WEFT_UNROLL(9)
    for (int q = 0; q < directions; ++q) arrived[q] = f(-x_of(q), -y_of(q))[q];
    return arrived;
  }
};

/// A step of the state after a collision.
struct stream_and_collide {
  WEFT_HD populations operator()(weft::window_view<populations, 1, 1> f) const {
    return collide{}(stream{}(f));
  }
};

}  // namespace lattice

/// A step of the Euler equations in two dimensions, with Rusanov's flux.
struct euler_point {
  static constexpr double gamma = 1.4;
  static constexpr double courant = 0.1;
  using state = weft::bundle<double, 4>;

  /// A cell's state, and its flux and fastest wave along each axis.
  struct cell {
    state q;
    state flux[2];
    double speed[2];
  };

  static WEFT_HD cell cell_of(const state& q) {
    const auto [density, mx, my, energy] = q;
    const double volume = 1 / density;
    const double u = mx * volume;
    const double v = my * volume;
    const double p = (gamma - 1) * (energy - 0.5 * (mx * mx + my * my) * volume);
    const double sound = weft::sqrt(gamma * p * volume);
    return {
        q,
        {{mx, mx * u + p, my * u, (energy + p) * u}, {my, mx * v, my * v + p, (energy + p) * v}},
        {weft::abs(u) + sound, weft::abs(v) + sound}};
  }

  static WEFT_HD state face(const cell& a, const cell& b, int axis) {
    const double fastest = a.speed[axis] > b.speed[axis] ? a.speed[axis] : b.speed[axis];
    return 0.5 * (a.flux[axis] + b.flux[axis]) - 0.5 * fastest * (b.q - a.q);
  }

  WEFT_HD state operator()(weft::window_view<state, 1, 1> w) const {
    const cell here = cell_of(w(0, 0));
    return here.q - courant * (face(here, cell_of(w(1, 0)), 0) - face(cell_of(w(-1, 0)), here, 0) +
                               face(here, cell_of(w(0, 1)), 1) - face(cell_of(w(0, -1)), here, 1));
  }
};

/// A Runge-Kutta step of the Lorenz system.
struct lorenz_point {
  static constexpr double step = 0.005;
  using state = weft::bundle<double, 3>;

  static WEFT_HD state slope(const state& s) {
    const auto [x, y, z] = s;
    return {10 * (y - x), x * (28 - z) - y, x * y - 8.0 / 3 * z};
  }

  WEFT_HD state operator()(const state& s) const {
    const state k1 = slope(s);
    const state k2 = slope(s + step / 2 * k1);
    const state k3 = slope(s + step / 2 * k2);
    const state k4 = slope(s + step * k3);
    return s + step / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
  }
};

}  // namespace bench
