// Quick orders for large networks, which choose one pair at a time and never go back.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <weft/tensor/network/description.hpp>
#include <weft/tensor/network/order_nodes.hpp>

namespace weft::detail::net::ordering {

struct costed_order {
  pair_order order;
  double cost = 0;
};

/// One pass over a network. Sizes are kept as logarithms, in bits, so that they never overflow.
class greedy_pass {
 public:
  /// Adds the steps that it takes to `work`.
  greedy_pass(const cost_model& model, noise& random, std::size_t& work)
      : model_(model),
        random_(random),
        work_(work),
        label_bits_(model.extents.size()),
        holders_(model.extents.size()),
        nodes_(2 * model.leaves.size() - 1) {
    for (std::size_t label = 0; label < label_bits_.size(); ++label) {
      label_bits_[label] = std::log2(model.extents[label]);
    }
    for (const node_labels& leaf : model.leaves) {
      nodes_[count_].labels = leaf;
      enter();
    }
  }

  /// Always contracts the neighbours for which `result - weight * (left + right)`, in elements, is
  /// least. Each score is moved by up to `jitter` bits. This suits trees and irregular networks.
  costed_order by_score(double weight, double jitter) && {
    std::vector<candidate> queue;
    const auto offer = [&](std::size_t node) {
      find_partners(node);
      std::size_t offers = 0;
      double least = 0;
      for (const std::size_t other : partners_) {
        if (other > node) continue;
        const double score = score_of(node, other, weight) + jitter * random_.fraction();
        const bool best_yet = offers == 0 || score < least;
        if (best_yet) least = score;
        if (++offers <= most_plain_offers || best_yet) push(queue, {score, {other, node}});
        work_ += candidate_work;
      }
    };
    for (std::size_t node = 0; node < count_; ++node) offer(node);
    while (!queue.empty() && count_ < nodes_.size()) {
      const node_pair pair = pop(queue);
      if (nodes_[pair.left].live && nodes_[pair.right].live) offer(contract(pair));
    }
    return finish();
  }

  /// Grows one node from the tensor `start`, by the neighbour that leaves it smallest. This suits
  /// lattices, where `by_score` grows several patches whose long borders meet in the end. A
  /// neighbour counts `urgency` bits less for each step that it has waited.
  costed_order by_sweep(std::size_t start, double urgency) && {
    const std::size_t tensors = count_;
    std::vector<double> met(nodes_.size());
    for (std::size_t step = 0; step < tensors; ++step) {
      std::size_t grown = (start + step) % tensors;
      while (nodes_[grown].live) {
        find_partners(grown);
        if (partners_.empty()) break;
        std::size_t best = none;
        double least = 0;
        for (const std::size_t other : partners_) {
          if (met[other] == 0) met[other] = static_cast<double>(count_) + random_.fraction();
          const double score = result_bits(grown, other) + urgency * met[other];
          if (best == none || score < least) {
            best = other;
            least = score;
          }
        }
        grown = contract({grown, best});
      }
    }
    return finish();
  }

 private:
  /// Scoring and queueing a pair takes about as long as this many visits to a label.
  static constexpr std::size_t candidate_work = 24;
  /// Past this many pairs, a node queues only one that beats them all. Otherwise a label that most
  /// tensors have would queue every pair in the network.
  static constexpr std::size_t most_plain_offers = 16;

  struct node_state {
    node_labels labels;
    double bits = 0;
    bool live = false;
    /// For one of `partners_`: the two nodes' bits, less those of their result.
    double saved_bits = 0;
  };

  /// A holder of a label, and how many of its tensors have the label.
  struct holder {
    std::size_t node;
    std::uint32_t count;
  };

  struct candidate {
    double score;
    node_pair pair;

    /// The order is total, so that the result does not depend on how a heap treats ties.
    bool operator<(const candidate& other) const {
      if (score != other.score) return score > other.score;
      if (pair.left != other.pair.left) return pair.left > other.pair.left;
      return pair.right > other.pair.right;
    }
  };

  static void push(std::vector<candidate>& queue, candidate next) {
    queue.push_back(next);
    std::push_heap(queue.data(), queue.data() + queue.size());
  }

  static node_pair pop(std::vector<candidate>& queue) {
    std::pop_heap(queue.data(), queue.data() + queue.size());
    const node_pair best = queue.back().pair;
    queue.pop_back();
    return best;
  }

  /// Brings the next node, whose labels are set, into the network.
  std::size_t enter() {
    node_state& node = nodes_[count_];
    node.live = true;
    for (const held_label held : node.labels) {
      node.bits += label_bits_[held.label];
      holders_[held.label].push_back({count_, held.count});
    }
    return count_++;
  }

  std::size_t contract(node_pair pair) {
    node_state& left = nodes_[pair.left];
    node_state& right = nodes_[pair.right];
    found_.cost += model_.contract(left.labels, right.labels, nodes_[count_].labels);
    found_.order.push_back(pair);
    left = node_state{};
    right = node_state{};
    return enter();
  }

  /// Sets `partners_` to the live nodes that share a label with `node`.
  void find_partners(std::size_t node) {
    node_state* const nodes = nodes_.data();
    for (const std::size_t other : partners_) nodes[other].saved_bits = 0;
    partners_.clear();
    for (const held_label held : nodes[node].labels) {
      std::vector<holder>& holders = holders_[held.label];
      const double bits = label_bits_[held.label];
      const std::uint32_t missing = model_.uses[held.label] - held.count;
      work_ += holders.size();
      std::size_t live = 0;
      for (const holder other : holders) {
        if (!nodes[other.node].live) continue;
        holders[live++] = other;
        if (other.node == node) continue;
        if (nodes[other.node].saved_bits == 0) partners_.push_back(other.node);
        nodes[other.node].saved_bits += other.count == missing ? 2 * bits : bits;
      }
      holders.resize(live);
    }
  }

  double result_bits(std::size_t node, std::size_t partner) const {
    return nodes_[node].bits + nodes_[partner].bits - nodes_[partner].saved_bits;
  }

  /// The bits of `result - weight * (left + right)`, with its sign.
  double score_of(std::size_t node, std::size_t partner, double weight) const {
    const double result = result_bits(node, partner);
    const double left = nodes_[node].bits;
    const double right = nodes_[partner].bits;
    const double scale = std::max({result, left, right});
    const double change =
        std::exp2(result - scale) - weight * (std::exp2(left - scale) + std::exp2(right - scale));
    if (change == 0) return 0;
    return std::copysign(std::max(0.0, 1 + scale + std::log2(std::abs(change))), change);
  }

  /// Joins the parts that share no label, always the two smallest.
  costed_order finish() {
    std::vector<candidate> queue;
    const auto offer = [&](std::size_t node) { push(queue, {nodes_[node].bits, {node, node}}); };
    for (std::size_t node = 0; node < count_; ++node) {
      if (nodes_[node].live) offer(node);
    }
    while (queue.size() > 1) {
      const std::size_t left = pop(queue).left;
      offer(contract({left, pop(queue).left}));
    }
    return std::move(found_);
  }

  const cost_model& model_;
  noise& random_;
  std::size_t& work_;
  std::vector<double> label_bits_;
  /// The nodes that have each label. `find_partners` drops those that are no longer live.
  std::vector<std::vector<holder>> holders_;
  std::vector<node_state> nodes_;
  std::size_t count_ = 0;
  std::vector<std::size_t> partners_;
  costed_order found_;
};

}  // namespace weft::detail::net::ordering
