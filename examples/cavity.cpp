// Flow in a square cavity under a sliding lid, as stream function and vorticity. The steps, each a
// run of small kernels, are replayed as a graph.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string>

#include <weft/npy.hpp>
#include <weft/weft.hpp>

#include "support/run.hpp"

namespace {

using namespace weft;

/// Jacobi sweeps for the stream function in each step. They start from the last step's answer.
constexpr int sweeps = 10;
/// The time step's share of the longest stable one.
constexpr double safety = 0.8;

/// The inner points of a field, and their neighbours. Rows run along x, and the last is the lid.
template <class Space>
struct stencil {
  explicit stencil(array<double, 2, Space>& a)
      : centre(a(slice(1, -1), slice(1, -1))),
        south(a(slice(_, -2), slice(1, -1))),
        north(a(slice(2, _), slice(1, -1))),
        west(a(slice(1, -1), slice(_, -2))),
        east(a(slice(1, -1), slice(2, _))) {}

  auto around() const { return south + north + west + east; }

  view<double, 2, Space> centre, south, north, west, east;
};

template <class Space>
void cavity(const example::options& given) {
  const int size = given.number("--size", 3, 32768);
  const int steps = given.number("--steps", 0);
  const double viscosity = 1 / given.number("--reynolds", 0.001, 10000.0);
  const std::string output = given.text("--output");
  const double h = 1.0 / (size - 1);
  const double dt = safety * std::min(h * h / (4 * viscosity), 2 * viscosity);

  auto psi = zeros<double, Space>({size, size});
  auto omega = zeros_like(psi);
  auto next_psi = zeros_like(psi);
  auto next_omega = zeros_like(psi);
  const auto step = [&] {
    // Thom's formula: the vorticity that keeps the fluid from slipping on a wall.
    const auto at_wall = [h](auto inside, double speed) {
      return -2 / (h * h) * inside - 2 * speed / h;
    };
    omega(_, 0) = at_wall(psi(_, 1), 0);
    omega(_, -1) = at_wall(psi(_, -2), 0);
    omega(0, _) = at_wall(psi(1, _), 0);
    omega(-1, _) = at_wall(psi(-2, _), 1);

    const stencil p(psi), w(omega);
    const auto carried =
        (p.north - p.south) * (w.east - w.west) - (p.east - p.west) * (w.north - w.south);
    stencil(next_omega).centre =
        w.centre + dt / (h * h) * (viscosity * (w.around() - 4 * w.centre) - 0.25 * carried);
    swap(omega, next_omega);

    for (int i = 0; i < sweeps; ++i) {
      stencil(next_psi).centre = 0.25 * (stencil(psi).around() + h * h * stencil(omega).centre);
      swap(psi, next_psi);
    }
  };

  // A graph holds addresses, so its swaps must cancel out: that takes two steps.
  auto two_steps = capture<Space>([&] {
    step();
    step();
  });
  for (int i = 0; i < steps / 2; ++i) two_steps.launch();
  if (steps % 2 != 0) step();

  const double vortex = item(min(psi));
  if (!std::isfinite(vortex)) throw std::runtime_error("the flow blew up; try a larger --size");
  std::printf("%d x %d points, time %.3f\n", size, size, steps * dt);
  std::printf("Stream function at the vortex: %.6f\n", vortex);
  if (output.empty()) return;
  save_npy(output, psi);
  std::printf("Wrote %s\n", output.c_str());
}

}  // namespace

int main(int argc, char** argv) {
  const example::description program{
      "cavity",
      "Steps the flow in a unit square whose lid slides at speed 1, from rest.",
      {{"--size", "65", "points along each side, walls included"},
       {"--reynolds", "100", "the Reynolds number"},
       {"--steps", "6000", "time steps"},
       {"--output", "", "a .npy file for the stream function"}}};
  return example::run(argc, argv, program,
                      [](auto space, const auto& given) { cavity<decltype(space)>(given); });
}
