// Traces of a block tensor.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <weft/tensor/block/contract.hpp>
#include <weft/tensor/block/rearrange.hpp>

namespace weft {
namespace detail::blocks {

/// Joins each of the legs `firsts` to the same one of `seconds`.
template <class T, class Space>
block_tensor<T, Space> joined_in_pairs(const block_tensor<T, Space>& t,
                                       const std::vector<std::size_t>& firsts,
                                       const std::vector<std::size_t>& seconds) {
  constexpr auto operation = "trace";
  std::vector<name_list> labels{t.labels()};
  for (std::size_t pair = 0; pair < firsts.size(); ++pair) {
    const std::size_t a = firsts[pair], b = seconds[pair];
    if (t.legs()[a] != t.legs()[b].dual()) {
      fail<shape_error>(operation, ": '", t.labels()[a], "', ", t.legs()[a],
                        ", is not the dual of '", t.labels()[b], "', ", t.legs()[b]);
    }
    labels[0][b] = labels[0][a];
  }
  return net::contract_once(operation, net::describe_by_labels(operation, labels),
                            net::unit_axes::must_match, t);
}

}  // namespace detail::blocks

/// Joins a leg to its dual, as a network does: an odd ket before its bra gives -1.
template <detail::blocks::operand X>
[[nodiscard]] auto trace(const X& x, std::string_view first, std::string_view second) {
  namespace blocks = detail::blocks;
  const auto axes =
      blocks::access::head(x).axes_of("trace", {std::string(first), std::string(second)});
  return blocks::joined_in_pairs(blocks::evaluated(x), {axes[0]}, {axes[1]});
}

/// The sum of the eigenvalues of the map whose rows are the first half of the legs, at rank 0.
template <detail::blocks::operand X>
[[nodiscard]] auto trace(const X& x) {
  namespace blocks = detail::blocks;
  const auto& t = blocks::evaluated(x);
  const blocks::header& head = blocks::access::head(t);
  if (t.rank() % 2 != 0) {
    detail::fail<shape_error>("trace: the legs ", blocks::listed(t.labels()), " are odd in number");
  }
  const auto rows = blocks::axes_in_order(t.legs().size() / 2);
  if (!t.symmetry().is_fermionic()) return blocks::joined_in_pairs(t, rows, head.other_axes(rows));
  return blocks::joined_in_pairs(blocks::twisted("trace", t, blocks::legs_between(0, rows.size())),
                                 rows, head.other_axes(rows));
}

}  // namespace weft
