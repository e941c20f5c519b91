// The Euler equations of an ideal gas in two dimensions: finite volumes with limited slopes,
// Rusanov's flux, and Heun's method in time.
#pragma once

#include <weft/weft.hpp>

namespace example::euler {

inline constexpr float heat_ratio = 1.4F;

/// Density, momentum along x and y, and energy. Axis 0 of a field is y, and axis 1 is x.
using state = weft::bundle<float, 4>;

inline state state_of(float density, float u, float v, float pressure) {
  return {density, density * u, density * v,
          pressure / (heat_ratio - 1) + density * (u * u + v * v) / 2};
}

/// The flux of `q` through a face with the unit normal (x, y), and the speed of its fastest wave.
WEFT_HD inline auto flux(const state& q, float x, float y) {
  const auto [density, along_x, along_y, energy] = q;
  const float volume = 1 / density;
  const float across = (x * along_x + y * along_y) * volume;
  const float pressure =
      (heat_ratio - 1) * (energy - (along_x * along_x + along_y * along_y) * volume / 2);
  return weft::outputs{across * q + pressure * state{0, x, y, across},
                       weft::abs(across) + weft::sqrt(heat_ratio * pressure * volume)};
}

/// Van Leer's slope: the harmonic mean of two, or 0 where they disagree, so that no new peak
/// appears.
WEFT_HD inline state limited(const state& a, const state& b) {
  const auto mean = [](float s, float t) {
    constexpr float against_zero = 1e-30F;
    return (s * weft::abs(t) + weft::abs(s) * t) / (weft::abs(s) + weft::abs(t) + against_zero);
  };
  return {mean(a[0], b[0]), mean(a[1], b[1]), mean(a[2], b[2]), mean(a[3], b[3])};
}

/// The flux between `b` and `c`, of four cells in a line along (x, y).
WEFT_HD inline state face(const state& a, const state& b, const state& c, const state& d, float x,
                          float y) {
  const state low = b + limited(b - a, c - b) / 2;
  const state high = c - limited(c - b, d - c) / 2;
  const auto [from_low, low_speed] = flux(low, x, y);
  const auto [from_high, high_speed] = flux(high, x, y);
  const float fastest = weft::maximum(low_speed, high_speed);
  return (from_low + from_high - fastest * (high - low)) / 2;
}

/// A cell after a forward step, mixed with the share `kept` of its state at the start of the step.
struct stage {
  float dt_over_h;
  float kept;

  WEFT_HD state operator()(weft::window_view<state, 2, 2> q, const state& start) const {
    const state outflow = face(q(0, -1), q(0, 0), q(0, 1), q(0, 2), 1, 0) -
                          face(q(0, -2), q(0, -1), q(0, 0), q(0, 1), 1, 0) +
                          face(q(-1, 0), q(0, 0), q(1, 0), q(2, 0), 0, 1) -
                          face(q(-2, 0), q(-1, 0), q(0, 0), q(1, 0), 0, 1);
    return kept * start + (1 - kept) * (q(0, 0) - dt_over_h * outflow);
  }
};

/// A gas in a box whose sides let waves out.
template <class Space>
class gas {
 public:
  /// `start` has a field for each member of `state`.
  gas(const weft::array<float, 3>& start, float dt_over_h)
      : dt_over_h_(dt_over_h), q_(weft::to<Space>(start)) {}

  /// The second stage overwrites `q_`, which it reads only at the cell itself: no copy is needed.
  void step() {
    using weft::boundary::edge;
    const auto q = weft::bundled<4>(q_);
    const auto trial = weft::bundled<4>(trial_);
    map(stage{dt_over_h_, 0}, weft::window<2>(q, edge), q, into(trial));
    map(stage{dt_over_h_, 0.5F}, weft::window<2>(trial, edge), q, into(q));
  }

  const weft::array<float, 3, Space>& fields() const { return q_; }

 private:
  float dt_over_h_;
  weft::array<float, 3, Space> q_;
  weft::array<float, 3, Space> trial_ = weft::empty_like(q_);
};

}  // namespace example::euler
