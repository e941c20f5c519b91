// Chooses the order in which a network's tensors are contracted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include <weft/tensor/network/description.hpp>
#include <weft/tensor/network/order_greedy.hpp>
#include <weft/tensor/network/order_nodes.hpp>
#include <weft/tensor/network/order_optimal.hpp>
#include <weft/tensor/network/order_tree.hpp>

namespace weft::detail::net {

/// Left to right.
inline pair_order listed_order(std::size_t tensors) {
  pair_order order;
  for (std::size_t next = 1; next < tensors; ++next) {
    order.push_back({next == 1 ? 0 : tensors + next - 2, next});
  }
  return order;
}

namespace ordering {

// Effort is counted, never timed, so that an order does not depend on the machine's load. These
// numbers keep 1024 tensors to about a second.

/// The most greedy passes of each kind, and the work after which no more of them start.
inline constexpr std::size_t most_passes = 16;
inline constexpr std::size_t most_pass_work = 8'000'000;
/// Each first order is improved in narrow parts, this many times for each tensor.
inline constexpr std::size_t narrow_width = 6;
inline constexpr std::size_t narrow_attempts = 6;
/// The best of them is then improved in wide parts, each of which takes ten times as long.
inline constexpr std::size_t wide_width = 9;
inline constexpr std::size_t wide_attempts = 2;

inline void keep_cheaper(costed_order& best, costed_order other) {
  if (best.order.empty() || other.cost < best.cost) best = std::move(other);
}

/// The best of several greedy passes: the plain score first, then random variations of it.
inline costed_order best_by_score(const cost_model& model, noise& random) {
  constexpr double most_weight = 2;
  constexpr double most_jitter = 2;
  std::size_t work = 0;
  costed_order best = greedy_pass(model, random, work).by_score(1, 0);
  for (std::size_t pass = 1; pass < most_passes && work < most_pass_work; ++pass) {
    const double weight = most_weight * random.fraction();
    const double jitter = most_jitter * random.fraction();
    keep_cheaper(best, greedy_pass(model, random, work).by_score(weight, jitter));
  }
  return best;
}

/// The best of several sweeps. Every second one starts where the last ended, which tends to be an
/// end or a corner of the network.
inline costed_order best_by_sweep(const cost_model& model, noise& random) {
  const std::size_t tensors = model.leaves.size();
  std::size_t work = 0;
  // Of equal neighbours this takes the latest, which follows a lattice's edge and then its rows.
  // The earliest would sweep along the diagonal, with a border twice as long.
  constexpr double latest_first = -1e-6;
  // But on a ladder with thin rungs that runs down one rail, so other sweeps let no neighbour wait.
  constexpr double most_urgency = 2;
  std::size_t start = 0;
  costed_order best;
  for (std::size_t pass = 0; pass < most_passes && work < most_pass_work; ++pass) {
    const double urgency = pass / 2 % 2 == 0 ? latest_first : most_urgency * random.fraction();
    costed_order found = greedy_pass(model, random, work).by_sweep(start, urgency);
    const std::size_t end = found.order.back().right;
    start = pass % 2 == 0 && end < tensors ? end : random.below(tensors);
    keep_cheaper(best, std::move(found));
  }
  return best;
}

/// People tend to list tensors in a sensible order.
inline costed_order as_listed(const cost_model& model) {
  pair_order order = listed_order(model.leaves.size());
  const double cost = model.cost_of(order);
  return {std::move(order), cost};
}

/// A label that every tensor has multiplies the cost of every pair alike, and would only make all
/// tensors look like neighbours.
inline void drop_common_labels(cost_model& model) {
  std::vector<std::size_t> holders(model.uses.size());
  for (const node_labels& leaf : model.leaves) {
    for (const held_label held : leaf) ++holders[held.label];
  }
  for (node_labels& leaf : model.leaves) {
    std::erase_if(leaf,
                  [&](held_label held) { return holders[held.label] == model.leaves.size(); });
  }
}

inline pair_order heuristic_order(cost_model model) {
  drop_common_labels(model);
  const std::size_t tensors = model.leaves.size();
  noise random;
  const auto improved = [&](costed_order first, std::size_t width, std::size_t attempts) {
    // No part of such a tree can be told from a better one, and its nodes may have any rank.
    if (first.cost == std::numeric_limits<double>::infinity()) return first;
    order_tree tree(model, first.order);
    tree.improve(width, attempts * tensors, random);
    return costed_order{tree.order(), tree.cost()};
  };
  costed_order best = improved(best_by_score(model, random), narrow_width, narrow_attempts);
  keep_cheaper(best, improved(best_by_sweep(model, random), narrow_width, narrow_attempts));
  keep_cheaper(best, improved(as_listed(model), narrow_width, narrow_attempts));
  return improved(std::move(best), wide_width, wide_attempts).order;
}

}  // namespace ordering

/// The sum, over the pairs, of the product of the extents of all labels of either node. A node
/// keeps the labels that the output or a tensor outside it has. `extents` is indexed by label.
inline double order_cost(const std::vector<label_list>& tensors, const label_list& output,
                         const std::vector<std::int64_t>& extents, const pair_order& order) {
  return ordering::cost_model(tensors, output, extents).cost_of(order);
}

/// An order of least `order_cost`, and of those one whose largest intermediate is smallest, for up
/// to `most_optimal_tensors` tensors; a good order for more. The same arguments give the same
/// order.
inline pair_order find_order(const std::vector<label_list>& tensors, const label_list& output,
                             const std::vector<std::int64_t>& extents) {
  if (tensors.size() < 2) return {};
  if (tensors.size() == 2) return {node_pair{0, 1}};
  ordering::cost_model model(tensors, output, extents);
  if (tensors.size() > most_optimal_tensors) return ordering::heuristic_order(std::move(model));
  const ordering::node_labels* leaves[most_optimal_tensors] = {};
  for (std::size_t tensor = 0; tensor < tensors.size(); ++tensor) {
    leaves[tensor] = &model.leaves[tensor];
  }
  ordering::optimal_search search(model);
  search.run(leaves, tensors.size());
  return search.order();
}

}  // namespace weft::detail::net
