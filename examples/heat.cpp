// The heat equation on a periodic grid: one source for the CPU and the GPU.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <numbers>
#include <stdexcept>
#include <string>

#include <weft/npy.hpp>
#include <weft/weft.hpp>

#include "support/run.hpp"

namespace {

using namespace weft;

/// Diffusivity times the time step over the spacing squared. The scheme is stable up to 0.25.
constexpr double rate = 0.2;

template <class Space>
void diffuse(array<double, 2, Space>& u, int steps) {
  auto next = empty_like(u);
  for (int step = 0; step < steps; ++step) {
    // One pass over memory, with no temporary.
    next = u + rate * (roll(u, 1, 0) + roll(u, -1, 0) + roll(u, 1, 1) + roll(u, -1, 1) - 4 * u);
    swap(u, next);
  }
}

/// A product of sines is an eigenvector of the scheme, so each step only scales it.
template <class Space>
void check_closed_form(int steps) {
  constexpr int size = 64;
  constexpr double angle = 2 * std::numbers::pi / size;
  constexpr double tolerance = 1e-12;

  const auto wave = sin(angle * arange(size));
  const array<double, 2> initial = outer(wave, wave);
  auto u = to<Space>(initial);
  diffuse(u, steps);

  const auto result = to<host>(u);
  const double expected = std::pow(1 - 4 * rate * (1 - std::cos(angle)), steps);
  double worst = 0;
  for (std::int64_t i = 0; i < result.size(); ++i) {
    const double difference = std::abs(result.data()[i] - expected * initial.data()[i]);
    if (difference > worst || std::isnan(difference)) worst = difference;
  }
  constexpr int crest = size / 4;  // where the initial field is 1
  std::printf("Decay factor after %d steps: %.15f (closed form %.15f)\n", steps,
              result(crest, crest), expected);
  std::printf("Largest error: %.1e\n", worst);
  if (!(worst <= tolerance)) throw std::runtime_error("the result is not the closed form");
}

template <class Space>
void heat(const example::options& given) {
  const int steps = given.number("--steps", 0);
  const std::string input = given.text("--input");
  const std::string output = given.text("--output");
  if (input.empty() != output.empty()) throw std::runtime_error("--input and --output go together");
  if (input.empty()) return check_closed_form<Space>(steps);

  auto u = load_npy<double, 2, Space>(input);
  diffuse(u, steps);
  save_npy(output, u);
  std::printf("Wrote %s after %d steps\n", output.c_str(), steps);
}

}  // namespace

int main(int argc, char** argv) {
  const example::description program{
      "heat",
      "Steps the heat equation on a periodic grid. With no input, checks it against a closed form.",
      {{"--steps", "1000", "time steps"},
       {"--input", "", "a .npy file with a two-dimensional field"},
       {"--output", "", "the .npy file for the result, in float64"}}};
  return example::run(argc, argv, program,
                      [](auto space, const auto& given) { heat<decltype(space)>(given); });
}
