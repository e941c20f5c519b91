// Where blocks lie in a buffer, and with which signs. Every operation is a change of placement.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <weft/tensor/block/structure.hpp>

namespace weft::detail::blocks {

/// A bit for each leg.
using leg_set = std::uint64_t;

inline leg_set legs_between(std::size_t first, std::size_t last) {
  return (leg_set{1} << last) - (leg_set{1} << first);
}

/// Some blocks of a tensor, at any strides. Those that it does not list are zero.
class placement {
 public:
  struct block {
    int64_t offset;
    /// Whether the buffer holds the negatives of its elements.
    bool is_negated;
  };

  /// A diagonal one holds only the elements (i, i) of each block.
  explicit placement(std::vector<leg> legs, bool is_diagonal = false)
      : legs_(std::move(legs)), is_diagonal_(is_diagonal) {}

  /// The blocks as a tensor stores them.
  explicit placement(const structure& stored) : placement(stored.legs(), stored.is_diagonal()) {
    reserve(stored.block_count());
    for (std::size_t index = 0; index < stored.block_count(); ++index) {
      add(stored.sectors(index), {stored.offset(index), false});
      pack(index, 0, is_diagonal_ ? 1 : rank(), 1);
    }
  }

  const std::vector<leg>& legs() const { return legs_; }
  std::span<const leg> legs(std::size_t first, std::size_t last) const {
    return std::span(legs_).subspan(first, last - first);
  }
  std::size_t rank() const { return legs_.size(); }
  std::size_t count() const { return blocks_.size(); }
  bool is_diagonal() const { return is_diagonal_; }

  block& operator[](std::size_t index) { return blocks_[index]; }
  const block& operator[](std::size_t index) const { return blocks_[index]; }

  sector_span sectors(std::size_t index) const {
    return sector_span(sectors_).subspan(index * rank(), rank());
  }
  std::span<int64_t> strides(std::size_t index) {
    return std::span(strides_).subspan(index * rank(), rank());
  }
  std::span<const int64_t> strides(std::size_t index) const {
    return std::span(strides_).subspan(index * rank(), rank());
  }
  int64_t extent(std::size_t index, std::size_t axis) const {
    return legs_[axis].sectors()[sectors_[index * rank() + axis]].extent;
  }

  /// The key of a block's sectors on some neighbouring legs.
  int64_t key(std::size_t index, std::size_t first, std::size_t last) const {
    return key_of(legs(first, last), sectors(index).subspan(first));
  }

  void reserve(std::size_t blocks) {
    blocks_.reserve(blocks);
    sectors_.reserve(blocks * rank());
    strides_.reserve(blocks * rank());
  }

  /// Adds a block whose strides are 0, and gives its index.
  std::size_t add(sector_span own_sectors, block where) {
    sectors_.insert(sectors_.end(), own_sectors.begin(), own_sectors.end());
    strides_.resize(sectors_.size());
    blocks_.push_back(where);
    return blocks_.size() - 1;
  }

  /// Gives some neighbouring legs of a block row-major strides, in units of `stride`.
  void pack(std::size_t index, std::size_t first, std::size_t last, int64_t stride) {
    while (last-- > first) {
      strides(index)[last] = stride;
      stride *= extent(index, last);
    }
  }

  /// The blocks for which `keeps(index)` holds, on these of the legs, with no change of sign.
  template <class Keeps>
  placement selected(const std::vector<std::size_t>& axes, const Keeps& keeps) const {
    placement result({}, is_diagonal_ && axes.size() == rank());
    for (const std::size_t axis : axes) result.legs_.push_back(legs_[axis]);
    result.reserve(count());
    for (std::size_t index = 0; index < count(); ++index) {
      if (!keeps(index)) continue;
      result.blocks_.push_back(blocks_[index]);
      for (const std::size_t axis : axes) {
        result.sectors_.push_back(sectors_[index * rank() + axis]);
        result.strides_.push_back(strides_[index * rank() + axis]);
      }
    }
    return result;
  }

  /// Replaces a leg by one whose sectors have the same extents.
  void replace_leg(std::size_t axis, const leg& other) { legs_[axis] = other; }

  /// Negates each block for whose odd legs `flips(odd)` is odd. Bosons have none.
  template <class Flips>
  void apply_signs(const Flips& flips) {
    if (legs_.empty() || !legs_[0].symmetry().is_fermionic()) return;
    const symmetry& group = legs_[0].symmetry();
    for (std::size_t index = 0; index < count(); ++index) {
      leg_set odd = 0;
      for (std::size_t axis = 0; axis < rank(); ++axis) {
        const bool is_odd = group.is_odd(legs_[axis].sectors()[sectors(index)[axis]].charge);
        odd |= leg_set{is_odd} << axis;
      }
      blocks_[index].is_negated ^= (flips(odd) & 1) != 0;
    }
  }

 private:
  std::vector<leg> legs_;
  bool is_diagonal_;
  std::vector<block> blocks_;
  std::vector<std::size_t> sectors_;
  std::vector<int64_t> strides_;
};

inline std::vector<std::size_t> axes_in_order(std::size_t rank) {
  std::vector<std::size_t> axes(rank);
  for (std::size_t axis = 0; axis < rank; ++axis) axes[axis] = axis;
  return axes;
}

/// The same tensor with its legs in another order: a sign for each two odd ones that cross.
inline placement permuted(const placement& from, const std::vector<std::size_t>& axes) {
  placement result = from.selected(axes, [](std::size_t) { return true; });
  std::vector<leg_set> crossed(axes.size());
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    for (std::size_t before = 0; before < axis; ++before) {
      crossed[axis] |= leg_set{axes[before] > axes[axis]} << before;
    }
  }
  result.apply_signs([&](leg_set odd) {
    int crossings = 0;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      if ((odd >> axis & 1) != 0) crossings += std::popcount(odd & crossed[axis]);
    }
    return crossings;
  });
  return result;
}

/// A sign for each odd one of `twisted`.
inline void apply_twists(placement& of, leg_set twisted) {
  of.apply_signs([twisted](leg_set odd) { return std::popcount(odd & twisted); });
}

/// The sign of reversing these legs.
inline void apply_reversal(placement& of, leg_set reversed) {
  of.apply_signs([reversed](leg_set odd) { return std::popcount(odd & reversed) / 2; });
}

/// The signs with which neighbouring legs meet their duals, which follow in the same order. The
/// inner pair meets first; and a bra before a ket gives 1, but an odd ket before its bra -1.
inline void apply_contraction_signs(placement& of, std::size_t first, std::size_t last) {
  leg_set kets = 0;
  for (std::size_t axis = first; axis < last; ++axis) {
    kets |= leg_set{of.legs()[axis].direction() == direction::out} << axis;
  }
  apply_reversal(of, legs_between(first, last));
  apply_twists(of, kets);
}

}  // namespace weft::detail::blocks
