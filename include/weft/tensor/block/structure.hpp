// The block table: which blocks a tensor's legs and total charge allow, and where each is stored.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <weft/core/shape.hpp>
#include <weft/tensor/block/leg.hpp>

namespace weft::detail::blocks {

/// The most blocks of a tensor, and the most sectors that are ever listed for a group of legs.
inline constexpr std::size_t most_blocks = std::size_t{1} << 24;

inline void check_block_count(const char* operation, double count) {
  if (count <= static_cast<double>(most_blocks)) return;
  fail<shape_error>(operation, ": these legs have ", count,
                    " combinations of sectors, over the limit of ", most_blocks);
}

/// The dense shape. Since its count fits, so does any number that is made of one sector a leg.
inline shape_t<dyn> checked_shape(const char* operation, const std::vector<leg>& legs) {
  shape_t<dyn> shape(internal_t{}, operation, std::ssize(legs));
  for (std::size_t axis = 0; axis < legs.size(); ++axis) shape[axis] = legs[axis].extent();
  checked_count(operation, shape);
  return shape;
}

/// One sector for each of some legs.
using sector_span = std::span<const std::size_t>;

/// A number that orders tuples of sectors as a dictionary does.
inline int64_t key_of(std::span<const leg> legs, sector_span sectors) {
  int64_t key = 0;
  for (std::size_t axis = 0; axis < legs.size(); ++axis) {
    key = key * std::ssize(legs[axis].sectors()) + static_cast<int64_t>(sectors[axis]);
  }
  return key;
}

inline int64_t extent_of(std::span<const leg> legs, sector_span sectors) {
  int64_t product = 1;
  for (std::size_t axis = 0; axis < legs.size(); ++axis) {
    product *= legs[axis].sectors()[sectors[axis]].extent;
  }
  return product;
}

inline charge flux_of(std::span<const leg> legs, sector_span sectors) {
  charge sum;
  for (std::size_t axis = 0; axis < legs.size(); ++axis) {
    sum = with_flux(sum, legs[axis], sectors[axis]);
  }
  return sum;
}

/// Every allowed block is stored, row-major, in the order of the keys. A diagonal tensor has a leg
/// and its dual, and stores the diagonal of each block (i, i).
class structure {
 public:
  structure(const char* operation, const symmetry& group, std::vector<leg> legs,
            const charge& total, bool is_diagonal = false)
      : group_(group),
        legs_(std::move(legs)),
        total_(checked_charge(operation, group, total)),
        shape_(checked_shape(operation, legs_)),
        is_diagonal_(is_diagonal) {
    std::vector<std::size_t> chosen(legs_.size());
    if (is_diagonal) {
      for (; chosen[0] < legs_[0].sectors().size(); chosen[1] = ++chosen[0]) add(chosen);
    } else {
      const std::vector<demand_list> demands = list_demands(operation);
      complete(demands, chosen, 0, total_);
    }
  }

  const symmetry& group() const { return group_; }
  const std::vector<leg>& legs() const { return legs_; }
  const charge& total() const { return total_; }
  const shape_t<dyn>& shape() const { return shape_; }
  bool is_diagonal() const { return is_diagonal_; }

  std::size_t block_count() const { return keys_.size(); }
  /// The stored elements.
  int64_t size() const { return offsets_.back(); }
  int64_t offset(std::size_t block) const { return offsets_[block]; }

  sector_span sectors(std::size_t block) const {
    return sector_span(sectors_).subspan(block * legs_.size(), legs_.size());
  }

  std::optional<std::size_t> find(sector_span sectors) const {
    const int64_t key = key_of(legs_, sectors);
    const auto found = std::lower_bound(keys_.begin(), keys_.end(), key);
    if (found == keys_.end() || *found != key) return std::nullopt;
    return static_cast<std::size_t>(found - keys_.begin());
  }

  /// Whether the same element lies at each offset of both.
  bool is_like(const structure& other) const {
    return this == &other ||
           (legs_ == other.legs_ && total_ == other.total_ && is_diagonal_ == other.is_diagonal_);
  }

  /// Whether they also have one symmetry, and legs that were combined from the same parts.
  bool is_same_as(const structure& other) const {
    return this == &other ||
           (is_like(other) && group_ == other.group_ && are_identical(legs_, other.legs_));
  }

 private:
  /// A charge that a leg and those after it can supply: with this sector, the rest supply `rest`.
  struct demand {
    charge supplied;
    std::size_t sector;
    charge rest;

    bool operator<(const demand& other) const {
      return supplied == other.supplied ? sector < other.sector : supplied < other.supplied;
    }
  };
  using demand_list = std::vector<demand>;

  /// The sorted demands of each leg. With them, listing the blocks meets no dead end.
  std::vector<demand_list> list_demands(const char* operation) const {
    std::vector<demand_list> demands(legs_.size());
    // What the legs after `axis` can supply, and in how many ways.
    std::vector<charge> supplies{charge{}};
    std::vector<double> ways{1};
    const auto place_of = [&](const charge& q) {
      return static_cast<std::size_t>(std::lower_bound(supplies.begin(), supplies.end(), q) -
                                      supplies.begin());
    };
    for (std::size_t axis = legs_.size(); axis-- > 0;) {
      const leg& own = legs_[axis];
      demand_list& listed = demands[axis];
      if (axis == 0) {
        const leg dual = own.dual();
        for (std::size_t sector = 0; sector < own.sectors().size(); ++sector) {
          const charge rest = with_flux(total_, dual, sector);
          if (!std::binary_search(supplies.begin(), supplies.end(), rest)) continue;
          listed.push_back({total_, sector, rest});
        }
      } else {
        check_block_count(operation, static_cast<double>(supplies.size() * own.sectors().size()));
        for (std::size_t sector = 0; sector < own.sectors().size(); ++sector) {
          for (const charge& rest : supplies) {
            listed.push_back({with_flux(rest, own, sector), sector, rest});
          }
        }
        std::sort(listed.begin(), listed.end());
      }
      std::vector<charge> next;
      std::vector<double> next_ways;
      for (const demand& each : listed) {
        if (next.empty() || next.back() != each.supplied) {
          next.push_back(each.supplied);
          next_ways.push_back(0);
        }
        next_ways.back() += ways[place_of(each.rest)];
      }
      supplies = std::move(next);
      ways = std::move(next_ways);
    }
    if (!ways.empty()) check_block_count(operation, ways[0]);
    return demands;
  }

  void complete(const std::vector<demand_list>& demands, std::vector<std::size_t>& chosen,
                std::size_t axis, const charge& needed) {
    if (axis == legs_.size()) {
      if (needed == charge{}) add(chosen);
      return;
    }
    const demand_list& listed = demands[axis];
    for (auto next = std::lower_bound(listed.begin(), listed.end(), demand{needed, 0, {}});
         next != listed.end() && next->supplied == needed; ++next) {
      chosen[axis] = next->sector;
      complete(demands, chosen, axis + 1, next->rest);
    }
  }

  void add(const std::vector<std::size_t>& chosen) {
    const std::span<const leg> stored(legs_.data(), is_diagonal_ ? 1 : legs_.size());
    sectors_.insert(sectors_.end(), chosen.begin(), chosen.end());
    keys_.push_back(key_of(legs_, chosen));
    offsets_.push_back(offsets_.back() + extent_of(stored, chosen));
  }

  symmetry group_;
  std::vector<leg> legs_;
  charge total_;
  shape_t<dyn> shape_;
  bool is_diagonal_;
  std::vector<std::size_t> sectors_;
  std::vector<int64_t> keys_;
  std::vector<int64_t> offsets_{0};
};

using shared_structure = std::shared_ptr<const structure>;

inline shared_structure make_structure(const char* operation, const symmetry& group,
                                       std::vector<leg> legs, const charge& total,
                                       bool is_diagonal = false) {
  return std::make_shared<const structure>(operation, group, std::move(legs), total, is_diagonal);
}

}  // namespace weft::detail::blocks
