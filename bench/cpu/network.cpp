// The CPU rows of tensor networks, on one thread.
#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

#include "../../examples/support/sweeper.hpp"
#include "harness/two_sites.hpp"

namespace bench::networks {
namespace {

constexpr std::string_view network_table = "cpu_network";

double seconds_of(const kernel& run) {
  return wall_seconds(run, 1, [] {});
}

template <int Chi>
void two_sites(std::string_view name) {
  time_two_sites<weft::host>(network_table, name, Chi, true, Chi < 256 ? 51 : 7, seconds_of);
}

/// The same sweep as in peers/cpu_network_peer.py.
void sweep(std::string_view name) {
  constexpr int sites = 32, chi = 128, untimed = 5, timed = 3;
  constexpr double energy = -13.9973156, largest_error = 1e-7;
  using tensor = weft::block_tensor<double>;
  example::sweeper<tensor> state(example::spin_chain(1, 1), sites);
  example::sweep_report last;
  const weft::lanczos_options options{.tolerance = 0, .max_iterations = 6, .trusts_start = true};
  const auto solve = [&](const auto& hamiltonian, tensor&& start) {
    auto found = weft::lanczos(hamiltonian, std::move(start), options);
    // It stops once it has converged to rounding. The peers go on, so it makes up their steps.
    for (auto made = found.iterations; made < options.max_iterations; ++made) {
      (void)weft::lanczos(hamiltonian, found.vectors[0], {.max_iterations = 1});
    }
    return found;
  };
  const kernel once = [&] { last = state.sweep({.max_dim = chi}, solve); };
  std::vector<contender> contenders{{"weft", once}};
  for (int round = 0; round < untimed; ++round) once();
  interleave(contenders, timed, [](const contender& each) { return seconds_of(each.run); });
  if (!(std::abs(last.energy - energy) < largest_error) || last.largest_bond != chi) {
    return report_wrong(network_table, name, contenders[0]);
  }
  report_times(network_table, name, contenders);
}

}  // namespace
}  // namespace bench::networks

int main(int argc, char** argv) {
  using namespace bench;
  using networks::sweep, networks::two_sites;
  report_fact("compiler", WEFT_BENCH_COMPILER);
  const row rows[] = {{"blocks_32", two_sites<32>},
                      {"blocks_128", two_sites<128>},
                      {"blocks_256", two_sites<256>},
                      {"blocks_512", two_sites<512>},
                      {"sweep", sweep}};
  return run_rows(rows, argc, argv);
}
