// One axis of a block tensor: a direction, and sectors of indices that share a charge.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include <weft/core/config.hpp>
#include <weft/tensor/block/symmetry.hpp>

namespace weft {

/// A block is allowed if the charges of its `out` legs, less those of its `in` legs, make the
/// tensor's total. An `out` leg is a ket, like the rows of an operator, and an `in` leg a bra.
enum class direction { out, in };

/// Neighbouring indices of a leg that have one charge.
struct sector {
  weft::charge charge;
  std::int64_t extent;

  bool operator==(const sector&) const = default;
};

/// A value that is cheap to copy.
class leg {
 public:
  /// The sectors keep their order, and their charges may repeat.
  leg(const weft::symmetry& group, weft::direction way, std::vector<sector> sectors)
      : leg(detail::internal_t{}, group, way, std::move(sectors), {}) {}

  leg(detail::internal_t, const weft::symmetry& group, weft::direction way,
      std::vector<sector> sectors, std::vector<leg> parts)
      : way_(way) {
    shared made{group, std::move(sectors), {0}, std::move(parts), way};
    for (sector& each : made.sectors) {
      each.charge = detail::blocks::checked_charge("leg", group, each.charge);
      std::int64_t end = 0;
      if (each.extent < 1 || __builtin_add_overflow(made.starts.back(), each.extent, &end)) {
        detail::fail<shape_error>(
            "leg: sector ", made.starts.size() - 1, " has extent ", each.extent,
            each.extent < 1 ? ", which is less than 1" : ", which makes the leg too long to count");
      }
      made.starts.push_back(end);
    }
    shared_ = std::make_shared<const shared>(std::move(made));
  }

  // With no move, no leg is ever left without its sectors.
  leg(const leg&) = default;
  leg& operator=(const leg&) = default;
  ~leg() = default;

  const weft::symmetry& symmetry() const { return shared_->group; }
  weft::direction direction() const { return way_; }
  const std::vector<sector>& sectors() const { return shared_->sectors; }

  /// The number of indices.
  std::int64_t extent() const { return shared_->starts.back(); }

  /// The first index of each sector, and then `extent()`.
  const std::vector<std::int64_t>& starts() const { return shared_->starts; }

  /// The leg that this one contracts with: the same sectors, in the other direction.
  [[nodiscard]] leg dual() const {
    leg other = *this;
    other.way_ = way_ == weft::direction::out ? weft::direction::in : weft::direction::out;
    return other;
  }

  /// The legs that `combine_legs` made this one of, or none.
  std::vector<leg> parts() const {
    std::vector<leg> found = shared_->parts;
    if (way_ != shared_->way_of_parts) {
      for (leg& part : found) part = part.dual();
    }
    return found;
  }

  /// The parts do not count.
  friend bool operator==(const leg& a, const leg& b) {
    return a.way_ == b.way_ &&
           (a.shared_ == b.shared_ || (a.symmetry() == b.symmetry() && a.sectors() == b.sectors()));
  }

  /// Prints the direction and each charge with its extent: `out [1: 2, -1: 3]`.
  friend std::ostream& operator<<(std::ostream& out, const leg& of) {
    out << (of.way_ == weft::direction::out ? "out [" : "in [");
    for (const sector& each : of.sectors()) {
      out << (&each == of.sectors().data() ? "" : ", ") << each.charge << ": " << each.extent;
    }
    return out << ']';
  }

 private:
  struct shared {
    weft::symmetry group;
    std::vector<sector> sectors;
    std::vector<std::int64_t> starts;
    std::vector<leg> parts;
    /// The direction of the leg when its parts have theirs.
    weft::direction way_of_parts;
  };

  std::shared_ptr<const shared> shared_;
  weft::direction way_;
};

namespace detail::blocks {

/// `sum` with what a sector of `of` adds to a block's total.
inline charge with_flux(const charge& sum, const leg& of, std::size_t sector) {
  const charge& q = of.sectors()[sector].charge;
  return of.direction() == direction::out ? of.symmetry().add(sum, q)
                                          : of.symmetry().subtract(sum, q);
}

/// Whether the legs are equal, and would split into equal legs.
inline bool are_identical(const std::vector<leg>& a, const std::vector<leg>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](const leg& x, const leg& y) {
    return x == y && are_identical(x.parts(), y.parts());
  });
}

/// Throws unless the legs of two named tensors have the same sectors. `subject` begins the message.
template <class... Words>
void check_sectors(const leg& a, const leg& b, const std::string& in_a, const std::string& in_b,
                   const Words&... subject) {
  if (a.symmetry() != b.symmetry()) {
    fail<value_error>(subject..., " has ", a.symmetry(), " in ", in_a, " and ", b.symmetry(),
                      " in ", in_b);
  }
  const auto& mine = a.sectors();
  const auto& theirs = b.sectors();
  const auto [x, y] = std::mismatch(mine.begin(), mine.end(), theirs.begin(), theirs.end());
  if (x == mine.end() && y == theirs.end()) return;
  if (x == mine.end() || y == theirs.end()) {
    fail<shape_error>(subject..., " has ", mine.size(), " sectors in ", in_a, " and ",
                      theirs.size(), " in ", in_b);
  }
  fail<shape_error>(subject..., " differs in sector ", x - mine.begin(), ": charge ", x->charge,
                    " and extent ", x->extent, " in ", in_a, ", but charge ", y->charge,
                    " and extent ", y->extent, " in ", in_b);
}

}  // namespace detail::blocks
}  // namespace weft
