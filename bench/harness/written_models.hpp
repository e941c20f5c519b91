// Seven scientific models as a user of NumPy writes them, with no tuning, for both spaces.
#pragma once

#include <array>
#include <cstddef>
#include <tuple>

#include "harness/model_states.hpp"
#include "harness/nbody_models.hpp"

namespace bench::models::written {

using weft::_;
using weft::slice;

/// An intermediate that a user would store by hand, unless all are `Lazy`.
template <bool Lazy>
auto held(const auto& e) {
  if constexpr (Lazy) {
    return e;
  } else {
    return weft::eval(e);
  }
}

/// The horizontal diffusion of a weather model, with limited fluxes.
template <class Space, bool Lazy = true>
class hdiff {
 public:
  explicit hdiff(int64_t n) : state_(n) {}

  void step() {
    const slice inner(1, -1), core(2, -2), head(_, -1), tail(1, _), before(1, -2), after(2, -1);
    const auto& u = state_.field;
    const auto laplacian =
        held<Lazy>(4 * u(inner, inner) - (u(slice(2, _), inner) + u(slice(_, -2), inner) +
                                          u(inner, slice(2, _)) + u(inner, slice(_, -2))));
    const auto along_x = laplacian(tail, inner) - laplacian(head, inner);
    const auto along_y = laplacian(inner, tail) - laplacian(inner, head);
    const auto flux_x = where(along_x * (u(after, core) - u(before, core)) > 0, 0, along_x);
    const auto flux_y = where(along_y * (u(core, after) - u(core, before)) > 0, 0, along_y);
    state_.out = u(core, core) - state_.coefficient * (flux_x(tail) - flux_x(head) +
                                                       flux_y(_, tail) - flux_y(_, head));
  }
  const auto& result() const { return state_.out; }

 private:
  hdiff_state<Space> state_;
};

/// The D2Q9 lattice Boltzmann scheme: three sums, then a collision and a roll for each direction.
template <class Space>
class lbm {
 public:
  explicit lbm(int64_t n)
      : f_(lbm_state<Space>(n)),
        next_(weft::empty_like(f_)),
        density_(weft::empty<double, Space>({n, n})),
        u_(weft::empty_like(density_)),
        v_(weft::empty_like(density_)) {}

  void step() {
    constexpr double omega = 1.2;
    sum(f_, 0, weft::into(density_));
    u_ = sum(f_ * x_column_, 0) / density_;
    v_ = sum(f_ * y_column_, 0) / density_;
    for (std::size_t q = 0; q < lattice_weights.size(); ++q) {
      const auto along = x[q] * u_ + y[q] * v_;
      const auto equilibrium =
          lattice_weights[q] * density_ *
          (1 + 3 * along + 4.5 * square(along) - 1.5 * (square(u_) + square(v_)));
      next_(q) = roll(f_(q) + omega * (equilibrium - f_(q)), {x[q], y[q]}, {0, 1});
    }
    swap(f_, next_);
  }
  const auto& result() const { return f_; }

 private:
  static constexpr std::array x{0, 1, 0, -1, 0, 1, -1, -1, 1}, y{0, 0, 1, 0, -1, 1, 1, -1, -1};

  static auto column(const std::array<int, 9>& speeds) {
    return tabulated<Space>({9, 1, 1},
                            [&](int64_t q) { return speeds[static_cast<std::size_t>(q)]; });
  }

  weft::array<double, 3, Space> f_, next_, x_column_ = column(x), y_column_ = column(y);
  weft::array<double, 2, Space> density_, u_, v_;
};

/// The Euler equations with Rusanov's flux. Velocity, pressure and the speed of sound are stored,
/// unless all are `Lazy`.
template <class Space, bool Lazy = false>
class euler {
 public:
  explicit euler(int64_t n)
      : q_(euler_state<Space>(n)),
        next_(weft::empty_like(q_)),
        u_(weft::empty<double, Space>({n, n})),
        v_(weft::empty_like(u_)),
        p_(weft::empty_like(u_)),
        sound_(weft::empty_like(u_)) {}

  void step() {
    constexpr double gamma = 1.4;
    const auto density = q_(0), mx = q_(1), my = q_(2), energy = q_(3);
    const auto pressure = (gamma - 1) * (energy - 0.5 * (square(mx) + square(my)) / density);
    const auto sound = sqrt(gamma * pressure / density);
    if constexpr (Lazy) {
      conserve(mx / density, my / density, pressure, sound);
    } else {
      weft::fuse(weft::store(u_, mx / density), weft::store(v_, my / density),
                 weft::store(p_, pressure), weft::store(sound_, sound));
      conserve(u_, v_, p_, sound_);
    }
    swap(q_, next_);
  }
  const auto& result() const { return q_; }

 private:
  /// What leaves each cell through its two faces across `axis`.
  static auto outflow(const auto& q, const auto& flux, const auto& speed, int axis) {
    const auto face = 0.5 * (flux + roll(flux, -1, axis)) -
                      0.5 * maximum(speed, roll(speed, -1, axis)) * (roll(q, -1, axis) - q);
    return face - roll(face, 1, axis);
  }

  void conserve(const auto& u, const auto& v, const auto& p, const auto& sound) {
    constexpr double courant = 0.1;
    const auto update = [&](int field, const auto& flux_x, const auto& flux_y) {
      const auto q = q_(field);
      next_(field) = q - courant * (outflow(q, flux_x, abs(u) + sound, 0) +
                                    outflow(q, flux_y, abs(v) + sound, 1));
    };
    const auto mx = q_(1), my = q_(2), energy = q_(3);
    update(0, mx, my);
    update(1, mx * u + p, mx * v);
    update(2, my * u, my * v + p);
    update(3, (energy + p) * u, (energy + p) * v);
  }

  weft::array<double, 3, Space> q_, next_;
  weft::array<double, 2, Space> u_, v_, p_, sound_;
};

/// Runge-Kutta steps of many Lorenz systems. Each slope is an array, unless all are `Lazy`.
template <class Space, bool Lazy = false>
class lorenz {
 public:
  explicit lorenz(int64_t n) : s_(lorenz_state<Space>(n)) {}

  void step() {
    constexpr double h = 0.005;
    const auto k1 = slope(s_);
    const auto k2 = slope(s_ + h / 2 * k1);
    const auto k3 = slope(s_ + h / 2 * k2);
    const auto k4 = slope(s_ + h * k3);
    s_ += h / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
  }
  const auto& result() const { return s_; }

 private:
  static auto slope(const auto& s) {
    const auto x = s(0), y = s(1), z = s(2);
    return held<Lazy>(stack(10 * (y - x), x * (28 - z) - y, x * y - 8.0 / 3 * z));
  }

  weft::array<double, 2, Space> s_;
};

/// The same with an expression for each coordinate.
template <class Space, bool Lazy>
class lorenz_apart {
 public:
  explicit lorenz_apart(int64_t n) : s_(lorenz_state<Space>(n)) {}

  void step() {
    constexpr double h = 0.005;
    const auto x = s_(0), y = s_(1), z = s_(2);
    const auto [x1, y1, z1] = slope(x, y, z);
    const auto [x2, y2, z2] = slope(x + h / 2 * x1, y + h / 2 * y1, z + h / 2 * z1);
    const auto [x3, y3, z3] = slope(x + h / 2 * x2, y + h / 2 * y2, z + h / 2 * z2);
    const auto [x4, y4, z4] = slope(x + h * x3, y + h * y3, z + h * z3);
    weft::fuse(weft::store(x, x + h / 6 * (x1 + 2 * x2 + 2 * x3 + x4)),
               weft::store(y, y + h / 6 * (y1 + 2 * y2 + 2 * y3 + y4)),
               weft::store(z, z + h / 6 * (z1 + 2 * z2 + 2 * z3 + z4)));
  }
  const auto& result() const { return s_; }

 private:
  static auto slope(const auto& x, const auto& y, const auto& z) {
    return std::tuple(held<Lazy>(10 * (y - x)), held<Lazy>(x * (28 - z) - y),
                      held<Lazy>(x * y - 8.0 / 3 * z));
  }

  weft::array<double, 2, Space> s_;
};

/// Gives each row of a matrix mean 0 and variance 1, then a gain and a bias for each column.
template <class Space, auto... Options>
class layernorm_with {
 public:
  explicit layernorm_with(int64_t n)
      : x_(noisy<Space, float>({n, n}, 1)),
        y_(weft::empty_like(x_)),
        gain_(noisy<Space, float>({n}, 2, 1)),
        bias_(noisy<Space, float>({n}, 3)) {}

  void step() {
    using weft::keepdims;
    constexpr double epsilon = 1e-5;
    y_ = (x_ - mean(x_, 1, keepdims, Options...)) /
             sqrt(var(x_, 1, keepdims, Options...) + epsilon) * gain_ +
         bias_;
  }
  const auto& result() const { return y_; }

 private:
  weft::array<float, 2, Space> x_, y_;
  weft::array<float, 1, Space> gain_, bias_;
};

template <class Space>
struct layernorm : layernorm_with<Space> {
  using layernorm_with<Space>::layernorm_with;
};

/// The vertical advection of a weather model: a tridiagonal system in each column, solved by a loop
/// over the levels, which are the fastest axis.
template <class Space>
class vadv {
 public:
  explicit vadv(int64_t n)
      : levels_(5 * n / 8),
        tendency_(noisy<Space>({n, n, levels_}, 1)),
        stage_(noisy<Space>({n, n, levels_}, 2)),
        wind_(noisy<Space>({n + 1, n, levels_}, 3, 0, 0.05)),
        u_(noisy<Space>({n, n, levels_}, 4)),
        forcing_(noisy<Space>({n, n, levels_}, 5)),
        upper_(weft::empty_like(u_)),
        x_(weft::empty_like(u_)) {}

  void step() {
    eliminate();
    for (int64_t k = levels_ - 2; k >= 0; --k) x_(_, _, k) -= upper_(_, _, k) * x_(_, _, k + 1);
    tendency_ = rate * (x_ - u_);
  }
  const auto& result() const { return tendency_; }

 private:
  static constexpr double rate = 0.15;

  /// The forward sweep of Thomas's algorithm. The end levels each lack a neighbour.
  void eliminate() {
    using weft::store;
    const auto wind = [this](int64_t k) {
      return 0.25 * (wind_(slice(1, _), _, k) + wind_(slice(_, -1), _, k));
    };
    const auto source = [this](int64_t k) {
      return rate * u_(_, _, k) + forcing_(_, _, k) + tendency_(_, _, k);
    };
    const auto rise = [this](int64_t k, int64_t to) { return stage_(_, _, to) - stage_(_, _, k); };

    const auto first = 0.5 * wind(1);
    const auto first_scale = 1 / (rate - first);
    weft::fuse(store(upper_(_, _, 0), first * first_scale),
               store(x_(_, _, 0), (source(0) - first * rise(0, 1)) * first_scale));
    const int64_t top = levels_ - 1;
    for (int64_t k = 1; k < top; ++k) {
      const auto below = -0.5 * wind(k), above = 0.5 * wind(k + 1);
      const auto right = source(k) - below * rise(k, k - 1) - above * rise(k, k + 1);
      const auto scale = 1 / (rate - below - above - upper_(_, _, k - 1) * below);
      weft::fuse(store(upper_(_, _, k), above * scale),
                 store(x_(_, _, k), (right - x_(_, _, k - 1) * below) * scale));
    }
    const auto last = -0.5 * wind(top);
    x_(_, _, top) = (source(top) - last * rise(top, top - 1) - x_(_, _, top - 1) * last) /
                    (rate - last - upper_(_, _, top - 1) * last);
  }

  int64_t levels_;
  weft::array<double, 3, Space> tendency_, stage_, wind_, u_, forcing_, upper_, x_;
};

}  // namespace bench::models::written
