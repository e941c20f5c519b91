// Reads and writes a contraction order as text, such as "((A,B),(C,D))".
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/core/error.hpp>
#include <weft/tensor/network/description.hpp>
#include <weft/tensor/network/words.hpp>

namespace weft::detail::net {

/// The deepest parentheses in an order. `format_order` never needs more.
inline constexpr std::size_t most_nesting = most_tensors;

/// The order in `text`, which names every tensor once. Commas group from the left, so `B,C,A` is
/// `((B,C),A)`. The pairs come depth first. Messages start with `operation`.
inline pair_order parse_order(const char* operation, std::string_view text,
                              const std::vector<std::string>& names) {
  reading::check_text_size(operation, text);
  std::map<std::string_view, std::size_t> tensors;
  for (std::size_t tensor = 0; tensor < names.size(); ++tensor) tensors[names[tensor]] = tensor;
  std::vector<char> used(names.size());

  pair_order order;
  // For the whole text and each open parenthesis, the node that its items so far make.
  constexpr std::size_t no_items = ~std::size_t{0};
  std::vector<std::size_t> lists{no_items};
  bool item_is_due = true;
  const auto add_item = [&](std::size_t node) {
    if (lists.back() != no_items) {
      order.push_back({lists.back(), node});
      node = names.size() + order.size() - 1;
    }
    lists.back() = node;
    item_is_due = false;
  };

  for (text = reading::trimmed(text); !text.empty(); text = reading::trimmed(text)) {
    const std::size_t mark = text.find_first_of("(),");
    const std::string_view token = reading::trimmed(text.substr(0, mark == 0 ? 1 : mark));
    text.remove_prefix(token.size());
    const bool starts_item = token != "," && token != ")";
    if (starts_item != item_is_due) {
      fail<value_error>(operation, ": the order lacks a ", item_is_due ? "tensor" : "comma",
                        " before ", in_quotes(token));
    }
    if (token == ",") {
      item_is_due = true;
    } else if (token == "(") {
      if (lists.size() > most_nesting) {
        fail<value_error>(operation, ": the order is nested more than ", most_nesting, " deep");
      }
      lists.push_back(no_items);
    } else if (token == ")") {
      if (lists.size() == 1) fail<value_error>(operation, ": the order has a ')' without a '('");
      const std::size_t inner = lists.back();
      lists.pop_back();
      add_item(inner);
    } else {
      const auto found = tensors.find(token);
      if (found == tensors.end()) {
        fail<value_error>(operation, ": the order names ", in_quotes(token),
                          ", which is not a tensor");
      }
      if (std::exchange(used[found->second], char{1}) != 0) {
        fail<value_error>(operation, ": the order names ", in_quotes(token), " twice");
      }
      add_item(found->second);
    }
  }

  if (lists.size() > 1) fail<value_error>(operation, ": the order has a '(' without a ')'");
  if (item_is_due && lists[0] != no_items)
    fail<value_error>(operation, ": the order ends in a comma");
  for (std::size_t tensor = 0; tensor < names.size(); ++tensor) {
    if (used[tensor] == 0) {
      fail<value_error>(operation, ": the order leaves out ", in_quotes(names[tensor]));
    }
  }
  return order;
}

/// The order with every pair in parentheses: "((A,B),(C,D))", or "A" for one tensor.
inline std::string format_order(const pair_order& order, const std::vector<std::string>& names) {
  std::vector<std::string> nodes = names;
  for (const node_pair pair : order) {
    const std::string left = std::move(nodes[pair.left]);
    const std::string right = std::move(nodes[pair.right]);
    nodes.emplace_back(1, '(').append(left).append(1, ',').append(right).append(1, ')');
  }
  return std::move(nodes.back());
}

}  // namespace weft::detail::net
