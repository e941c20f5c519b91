// The effective Hamiltonian of two sites of a Heisenberg chain, with U(1) blocks and dense.
#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>
#include <vector>

#include <weft/block.hpp>

#include "../../examples/support/chains.hpp"
#include "harness/harness.hpp"

namespace bench {

/// A bond of `chi` states, whose Sz has the deviation 1.5, as in a long chain. The largest sector
/// has 27% of them.
inline weft::leg spin_bond(int chi) {
  constexpr double deviation = 1.5, root_of_two_pi = 2.5066282746310002;
  std::vector<weft::sector> sectors{{0, chi}};
  for (int spin = 1;; ++spin) {
    const double z = spin / deviation;
    const auto extent = std::llround(chi * std::exp(-z * z / 2) / (deviation * root_of_two_pi));
    if (extent == 0) return {weft::symmetry::u1(), weft::direction::out, sectors};
    sectors.insert(sectors.end(), {{2 * spin, extent}, {-2 * spin, extent}});
    sectors[0].extent -= 2 * extent;
  }
}

/// Checks the two networks against each other, and times the block one beside the dense one, or the
/// dense one alone. `time(launch)` gives the seconds of a call.
template <class Space, class Time>
void time_two_sites(std::string_view table, std::string_view name, int chi, bool with_blocks,
                    int rounds, const Time& time) {
  using weft::leg;
  using blocks = weft::block_tensor<double, Space>;
  using dense = weft::array<double, weft::dyn, Space>;
  const example::site_operator term(example::spin_chain(1, 1), false);
  const leg bond = spin_bond(chi), link = term.legs[0], spin = term.legs[1];
  std::vector<blocks> tensors{{{bond, link.dual(), bond.dual()}, {"a", "w", "b"}},
                              {{bond, spin, spin, bond}, {"b", "s", "t", "d"}},
                              {{link, link.dual(), spin, spin.dual()}, {"w", "x", "u", "s"}},
                              {{link, link.dual(), spin, spin.dual()}, {"x", "y", "v", "t"}},
                              {{bond, link, bond.dual()}, {"c", "y", "d"}}};
  weft::network<blocks> sparse(
      "L: a,w,b\nstate: b,s,t,d\nW1: w,x,u,s\nW2: x,y,v,t\nR: c,y,d\nTOUT: a,u,v,c");
  weft::network<dense> full(sparse);
  weft::random_generator generator(1);
  std::vector<dense> twins;
  for (blocks& each : tensors) {
    weft::fill_random(each, generator);
    twins.push_back(weft::to_dense(each));
  }
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    sparse.bind(sparse.names()[i], tensors[i]);
    full.bind(full.names()[i], twins[i]);
  }
  std::vector<contender> contenders{{"weft", [&] { (void)sparse.launch(); }},
                                    {"dense", [&] { (void)full.launch(); }}};
  const dense expected = full.launch();
  const dense difference = weft::to_dense(sparse.launch()) - expected;
  if (!(weft::item(weft::norm(difference)) <
        tolerance<double> * weft::item(weft::norm(expected)))) {
    return report_wrong(table, name, contenders[0]);
  }
  // A processor multiplies zeros with less power, and so at a higher clock.
  for (dense& each : twins) weft::reshape(each, {-1}) = generator.normal({each.size()});
  if (!with_blocks) contenders = {{"weft", contenders[1].run}};
  interleave(contenders, rounds, [&](const contender& each) { return time(each.run); });
  report_times(table, name, contenders);
}

}  // namespace bench
