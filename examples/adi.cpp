// Diffusion by alternating directions: each half of a step solves a tridiagonal system a line.
#include <cmath>
#include <cstdio>
#include <numbers>
#include <stdexcept>
#include <string>

#include <weft/linalg/tridiagonal.hpp>
#include <weft/weft.hpp>

#include "support/picture.hpp"
#include "support/progress.hpp"
#include "support/run.hpp"

namespace {

using namespace weft;

/// Half a step of diffusion along one axis, explicitly.
struct explicit_half {
  double rate;

  WEFT_HD double operator()(window_view<double, 1, 0> u) const {
    return u(0, 0) + rate * (u(-1, 0) - 2 * u(0, 0) + u(1, 0));
  }
  WEFT_HD double operator()(window_view<double, 0, 1> u) const {
    return u(0, 0) + rate * (u(0, -1) - 2 * u(0, 0) + u(0, 1));
  }
};

/// The scheme of Peaceman and Rachford on a tube: its ends, along axis 0, are held at 0, and axis 1
/// goes round. It is stable for any step.
template <class Space>
struct tube {
  array<double, 2, Space> u;
  /// Half of the step times the diffusivity, over the square of a cell's side.
  double rate;
  array<double, 2, Space> halfway = empty_like(u);

  void step() {
    const explicit_half spread{rate};
    solve_tridiagonal(-rate, 1 + 2 * rate, -rate, map(spread, window<0, 1>(u, boundary::wrap)), 0,
                      into(halfway));
    solve_tridiagonal(-rate, 1 + 2 * rate, -rate,
                      map(spread, window<1, 0>(halfway, boundary::constant(0))), 1, cyclic,
                      into(u));
  }
};

/// Three modes after `steps` steps, each of which multiplies a mode by a known factor.
array<double, 2> tube_modes(int size, double rate, int steps) {
  constexpr double pi = std::numbers::pi;
  const auto factor = [&](double angle) {
    const double loss = 4 * rate * square(std::sin(angle / 2));
    return (1 - loss) / (1 + loss);
  };
  const auto cell = arange<double>(size);
  auto sum = zeros<double>({size, size});
  for (const int mode : {1, 2, 5}) {
    const double along = pi * mode / (size + 1), round = 2 * pi * (mode - 1) / size;
    sum += std::pow(factor(along) * factor(round), steps) * sin(along * (cell + 1))(_, newaxis) *
           cos(round * cell + mode);
  }
  return sum;
}

template <class Space>
void adi(const example::options& given) {
  const int size = given.number("--size", 1, 16384), steps = given.number("--steps", 0);
  const double rate = given.number("--step", 0.0, 1e4) / 2;
  const std::string output = given.text("--output");
  std::printf("%d x %d cells, %d steps\n", size, size, steps);

  tube<Space> model{to<Space>(tube_modes(size, rate, 0)), rate};
  example::run_steps(model, steps, model.u);

  const auto u = to<host>(model.u);
  if (!output.empty()) {
    example::save_picture(output, u);
    std::printf("Wrote %s\n", output.c_str());
  }
  const double error = item(max(abs(u - tube_modes(size, rate, steps))));
  std::printf("Largest value %.6f, and difference from the closed form %.1e\n", item(max(u)),
              error);
  // Each step rounds terms of this size.
  const double tolerance = 1e-14 * (1 + 4 * rate) * (1.0 + steps);
  if (!(error <= tolerance)) throw std::runtime_error("that is more than rounding explains");
}

}  // namespace

int main(int argc, char** argv) {
  const example::description program{
      "adi",
      "Diffuses heat on a tube by implicit steps, and checks the result against a closed form.",
      {{"--size", "512", "cells along each side"},
       {"--steps", "200", "time steps"},
       {"--step", "10",
        "the diffusivity times a step, in cells squared; an explicit scheme allows 0.25"},
       {"--output", "", "a PNG file to write"}}};
  return example::run(argc, argv, program,
                      [](auto space, const auto& given) { adi<decltype(space)>(given); });
}
