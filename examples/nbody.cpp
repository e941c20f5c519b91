// Bodies that all attract each other: a star cluster, or two on a Kepler orbit.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <numbers>
#include <stdexcept>
#include <string>

#include <weft/weft.hpp>

#include "support/progress.hpp"
#include "support/run.hpp"

namespace {

using namespace weft;
using vector3 = bundle<double, 3>;

WEFT_HD double length_squared(vector3 a) { return a[0] * a[0] + a[1] * a[1] + a[2] * a[2]; }

/// One over the softened distance. It is 0 between a body and itself.
WEFT_HD double nearness(vector3 apart, double softening) {
  const double squared = length_squared(apart);
  return weft::where(squared > 0, weft::rsqrt(squared + softening * softening), 0.0);
}

/// The acceleration that a mass gives to a body, in units in which G is 1.
struct attraction {
  double softening;

  WEFT_HD vector3 operator()(vector3 here, vector3 there, double mass) const {
    const double near = nearness(there - here, softening);
    return (there - here) * (mass * near * near * near);
  }
};

/// The potential of that mass.
struct potential {
  double softening;

  WEFT_HD double operator()(vector3 here, vector3 there, double mass) const {
    return -mass * nearness(there - here, softening);
  }
};

/// A body's energy, momentum and angular momentum. It has half of each pair's potential energy.
struct carried {
  WEFT_HD auto operator()(vector3 x, vector3 v, double mass, double depth) const {
    const vector3 turn{x[1] * v[2] - x[2] * v[1], x[2] * v[0] - x[0] * v[2],
                       x[0] * v[1] - x[1] * v[0]};
    return outputs{mass * (length_squared(v) + depth) / 2, mass * v, mass * turn};
  }
};

/// Leapfrog steps. Each body is a row of `position` and of `velocity`.
template <class Space>
struct bodies {
  array<double, 2, Space> position, velocity;
  array<double, 1, Space> mass;
  double softening, dt;
  array<double, 2, Space> acceleration = zeros_like(position);

  /// `function` of every pair: axis 0 is the body that feels it, and axis 1 its source.
  auto over_pairs(auto function) const {
    return map(function, bundled<3>(position(_, newaxis), 2), bundled<3>(position, 1), mass);
  }

  void find_forces() {
    sum(over_pairs(attraction{softening}), 1, into(bundled<3>(acceleration, 1)));
  }

  void step() {
    const auto halfway = velocity + dt / 2 * acceleration;
    fuse(store(velocity, halfway), store(position, position + dt * halfway));
    find_forces();
    velocity += dt / 2 * acceleration;
  }

  /// The energy, then the momentum, then the angular momentum.
  array<double, 1> conserved() const {
    auto totals = empty<double, Space>({7});
    const auto depth = sum(over_pairs(potential{softening}), 1);
    sum(map(carried{}, bundled<3>(position, 1), bundled<3>(velocity, 1), mass, depth),
        into(squeeze(totals(slice(1))), bundled<3>(totals(slice(1, 4))),
             bundled<3>(totals(slice(4, 7)))));
    return to<host>(totals);
  }
};

/// A Gaussian cloud of mass 1, whose speeds about balance its gravity.
template <class Space>
bodies<Space> cluster(int count, double dt) {
  constexpr double speed = 0.3, softening = 0.05;
  random_generator random(1);
  const array<double, 2> position = random.normal(0.0, 1.0, {count, 3});
  const array<double, 2> velocity = random.normal(0.0, speed, {count, 3});
  return {to<Space>(position), to<Space>(velocity), to<Space>(full<double>({count}, 1.0 / count)),
          softening, dt};
}

constexpr double eccentricity = 0.6;

/// Two halves of a mass of 1, as far apart as they get. Their orbit has a semi-major axis of 1, and
/// so a period of 2 pi.
template <class Space>
bodies<Space> orbit(double dt) {
  const double x = (1 + eccentricity) / 2;
  const double v = std::sqrt((1 - eccentricity) / (1 + eccentricity)) / 2;
  return {{{x, 0, 0}, {-x, 0, 0}}, {{0, v, 0}, {0, -v, 0}}, {0.5, 0.5}, 0, dt};
}

/// How far the two are from where Kepler's equation puts them at `time`.
double miss_of_orbit(const array<double, 2>& position, double time) {
  constexpr int rounds = 100;
  double anomaly = time;
  for (int k = 0; k < rounds; ++k) anomaly = time - eccentricity * std::sin(anomaly);
  const double minor_axis = std::sqrt(1 - eccentricity * eccentricity);
  return std::hypot(position(0, 0) - position(1, 0) - (std::cos(anomaly) + eccentricity),
                    position(0, 1) - position(1, 1) - minor_axis * std::sin(anomaly));
}

void report_drift(const char* what, double drift, double tolerance) {
  std::printf("%s %.1e\n", what, drift);
  if (!(drift <= tolerance)) throw std::runtime_error("that is too much; try more --steps");
}

template <class Space>
void nbody(const example::options& given) {
  const std::string start = given.text("--start");
  const int count = given.number("--bodies", 2, 1 << 20);
  const int steps = given.number("--steps", 1);
  const double time = given.number("--time", 0.0, 1e6);
  if (start != "cluster" && start != "orbit") {
    throw std::runtime_error("--start is cluster or orbit, not '" + start + "'");
  }
  auto model = start == "orbit" ? orbit<Space>(time / steps) : cluster<Space>(count, time / steps);
  const std::int64_t n = model.mass.size();
  std::printf("%d bodies, %d steps\n", static_cast<int>(n), steps);

  model.find_forces();
  const array<double, 1> before = model.conserved();
  example::run_steps(model, steps, model.position, {n * n, "pairs"});
  const array<double, 1> change = abs(model.conserved() - before);

  // Leapfrog keeps both momenta to rounding, and the energy to the square of the step.
  constexpr double truncation = 1e-3, rounding = 1e-12;
  std::printf("Energy: %.9f\n", before(0));
  report_drift("Its relative change:", change(0) / std::abs(before(0)), truncation);
  report_drift("Change of momentum:", item(max(change(slice(1, 4)))), rounding);
  report_drift("Change of angular momentum:", item(max(change(slice(4, 7)))), rounding);
  if (start == "orbit") {
    std::printf("%.2f periods\n", time / (2 * std::numbers::pi));
    report_drift("Distance from Kepler's solution:", miss_of_orbit(to<host>(model.position), time),
                 truncation);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const example::description program{
      "nbody",
      "Follows bodies that all attract each other, and checks their energy and momenta.",
      {{"--start", "cluster", "cluster, or orbit: two bodies, checked against Kepler's solution"},
       {"--bodies", "1024", "bodies in the cluster"},
       {"--time", "8", "how long to follow them; the orbit's period is 2 pi"},
       {"--steps", "2000", "leapfrog steps in that time"}}};
  return example::run(argc, argv, program,
                      [](auto space, const auto& given) { nbody<decltype(space)>(given); });
}
