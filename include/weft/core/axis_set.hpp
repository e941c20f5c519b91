// Lists of axes, checked.
#pragma once

#include <cstdint>

#include <weft/core/shape.hpp>

namespace weft::detail {

/// Distinct axes of an operand.
class axis_set {
 public:
  template <int Count>
  axis_set(const char* operation, const shape_t<Count>& axes, int rank) {
    for (const int64_t given : axes) {
      const int axis = checked_axis(operation, given, rank);
      if (contains(axis)) fail<index_error>(operation, ": axes ", axes, " repeat axis ", axis);
      bits_ |= std::uint64_t{1} << axis;
    }
  }
  bool contains(int axis) const { return (bits_ >> axis & 1U) != 0; }
  std::uint64_t bits() const { return bits_; }

 private:
  std::uint64_t bits_ = 0;
};

/// `Rank + Sign * Count`, where either may be `dyn`.
template <int Rank, int Sign, int Count>
inline constexpr int rank_after = Rank == dyn || Count == dyn ? dyn : Rank + Sign * Count;

template <int Rank>
shape_t<Rank> all_axes(const shape_t<Rank>& shape) {
  shape_t<Rank> axes = shape;
  for (int axis = 0; axis < shape.rank(); ++axis) axes[axis] = axis;
  return axes;
}

}  // namespace weft::detail
