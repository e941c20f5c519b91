// The ground-state energy of an open quantum chain, by two-site DMRG.
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <utility>

#include <weft/block.hpp>

#include "support/run.hpp"
#include "support/sweeper.hpp"

namespace {

template <class Tensor>
void dmrg(const example::options& given) {
  const example::chain model = example::chain_named(given.text("--model"));
  const auto sites = given.number<std::size_t>("--sites", 2, 100'000);
  const weft::truncation rule{given.number("--chi", 1, 100'000),
                              given.number("--cutoff", 0.0, 1.0)};
  // The state of the last sweep is a good guess, so nothing else need be searched.
  const weft::lanczos_options solver{.max_iterations = given.number("--lanczos", 2, 1000),
                                     .trusts_start = true};
  const int sweeps = given.number("--sweeps", 1, 10'000);
  const double tolerance = given.number("--tolerance", 0.0, 1.0);

  example::sweeper<Tensor> state(model, sites);
  double energy = INFINITY;
  for (int sweep = 1; sweep <= sweeps; ++sweep) {
    const auto start = std::chrono::steady_clock::now();
    const example::sweep_report report =
        state.sweep(rule, [&](const auto& hamiltonian, Tensor&& guess) {
          return weft::lanczos(hamiltonian, std::move(guess), solver);
        });
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    std::printf("sweep %d: E = %.12f, chi %d, discarded %.1e, %.3f s\n", sweep, report.energy,
                static_cast<int>(report.largest_bond), report.most_discarded, time.count());
    std::fflush(stdout);
    if (std::abs(std::exchange(energy, report.energy) - report.energy) < tolerance) break;
  }
  std::printf("energy %.12f\n", energy);
}

}  // namespace

int main(int argc, char** argv) {
  const example::description program{
      "dmrg",
      "Finds the ground-state energy of an open chain by two-site DMRG.",
      {{"--model", "heisenberg", "heisenberg, xx, or hubbard at U = 4 and half filling"},
       {"--sites", "20", "the length of the chain"},
       {"--chi", "64", "the most states that a bond keeps"},
       {"--dense", "", "use dense tensors, and no charges", example::takes::nothing},
       {"--cutoff", "1e-15", "the weight that a bond may drop"},
       {"--lanczos", "10", "the most products with the Hamiltonian at each bond"},
       {"--sweeps", "30", "the most sweeps"},
       {"--tolerance", "1e-10", "stop when a sweep changes the energy by less"}}};
  return example::run(argc, argv, program, []<class Space>(Space, const example::options& given) {
    if (given.is_set("--dense")) {
      dmrg<weft::array<double, weft::dyn, Space>>(given);
    } else {
      dmrg<weft::block_tensor<double, Space>>(given);
    }
  });
}
