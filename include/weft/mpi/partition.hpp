// Cutting a shape into one block for each rank. It needs no MPI.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <weft/mpi/box.hpp>
#include <weft/mpi/options.hpp>

namespace weft::detail::ranks {

inline constexpr auto decomposing = "decomposition";

template <class T>
shape_t<dyn> for_each_axis(const char* name, const sealed::per_axis<T>& given, int rank) {
  const std::size_t count = given.values.size();
  if (count > 1 && std::cmp_not_equal(count, rank)) {
    fail<shape_error>(decomposing, ": ", name, " has ", count, " values for ", rank, " axes");
  }
  shape_t<dyn> each(internal_t{}, decomposing, rank);
  for (std::size_t axis = 0; count > 0 && axis < each.size(); ++axis) {
    each[axis] = given.values[axis % count];
    if (each[axis] < 0) fail<value_error>(decomposing, ": ", name, " has the value ", each[axis]);
  }
  return each;
}

/// Finds the numbers of blocks that leave the fewest ranks idle, and then the least area of cuts.
class part_search {
 public:
  /// An entry of `fixed` that is not 0 is kept.
  part_search(const shape_t<dyn>& shape, const shape_t<dyn>& fixed, int ranks)
      : shape_(shape), fixed_(fixed), tried_(fixed) {
    choose(0, ranks);
    if (best_.rank() == 0) {
      fail<value_error>(decomposing, ": parts ", fixed, " cannot make one block for each of ",
                        ranks, " ranks");
    }
  }

  const shape_t<dyn>& best() const { return best_; }

 private:
  /// Of equal choices the first wins, which cuts the early axes, whose faces are contiguous.
  void choose(int axis, int64_t ranks) {
    if (axis == shape_.rank()) {
      if (ranks == 1) judge();
      return;
    }
    for (int64_t parts = ranks; parts > 0; --parts) {
      if (ranks % parts != 0 || (fixed_[axis] != 0 && fixed_[axis] != parts)) continue;
      tried_[axis] = parts;
      choose(axis + 1, ranks / parts);
    }
  }

  void judge() {
    int64_t busy = 1;
    double area = 0;
    for (int axis = 0; axis < shape_.rank(); ++axis) {
      const int64_t extent = std::max<int64_t>(shape_[axis], 1);
      busy *= std::min(tried_[axis], extent);
      area += static_cast<double>(tried_[axis] - 1) / static_cast<double>(extent);
    }
    // The order of the sum must not decide between equal areas.
    constexpr double clearly_less = 1 - 1e-12;
    if (busy < busy_ || (busy == busy_ && area >= area_ * clearly_less)) return;
    best_ = tried_;
    busy_ = busy;
    area_ = area;
  }

  shape_t<dyn> shape_;
  shape_t<dyn> fixed_;
  shape_t<dyn> tried_;
  shape_t<dyn> best_;
  int64_t busy_ = 0;
  double area_ = std::numeric_limits<double>::infinity();
};

/// The blocks of all ranks, numbered in row-major order as in a Cartesian communicator.
struct partition {
  shape_t<dyn> shape;
  shape_t<dyn> halo;
  shape_t<dyn> periodic;
  bool corners;
  shape_t<dyn> parts;
  /// Block `c` of an axis runs from `cuts[axis][c]` to `cuts[axis][c + 1]`.
  std::vector<std::vector<int64_t>> cuts;

  partition(const shape_t<dyn>& whole, const mpi::options& given, int ranks)
      : shape(whole),
        halo(for_each_axis("halo", given.halo, whole.rank())),
        periodic(for_each_axis("periodic", given.periodic, whole.rank())),
        corners(given.corners),
        parts(part_search(checked(whole, halo), fixed_parts(given), ranks).best()) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const bool is_given = !given.blocks.empty() && !given.blocks[axis].empty();
      cuts.push_back(cuts_between(axis, is_given ? given.blocks[axis] : even_blocks(axis)));
    }
  }

  shape_t<dyn> coordinates_of(int64_t rank) const {
    shape_t<dyn> coordinates = parts;
    for (int axis = parts.rank() - 1; axis >= 0; --axis) {
      coordinates[axis] = rank % parts[axis];
      rank /= parts[axis];
    }
    return coordinates;
  }

  int64_t cut(int axis, int64_t coordinate) const {
    return cuts[static_cast<std::size_t>(axis)][static_cast<std::size_t>(coordinate)];
  }

  region block_of(int rank) const {
    const shape_t<dyn> coordinates = coordinates_of(rank);
    region block{shape, shape};
    for (int axis = 0; axis < shape.rank(); ++axis) {
      block.start[axis] = cut(axis, coordinates[axis]);
      block.shape[axis] = cut(axis, coordinates[axis] + 1) - block.start[axis];
    }
    return block;
  }

  /// All that it is, in words.
  std::string describe() const {
    std::ostringstream text;
    text << "shape " << shape << " with halo " << halo << (corners ? "" : " without corners")
         << ", periodic " << periodic << ", cut at ";
    for (const auto& along : cuts) {
      for (std::size_t i = 0; i < along.size(); ++i) text << (i == 0 ? "[" : " ") << along[i];
      text << "]";
    }
    return text.str();
  }

 private:
  static const shape_t<dyn>& checked(const shape_t<dyn>& whole, const shape_t<dyn>& widths) {
    checked_count(decomposing, whole);
    for (int axis = 0; axis < whole.rank(); ++axis) {
      if (widths[axis] > (highest<int64_t> - whole[axis]) / 2) {
        fail<value_error>(decomposing, ": the halo ", widths, " is too wide for any array");
      }
    }
    return whole;
  }

  shape_t<dyn> fixed_parts(const mpi::options& given) const {
    shape_t<dyn> fixed = for_each_axis("parts", given.parts, shape.rank());
    if (!given.blocks.empty() && given.blocks.size() != shape.size()) {
      fail<shape_error>(decomposing, ": blocks has ", given.blocks.size(), " lists for ",
                        shape.rank(), " axes");
    }
    for (std::size_t axis = 0; axis < given.blocks.size(); ++axis) {
      const int64_t count = std::ssize(given.blocks[axis]);
      if (count == 0) continue;
      if (fixed[axis] != 0 && fixed[axis] != count) {
        fail<value_error>(decomposing, ": axis ", axis, " has ", fixed[axis], " parts but ", count,
                          " blocks");
      }
      fixed[axis] = count;
    }
    return fixed;
  }

  std::vector<int64_t> even_blocks(std::size_t axis) const {
    std::vector<int64_t> extents(static_cast<std::size_t>(parts[axis]), shape[axis] / parts[axis]);
    std::fill_n(extents.begin(), shape[axis] % parts[axis], extents[0] + 1);
    return extents;
  }

  std::vector<int64_t> cuts_between(std::size_t axis, const std::vector<int64_t>& extents) const {
    std::vector<int64_t> along{0};
    for (const int64_t extent : extents) {
      if (extent < 0 || extent > shape[axis] - along.back()) break;
      along.push_back(along.back() + extent);
    }
    if (along.size() <= extents.size() || along.back() != shape[axis]) {
      fail<shape_error>(decomposing, ": the blocks of axis ", axis,
                        " must be 0 or more, and add up to its extent, ", shape[axis]);
    }
    return along;
  }
};

}  // namespace weft::detail::ranks
