// Flow past a cylinder in a channel, by the lattice Boltzmann method. A cell's nine populations are
// one bundle, and a whole step is one pass.
#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string>

#include <weft/weft.hpp>

#include "support/lattice_boltzmann.hpp"
#include "support/picture.hpp"
#include "support/progress.hpp"
#include "support/run.hpp"

namespace {

using namespace weft;
namespace lattice = example::lattice;
using field = array<float, 2>;

constexpr int length_over_width = 4;

/// The cylinder is a little off the middle, so that the wake starts to swing early.
array<bool, 2> solid_cells(int size, float diameter) {
  const auto y = arange<float>(size) - 0.47 * size;
  const auto x = arange<float>(length_over_width * size) - 0.6 * size;
  return square(y(_, newaxis)) + square(x) < diameter * diameter / 4;
}

/// The curl of the velocity, with the strongest values, which cling to the cylinder, cut off.
field vorticity(const field& u, const field& v, float limit) {
  const auto curl = [](auto along_x, auto along_y) {
    return (along_y(0, 1) - along_y(0, -1) - along_x(1, 0) + along_x(-1, 0)) / 2;
  };
  return clip(map(curl, window<1>(u, boundary::edge), window<1>(v, boundary::edge)), -limit, limit);
}

/// Throws unless the flow halfway along is the parabola that the fall in pressure there drives.
void check_poiseuille(const field& density, const field& u, float viscosity) {
  constexpr double tolerance = 0.005;
  const std::int64_t width = u.shape(0), x = u.shape(1) / 2;
  // The pressure is a third of the density, and the walls are half a cell beyond the outer rows.
  const double fall = (density(width / 2, x - 1) - density(width / 2, x + 1)) / 6;
  const array<double, 1> y = arange(width) + 0.5;
  const array<double, 1> parabola = fall / (2 * viscosity) * y * (width - y);
  const double peak = item(max(abs(parabola)));
  const double error = item(max(abs(density(_, x) * u(_, x) - parabola))) / peak;
  std::printf("Largest difference from Poiseuille's parabola: %.2f%% of its peak\n", 100 * error);
  if (!(error <= tolerance)) {
    throw std::runtime_error("that is too much; try a lower --speed, or more --steps");
  }
}

template <class Space>
void cylinder(const example::options& given) {
  const int size = given.number("--size", 4, 8192);
  const float diameter = given.number("--diameter", 0.0F, 0.8F) * static_cast<float>(size);
  const float speed = given.number("--speed", 0.001F, 0.3F);
  const float viscosity = given.number("--viscosity", 0.001F, 1.0F);
  const int steps = given.number("--steps", 0);
  const std::string output = given.text("--output");
  std::printf("%d x %d cells, %d steps, Reynolds number %.0f\n", size, length_over_width * size,
              steps, speed * diameter / viscosity);

  const auto solid = solid_cells(size, diameter);
  lattice::channel<Space> model(solid, speed, viscosity);
  example::run_steps(model, steps, model.state()(0));

  field density = empty_like<float>(solid), u = density, v = density;
  map(lattice::moments{}, bundled<lattice::directions>(to<host>(model.state())),
      into(density, u, v));
  fuse(store(u, where(solid, 0, u)), store(v, where(solid, 0, v)));
  example::save_picture(output, vorticity(u, v, 15 * speed / static_cast<float>(size)));
  std::printf("Wrote %s\n", output.c_str());
  if (diameter == 0) check_poiseuille(density, u, viscosity);
}

}  // namespace

int main(int argc, char** argv) {
  const example::description program{
      "cylinder",
      "Steps the flow past a cylinder in a channel, and writes a picture of its vortices.",
      {{"--size", "160", "cells across the channel"},
       {"--diameter", "0.15", "as a share of that; 0 checks the flow against Poiseuille's"},
       {"--speed", "0.1", "of the stream, in cells a step; sound has 0.58"},
       {"--viscosity", "0.015", "in cells squared a step"},
       {"--steps", "12000", "time steps"},
       {"--output", "cylinder.png", "the PNG file to write"}}};
  return example::run(argc, argv, program,
                      [](auto space, const auto& given) { cylinder<decltype(space)>(given); });
}
