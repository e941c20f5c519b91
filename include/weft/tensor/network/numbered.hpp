// The networks of tensordot and ncon, which say by numbers what is contracted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <weft/core/error.hpp>
#include <weft/tensor/network/description.hpp>
#include <weft/tensor/network/operands.hpp>

namespace weft::detail::net {
namespace reading {

/// Marks an axis that has no label yet.
inline constexpr std::size_t no_label = ~std::size_t{0};

/// Gives the next label to an axis that tensordot sums, and returns the axis counted from 0.
inline std::size_t claim_axis(description& net, std::size_t operand, std::int64_t axis) {
  label_list& labels = net.tensors[operand];
  const auto rank = static_cast<std::int64_t>(labels.size());
  if (axis < -rank || axis >= rank) {
    fail<index_error>("tensordot: axis ", axis, " is out of range for operand ", operand,
                      ", of rank ", rank);
  }
  const auto position = static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
  if (labels[position] != no_label) {
    fail<value_error>("tensordot: axis ", position, " of operand ", operand, " is given twice");
  }
  labels[position] = net.labels.size();
  return position;
}

/// One of ncon's numbers, and the tensors that have it.
struct numbered_label {
  std::size_t label;
  std::size_t first_tensor;
  std::size_t last_tensor = 0;
  int axes = 0;
  bool in_sequence = false;
};

/// The order that sums the labels in `sequence`, then takes outer products from left to right.
inline pair_order order_of_sequence(std::map<int, numbered_label>& numbers, std::size_t tensors,
                                    const std::vector<int>& sequence) {
  pair_order order;
  // The node that each tensor is part of by now.
  std::vector<std::size_t> nodes(tensors);
  for (std::size_t tensor = 0; tensor < tensors; ++tensor) nodes[tensor] = tensor;
  const auto join = [&](std::size_t first, std::size_t second) {
    const node_pair pair{nodes[first], nodes[second]};
    if (pair.left == pair.right) return;
    for (std::size_t& node : nodes) {
      if (node == pair.left || node == pair.right) node = tensors + order.size();
    }
    order.push_back(pair);
  };

  for (const int number : sequence) {
    const auto found = numbers.find(number);
    if (number < 0 || found == numbers.end()) {
      fail<value_error>("ncon: the sequence has ", number, ", which is not a summed label");
    }
    if (std::exchange(found->second.in_sequence, true)) {
      fail<value_error>("ncon: the sequence has ", number, " twice");
    }
    join(found->second.first_tensor, found->second.last_tensor);
  }
  for (const auto& [number, use] : numbers) {
    if (number > 0 && !use.in_sequence) fail<value_error>("ncon: the sequence leaves out ", number);
  }
  for (std::size_t tensor = 1; tensor < tensors; ++tensor) join(0, tensor);
  return order;
}

}  // namespace reading

/// The network that sums `axes_a[i]` of the first operand with `axes_b[i]` of the second. Its
/// output has the other axes of the first, then those of the second. Negative axes count from the
/// end.
inline description describe_tensordot(int rank_a, int rank_b,
                                      const std::vector<std::int64_t>& axes_a,
                                      const std::vector<std::int64_t>& axes_b) {
  if (axes_a.size() != axes_b.size()) {
    fail<value_error>("tensordot: the lists of axes have lengths ", axes_a.size(), " and ",
                      axes_b.size());
  }
  description net = unlabelled_operands("tensordot", 2);
  net.tensors[0].assign(static_cast<std::size_t>(rank_a), reading::no_label);
  net.tensors[1].assign(static_cast<std::size_t>(rank_b), reading::no_label);
  for (std::size_t i = 0; i < axes_a.size(); ++i) {
    const std::size_t a = reading::claim_axis(net, 0, axes_a[i]);
    const std::size_t b = reading::claim_axis(net, 1, axes_b[i]);
    net.labels.push_back("axis " + std::to_string(a) + " with axis " + std::to_string(b));
  }
  for (std::size_t operand = 0; operand < 2; ++operand) {
    label_list& labels = net.tensors[operand];
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      if (labels[axis] != reading::no_label) continue;
      labels[axis] = net.labels.size();
      net.output.push_back(labels[axis]);
      net.labels.push_back("axis " + std::to_string(axis) + " of " + net.names[operand]);
    }
  }
  check_output_rank("tensordot", net);
  return net;
}

/// The network that sums the last `count` axes of the first operand with the first of the second.
inline description describe_tensordot(int rank_a, int rank_b, std::int64_t count) {
  if (count < 0) fail<value_error>("tensordot: the number of axes, ", count, ", is negative");
  if (count > rank_a || count > rank_b) {
    fail<index_error>("tensordot: the number of axes, ", count, ", is out of range for ranks ",
                      rank_a, " and ", rank_b);
  }
  std::vector<std::int64_t> axes_a;
  std::vector<std::int64_t> axes_b;
  for (std::int64_t axis = 0; axis < count; ++axis) {
    axes_a.push_back(axis - count);
    axes_b.push_back(axis);
  }
  return describe_tensordot(rank_a, rank_b, axes_a, axes_b);
}

/// The network in which a positive label stands twice and is summed, and the negative ones stand
/// once and make the output, -1 first. A `sequence` lists the positive labels in the order to sum.
inline description describe_ncon(const std::vector<std::vector<int>>& labels,
                                 const std::vector<int>& ranks, const std::vector<int>& sequence) {
  description net = unlabelled_operands("ncon", ranks.size());
  if (labels.size() != ranks.size()) {
    fail<value_error>("ncon: the number of label lists, ", labels.size(),
                      ", is not that of the operands, ", ranks.size());
  }
  std::map<int, reading::numbered_label> numbers;
  for (std::size_t operand = 0; operand < labels.size(); ++operand) {
    if (std::cmp_not_equal(labels[operand].size(), ranks[operand])) {
      fail<shape_error>("ncon: operand ", operand, " has rank ", ranks[operand],
                        ", but its labels are for rank ", labels[operand].size());
    }
    for (const int number : labels[operand]) {
      if (number == 0) {
        fail<value_error>("ncon: operand ", operand,
                          " has the label 0, which is neither summed nor free");
      }
      reading::numbered_label& use =
          numbers.insert({number, {net.labels.size(), operand}}).first->second;
      if (use.axes++ == 0) net.labels.push_back(std::to_string(number));
      use.last_tensor = operand;
      net.tensors[operand].push_back(use.label);
    }
  }
  for (const auto& [number, use] : numbers) {
    if (use.axes != (number > 0 ? 2 : 1)) {
      fail<value_error>("ncon: the label ", number, " must be in ",
                        number > 0 ? "two places" : "one place", ", not ", use.axes);
    }
    if (number < 0) net.output.insert(net.output.begin(), use.label);
  }
  check_output_rank("ncon", net);
  if (!sequence.empty()) net.order = reading::order_of_sequence(numbers, labels.size(), sequence);
  return net;
}

}  // namespace weft::detail::net
