// The order of the axes in a pass that reduces: that of its operands, since the results are few.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include <weft/detail/plan/iteration.hpp>

namespace weft::detail {

/// Whether every index along `axis` goes to the same result.
inline bool is_reduced(const iteration& space, int axis) { return space.strides(axis)[0] == 0; }

/// Visits the operands in rising order of address, as far as they agree, on as few axes as every
/// track allows. Addresses play no part, so the order of a sum depends on shape and strides alone.
inline void order_for_reading(iteration& space, track_bytes bytes) {
  double distances[max_rank];
  for (int axis = 0; axis < space.rank(); ++axis) {
    double distance = 0;
    double direction = 0;
    for (int track = 1; track < space.tracks(); ++track) {
      const double step = static_cast<double>(space.strides(axis)[track]) * bytes[track];
      distance += std::abs(step);
      direction += step;
    }
    if (direction < 0) space.reverse(axis);
    int to = axis;
    for (; to > 0 && distances[to - 1] > distance; --to) distances[to] = distances[to - 1];
    distances[to] = distance;
    space.move_axis(axis, to);
  }
  space.merge_axes();
}

/// The number of results.
inline int64_t kept_count(const iteration& space) {
  int64_t count = 1;
  for (int axis = 0; axis < space.rank(); ++axis) {
    if (!is_reduced(space, axis)) count *= space.extent(axis);
  }
  return count;
}

}  // namespace weft::detail
