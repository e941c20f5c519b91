// Gray-Scott reaction and diffusion on a periodic grid: one source for the CPU and the GPU.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <random>
#include <stdexcept>
#include <string>

#include <weft/weft.hpp>

#include "support/picture.hpp"
#include "support/progress.hpp"
#include "support/run.hpp"

namespace {

using namespace weft;

// The reaction is u + 2v -> 3v, while u is fed in and v is killed off.
constexpr double diffusion_u = 0.2;
constexpr double diffusion_v = 0.1;
constexpr double feed = 0.037;
// Holes form where v is killed slowly, then mazes, then spots where it is killed fast.
constexpr double kill_in_centre = 0.0575;
constexpr double kill_in_corners = 0.0648;

/// Lazy: it becomes part of the one pass of whatever uses it.
template <class Space>
auto laplacian(const array<float, 2, Space>& a) {
  return roll(a, 1, 0) + roll(a, -1, 0) + roll(a, 1, 1) + roll(a, -1, 1) - 4 * a;
}

array<float, 2> kill_rates(int size) {
  const auto wave = cos(2 * std::numbers::pi / size * arange<float>(size));
  const auto distance = (2 + wave(_, newaxis) + wave) / 4;
  return kill_in_centre + (kill_in_corners - kill_in_centre) * distance;
}

/// Square drops of v at random places, the same in every run.
array<float, 2> drops(int size) {
  constexpr int width = 6;
  constexpr int cells_per_drop = 1500;
  std::mt19937 random(1);
  const auto place = [&] { return random() % static_cast<unsigned>(size - width); };
  auto v = zeros<float>({size, size});
  for (int drop = 0; drop <= size * size / cells_per_drop; ++drop) {
    const auto row = place();
    const auto column = place();
    v(slice(row, row + width), slice(column, column + width)) = 0.5;
  }
  return v;
}

template <class Space>
void gray_scott(const example::options& given) {
  const int size = given.number("--size", 16, 32768);
  const int steps = given.number("--steps", 0);
  const std::string output = given.text("--output");
  std::printf("%d x %d cells, %d steps\n", size, size, steps);

  const auto kill = to<Space>(kill_rates(size));
  auto v = to<Space>(drops(size));
  auto u = ones_like(v);
  auto next_u = empty_like(u);
  auto next_v = empty_like(v);
  const auto step = [&] {
    const auto reaction = u * v * v;
    next_u = u + diffusion_u * laplacian(u) - reaction + feed * (1 - u);
    next_v = v + diffusion_v * laplacian(v) + reaction - (feed + kill) * v;
    swap(u, next_u);
    swap(v, next_v);
  };
  const auto wait = [&] { static_cast<void>(item(v(0, 0))); };
  example::run_with_progress(steps, v.size(), step, wait);

  const auto result = to<host>(v);
  const auto is_finite = [](float x) { return std::isfinite(x); };
  if (!std::all_of(result.data(), result.data() + result.size(), is_finite)) {
    throw std::runtime_error("the field is not finite");
  }
  example::save_picture(output, result);
  std::printf("Wrote %s\n", output.c_str());
}

}  // namespace

int main(int argc, char** argv) {
  const example::description program{
      "gray_scott",
      "Grows a reaction-diffusion pattern and writes a picture of it.",
      {{"--size", "512", "cells along each side"},
       {"--steps", "8000", "time steps"},
       {"--output", "gray_scott.png", "the PNG file to write"}}};
  return example::run(argc, argv, program,
                      [](auto space, const auto& given) { gray_scott<decltype(space)>(given); });
}
