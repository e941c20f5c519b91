// Improves an order by planning small parts of its tree again, optimally.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include <weft/tensor/network/description.hpp>
#include <weft/tensor/network/order_nodes.hpp>
#include <weft/tensor/network/order_optimal.hpp>

namespace weft::detail::net::ordering {

/// The tree of an order, numbered as the order's nodes are, but free to change shape.
class order_tree {
 public:
  order_tree(const cost_model& model, const pair_order& order)
      : model_(model), search_(model), tensors_(model.leaves.size()), nodes_(2 * tensors_ - 1) {
    for (std::size_t tensor = 0; tensor < tensors_; ++tensor) {
      nodes_[tensor].labels = model.leaves[tensor];
    }
    for (std::size_t k = 0; k < order.size(); ++k) link(tensors_ + k, order[k]);
  }

  double cost() const {
    double sum = 0;
    for (const tree_node& node : nodes_) sum += node.cost;
    return sum;
  }

  /// Plans parts of up to `width` nodes again, those under the costliest pairs first, until nothing
  /// is gained or `attempts` parts have been tried.
  void improve(std::size_t width, std::size_t attempts, noise& random) {
    // A pair below this share of the mean cost is not worth an attempt.
    constexpr double negligible = 0.01;
    // The first round without a gain may have been unlucky in its parts.
    constexpr int most_idle_rounds = 2;
    std::vector<std::pair<double, std::size_t>> tops;
    for (int idle = 0; idle < most_idle_rounds && attempts > 0;) {
      const double least = cost() * negligible / static_cast<double>(tensors_);
      tops.clear();
      for (std::size_t node = tensors_; node < nodes_.size(); ++node) {
        const node_pair below = nodes_[node].children;
        const double cost = nodes_[node].cost + nodes_[below.left].cost + nodes_[below.right].cost;
        if (cost >= least) tops.emplace_back(-cost, node);
      }
      std::sort(tops.data(), tops.data() + tops.size());
      tops.resize(std::min(tops.size(), attempts));
      attempts -= tops.size();
      ++idle;
      for (const auto& top : tops) {
        if (plan_again(top.second, width, random)) idle = 0;
      }
    }
  }

  /// The pairs, depth first, so that few intermediates are alive at a time.
  pair_order order() const {
    std::vector<std::size_t> parents_first;
    std::vector<std::size_t> waiting{nodes_.size() - 1};
    while (!waiting.empty()) {
      const std::size_t node = waiting.back();
      waiting.pop_back();
      if (node < tensors_) continue;
      parents_first.push_back(node);
      waiting.push_back(nodes_[node].children.left);
      waiting.push_back(nodes_[node].children.right);
    }
    pair_order result;
    std::vector<std::size_t> numbers(nodes_.size());
    for (std::size_t tensor = 0; tensor < tensors_; ++tensor) numbers[tensor] = tensor;
    for (std::size_t k = parents_first.size(); k-- > 0;) {
      const node_pair below = nodes_[parents_first[k]].children;
      numbers[parents_first[k]] = tensors_ + result.size();
      result.push_back({numbers[below.left], numbers[below.right]});
    }
    return result;
  }

 private:
  struct tree_node {
    node_labels labels;
    node_pair children{none, none};
    double cost = 0;
  };

  void link(std::size_t node, node_pair children) {
    nodes_[node].children = children;
    nodes_[node].cost = model_.contract(nodes_[children.left].labels, nodes_[children.right].labels,
                                        nodes_[node].labels);
  }

  /// Replaces a part of the tree that ends in `top` if there is a cheaper one.
  bool plan_again(std::size_t top, std::size_t width, noise& random) {
    // The part's inputs, followed later by its pairs: the numbering of the search's order.
    std::size_t part[2 * most_optimal_tensors] = {top};
    std::size_t pairs[most_optimal_tensors] = {};
    std::size_t inputs = 1;
    double old_cost = 0;
    for (; inputs < width; ++inputs) {
      // Costly pairs have the most to gain, and chance makes each round try other parts.
      std::size_t chosen = none;
      double highest = 0;
      for (std::size_t input = 0; input < inputs; ++input) {
        if (part[input] < tensors_) continue;
        const double chance = random.fraction();
        const double priority = nodes_[part[input]].cost * (1 - chance);
        if (chosen == none || priority > highest) {
          chosen = input;
          highest = priority;
        }
      }
      if (chosen == none) break;
      const tree_node& opened = nodes_[part[chosen]];
      pairs[inputs - 1] = part[chosen];
      old_cost += opened.cost;
      part[chosen] = opened.children.left;
      part[inputs] = opened.children.right;
    }

    const node_labels* labels[most_optimal_tensors] = {};
    for (std::size_t input = 0; input < inputs; ++input)
      labels[input] = &nodes_[part[input]].labels;
    // Two sums of the same costs may differ by rounding, which is no gain.
    constexpr double surely_less = 1 - 1e-9;
    if (search_.run(labels, inputs) >= old_cost * surely_less) return false;

    // The pairs' numbers are used again, backwards, so that `top` is still the last.
    std::size_t next = inputs;
    for (const node_pair pair : search_.order()) {
      part[next] = pairs[2 * inputs - 2 - next];
      link(part[next++], {part[pair.left], part[pair.right]});
    }
    return true;
  }

  const cost_model& model_;
  optimal_search search_;
  std::size_t tensors_;
  std::vector<tree_node> nodes_;
};

}  // namespace weft::detail::net::ordering
