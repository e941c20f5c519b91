// Electrons that oscillate about a fixed background of ions: a particle-in-cell method in one
// dimension. Lengths are in cells, and time is such that the plasma frequency is 1.
#include <algorithm>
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

constexpr int steps_a_period = 64;
constexpr double period = 2 * std::numbers::pi;
constexpr double time_step = period / steps_a_period;

/// A periodic line. The grid has a last point beyond its cells, which stands for the first.
template <class Space>
class electrons {
 public:
  /// They start at rest, displaced by one sine wave whose peak of density is `amplitude`.
  electrons(int cells, int per_cell, double amplitude, int steps)
      : cells_(cells),
        share_(1.0 / per_cell),
        x_((arange<double>(std::int64_t{cells} * per_cell) + 0.5) * share_),
        v_(zeros_like(x_)),
        density_(zeros<double, Space>({cells + 1})),
        field_(zeros_like(density_)),
        wave_(sin(arange<double>(cells) * (period / cells))),
        signal_(zeros<double, Space>({steps})),
        now_(zeros<std::int64_t, Space>({1})) {
    x_ += amplitude * cells / period * sin(x_ * (period / cells));
    find_field();
    // Leapfrog: the velocities are half a step behind.
    v_ = time_step / 2 * felt();
  }

  void step() {
    v_ -= time_step * felt();
    x_ += time_step * v_;
    x_ -= cells_ * floor(x_ / cells_);
    find_field();
    scatter_add(signal_, now_, sum(field_(slice(_, -1)) * wave_));
    now_ += 1;
  }

  const auto& positions() const { return x_; }
  /// The field's first sine wave after each step.
  const auto& signal() const { return signal_; }
  double charge() const { return item(sum(density_(slice(_, -1)))); }
  double energy() const {
    const double motion = item(sum(square(v_ - time_step / 2 * felt()))) * share_;
    return (motion + item(sum(square(field_(slice(_, -1)))))) / 2;
  }

 private:
  // A particle is shared between the two ends of its cell. Rounding can leave one at the very end
  // of the line, which then counts as the last cell's.
  auto left_end() const { return minimum(floor(x_), cells_ - 1); }
  auto cell() const { return cast<std::int64_t>(left_end()); }
  auto weight() const { return x_ - left_end(); }

  auto felt() const {
    return take(field_, cell()) * (1 - weight()) + take(field_, cell() + 1) * weight();
  }

  void find_field() {
    assign(density_, 0);
    scatter_add(density_, cell(), share_ * (1 - weight()), unordered);
    scatter_add(density_, cell() + 1, share_ * weight(), unordered);
    const auto density = density_(slice(_, -1));
    const auto field = field_(slice(_, -1));
    density(slice(0, 1)) += density_(slice(-1, _));
    // Gauss's law, by the trapezium rule. The field has no mean.
    cumsum(1 - density, into(field));
    field -= (1 - density) / 2;
    field -= mean(field);
    assign(field_(slice(-1, _)), field(slice(0, 1)));
  }

  double cells_;
  /// A particle's charge and mass, of which a cell holds 1 on average.
  double share_;
  array<double, 1, Space> x_, v_, density_, field_, wave_, signal_;
  array<std::int64_t, 1, Space> now_;
};

/// From the first and the last time at which `signal` passes through zero.
double frequency_of(const array<double, 1>& signal) {
  double first = 0, last = 0;
  int crossings = 0;
  for (std::int64_t i = 1; i < signal.size(); ++i) {
    if ((signal(i - 1) < 0) == (signal(i) < 0)) continue;
    last = (static_cast<double>(i) + signal(i) / (signal(i - 1) - signal(i))) * time_step;
    if (crossings++ == 0) first = last;
  }
  return (crossings - 1) * std::numbers::pi / (last - first);
}

void report(const std::string& what, double found, double expected, double tolerance) {
  const double error = std::abs(found / expected - 1);
  std::printf("%-10s %.6g (expected %.6g), off by %.1e\n", (what + ":").c_str(), found, expected,
              error);
  if (!(error <= tolerance)) throw std::runtime_error("that is too much; try more --cells");
}

template <class Space>
void plasma(const example::options& given) {
  const int cells = given.number("--cells", 8, 1 << 24);
  const int per_cell = given.number("--per-cell", 1, 1 << 20);
  const int steps = steps_a_period * given.number("--periods", 1, 1000);
  const double amplitude = given.number("--amplitude", 1e-6, 0.5);
  electrons<Space> model(cells, per_cell, amplitude, steps);
  const std::int64_t particles = model.positions().size();
  std::printf("%lld particles in %d cells, %d steps\n", static_cast<long long>(particles), cells,
              steps);

  const double energy = model.energy();
  double farthest = energy;
  const graph replay = example::capture_steps(model, 1);
  example::run_with_progress(
      steps, cells,
      [&](int count) {
        for (int i = 1; i <= count; ++i) {
          replay.launch();
          // Every eighth of a period, so that it is seen in the field and in the motion alike.
          if (i % (steps_a_period / 8) != 0) continue;
          const double now = model.energy();
          if (!(std::abs(now - energy) <= std::abs(farthest - energy))) farthest = now;
        }
      },
      [&] { static_cast<void>(model.charge()); });

  report("Frequency", frequency_of(to<host>(model.signal())), 1, 0.005);
  report("Charge", model.charge(), cells, 1e-12);
  report("Energy", farthest, energy, 0.01);
}

}  // namespace

int main(int argc, char** argv) {
  const example::description program{
      "plasma",
      "Lets the electrons of a cold plasma oscillate, and checks the frequency, charge and energy.",
      {{"--cells", "1024", "cells along the line"},
       {"--per-cell", "256", "particles in each cell"},
       {"--periods", "8", "oscillations to follow, of 64 steps each"},
       {"--amplitude", "0.05", "the first wave's share of the density"}}};
  return example::run(argc, argv, program,
                      [](auto space, const auto& given) { plasma<decltype(space)>(given); });
}
