// What an order means for each label: the pair at which it is summed.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <weft/tensor/network/description.hpp>
#include <weft/tensor/network/order.hpp>

namespace weft::detail::net {

inline bool holds(const label_list& labels, std::size_t label) {
  return std::find(labels.begin(), labels.end(), label) != labels.end();
}

/// The place of a label that `labels` holds.
inline std::size_t place_in(const label_list& labels, std::size_t label) {
  return static_cast<std::size_t>(std::find(labels.begin(), labels.end(), label) - labels.begin());
}

/// The order of the user, or else the cheapest. Of equal ones that is the order of the listing,
/// which tends to follow the axes in memory.
inline pair_order choose_order(const description& of, std::vector<std::int64_t> extents) {
  if (of.order) return *of.order;
  pair_order listed = listed_order(of.tensors.size());
  if (of.tensors.size() <= 2) return listed;
  for (std::int64_t& extent : extents) extent = std::max<std::int64_t>(extent, 1);
  pair_order found = find_order(of.tensors, of.output, extents);
  const auto cost = [&](const pair_order& order) {
    return order_cost(of.tensors, of.output, extents, order);
  };
  return cost(listed) <= cost(found) ? listed : found;
}

/// A network in an order. Dense and block tensors are both contracted by `walk`.
class tree {
 public:
  tree(const description& of, pair_order order)
      : tensors_(of.tensors.size()), order_(std::move(order)), summed_at_(of.labels.size(), alone) {
    std::vector<label_list> nodes(tensors_);
    std::vector<std::size_t> holders(of.labels.size());
    for (std::size_t tensor = 0; tensor < tensors_; ++tensor) {
      for (const std::size_t label : of.tensors[tensor]) {
        if (holds(nodes[tensor], label)) continue;
        nodes[tensor].push_back(label);
        ++holders[label];
      }
    }
    for (std::size_t axis = 0; axis < of.output.size(); ++axis) {
      summed_at_[of.output[axis]] = order_.size() + axis;
      ++holders[of.output[axis]];
    }
    for (std::size_t pair = 0; pair < order_.size(); ++pair) {
      label_list joined = std::move(nodes[order_[pair].left]);
      for (const std::size_t label : nodes[order_[pair].right]) {
        if (!holds(joined, label)) {
          joined.push_back(label);
        } else if (--holders[label] == 1) {
          summed_at_[label] = pair;
          std::erase(joined, label);
        }
      }
      nodes.push_back(std::move(joined));
    }
  }

  const pair_order& order() const { return order_; }

  /// Whether the label is summed inside the one tensor that has it.
  bool is_alone(std::size_t label) const { return summed_at_[label] == alone; }

  /// The pair that sums the label. The output's labels follow the last pair, in their order.
  std::size_t summed_at(std::size_t label) const { return summed_at_[label]; }

  bool is_last(std::size_t pair) const { return pair + 1 == order_.size(); }

  /// The node that is left after `join(left, right, pair)` for each pair. A tensor becomes a node
  /// by `start(tensor)` just before it is needed.
  template <class Start, class Join>
  auto walk(const Start& start, const Join& join) const {
    if (order_.empty()) return start(std::size_t{0});
    std::vector<decltype(start(std::size_t{0}))> results;
    const auto take = [&](std::size_t node) {
      return node < tensors_ ? start(node) : std::move(results[node - tensors_]);
    };
    for (std::size_t pair = 0; pair < order_.size(); ++pair) {
      auto left = take(order_[pair].left);
      auto right = take(order_[pair].right);
      results.push_back(join(std::move(left), std::move(right), pair));
    }
    return std::move(results.back());
  }

 private:
  static constexpr std::size_t alone = ~std::size_t{0};

  std::size_t tensors_;
  pair_order order_;
  std::vector<std::size_t> summed_at_;
};

}  // namespace weft::detail::net
