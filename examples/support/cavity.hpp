// Flow in a square cavity under a sliding lid, as stream function and vorticity.
#pragma once

#include <algorithm>

#include <weft/weft.hpp>

namespace example {

/// A unit square whose lid slides at speed 1, from rest. Rows run along x, and the last is the lid.
template <class Space>
class cavity {
 public:
  using field = weft::array<double, 2, Space>;

  /// `size` counts the points along a side, walls included.
  cavity(int size, double reynolds)
      : viscosity_(1 / reynolds),
        h_(1.0 / (size - 1)),
        dt_(safety * std::min(h_ * h_ / (4 * viscosity_), 2 * viscosity_)),
        psi_(weft::zeros<double, Space>({size, size})) {}

  void step() {
    const double hh = h_ * h_;
    // Thom's formula: the vorticity that keeps the fluid from slipping on a wall.
    const auto at_wall = [&](auto inside, double speed) {
      return -2 / hh * inside - 2 * speed / h_;
    };
    const weft::slice inner(1, -1);
    fuse(store(omega_(inner, 0), at_wall(psi_(inner, 1), 0)),
         store(omega_(inner, -1), at_wall(psi_(inner, -2), 0)),
         store(omega_(0, inner), at_wall(psi_(1, inner), 0)),
         store(omega_(-1, inner), at_wall(psi_(-2, inner), 1)));

    const stencil p(psi_), w(omega_);
    const auto carried =
        (p.north - p.south) * (w.east - w.west) - (p.east - p.west) * (w.north - w.south);
    stencil(next_omega_).centre =
        w.centre + dt_ / hh * (viscosity_ * (w.around() - 4 * w.centre) - 0.25 * carried);
    swap(omega_, next_omega_);

    for (int i = 0; i < sweeps; ++i) {
      stencil(next_psi_).centre = 0.25 * (stencil(psi_).around() + hh * stencil(omega_).centre);
      swap(psi_, next_psi_);
    }
  }

  double time_step() const { return dt_; }
  const field& stream_function() const { return psi_; }

 private:
  /// Jacobi sweeps for the stream function in each step. They start from the last step's answer.
  static constexpr int sweeps = 10;
  /// The time step's share of the longest stable one.
  static constexpr double safety = 0.8;

  /// The inner points of a field, and their neighbours.
  struct stencil {
    explicit stencil(field& a)
        : centre(a(weft::slice(1, -1), weft::slice(1, -1))),
          south(a(weft::slice(weft::_, -2), weft::slice(1, -1))),
          north(a(weft::slice(2, weft::_), weft::slice(1, -1))),
          west(a(weft::slice(1, -1), weft::slice(weft::_, -2))),
          east(a(weft::slice(1, -1), weft::slice(2, weft::_))) {}

    auto around() const { return south + north + west + east; }

    weft::view<double, 2, Space> centre, south, north, west, east;
  };

  double viscosity_, h_, dt_;
  field psi_;
  field omega_ = weft::zeros_like(psi_);
  field next_psi_ = weft::zeros_like(psi_);
  field next_omega_ = weft::zeros_like(psi_);
};

}  // namespace example
