// Shock waves in a gas, by the Euler equations. A cell's four conserved quantities are one bundle,
// and each of a step's two stages is one pass.
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string>

#include <weft/npy.hpp>
#include <weft/weft.hpp>

#include "support/euler.hpp"
#include "support/picture.hpp"
#include "support/progress.hpp"
#include "support/run.hpp"

namespace {

using namespace weft;
using example::euler::state;
using example::euler::state_of;

/// The time step over the cell's width. It is stable while the fastest waves along x and along y
/// add up to less than about 4.4, as they do in these problems.
constexpr double longest_step = 0.15;

/// A start, on a grid whose longer side has length 1, and how long to follow it.
struct problem {
  array<float, 3> start;
  double time;

  void fill(slice rows, slice columns, const state& q) {
    for (int k = 0; k < state::size(); ++k) start(k, rows, columns) = q[k];
  }
};

/// Four gases meet at a point, with a shock between each pair.
problem quadrants(int size) {
  problem p{empty<float>({state::size(), size, size}), 0.8};
  const slice low(size * 4 / 5), high(size * 4 / 5, size);
  p.fill(low, low, state_of(0.138F, 1.206F, 1.206F, 0.029F));
  p.fill(low, high, state_of(0.5323F, 0, 1.206F, 0.3F));
  p.fill(high, low, state_of(0.5323F, 1.206F, 0, 0.3F));
  p.fill(high, high, state_of(1.5F, 0, 0, 1.5F));
  return p;
}

/// Sod's tube: dense gas at rest in the first `dense_rows` and `dense_columns`, thin gas beyond.
problem tube(int rows, int columns, int dense_rows, int dense_columns) {
  problem p{empty<float>({state::size(), rows, columns}), 0.2};
  p.fill(slice(rows), slice(columns), state_of(0.125F, 0, 0, 0.1F));
  p.fill(slice(dense_rows), slice(dense_columns), state_of(1, 0, 0, 1));
  return p;
}

problem problem_named(const std::string& name, int size) {
  constexpr int tube_width = 3;
  if (name == "quadrants") return quadrants(size);
  if (name == "sod-x") return tube(tube_width, size, tube_width, size / 2);
  if (name == "sod-y") return tube(size, tube_width, size / 2, tube_width);
  throw std::runtime_error("--problem is quadrants, sod-x or sod-y, not '" + name + "'");
}

template <class Space>
void euler(const example::options& given) {
  const int size = given.number("--size", 4, 16384);
  const auto [start, time] = problem_named(given.text("--problem"), size);
  const std::string output = given.text("--output"), fields = given.text("--fields");
  const int steps = static_cast<int>(std::ceil(time * size / longest_step));
  std::printf("%d cells along, %d steps to time %g\n", size, steps, time);

  example::euler::gas<Space> model(start, static_cast<float>(time * size / steps));
  example::run_steps(model, steps, model.fields()(0));

  const auto result = to<host>(model.fields());
  example::save_picture(output, flip(result(0), 0));  // y points up
  std::printf("Wrote %s\n", output.c_str());
  if (fields.empty()) return;
  save_npy(fields, result);
  std::printf("Wrote %s\n", fields.c_str());
}

}  // namespace

int main(int argc, char** argv) {
  const example::description program{
      "euler",
      "Follows the shock waves where different gases meet, and writes a picture of the density.",
      {{"--problem", "quadrants", "quadrants, or Sod's tube along an axis: sod-x or sod-y"},
       {"--size", "256", "cells along the longer side"},
       {"--output", "euler.png", "the PNG file to write"},
       {"--fields", "", "a .npy file for the density, both momenta and the energy"}}};
  return example::run(argc, argv, program,
                      [](auto space, const auto& given) { euler<decltype(space)>(given); });
}
