// Where a block of a sweep is on the grid, and where its planes are in shared memory.
#pragma once

#include <cstddef>

#include <weft/kernels/cuda/steps/shape.hpp>

namespace weft::detail::gpu {

/// `value`, which the compiler must now keep in a register. It would otherwise work it out again
/// for every chunk.
__device__ __forceinline__ int held(int value) {
  asm volatile("" : "+r"(value));
  return value;
}

/// The same for the address of a plane, so that each of its points takes one instruction more.
template <class T>
__device__ __forceinline__ T* held(T* plane) {
  asm("" : "+l"(plane));
  __builtin_assume(__isGlobal(plane));
  return plane;
}

/// One axis of a block's tile.
struct tile_axis {
  /// What the block writes.
  int first;
  int last;
  /// The index of the tile's first point, and the last that the steps need.
  int origin;
  int last_needed;
  /// The thread's first point within the tile.
  int own;

  /// An index from `low` to `high` that may be read, and is that of point `index` if that is
  /// needed.
  __device__ __forceinline__ int readable(const sweep_axis& axis, int index, int low,
                                          int high) const {
    index = ::min(::max(index, origin), last_needed);
    index += axis.period * (int{index < 0} - int{index >= axis.extent});
    return ::min(::max(index, low), high);
  }

  /// How many steps compute the thread's point `at`, on an axis along which the tile stays put.
  __device__ __forceinline__ int steps_at(const sweep_axis& axis, int radius, int at) const {
    const int index = origin + own + at;
    const int in_tile = ::min(index - origin, last_needed - index);
    if (in_tile < 0 || index < axis.first || index >= axis.last) return 0;
    if (radius == 0) return highest<int>;
    int steps = in_tile / radius;
    if (axis.recedes[0] > 0) steps = ::min(steps, (index - axis.first) / radius + 1);
    if (axis.recedes[1] > 0) steps = ::min(steps, (axis.last - 1 - index) / radius + 1);
    return steps;
  }
};

/// The shared memory of one step of one chunk: the planes that the last chunk carried over, then
/// the body, and then the planes that this chunk carries on.
template <class Shape>
struct step_room {
  std::byte* carried_in;
  std::byte* body;
  std::byte* carried_out;

  /// The line at `plane`, which is from `-carried` on, and `row`.
  __device__ __forceinline__ std::byte* line(int plane, int row) const {
    constexpr int in_body = Shape::planes - Shape::carried;
    if (plane < 0) return carried_in + ((row + 1) * Shape::carried + plane) * Shape::line_bytes;
    if (plane < in_body) return body + (row * in_body + plane) * Shape::line_bytes;
    return carried_out + (row * Shape::carried + plane - in_body) * Shape::line_bytes;
  }

  /// The same room as a thread sees it, whose patch starts at `row`.
  __device__ __forceinline__ step_room from(int row) const {
    const int in_slot = row * Shape::carried * Shape::line_bytes;
    return {carried_in + in_slot, body + row * (Shape::planes - Shape::carried) * Shape::line_bytes,
            carried_out + in_slot};
  }
};

}  // namespace weft::detail::gpu
