// Combining legs into one, and splitting it again.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/block/rearrange.hpp>

namespace weft {
namespace detail::blocks {

/// A combined leg has one sector for each charge, rising. Inside it, the tuples of the parts'
/// sectors follow in the order of their keys, each row-major.
class fusion {
 public:
  fusion(const char* operation, const std::vector<leg>& parts) {
    checked_shape(operation, parts);
    std::size_t count = 1;
    for (const leg& part : parts) count *= part.sectors().size();
    check_block_count(operation, static_cast<double>(count));
    const symmetry& group = parts[0].symmetry();
    const direction way = parts[0].direction();
    std::vector<sector> tuples;
    std::vector<charge> charges;
    for (std::vector<std::size_t> chosen(parts.size()); tuples.size() < count;) {
      const charge flux = flux_of(parts, chosen);
      charges.push_back(way == direction::out ? flux : group.subtract({}, flux));
      tuples.push_back({charges.back(), extent_of(parts, chosen)});
      for (std::size_t axis = parts.size(); axis-- > 0; chosen[axis] = 0) {
        if (++chosen[axis] < parts[axis].sectors().size()) break;
      }
    }
    std::sort(charges.begin(), charges.end());
    charges.erase(std::unique(charges.begin(), charges.end()), charges.end());
    for (const charge& q : charges) sectors_.push_back({q, 0});
    for (const sector& tuple : tuples) {
      const auto index = static_cast<std::size_t>(
          std::lower_bound(charges.begin(), charges.end(), tuple.charge) - charges.begin());
      places_.push_back({index, sectors_[index].extent});
      sectors_[index].extent += tuple.extent;
    }
    parts_ = parts;
  }

  /// It has the direction of the first part.
  leg combined() const {
    return {internal_t{}, parts_[0].symmetry(), parts_[0].direction(), sectors_, parts_};
  }

  /// The blocks of `apart`, whose parts begin at `axis`, inside a tensor with the combined leg.
  /// Their signs make a contraction over the combined legs equal one over the parts.
  placement inside(const structure& together, const placement& apart, std::size_t axis) const {
    const std::size_t end = axis + parts_.size();
    const placement whole(together);
    placement result(apart.legs());
    std::vector<std::size_t> sectors;
    for (std::size_t block = 0; block < apart.count(); ++block) {
      const auto [index, start] = places_[static_cast<std::size_t>(apart.key(block, axis, end))];
      sectors.clear();
      for (std::size_t own = 0; own < apart.rank(); ++own) {
        if (own <= axis || own >= end) sectors.push_back(apart.sectors(block)[own]);
      }
      sectors[axis] = index;
      const std::optional<std::size_t> around = together.find(sectors);
      if (!around) continue;
      const auto strides = whole.strides(*around);
      const std::size_t added =
          result.add(apart.sectors(block), {whole[*around].offset + start * strides[axis], false});
      std::copy_n(strides.begin(), axis, result.strides(added).begin());
      std::copy_n(strides.rbegin(), apart.rank() - end, result.strides(added).rbegin());
      result.pack(added, axis, end, strides[axis]);
    }
    if (parts_[0].direction() == direction::in) apply_contraction_signs(result, axis, end);
    return result;
  }

 private:
  struct place {
    std::size_t sector;
    int64_t start;
  };

  std::vector<leg> parts_;
  std::vector<sector> sectors_;
  std::vector<place> places_;
};

/// `all` with `count` items from `first` on replaced.
template <class Item>
std::vector<Item> spliced(std::vector<Item> all, std::size_t first, std::size_t count,
                          const std::vector<Item>& others) {
  const auto at = all.begin() + static_cast<std::ptrdiff_t>(first);
  all.insert(all.erase(at, at + static_cast<std::ptrdiff_t>(count)), others.begin(), others.end());
  return all;
}

}  // namespace detail::blocks

/// Makes one leg, `label`, of the legs `parts` in this order. It has the direction of the first, one
/// sector for each charge, and the place of the earliest.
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
