// The two-dimensional Ising model by checkerboard Metropolis, each sweep replayed as a graph.
// The CPU and the GPU draw the same numbers, and so flip the same spins.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <stdexcept>

#include <weft/weft.hpp>

#include "support/run.hpp"

namespace {

using namespace weft;

/// A spin after one attempt to flip it, which costs the energy 2 * spin * neighbours.
struct metropolis {
  float chance_of_4;
  float chance_of_8;

  WEFT_HD std::int8_t operator()(std::int8_t spin, std::int8_t neighbours, float luck) const {
    const int affordable = 4 * (luck < chance_of_4) + 4 * (luck < chance_of_8);
    return static_cast<std::int8_t>(2 * spin * neighbours <= affordable ? -spin : spin);
  }
};

/// `spins(a, b)` holds the periodic lattice's sites (2 i + a, 2 j + b). No two of those touch, so
/// they change together and in place.
template <class Space>
void sweep(array<std::int8_t, 4, Space>& spins, metropolis rule, random_generator& rng) {
  for (const int colour : {0, 1}) {
    for (const int a : {0, 1}) {
      const int b = a ^ colour;
      auto own = spins(a, b);
      const auto vertical = spins(1 - a, b);
      const auto horizontal = spins(a, 1 - b);
      const auto neighbours =
          vertical + roll(vertical, 1 - 2 * a, 0) + horizontal + roll(horizontal, 1 - 2 * b, 1);
      own = map(rule, own, neighbours, rng.uniform<float>(own.shape()));
    }
  }
}

/// The spontaneous magnetisation of the infinite lattice, which is 0 above a temperature of 2.269.
double onsager(double temperature) {
  return std::pow(std::fmax(1 - std::pow(std::sinh(2 / temperature), -4), 0), 1.0 / 8);
}

template <class Space>
void ising(const example::options& given) {
  const int size = given.number("--size", 2, 32768);
  const int warm_up = given.number("--warm-up", 0);
  const int sweeps = given.number("--sweeps", 1);
  const double temperature = given.number("--temperature", 0.01, 100.0);
  const double tolerance = given.number("--tolerance", 0.0, 1.0);
  if (size % 2 != 0) throw std::runtime_error("a periodic checkerboard needs an even --size");

  random_generator rng(given.number<std::uint64_t>("--seed", 0));
  const metropolis rule{static_cast<float>(std::exp(-4 / temperature)),
                        static_cast<float>(std::exp(-8 / temperature))};
  auto spins = ones<std::int8_t, Space>({2, 2, size / 2, size / 2});
  auto total = zeros<std::int64_t, Space>({});
  auto step = capture<Space>([&] {
    sweep(spins, rule, rng);
    total += abs(sum(spins));
  });

  for (int i = 0; i < warm_up; ++i) step.launch();
  const std::int64_t discarded = item(total);
  for (int i = 0; i < sweeps; ++i) step.launch();
  const double measured = static_cast<double>(item(total) - discarded) / sweeps / size / size;

  std::printf("%d x %d spins at temperature %g, %d sweeps\n", size, size, temperature, sweeps);
  std::printf("Magnetisation: %.8f (Onsager %.8f)\n", measured, onsager(temperature));
  if (std::abs(measured - onsager(temperature)) > tolerance) {
    throw std::runtime_error("they differ by more than --tolerance; try a larger lattice or run");
  }
}

}  // namespace

int main(int argc, char** argv) {
  const example::description program{
      "ising",
      "Measures the magnetisation of the Ising model, and checks it against Onsager's formula.",
      {{"--size", "128", "spins along each side"},
       {"--temperature", "2", "in units of the coupling"},
       {"--warm-up", "500", "sweeps before measuring, from all spins up"},
       {"--sweeps", "5000", "sweeps to measure"},
       {"--seed", "1", "of the random numbers"},
       {"--tolerance", "0.002", "the largest difference from the formula that passes"}}};
  return example::run(argc, argv, program,
                      [](auto space, const auto& given) { ising<decltype(space)>(given); });
}
