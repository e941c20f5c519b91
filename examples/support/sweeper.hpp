// Two-site DMRG on an open chain, in one source for dense and block tensors and for both spaces.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <weft/block.hpp>

#include "chains.hpp"

namespace example {

/// The effective Hamiltonian of two sites, applied to their state.
inline constexpr auto two_site_hamiltonian = R"(
  L: a; w, b
  state: b, s; t, d
  W1: w, u; s, x
  W2: x, v; t, y
  R: c; y, d
  TOUT: a, u; v, c
)";

/// An environment that takes in one more site.
inline constexpr auto environment_growth = R"(
  E: a; w, b
  ket: b, s; d
  W: w, u; s, x
  bra: a, u; c
  TOUT: c; x, d
)";

/// A state of two sites as an isometry and the rest.
template <class Tensor>
struct halves {
  Tensor isometry, rest;
  double discarded;
};

template <class Space>
auto split(const weft::array<double, weft::dyn, Space>& state, const weft::truncation& rule) {
  using weft::reshape;
  const auto n = state.shape();
  const auto [u, s, vh, discarded] = truncated_svd(reshape(state, {n[0] * n[1], -1}), rule);
  return halves<weft::array<double, weft::dyn, Space>>{
      reshape(u, {n[0], n[1], -1}), reshape(eval(vh * s(weft::_, weft::newaxis)), {-1, n[2], n[3]}),
      discarded};
}

template <class Space>
auto split(const weft::block_tensor<double, Space>& state, const weft::truncation& rule) {
  const auto [u, s, vh, discarded] =
      truncated_svd(state, {state.labels()[0], state.labels()[1]}, rule);
  return halves<weft::block_tensor<double, Space>>{u, contract(s, vh), discarded};
}

struct sweep_report {
  double energy = 0;
  std::int64_t largest_bond = 0;
  double most_discarded = 0;
};

/// A site's legs are its outer bond, its state, and the bond towards the centre of the sweep. All
/// legs of the centre point out, so fermions need no further signs. A sweep always goes to the
/// right, and then mirrors the chain.
template <class Tensor>
class sweeper {
  using space = typename Tensor::space_type;
  static constexpr bool is_dense = weft::array_like<Tensor>;

 public:
  sweeper(const chain& model, std::size_t sites) : environments_(sites + 1) {
    const site_operator term(model, is_dense);
    operator_ = make(term.elements, term.legs);
    const auto bond = [&](const weft::charge& q) { return leg_of(model.group, {q}); };
    const auto one_hot = [](const std::vector<weft::leg>& legs, int middle,
                            const weft::charge& total = {}) {
      weft::array<double> elements = weft::zeros<double>({1, legs[1].extent(), 1});
      elements(0, middle, 0) = 1;
      return make(elements, legs, total);
    };
    environments_[0] = one_hot({bond({}), term.legs[3], bond({}).dual()}, site_operator::waiting);
    environments_[sites] = one_hot({bond({}), term.legs[0], bond({}).dual()}, site_operator::ended);
    weft::charge before;
    for (std::size_t i = 0; i < sites; ++i) {
      const int state = model.start[i % 2];
      const weft::charge after =
          model.group.add(before, model.charges[static_cast<std::size_t>(state)]);
      sites_.push_back(i + 1 < sites
                           ? one_hot({bond(before), term.legs[1], bond(after).dual()}, state)
                           : one_hot({bond(before), term.legs[1], bond({})}, state, after));
      if (i + 1 < sites) grow(i);
      before = after;
    }
    mirror();
  }

  /// There and back. `solve(hamiltonian, start)` gives what `lanczos` does.
  template <class Solve>
  sweep_report sweep(const weft::truncation& rule, const Solve& solve) {
    sweep_report report;
    for (int way = 0; way < 2; ++way, mirror()) {
      for (std::size_t i = 0; i + 1 < sites_.size(); ++i) {
        bind(hamiltonian_, "L", environments_[i]);
        bind(hamiltonian_, "R", environments_[i + 2]);
        bind(hamiltonian_, "W1", operator_);
        bind(hamiltonian_, "W2", operator_);
        const auto lowest =
            solve([&](const Tensor& x) { return bind(hamiltonian_, "state", x).launch(); },
                  weft::einsum("ast,cvt->asvc", sites_[i], sites_[i + 1]));
        auto [isometry, rest, discarded] = split(lowest.vectors[0], rule);
        report = {lowest.values[0], std::max(report.largest_bond, rest.shape()[0]),
                  std::max(report.most_discarded, discarded)};
        sites_[i] = std::move(isometry);
        sites_[i + 1] = std::move(rest);
        if (i + 2 < sites_.size()) grow(i);
      }
    }
    return report;
  }

 private:
  static Tensor make(const weft::array<double>& elements, const std::vector<weft::leg>& legs,
                     const weft::charge& total = {}) {
    if constexpr (is_dense) {
      return weft::to<space>(elements);
    } else {
      std::vector<std::string> labels;
      while (labels.size() < legs.size()) labels.push_back(std::to_string(labels.size()));
      return weft::to<space>(weft::from_dense(elements, legs, labels, total));
    }
  }

  /// By position. A block tensor's labels are left from whatever made it, and mean nothing here.
  static auto& bind(weft::network<Tensor>& net, const char* name, const Tensor& t) {
    if constexpr (is_dense) {
      return net.bind(name, t);
    } else {
      return net.bind(name, t, t.labels());
    }
  }

  void grow(std::size_t site) {
    const Tensor bra = weft::conj(sites_[site]);
    bind(growth_, "E", environments_[site]);
    bind(growth_, "W", operator_);
    bind(growth_, "ket", sites_[site]);
    environments_[site + 1] = bind(growth_, "bra", bra).launch();
  }

  void mirror() {
    std::reverse(sites_.begin(), sites_.end());
    std::reverse(environments_.begin(), environments_.end());
    sites_[0] = weft::einsum("asb->bsa", sites_[0]);
    operator_ = weft::einsum("wusx->xusw", operator_);
  }

  Tensor operator_;
  std::vector<Tensor> sites_;
  /// On each bond, of the sites on its side away from the centre.
  std::vector<Tensor> environments_;
  weft::network<Tensor> hamiltonian_{two_site_hamiltonian};
  weft::network<Tensor> growth_{environment_growth};
};

}  // namespace example
