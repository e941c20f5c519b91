// Flow in a square cavity under a sliding lid, as stream function and vorticity.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/weft.hpp>

namespace example {

using nine_points = weft::window_view<double, 1, 1>;

/// The vorticity `w` diffuses, and the flow of the stream function `p` carries it.
struct vorticity_cell {
  double viscosity;
  double time_step;
  /// One over the spacing.
  double density;
  /// The last of the inner rows, and of the inner columns.
  std::int64_t last;

  WEFT_HD double operator()(nine_points w, nine_points p, std::int64_t row,
                            std::int64_t column) const {
    // Thom's formula: the vorticity that keeps the fluid from slipping on a wall beside this point.
    const double at_wall = -2 * density * density * p(0, 0);
    const double south = weft::where(row == 0, at_wall, w(-1, 0));
    const double north = weft::where(row == last, at_wall - 2 * density, w(1, 0));
    const double west = weft::where(column == 0, at_wall, w(0, -1));
    const double east = weft::where(column == last, at_wall, w(0, 1));
    const double carried =
        (p(1, 0) - p(-1, 0)) * (east - west) - (p(0, 1) - p(0, -1)) * (north - south);
    const double diffused = viscosity * (south + north + west + east - 4 * w(0, 0));
    return w(0, 0) + time_step * density * density * (diffused - 0.25 * carried);
  }
};

/// One sweep towards -laplacian(p) = vorticity.
struct jacobi_cell {
  double spacing_squared;

  WEFT_HD double operator()(nine_points p, double vorticity) const {
    return 0.25 * (p(-1, 0) + p(1, 0) + p(0, -1) + p(0, 1) + spacing_squared * vorticity);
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
    const weft::slice inner(1, -1);
    const auto inside = [](field& a) { return weft::window<1>(a, weft::boundary::valid); };
    const auto index = weft::arange(psi_.shape(0) - 2);
    map(vorticity_cell{viscosity_, dt_, 1 / h_, index.size() - 1}, inside(omega_), inside(psi_),
        index(weft::_, weft::newaxis), index, weft::into(next_omega_(inner, inner)));
    swap(omega_, next_omega_);
    iterate(sweeps, jacobi_cell{h_ * h_}, inside(psi_), omega_(inner, inner));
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
