// A thread's patch of a read-only operand during a sweep.
#pragma once

#include <cstdint>

#include <weft/kernels/cuda/steps/state.cuh>

namespace weft::detail::gpu {

/// A leaf as a kernel gets it, on the axes of a sweep. Offsets within a plane fit an `int`.
template <class Leaf>
struct swept_leaf {
  Leaf leaf;
  int strides[sweep_axes][room_for(Leaf::tracks)];
};

/// Each step moves the patch back, so it reads only the planes that it gains, one step ahead. A
/// window has no value to hold, and is read where it is used.
template <class Shape, class Leaf>
class operand_patch {
  static constexpr bool is_held = !is_window_leaf<Leaf>;
  static constexpr int skew = Shape::carried / 2;
  using plane = read_t<Leaf>[room_for(Shape::rows)][room_for(Shape::columns)];

 public:
  __device__ __forceinline__ operand_patch(const swept_leaf<Leaf>& operand, const sweep_axis* axes,
                                           const tile_axis* tile)
      : operand_(operand), axes_(axes), tile_(tile) {
    each_point<Shape, 1>([&](int, int row, int column) {
#pragma unroll
      for (int track = 0; track < Leaf::tracks; ++track) {
        in_plane_[row][column][track] =
            held(readable(along_rows, row) * operand.strides[along_rows][track] +
                 readable(along_columns, column) * operand.strides[along_columns][track]);
      }
    });
  }

  /// In each of these, `first` is the chunk's first plane before the step.
  __device__ __forceinline__ void fetch(int first) { load<Shape::planes>(ahead_, first - skew); }

  __device__ __forceinline__ void take_fetched() {
    each_point<Shape, is_held ? Shape::planes : 0>(
        [&](int at, int row, int column) { held_[at][row][column] = ahead_[at][row][column]; });
  }

  __device__ __forceinline__ void begin_step(int first) { load<skew>(gained_, first - 2 * skew); }

  __device__ __forceinline__ read_t<Leaf> input(int first, int at, int row, int column) const {
    return is_held ? held_[at][row][column] : read(first - skew + at, row, column);
  }

  __device__ __forceinline__ void end_step() {
    each_point<Shape, is_held ? Shape::planes : 0>([&](int at, int row, int column) {
      held_[at][row][column] = at < skew ? gained_[at][row][column] : held_[at - skew][row][column];
    });
  }

 private:
  template <int Planes>
  __device__ __forceinline__ void load(plane* to, int first) const {
    each_point<Shape, is_held ? Planes : 0>(
        [&](int at, int row, int column) { to[at][row][column] = read(first + at, row, column); });
  }

  __device__ __forceinline__ int readable(int along, int index) const {
    if (!Shape::has(along)) return 0;
    if (along != along_planes) index += tile_[along].origin + tile_[along].own;
    return tile_[along].readable(axes_[along], index, 0, axes_[along].extent - 1);
  }

  __device__ __forceinline__ read_t<Leaf> read(int at, int row, int column) const {
    int64_t tracks[room_for(Leaf::tracks)];
#pragma unroll
    for (int track = 0; track < Leaf::tracks; ++track) {
      tracks[track] = int64_t{readable(along_planes, at)} * operand_.strides[along_planes][track] +
                      in_plane_[row][column][track];
    }
    return gpu::read(operand_.leaf, tracks);
  }

  const swept_leaf<Leaf>& operand_;
  const sweep_axis* axes_;
  const tile_axis* tile_;
  int in_plane_[room_for(Shape::rows)][room_for(Shape::columns)][room_for(Leaf::tracks)];
  plane held_[room_for(Shape::planes)];
  plane ahead_[room_for(Shape::planes)];
  plane gained_[room_for(skew)];
};

}  // namespace weft::detail::gpu
