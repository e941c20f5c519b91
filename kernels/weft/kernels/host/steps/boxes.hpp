// Boxes of a grid of three axes, and copying one from memory to memory.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::detail::cpu {

using std::int64_t;

/// A plane, a row and a column. A grid of rank 2 has planes of one row, and of rank 1 one plane.
using grid_index = std::array<int64_t, 3>;

inline constexpr std::array<std::size_t, 3> grid_axes{0, 1, 2};

/// The points from `first` up to `last`.
struct grid_box {
  grid_index first;
  grid_index last;

  int64_t extent(std::size_t axis) const { return last[axis] - first[axis]; }
  int64_t count() const { return extent(0) * extent(1) * extent(2); }
  bool is_empty() const { return extent(0) <= 0 || extent(1) <= 0 || extent(2) <= 0; }

  /// The same on the other axes.
  grid_box with(std::size_t axis, int64_t from, int64_t to) const {
    grid_box result = *this;
    result.first[axis] = from;
    result.last[axis] = to;
    return result;
  }

  grid_box clipped(std::size_t axis, int64_t from, int64_t to) const {
    return with(axis, std::max(first[axis], from), std::min(last[axis], to));
  }
};

/// Elements in memory. The point `origin` is at `data`, and the strides are in bytes.
struct grid_memory {
  std::byte* data;
  grid_index origin;
  grid_index strides;

  std::byte* at(const grid_index& point) const {
    return data + ((point[0] - origin[0]) * strides[0] + (point[1] - origin[1]) * strides[1] +
                   (point[2] - origin[2]) * strides[2]);
  }

  /// The memory in which the point `to` is this one's `from`.
  grid_memory moved(const grid_index& from, const grid_index& to) const {
    return {at(from), to, strides};
  }
};

/// Copies elements of `Size` bytes.
template <std::size_t Size>
void copy_box(const grid_memory& to, const grid_memory& from, const grid_box& box) {
  if (box.is_empty()) return;
  // A box of a few columns is walked down its rows, or its planes if it has one row.
  constexpr int64_t narrow = 4;
  const std::size_t down = box.extent(1) > 1 ? 1 : 0;
  const std::size_t inner = box.extent(2) <= narrow ? down : 2;
  const std::size_t middle = inner == 2 ? down : 2;
  const std::size_t outer = 1 - down;
  const int64_t count = box.extent(inner);
  const int64_t to_step = to.strides[inner];
  const int64_t from_step = from.strides[inner];
  grid_index point = box.first;
  for (; point[outer] < box.last[outer]; ++point[outer]) {
    for (point[middle] = box.first[middle]; point[middle] < box.last[middle]; ++point[middle]) {
      std::byte* const out = to.at(point);
      const std::byte* const in = from.at(point);
      if (to_step == int64_t{Size} && from_step == int64_t{Size}) {
        std::memcpy(out, in, static_cast<std::size_t>(count) * Size);
        continue;
      }
      for (int64_t i = 0; i < count; ++i) std::memcpy(out + i * to_step, in + i * from_step, Size);
    }
  }
}

}  // namespace weft::detail::cpu
