// Flow along a channel by the lattice Boltzmann method, with nine velocities and one relaxation
// rate (D2Q9, BGK). Lengths are in cells, and times in steps.
#pragma once

#include <weft/weft.hpp>

namespace example::lattice {

inline constexpr int directions = 9;

/// How much of a cell's fluid moves in each direction.
using populations = weft::bundle<float, directions>;

// The directions are the cells of a 3 x 3 box, row by row. Axis 0 is y, and axis 1 is x.
WEFT_HD constexpr int y_of(int q) { return q / 3 - 1; }
WEFT_HD constexpr int x_of(int q) { return q % 3 - 1; }
WEFT_HD constexpr int opposite(int q) { return directions - 1 - q; }
WEFT_HD constexpr float weight(int q) {
  return (x_of(q) == 0 ? 4.0F : 1.0F) * (y_of(q) == 0 ? 4.0F : 1.0F) / 36;
}

/// The density, and the velocity along x and y.
struct moments {
  WEFT_HD auto operator()(const populations& f) const {
    const float density = f[0] + f[1] + f[2] + f[3] + f[4] + f[5] + f[6] + f[7] + f[8];
    return weft::outputs{density, (f[2] + f[5] + f[8] - f[0] - f[3] - f[6]) / density,
                         (f[6] + f[7] + f[8] - f[0] - f[1] - f[2]) / density};
  }
};

WEFT_HD inline populations equilibrium(float density, float u, float v) {
  populations f{};
  WEFT_UNROLL(9)
  for (int q = 0; q < directions; ++q) {
    const float along = static_cast<float>(x_of(q)) * u + static_cast<float>(y_of(q)) * v;
    f[q] = weight(q) * density * (1 + 3 * along + 4.5F * along * along - 1.5F * (u * u + v * v));
  }
  return f;
}

/// One cell's step: fluid arrives from the neighbours, and relaxes towards its equilibrium.
struct stream_and_collide {
  float rate;

  WEFT_HD populations operator()(weft::window_view<populations, 1, 1> f,
                                 weft::window_view<bool, 1, 1> solid) const {
    populations arrived{};
    WEFT_UNROLL(9)
    for (int q = 0; q < directions; ++q) {
      const float sent = f(-y_of(q), -x_of(q))[q];
      // What this cell sent towards a solid neighbour bounces back.
      const float bounced = f(0, 0)[opposite(q)];
      arrived[q] = solid(-y_of(q), -x_of(q)) ? bounced : sent;
    }
    const auto [density, u, v] = moments{}(arrived);
    return arrived + rate * (equilibrium(density, u, v) - arrived);
  }
};

/// A channel with walls along both sides, and a uniform stream beyond both ends.
template <class Space>
class channel {
 public:
  channel(const weft::array<bool, 2>& solid, float speed, float viscosity)
      : rule_{1 / (3 * viscosity + 0.5F)},
        stream_(equilibrium(1, speed, 0)),
        solid_(weft::to<Space>(solid)),
        f_(weft::empty<float, Space>({directions, solid.shape(0), solid.shape(1)})) {
    fuse(store(weft::bundled<directions>(f_), stream_));
  }

  void step() {
    using weft::boundary::constant;
    map(rule_, weft::window<1>(weft::bundled<directions>(f_), constant(stream_)),
        weft::window<1>(solid_, constant(true), constant(false)),
        into(weft::bundled<directions>(next_)));
    swap(f_, next_);
  }

  /// A field for each direction. The values in solid cells mean nothing.
  const weft::array<float, 3, Space>& state() const { return f_; }

 private:
  stream_and_collide rule_;
  populations stream_;
  weft::array<bool, 2, Space> solid_;
  weft::array<float, 3, Space> f_;
  weft::array<float, 3, Space> next_ = weft::empty_like(f_);
};

}  // namespace example::lattice
