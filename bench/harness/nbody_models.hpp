// Leapfrog steps of bodies that all attract each other, in two forms, for both spaces.
#pragma once

#include <weft/reduce/bundles.hpp>

#include "harness/model_states.hpp"

namespace bench::models {

template <class Space>
struct nbody_state {
  static constexpr double dt = 0.01, softening = 0.1;

  explicit nbody_state(int64_t n)
      : position(scattered(n, 1, 0)),
        velocity(scattered(n, 2, -0.5)),
        acceleration(weft::zeros_like(position)),
        mass(tabulated<Space>(
            {n}, [n](int64_t i) { return (0.5 + noise(i, 3)) / static_cast<double>(n); })) {}

  static auto scattered(int64_t n, int64_t seed, double low) {
    // Noise at adjacent indices is too alike for the coordinates of one body.
    constexpr int64_t stride = 101;
    return tabulated<Space>({n, 3}, [=](int64_t i) { return low + noise(stride * i, seed); });
  }

  weft::array<double, 2, Space> position, velocity, acceleration;
  weft::array<double, 1, Space> mass;
};

namespace written {

/// As a user of NumPy writes it, with a lazy sum for each coordinate.
template <class Space>
class nbody {
 public:
  explicit nbody(int64_t n) : s_(n) {}

  void step() {
    using weft::_;
    constexpr double dt = nbody_state<Space>::dt, softening = nbody_state<Space>::softening;
    s_.velocity += dt / 2 * s_.acceleration;
    s_.position += dt * s_.velocity;
    const auto apart = [this](int axis) {
      const auto column = s_.position(_, weft::slice(axis, axis + 1));
      return transpose(column) - column;
    };
    const auto inverse_cube =
        pow(square(apart(0)) + square(apart(1)) + square(apart(2)) + softening * softening, -1.5);
    for (int axis = 0; axis < 3; ++axis) {
      sum(apart(axis) * inverse_cube * s_.mass, 1, weft::into(s_.acceleration(_, axis)));
    }
    s_.velocity += dt / 2 * s_.acceleration;
  }
  const auto& result() const { return s_.velocity; }

 private:
  nbody_state<Space> s_;
};

}  // namespace written

namespace point {

/// The acceleration that a body gives to another.
struct attraction {
  using vector = weft::bundle<double, 3>;
  double softening_squared;

  WEFT_HD vector operator()(vector here, vector there, double mass) const {
    const vector d = there - here;
    const double inverse = weft::rsqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + softening_squared);
    return d * (inverse * inverse * inverse * mass);
  }
};

template <class Space>
void find_forces(nbody_state<Space>& s) {
  using weft::bundled;
  constexpr double softening = nbody_state<Space>::softening;
  weft::sum(weft::map(attraction{softening * softening},
                      bundled<3>(s.position(weft::_, weft::newaxis), 2), bundled<3>(s.position, 1),
                      s.mass),
            1, weft::into(bundled<3>(s.acceleration, 1)));
}

/// With one sum of a point function.
template <class Space>
class nbody {
 public:
  explicit nbody(int64_t n) : s_(n) {}

  void step() {
    constexpr double dt = nbody_state<Space>::dt;
    const auto halfway = s_.velocity + dt / 2 * s_.acceleration;
    weft::fuse(weft::store(s_.velocity, halfway),
               weft::store(s_.position, s_.position + dt * halfway));
    find_forces(s_);
    s_.velocity += dt / 2 * s_.acceleration;
  }
  const auto& result() const { return s_.velocity; }

 private:
  nbody_state<Space> s_;
};

}  // namespace point
}  // namespace bench::models
