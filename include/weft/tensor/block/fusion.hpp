// How the indices of some legs lie in the one leg that combines them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <weft/tensor/block/placement.hpp>

namespace weft::detail::blocks {

/// A combined leg has one sector for each charge, rising. Inside it, the tuples of the parts'
/// sectors follow in the order of their keys, each row-major.
class fusion {
 public:
  fusion(const char* operation, const std::vector<leg>& parts) : parts_(parts) {
    checked_shape(operation, parts);
    std::size_t count = 1;
    for (const leg& part : parts) count *= part.sectors().size();
    check_block_count(operation, static_cast<double>(count));
    const symmetry& group = parts[0].symmetry();
    const direction way = parts[0].direction();
    std::vector<sector> tuples;
    std::vector<charge> charges;
    for (std::vector<std::size_t> chosen(parts.size()); tuples.size() < count; advance(chosen)) {
      const charge flux = flux_of(parts, chosen);
      charges.push_back(way == direction::out ? flux : group.subtract({}, flux));
      tuples.push_back({charges.back(), extent_of(parts, chosen)});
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

  /// The indices of `of` that the adjoint negates, or nothing if there are none. An odd part that
  /// points against its leg has a sign in every contraction, which combining hides in the elements.
  /// With it undone here, an adjoint is the same whether legs are combined before or after.
  static std::vector<bool> hidden_twists(const char* operation, const leg& of) {
    const std::vector<leg> parts = of.parts();
    if (parts.empty() || !of.symmetry().is_fermionic()) return {};
    std::vector<std::vector<bool>> inner;
    inner.reserve(parts.size());
    for (const leg& part : parts) inner.push_back(hidden_twists(operation, part));
    const fusion fused(operation, parts);
    std::vector<bool> twists(static_cast<std::size_t>(of.extent()));
    std::vector<std::size_t> chosen(parts.size());
    for (const place& tuple : fused.places_) {
      for (int64_t index = 0; index < extent_of(parts, chosen); ++index) {
        bool is_negated = false;
        int64_t rest = index;
        for (std::size_t axis = parts.size(); axis-- > 0;) {
          const sector& own = parts[axis].sectors()[chosen[axis]];
          const int64_t at = parts[axis].starts()[chosen[axis]] + rest % own.extent;
          rest /= own.extent;
          is_negated ^=
              parts[axis].direction() != of.direction() && of.symmetry().is_odd(own.charge);
          is_negated ^= !inner[axis].empty() && inner[axis][static_cast<std::size_t>(at)];
        }
        twists[static_cast<std::size_t>(of.starts()[tuple.sector] + tuple.start + index)] =
            is_negated;
      }
      fused.advance(chosen);
    }
    if (std::find(twists.begin(), twists.end(), true) == twists.end()) twists.clear();
    return twists;
  }

 private:
  void advance(std::vector<std::size_t>& chosen) const {
    for (std::size_t axis = parts_.size(); axis-- > 0; chosen[axis] = 0) {
      if (++chosen[axis] < parts_[axis].sectors().size()) break;
    }
  }

  struct place {
    std::size_t sector;
    int64_t start;
  };

  std::vector<leg> parts_;
  std::vector<sector> sectors_;
  std::vector<place> places_;
};

}  // namespace weft::detail::blocks
