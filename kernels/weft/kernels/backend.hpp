// What evaluation asks of a space.
#pragma once

#include <weft/core/config.hpp>
#include <weft/detail/form/leaves.hpp>

namespace weft::detail {

/// A back end has two static functions, called after every check and with the right GPU current:
///
/// - `run<Fast>(space, out, out_is_read, node, leaves)` writes a simplified iteration. Without
///   `Fast` the case is rare, and one general kernel is all that should be compiled for it.
/// - `run_flat(out, node, leaves, count)` is a shortcut past the planner, for operands that are
///   all contiguous memory. It may decline by returning false.
///
/// `device` has one only under nvcc, so no `.cpp` file holds code that a `.cu` file spells
/// otherwise.
template <class Space>
struct backend {
  static_assert(never<Space>,
                "weft: evaluating a device expression needs nvcc; move this code to a .cu file");
};

template <int Tracks>
struct track_table {
  int of[room_for(Tracks)];
};

/// The planner's `track_bytes` for a destination of `T` and these leaves.
template <class T, class... Leaves>
inline constexpr auto bytes_of_tracks = [] {
  track_table<(1 + ... + Leaves::tracks)> table{{int{sizeof(T)}}};
  [[maybe_unused]] int last = 0;
  // A leaf's last track is its offset, unless it is remapped, and then no tiling helps.
  ((table.of[last += Leaves::tracks] = bytes_read<Leaves>), ...);
  return table;
}();

}  // namespace weft::detail
