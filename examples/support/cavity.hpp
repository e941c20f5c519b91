// Flow in a square cavity under a sliding lid, as stream function and vorticity.
#pragma once

#include <algorithm>

#include <weft/weft.hpp>

namespace example {

using nine_points = weft::window_view<double, 1, 1>;

inline WEFT_HD double around(nine_points w) { return w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1); }

/// The vorticity `w` diffuses, and the flow of the stream function `p` carries it.
struct vorticity_cell {
  double viscosity;
  /// The time step over the spacing squared.
  double rate;

  WEFT_HD double operator()(nine_points w, nine_points p) const {
    const double carried =
        (p(1, 0) - p(-1, 0)) * (w(0, 1) - w(0, -1)) - (p(0, 1) - p(0, -1)) * (w(1, 0) - w(-1, 0));
    return w(0, 0) + rate * (viscosity * (around(w) - 4 * w(0, 0)) - 0.25 * carried);
  }
};

/// One sweep towards -laplacian(p) = vorticity.
struct jacobi_cell {
  double spacing_squared;

  WEFT_HD double operator()(nine_points p, double vorticity) const {
    return 0.25 * (around(p) + spacing_squared * vorticity);
  }
};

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

    const auto inside = [](field& a) { return weft::window<1>(a, weft::boundary::valid); };
    map(vorticity_cell{viscosity_, dt_ / hh}, inside(omega_), inside(psi_),
        weft::into(next_omega_(inner, inner)));
    swap(omega_, next_omega_);
    iterate(sweeps, jacobi_cell{hh}, inside(psi_), omega_(inner, inner));
  }

  double time_step() const { return dt_; }
  const field& stream_function() const { return psi_; }

 private:
  /// Jacobi sweeps for the stream function in each step. They start from the last step's answer.
  static constexpr int sweeps = 10;
  /// The time step's share of the longest stable one.
  static constexpr double safety = 0.8;

  double viscosity_, h_, dt_;
  field psi_;
  field omega_ = weft::zeros_like(psi_);
  field next_omega_ = weft::zeros_like(psi_);
};

}  // namespace example
