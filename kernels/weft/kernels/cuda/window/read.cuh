// Reading a window on the GPU. A leaf's value is a place, and each call of the `window_view` made
// from it loads one neighbour. After inlining, the compiler drops the check of constant offsets and
// merges the loads that a thread's points share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include <weft/detail/form/window_leaf.hpp>
#include <weft/kernels/cuda/evaluate.cuh>
#include <weft/kernels/cuda/fault.cuh>

namespace weft::detail::gpu {

/// What is known of a point when its kernel is compiled. In a `column`, a source that is memory is
/// contiguous along the last axis. In the `interior` no rule applies either.
enum class known { nothing, column, interior };

/// `value`, or `fill` where `fills` holds. A choice by bits keeps the compiler from putting the
/// load of `value` behind a branch, where no other point could share it.
template <class T, class Fill>
__device__ __forceinline__ T filled(T value, bool fills, const Fill& fill) {
  static_assert(sizeof(T) == sizeof(Fill));
  constexpr std::size_t count = (sizeof(T) + 3) / 4;
  std::uint32_t words[count] = {};
  std::uint32_t others[count] = {};
  memcpy(words, &value, sizeof(T));
  memcpy(others, &fill, sizeof(T));
  std::uint32_t mask = fills ? ~0U : 0U;
  asm("" : "+r"(mask));
#pragma unroll
  for (std::size_t k = 0; k < count; ++k) words[k] = (words[k] & ~mask) | (others[k] & mask);
  memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

/// Out of line, so that a loop over offsets stays short enough for the compiler to unroll it.
__device__ __noinline__ inline void raise_offset(index_fault* fault, int64_t offset, int radius) {
  gpu::raise(fault, nullptr, offset, radius, limit::radius);
}

template <class Leaf, known Known>
struct window_place;

/// The window of the point that is `hops` steps along axis 0 from a given one.
template <class Source, class Value, bool MayFill, int... Radii, known Known>
struct window_place<window_leaf<Source, Value, MayFill, Radii...>, Known> {
  using leaf_type = window_leaf<Source, Value, MayFill, Radii...>;
  static constexpr int rank = leaf_type::rank;

  const leaf_type* leaf;
  /// The elements between the given point and each end of each axis, as far as they can matter.
  int room[room_for(rank)][2];
  int64_t at[room_for(Source::tracks)];
  int hops;

  template <class Index>
  static __device__ __forceinline__ window_place of(const leaf_type& leaf, const Index* tracks,
                                                    int hops) {
    constexpr int64_t far = 1 << 16;
    window_place place{&leaf, {}, {}, hops};
#pragma unroll
    for (int axis = 0; axis < rank; ++axis) {
      const int64_t before = leaf.first[axis] + tracks[axis];
      const int64_t after = leaf.extents[axis] - 1 - before;
      place.room[axis][0] = static_cast<int>(before < far ? before : far);
      place.room[axis][1] = static_cast<int>(after < far ? after : far);
    }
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
    int moves[] = {self.checked(offsets, Radii)...};
    moves[0] += self.hops;
    int64_t inside[room_for(Source::tracks)];
#pragma unroll
    for (int track = 0; track < Source::tracks; ++track) {
      inside[track] = self.at[track];
#pragma unroll
      for (int axis = 0; axis < rank; ++axis) inside[track] += self.step(axis, moves[axis], track);
    }
    if constexpr (is_bundle<Value>) {
      return self.members(inside, moves, indices_below<leaf_type::members>{});
    } else {
      return self.member(inside, moves, 0);
    }
  }

  /// `offset`, or 0 after reporting one that is beyond the radius.
  __device__ __forceinline__ int checked(int64_t offset, int radius) const {
    if (offset >= -radius && offset <= radius) return static_cast<int>(offset);
    raise_offset(leaf->fault, offset, radius);
    return 0;
  }

  static __device__ __forceinline__ bool may_pass_end(int axis, int move) {
    return Known != known::interior && leaf_type::radius(axis) > 0 && move != 0;
  }

  /// The indices that lie between `move` and the end that it passes. Negative if it passes none.
  __device__ __forceinline__ int past_end(int axis, int move) const {
    return move < 0 ? -move - 1 - room[axis][0] : move - 1 - room[axis][1];
  }

  /// What `move` on `axis` adds to the source's `track`.
  __device__ __forceinline__ int64_t step(int axis, int move, int track) const {
    const bool is_unit = Known != known::nothing && is_memory_leaf<Source> && axis == rank - 1;
    const int64_t straight = move * (is_unit ? 1 : leaf->strides[axis][track]);
    if (!may_pass_end(axis, move)) return straight;
    const int past = past_end(axis, move);
    const bool is_nearest = leaf_type::radius(axis) == 1 || move == 1 || move == -1;
    const int entry = leaf_type::entry_of(axis, int{move > 0}) + (is_nearest ? 0 : max(past, 0));
    return straight + gpu::filled(int64_t{0}, past >= 0, leaf->detours[entry][track]);
  }

  __device__ __forceinline__ auto member(const int64_t* inside, const int* moves, int k) const {
    int64_t here[room_for(Source::tracks)];
#pragma unroll
    for (int track = 0; track < Source::tracks; ++track) {
      here[track] = inside[track] + k * leaf->source.step[track];
    }
    auto value = gpu::read(leaf->source.leaf, here);
    // A later axis's constant takes the corner, as in `numpy.pad`.
#pragma unroll
    for (int axis = 0; axis < rank; ++axis) {
      if (!MayFill || !may_pass_end(axis, moves[axis])) continue;
      const auto& end = leaf->ends[axis][int{moves[axis] > 0}];
      value = gpu::filled(value, past_end(axis, moves[axis]) >= 0 && end.is_filled, end.fill[k]);
    }
    return value;
  }

  template <std::size_t... Ks>
  __device__ __forceinline__ to_cuda_t<Value> members(const int64_t* inside, const int* moves,
                                                      std::index_sequence<Ks...>) const {
    return {{member(inside, moves, int{Ks})...}};
  }
};

template <class Source, class Value, bool MayFill, int... Radii>
struct read_type<window_leaf<Source, Value, MayFill, Radii...>> {
  using type = window_place<window_leaf<Source, Value, MayFill, Radii...>, known::nothing>;
};

template <class Source, class Value, bool MayFill, int... Radii>
struct reader<window_leaf<Source, Value, MayFill, Radii...>> {
  using leaf_type = window_leaf<Source, Value, MayFill, Radii...>;

  template <bool Ahead, class Index>
  static __device__ __forceinline__ auto at(const leaf_type& leaf, const Index* tracks) {
    return window_place<leaf_type, known::nothing>::of(leaf, tracks, 0);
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
      is_inside &= first >= Leaf::radius(axis);
      is_inside &= last < leaf.extents[axis] - Leaf::radius(axis);
    }
  }
  return is_inside;
}

/// The leaf's value for point `item` of a thread's column. In a window of several axes those are
/// neighbours along the first, which the compiler can see.
template <known Known, class Leaf>
__device__ __forceinline__ auto read_in_column(const Leaf& leaf, const int* at, const int* step,
                                               int item) {
  int here[room_for(Leaf::tracks)];
#pragma unroll
  for (int track = 0; track < Leaf::tracks; ++track) here[track] = at[track] + item * step[track];
  if constexpr (!is_window_leaf<Leaf>) {
    return gpu::read(leaf, here);
  } else if constexpr (Leaf::rank == 1) {
    return window_place<Leaf, Known>::of(leaf, here, 0);
  } else {
    return window_place<Leaf, Known>::of(leaf, at, item);
  }
}

/// These take all the leaves. `at` and `step` start at the first one's track.
template <int Items, std::size_t... Is, class... Leaves>
__device__ __forceinline__ bool all_interior(
    const slots<std::index_sequence<Is...>, Leaves...>& leaves, const int* at, const int* step) {
  return (true && ... &&
          gpu::is_interior<Items>(item_at<Is>(leaves), at + start_of<Is, Leaves::tracks...>,
                                  step + start_of<Is, Leaves::tracks...>));
}

template <known Known, std::size_t... Is, class... Leaves>
__device__ __forceinline__ auto read_all_in_column(
    const slots<std::index_sequence<Is...>, Leaves...>& leaves, const int* at, const int* step,
    int item) {
  return tuple<decltype(gpu::read_in_column<Known>(item_at<Is>(leaves), at, step, item))...>{
      {gpu::read_in_column<Known>(item_at<Is>(leaves), at + start_of<Is, Leaves::tracks...>,
                                  step + start_of<Is, Leaves::tracks...>, item)}...};
}

}  // namespace weft::detail::gpu
