// The checks that block tensors can be joined as a network says.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <weft/tensor/block/structure.hpp>
#include <weft/tensor/network/tree.hpp>

namespace weft::detail::blocks {

/// The structure of the result, which is not diagonal. Each label must join a leg to its dual, or
/// be one leg of the result.
inline shared_structure checked_result(const char* operation, const net::description& of,
                                       std::span<const structure* const> tensors) {
  struct end {
    std::size_t tensor;
    const leg* own;
  };
  std::vector<std::vector<end>> ends(of.labels.size());
  for (std::size_t tensor = 0; tensor < tensors.size(); ++tensor) {
    for (std::size_t axis = 0; axis < of.tensors[tensor].size(); ++axis) {
      ends[of.tensors[tensor][axis]].push_back({tensor, &tensors[tensor]->legs()[axis]});
    }
  }
  for (std::size_t label = 0; label < ends.size(); ++label) {
    const std::vector<end>& found = ends[label];
    if (found.empty()) continue;
    const auto& first = of.names[found[0].tensor];
    if (found.size() != (net::holds(of.output, label) ? 1U : 2U)) {
      fail<value_error>(
          operation, ": the label '", of.labels[label], "' of ", first,
          " must join two legs or be one leg of the result, or no charge is conserved");
    }
    if (found.size() == 1) continue;
    const auto& second = of.names[found[1].tensor];
    check_sectors(*found[0].own, *found[1].own, first, second, operation, ": the label '",
                  of.labels[label], "'");
    if (found[0].own->direction() == found[1].own->direction()) {
      fail<shape_error>(operation, ": the label '", of.labels[label], "' points ",
                        found[0].own->direction() == direction::out ? "out" : "in", " in both ",
                        first, " and ", second);
    }
  }

  // A plain number suits any symmetry.
  const auto is_number = [&](std::size_t tensor) {
    return tensors[tensor]->legs().empty() && tensors[tensor]->total() == charge{};
  };
  std::size_t example = 0;
  while (example + 1 < tensors.size() && is_number(example)) ++example;
  const symmetry& group = tensors[example]->group();
  charge total;
  for (std::size_t tensor = 0; tensor < tensors.size(); ++tensor) {
    if (!is_number(tensor) && tensors[tensor]->group() != group) {
      fail<value_error>(operation, ": ", of.names[example], " has ", group, " and ",
                        of.names[tensor], " has ", tensors[tensor]->group());
    }
    total = checked_charge(operation, group, group.add(total, tensors[tensor]->total()));
  }
  std::vector<leg> legs;
  for (const std::size_t label : of.output) legs.push_back(*ends[label][0].own);
  return make_structure(operation, group, std::move(legs), total);
}

}  // namespace weft::detail::blocks
