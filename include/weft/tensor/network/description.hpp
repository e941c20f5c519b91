// A network as every front end describes it: which tensors carry which labels.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace weft::detail::net {

/// The most tensors in one network.
inline constexpr std::size_t most_tensors = 1024;

/// A label for each axis. A label is a position in `description::labels`.
using label_list = std::vector<std::size_t>;

/// Two nodes that are contracted. Of `n` tensors, nodes 0 to `n - 1` are the tensors themselves,
/// and node `n + k` is the result of pair `k`.
struct node_pair {
  std::size_t left;
  std::size_t right;

  bool operator==(const node_pair&) const = default;
};

/// `n - 1` pairs, which use every node but the last exactly once.
using pair_order = std::vector<node_pair>;

struct description {
  /// The name of each tensor, and of each label, for messages.
  std::vector<std::string> names;
  std::vector<std::string> labels;
  /// At least one. A label that a tensor repeats takes its diagonal.
  std::vector<label_list> tensors;
  /// Distinct labels, each of which a tensor has. All others are summed.
  label_list output;
  /// How many of `output` stand before its `;`.
  std::size_t output_rows = 0;
  /// The user's order.
  std::optional<pair_order> order;
};

}  // namespace weft::detail::net
