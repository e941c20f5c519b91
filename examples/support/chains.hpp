// Quantum chains with terms on sites and between neighbours.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include <weft/block.hpp>

namespace example {

using matrix = weft::array<double, 2>;

/// `weight` times `first` on a site and `second` on the next. `first` adds `flux` to the charge.
struct coupling {
  double weight;
  matrix first, second;
  weft::charge flux;
};

struct chain {
  weft::symmetry group;
  /// Of each state of a site.
  std::vector<weft::charge> charges;
  matrix on_site;
  std::vector<coupling> couplings;
  /// The states of even and of odd sites in the start, which sets the total charge.
  int start[2];
};

/// The sum of `planar (Sx Sx + Sy Sy) + axial Sz Sz`. A state's charge is twice its Sz.
inline chain spin_chain(double planar, double axial) {
  const matrix z{{0.5, 0}, {0, -0.5}}, raise{{0, 1}, {0, 0}}, lower{{0, 0}, {1, 0}};
  chain model{weft::symmetry::u1(), {1, -1}, {{0, 0}, {0, 0}}, {}, {0, 1}};
  if (axial != 0) model.couplings.push_back({axial, z, z, 0});
  model.couplings.push_back({planar / 2, raise, lower, 2});
  model.couplings.push_back({planar / 2, lower, raise, -2});
  return model;
}

/// The states are empty, up, down, and up then down. The charges are the number of particles, twice
/// Sz, and the parity. The repulsion is 4, less a chemical potential that keeps half filling the
/// lowest without charges too, and that adds nothing there.
inline chain hubbard_chain() {
  using weft::symmetry;
  const matrix add_up{{0, 0, 0, 0}, {1, 0, 0, 0}, {0, 0, 0, 0}, {0, 0, 1, 0}};
  const matrix add_down{{0, 0, 0, 0}, {0, 0, 0, 0}, {1, 0, 0, 0}, {0, -1, 0, 0}};
  const matrix take_up = weft::transpose(add_up), take_down = weft::transpose(add_down);
  return {symmetry::u1() * symmetry::u1() * symmetry::fermion_parity(),
          {{0, 0, 0}, {1, 1, 1}, {1, -1, 1}, {2, 0, 0}},
          {{2, 0, 0, 0}, {0, 0, 0, 0}, {0, 0, 0, 0}, {0, 0, 0, 2}},
          // The hop back has the other sign, as its operators stand in the order of their sites.
          {{-1, add_up, take_up, {1, 1, 1}},
           {1, take_up, add_up, {-1, -1, 1}},
           {-1, add_down, take_down, {1, -1, 1}},
           {1, take_down, add_down, {-1, 1, 1}}},
          {1, 2}};
}

inline chain chain_named(const std::string& name) {
  if (name == "heisenberg") return spin_chain(1, 1);
  // In Pauli matrices, which are twice the spins.
  if (name == "xx") return spin_chain(4, 0);
  if (name == "hubbard") return hubbard_chain();
  throw std::runtime_error("--model is heisenberg, xx or hubbard, not '" + name + "'");
}

/// A leg that points out, with an index for each of `charges`.
inline weft::leg leg_of(const weft::symmetry& group, const std::vector<weft::charge>& charges) {
  std::vector<weft::sector> sectors;
  for (const weft::charge& each : charges) {
    if (sectors.empty() || sectors.back().charge != each) sectors.push_back({each, 0});
    ++sectors.back().extent;
  }
  return {group, weft::direction::out, sectors};
}

/// The Hamiltonian as a product of one tensor a site, with the legs left, bra, ket and right. A
/// bond says that a term is yet to begin, that it has ended, or which coupling is under way.
struct site_operator {
  static constexpr int waiting = 0, ended = 1;

  /// Dense tensors know no fermions, so they need the `strings` of Jordan and Wigner.
  site_operator(const chain& model, bool strings) {
    const auto states = std::ssize(model.charges), width = 2 + std::ssize(model.couplings);
    elements = weft::zeros<double>({width, states, states, width});
    std::vector<weft::charge> fluxes(2);
    for (const coupling& each : model.couplings) fluxes.push_back(each.flux);
    for (std::int64_t i = 0; i < states; ++i) {
      elements(waiting, i, i, waiting) = elements(ended, i, i, ended) = 1;
      for (std::int64_t j = 0; j < states; ++j) {
        elements(waiting, i, j, ended) = model.on_site(i, j);
        const bool is_odd = model.group.is_odd(model.charges[static_cast<std::size_t>(j)]);
        int bond = ended;
        for (const coupling& each : model.couplings) {
          const double sign = strings && is_odd && model.group.is_odd(each.flux) ? -1 : 1;
          elements(waiting, i, j, ++bond) = sign * each.weight * each.first(i, j);
          elements(bond, i, j, ended) = each.second(i, j);
        }
      }
    }
    const weft::leg bond = leg_of(model.group, fluxes), site = leg_of(model.group, model.charges);
    legs = {bond, site, site.dual(), bond.dual()};
  }

  weft::array<double> elements;
  std::vector<weft::leg> legs;
};

}  // namespace example
