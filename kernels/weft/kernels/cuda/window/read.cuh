// Reading a window on the GPU. A leaf's value is a place, and each call of the `window_view` made
// from it loads one neighbour. After inlining, the compiler drops the check of constant offsets and
// merges the loads that a thread's points share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/detail/form/window_leaf.hpp>
#include <weft/kernels/cuda/evaluate.cuh>
#include <weft/kernels/cuda/fault.cuh>

namespace weft::detail::gpu {

template <class Leaf, bool Inside>
struct window_place;

/// The window of the point that is `hops` steps along axis 0 from a given one. With `Inside` it
/// needs no rule, and if its source is memory, that is contiguous along the last axis.
template <class Source, class Value, int... Radii, bool Inside>
struct window_place<window_leaf<Source, Value, Radii...>, Inside> {
  using leaf_type = window_leaf<Source, Value, Radii...>;
  using member = to_cuda_t<typename Source::value_type>;
  static constexpr int rank = leaf_type::rank;

  const leaf_type* leaf;
  int64_t indices[room_for(rank)];
  int64_t at[room_for(Source::tracks)];
  int hops;

  template <class Index>
  static __device__ __forceinline__ window_place of(const leaf_type& leaf, const Index* tracks,
                                                    int hops) {
    window_place place{&leaf, {}, {}, hops};
#pragma unroll
    for (int axis = 0; axis < rank; ++axis) place.indices[axis] = leaf.first[axis] + tracks[axis];
    leaf.source.tracks_at(tracks + rank, 0, place.at);
    return place;
  }

  __device__ __forceinline__ operator to_cuda_t<typename leaf_type::view_type>() const {
    return {internal_t{}, &read, this};
  }

 private:
  static __device__ __forceinline__ to_cuda_t<Value> read(const void* erased,
                                                          offset_t<Radii>... offsets) {
    const auto& self = *static_cast<const window_place*>(erased);
    int64_t moves[] = {self.checked(offsets, Radii)...};
    moves[0] += self.hops;
    // A later axis's constant takes the corner, as in `numpy.pad`.
    to_cuda_t<Value> value{};
    bool is_filled = false;
    int64_t inside[room_for(Source::tracks)];
#pragma unroll
    for (int track = 0; track < Source::tracks; ++track) inside[track] = self.at[track];
#pragma unroll
    for (int axis = 0; axis < rank; ++axis) {
      if constexpr (!Inside) self.apply_rule(axis, moves[axis], is_filled, value);
#pragma unroll
      for (int track = 0; track < Source::tracks; ++track) {
        const bool is_unit = Inside && is_memory_leaf<Source> && axis == rank - 1;
        inside[track] += moves[axis] * (is_unit ? 1 : self.leaf->strides[axis][track]);
      }
    }
#pragma unroll
    for (int k = 0; k < leaf_type::members; ++k) {
      const member found = gpu::read(self.leaf->source.leaf, inside);
      member_of(value, k) = is_filled ? member_of(value, k) : found;
#pragma unroll
      for (int track = 0; track < Source::tracks; ++track) {
        inside[track] += self.leaf->source.step[track];
      }
    }
    return value;
  }

  /// `offset`, or 0 after reporting one that is beyond the radius.
  __device__ __forceinline__ int64_t checked(int64_t offset, int radius) const {
    if (offset >= -radius && offset <= radius) return offset;
    gpu::raise(leaf->fault, "window", offset, radius, limit::radius);
    return 0;
  }

  /// Turns `move` into one that stays on the axis. It only selects: after a branch the compiler
  /// would no longer see which loads are the same.
  __device__ __forceinline__ void apply_rule(int axis, int64_t& move, bool& is_filled,
                                             to_cuda_t<Value>& fill) const {
    const int radius = leaf_type::radius(axis);
    if (radius == 0 || move == 0) return;
    const int side = move < 0 ? 0 : 1;
    const int64_t index = indices[axis] + move;
    const int64_t past = side == 0 ? -1 - index : index - leaf->extents[axis];
    const bool is_beyond = past >= 0;
    const bool is_nearest = radius == 1 || move == 1 || move == -1;
    const int entry = is_beyond && !is_nearest ? static_cast<int>(past) : 0;
    const int64_t found = leaf->beyond[leaf_type::entry_of(axis, side) + entry];
    move = is_beyond ? found - indices[axis] : move;
    const auto& end = leaf->ends[axis][side];
    const bool fills = is_beyond & end.is_filled;
    is_filled |= fills;
#pragma unroll
    for (int k = 0; k < leaf_type::members; ++k) {
      const member constant = convert<member>(end.fill[k]);
      member_of(fill, k) = fills ? constant : member_of(fill, k);
    }
  }

  static __device__ __forceinline__ member& member_of(to_cuda_t<Value>& value,
                                                      [[maybe_unused]] int k) {
    if constexpr (is_bundle<Value>) {
      return value[k];
    } else {
      return value;
    }
  }
};

template <class Source, class Value, int... Radii>
struct read_type<window_leaf<Source, Value, Radii...>> {
  using type = window_place<window_leaf<Source, Value, Radii...>, false>;
};

template <class Source, class Value, int... Radii>
struct reader<window_leaf<Source, Value, Radii...>> {
  using leaf_type = window_leaf<Source, Value, Radii...>;

  template <bool Ahead, class Index>
  static __device__ __forceinline__ auto at(const leaf_type& leaf, const Index* tracks) {
    return window_place<leaf_type, false>::of(leaf, tracks, 0);
  }
};

/// Whether `Items` points, each a `step` from the one before, need no rule in `leaf`.
template <int Items, class Leaf>
__device__ __forceinline__ bool is_interior([[maybe_unused]] const Leaf& leaf,
                                            [[maybe_unused]] const int* at,
                                            [[maybe_unused]] const int* step) {
  bool is_inside = true;
  if constexpr (is_window_leaf<Leaf>) {
#pragma unroll
    for (int axis = 0; axis < Leaf::rank; ++axis) {
      if (Leaf::radius(axis) == 0) continue;
      const int64_t first = leaf.first[axis] + at[axis];
      const int64_t last = first + (axis == 0 ? (Items - 1) * step[0] : 0);
      is_inside &= (first >= Leaf::radius(axis)) & (last < leaf.extents[axis] - Leaf::radius(axis));
    }
  }
  return is_inside;
}

/// The leaf's value for point `item` of a thread's column. In a window of several axes those are
/// neighbours along the first, which the compiler can see.
template <bool Inside, class Leaf>
__device__ __forceinline__ auto read_in_column(const Leaf& leaf, const int* at, const int* step,
                                               int item) {
  int here[room_for(Leaf::tracks)];
#pragma unroll
  for (int track = 0; track < Leaf::tracks; ++track) here[track] = at[track] + item * step[track];
  if constexpr (!is_window_leaf<Leaf>) {
    return gpu::read(leaf, here);
  } else if constexpr (Leaf::rank == 1) {
    return window_place<Leaf, Inside>::of(leaf, here, 0);
  } else {
    return window_place<Leaf, Inside>::of(leaf, at, item);
  }
}

/// These take all the leaves. `at` and `step` start at the first one's track.
template <int Items, std::size_t... Is, class... Leaves>
__device__ __forceinline__ bool all_interior(
    const slots<std::index_sequence<Is...>, Leaves...>& leaves, const int* at, const int* step) {
  return (true & ... &
          gpu::is_interior<Items>(item_at<Is>(leaves), at + start_of<Is, Leaves::tracks...>,
                                  step + start_of<Is, Leaves::tracks...>));
}

template <bool Inside, std::size_t... Is, class... Leaves>
__device__ __forceinline__ auto read_all_in_column(
    const slots<std::index_sequence<Is...>, Leaves...>& leaves, const int* at, const int* step,
    int item) {
  return tuple<decltype(gpu::read_in_column<Inside>(item_at<Is>(leaves), at, step, item))...>{
      {gpu::read_in_column<Inside>(item_at<Is>(leaves), at + start_of<Is, Leaves::tracks...>,
                                   step + start_of<Is, Leaves::tracks...>, item)}...};
}

}  // namespace weft::detail::gpu
