// The cost model of contraction orders: which labels a node keeps, and what a pair costs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <weft/tensor/network/description.hpp>

namespace weft::detail::net::ordering {

/// Stands for "no node" and "no position".
inline constexpr std::size_t none = ~std::size_t{0};

/// A label of a node, and how many of the node's tensors have it.
struct held_label {
  std::uint32_t label;
  std::uint32_t count;
};

/// The labels that a node keeps, in increasing order.
using node_labels = std::vector<held_label>;

/// A network without the labels that no cost depends on: those of extent 1, and those that one
/// tensor sums on its own. Every factor is thus at least 2, and no product is ever NaN.
struct cost_model {
  std::vector<node_labels> leaves;
  std::vector<double> extents;
  /// How many tensors have each label, and one more for the output. A node that holds a label that
  /// often has summed it.
  std::vector<std::uint32_t> uses;

  cost_model(const std::vector<label_list>& tensors, const label_list& output,
             const std::vector<std::int64_t>& label_extents)
      : leaves(tensors.size()), extents(label_extents.size()), uses(label_extents.size()) {
    for (std::size_t label = 0; label < extents.size(); ++label) {
      extents[label] = static_cast<double>(label_extents[label]);
    }
    for (std::size_t tensor = 0; tensor < tensors.size(); ++tensor) {
      node_labels& leaf = leaves[tensor];
      leaf.reserve(tensors[tensor].size());
      for (const std::size_t label : tensors[tensor]) {
        auto place = leaf.end();
        while (place != leaf.begin() && place[-1].label > label) --place;
        if (extents[label] <= 1 || (place != leaf.begin() && place[-1].label == label)) continue;
        leaf.insert(place, {static_cast<std::uint32_t>(label), 1});
        ++uses[label];
      }
    }
    for (const std::size_t label : output) ++uses[label];
    for (node_labels& leaf : leaves) {
      std::erase_if(leaf, [&](held_label held) { return uses[held.label] == 1; });
    }
  }

  /// Sets `result` to the labels that the pair keeps, and returns the pair's cost.
  double contract(const node_labels& left, const node_labels& right, node_labels& result) const {
    result.clear();
    result.reserve(left.size() + right.size());
    const held_label* a = left.data();
    const held_label* b = right.data();
    const held_label* const a_end = a + left.size();
    const held_label* const b_end = b + right.size();
    double cost = 1;
    while (a != a_end || b != b_end) {
      held_label next = b == b_end || (a != a_end && a->label <= b->label) ? *a++ : *b++;
      if (b != b_end && b->label == next.label) next.count += (b++)->count;
      cost *= extents[next.label];
      if (next.count < uses[next.label]) result.push_back(next);
    }
    return cost;
  }

  /// The sum of the costs of the pairs.
  double cost_of(const pair_order& order) const {
    std::vector<node_labels> nodes = leaves;
    nodes.resize(leaves.size() + order.size());
    double cost = 0;
    std::size_t result = leaves.size();
    for (const node_pair pair : order) {
      const node_labels left = std::move(nodes[pair.left]);
      const node_labels right = std::move(nodes[pair.right]);
      cost += contract(left, right, nodes[result++]);
    }
    return cost;
  }
};

/// A small generator whose numbers, unlike those of <random>'s distributions, are the same with
/// every standard library.
class noise {
 public:
  /// From 0 up to, but not including, 1.
  double fraction() {
    // Knuth's MMIX generator, of which only the high bits are good.
    constexpr std::uint64_t multiplier = 6364136223846793005U;
    constexpr std::uint64_t increment = 1442695040888963407U;
    state_ = state_ * multiplier + increment;
    return static_cast<double>(state_ >> 32U) * 0x1p-32;
  }

  std::size_t below(std::size_t limit) {
    return static_cast<std::size_t>(fraction() * static_cast<double>(limit));
  }

 private:
  std::uint64_t state_ = 1;
};

}  // namespace weft::detail::net::ordering
