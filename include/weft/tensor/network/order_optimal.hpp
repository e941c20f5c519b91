// The cheapest order of a few nodes, by dynamic programming over their subsets.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include <weft/tensor/network/description.hpp>
#include <weft/tensor/network/order_nodes.hpp>

namespace weft::detail::net {

/// The most tensors whose order is optimal. Each one more takes three times as long.
inline constexpr std::size_t most_optimal_tensors = 14;

namespace ordering {

/// Searches all binary trees, outer products included. It keeps its tables between searches.
class optimal_search {
 public:
  explicit optimal_search(const cost_model& model) : model_(model), places_(model.uses.size()) {}

  /// The least cost of contracting 2 to `most_optimal_tensors` nodes into one.
  double run(const node_labels* const* nodes, std::size_t count) {
    count_ = count;
    all_ = (subset{1} << count) - 1;
    group_labels(nodes);
    tabulate_groups();
    plans_.resize(std::size_t{all_} + 1);
    for (subset set = 1; set <= all_; ++set) plan(set);
    return plans_[all_].cost;
  }

  /// The order that `run` found, depth first. Its nodes are numbered from 0 as they were given.
  pair_order order() const {
    pair_order result;
    result.reserve(count_ - 1);
    append(all_, result);
    return result;
  }

 private:
  /// A bit for each node.
  using subset = std::uint32_t;
  /// A bit for each of 64 groups.
  using word = std::uint64_t;
  static constexpr std::size_t word_bits = 64;

  /// Labels that the same nodes have, which act as one label.
  struct group {
    subset holders;
    /// How many uses are the output's, or those of tensors outside the nodes being ordered.
    std::uint32_t uses_outside;
    double extent;
  };

  /// The best way to contract a subset.
  struct subset_plan {
    double cost;
    /// The elements of the result, and of the largest intermediate, the result included.
    double size;
    double largest;
    subset left;
  };

  void group_labels(const node_labels* const* nodes) {
    std::size_t axes = 0;
    for (std::size_t node = 0; node < count_; ++node) {
      axes += nodes[node]->size();
      for (const held_label held : *nodes[node]) places_[held.label] = none;
    }
    groups_.clear();
    groups_.reserve(axes);
    for (std::size_t node = 0; node < count_; ++node) {
      for (const held_label held : *nodes[node]) {
        std::size_t& place = places_[held.label];
        if (place == none) {
          place = groups_.size();
          groups_.push_back({0, model_.uses[held.label], model_.extents[held.label]});
        }
        groups_[place].holders |= subset{1} << node;
        groups_[place].uses_outside -= held.count;
      }
    }
    group* const first = groups_.data();
    group* last = first;
    for (const group next : groups_) {
      group* same = first;
      while (same != last && (same->holders != next.holders ||
                              (same->uses_outside == 0) != (next.uses_outside == 0))) {
        ++same;
      }
      if (same == last) {
        *last++ = next;
      } else {
        same->extent *= next.extent;
      }
    }
    groups_.resize(static_cast<std::size_t>(last - first));
  }

  /// Fills `touched_`. The rows after it hold the groups that stay open, and `plan`'s summed ones.
  void tabulate_groups() {
    words_ = groups_.size() / word_bits + 1;
    touched_.assign((std::size_t{all_} + 3) * words_, 0);
    for (std::size_t index = 0; index < groups_.size(); ++index) {
      const word bit = word{1} << (index % word_bits);
      if (groups_[index].uses_outside > 0) row(all_ + 1)[index / word_bits] |= bit;
      for (subset rest = groups_[index].holders; rest != 0; rest &= rest - 1) {
        row(lowest(rest))[index / word_bits] |= bit;
      }
    }
    for (subset set = 1; set <= all_; ++set) {
      const word* const one = row(lowest(set));
      const word* const others = row(set & (set - 1));
      word* const both = row(set);
      for (std::size_t w = 0; w < words_; ++w) both[w] = one[w] | others[w];
    }
  }

  /// Needs the plans of all smaller subsets.
  void plan(subset set) {
    const word* const inside = row(set);
    const word* const outside = row(all_ ^ set);
    const word* const open = row(all_ + 1);
    word* const summed = row(all_ + 2);
    double size = 1;
    for (std::size_t w = 0; w < words_; ++w) {
      summed[w] = inside[w] & ~(outside[w] | open[w]);
      size *= extent_of(inside[w] & ~summed[w], w);
    }
    subset_plan* const plans = plans_.data();
    const subset rest = set & (set - 1);
    if (rest == 0) {
      plans[set] = {0, size, 0, 0};
      return;
    }

    // Any split may stand for the best if all costs and sizes are infinite.
    constexpr double infinity = std::numeric_limits<double>::infinity();
    subset_plan best{infinity, size, infinity, set ^ rest};
    // The lowest node stays on the left, so each split comes up once.
    for (subset right = rest; right != 0; right = (right - 1) & rest) {
      const subset left = set ^ right;
      const subset_plan& a = plans[left];
      const subset_plan& b = plans[right];
      const double before = a.cost + b.cost;
      // A pair costs at least the size of its result and of either node, which rules out most.
      if (before + size > best.cost || before + a.size > best.cost || before + b.size > best.cost) {
        continue;
      }
      double cost = size;
      for (std::size_t w = 0; w < words_ && cost < infinity && before + cost <= best.cost; ++w) {
        cost *= extent_of(row(left)[w] & row(right)[w] & summed[w], w);
      }
      cost += before;
      if (cost > best.cost) continue;
      const double largest = std::max(a.largest, b.largest);
      if (cost < best.cost || largest < best.largest) best = {cost, size, largest, left};
    }
    best.largest = std::max(best.largest, size);
    plans[set] = best;
  }

  /// The product of the extents of the groups in word `w` of a row.
  double extent_of(word bits, std::size_t w) const {
    const group* const groups = groups_.data() + w * word_bits;
    double product = 1;
    for (; bits != 0; bits &= bits - 1) product *= groups[std::countr_zero(bits)].extent;
    return product;
  }

  std::size_t append(subset set, pair_order& order) const {
    if (set == lowest(set)) return static_cast<std::size_t>(std::countr_zero(set));
    const std::size_t left = append(plans_[set].left, order);
    const std::size_t right = append(set ^ plans_[set].left, order);
    order.push_back({left, right});
    return count_ + order.size() - 1;
  }

  static subset lowest(subset set) { return set & ~(set - 1); }
  word* row(subset set) { return touched_.data() + set * words_; }

  const cost_model& model_;
  std::size_t count_ = 0;
  subset all_ = 0;
  std::size_t words_ = 0;
  /// Each label's position in `groups_`, while they are gathered.
  std::vector<std::size_t> places_;
  std::vector<group> groups_;
  /// A row of `words_` words for each subset: the groups that any of its nodes has.
  std::vector<word> touched_;
  std::vector<subset_plan> plans_;
};

}  // namespace ordering
}  // namespace weft::detail::net
