// Combining legs into one, and splitting it again.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/tensor/block/fusion.hpp>
#include <weft/tensor/block/rearrange.hpp>

namespace weft {
namespace detail::blocks {

/// `all` with `count` items from `first` on replaced.
template <class Item>
std::vector<Item> spliced(std::vector<Item> all, std::size_t first, std::size_t count,
                          const std::vector<Item>& others) {
  const auto at = all.begin() + static_cast<std::ptrdiff_t>(first);
  all.insert(all.erase(at, at + static_cast<std::ptrdiff_t>(count)), others.begin(), others.end());
  return all;
}

}  // namespace detail::blocks

/// Makes one leg, `label`, of the legs `parts` in this order. It has the direction of the first,
/// one sector for each charge, and the place of the earliest.
template <detail::blocks::operand X>
[[nodiscard]] auto combine_legs(const X& x, const std::vector<std::string>& parts,
                                const std::string& label) {
  namespace blocks = detail::blocks;
  constexpr auto operation = "combine_legs";
  const auto& t = blocks::evaluated(x);
  const blocks::header& old = blocks::access::head(t);
  if (parts.empty()) detail::fail<value_error>(operation, ": there are no legs to combine");
  const auto chosen = old.axes_of(operation, parts);
  const std::size_t axis = *std::min_element(chosen.begin(), chosen.end());
  const auto order = blocks::spliced(old.other_axes(chosen), axis, 0, chosen);
  const blocks::placement from = permuted(blocks::placement(old.table()), order);
  const auto legs = from.legs(axis, axis + parts.size());
  const blocks::fusion fused(operation, {legs.begin(), legs.end()});
  const blocks::header head(
      operation, blocks::spliced(from.legs(), axis, parts.size(), {fused.combined()}),
      blocks::spliced(old.labels_at(order), axis, parts.size(), {label}), t.total_charge());
  return blocks::rebuilt(operation, t, from, head, fused.inside(head.table(), from, axis));
}

/// Undoes `combine_legs` for the leg `label`, whose parts take the labels `parts`.
template <detail::blocks::operand X>
[[nodiscard]] auto split_leg(const X& x, std::string_view label,
                             const std::vector<std::string>& parts) {
  namespace blocks = detail::blocks;
  constexpr auto operation = "split_leg";
  const auto& t = blocks::evaluated(x);
  const blocks::header& old = blocks::access::head(t);
  const std::size_t axis = old.axis_of(operation, label);
  const std::vector<leg> legs = t.legs()[axis].parts();
  if (legs.empty() || legs.size() != parts.size()) {
    detail::fail<value_error>(operation, ": '", label, "' was combined from ", legs.size(),
                              " legs, and cannot be split into ", blocks::listed(parts));
  }
  const blocks::header head(operation, blocks::spliced(t.legs(), axis, 1, legs),
                            blocks::spliced(t.labels(), axis, 1, parts), t.total_charge());
  const blocks::placement to(head.table());
  const auto split = [&](const auto& full) {
    const blocks::structure& together = blocks::access::head(full).table();
    return blocks::rebuilt(operation, full,
                           blocks::fusion(operation, legs).inside(together, to, axis), head, to);
  };
  return t.is_diagonal() ? split(weft::to_full(t)) : split(t);
}

}  // namespace weft
