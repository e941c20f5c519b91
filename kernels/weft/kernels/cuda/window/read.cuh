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

/// What is known of a point when its kernel is compiled. In a `patch`, a source that is memory is
/// contiguous along the last axis. In the `interior` no rule applies either.
enum class known { nothing, patch, interior };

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

/// `offset`, or 0 after reporting one that is beyond the radius.
__device__ __forceinline__ int checked_offset(index_fault* fault, int64_t offset, int radius) {
  if (offset >= -radius && offset <= radius) return static_cast<int>(offset);
  raise_offset(fault, offset, radius);
  return 0;
}

template <class Leaf, known Known>
struct window_place;

/// The window of the point that lies `hops` from a given one, along the first two axes.
template <class Source, class Value, bool MayFill, int... Radii, known Known>
struct window_place<window_leaf<Source, Value, MayFill, Radii...>, Known> {
  using leaf_type = window_leaf<Source, Value, MayFill, Radii...>;
  static constexpr int rank = leaf_type::rank;

  const leaf_type* leaf;
  /// The elements between the given point and each end of each axis, as far as they can matter.
  int room[room_for(rank)][2];
  int64_t at[room_for(Source::tracks)];
  int hops[2];

  template <class Index>
  static __device__ __forceinline__ window_place of(const leaf_type& leaf, const Index* tracks) {
    constexpr int64_t far = 1 << 16;
    window_place place{&leaf, {}, {}, {}};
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

  __device__ __forceinline__ window_place after(int first_hops, int second_hops) const {
    window_place place = *this;
    place.hops[0] = first_hops;
    place.hops[1] = second_hops;
    return place;
  }

  __device__ __forceinline__ operator to_cuda_t<typename leaf_type::view_type>() const {
    return {internal_t{}, &read, this};
  }

  /// Has the second-level cache fetch the farthest neighbour along axis 0.
  __device__ __forceinline__ void fetch_ahead() const {
    if constexpr (is_memory_leaf<Source>) {
      int moves[room_for(rank)] = {leaf_type::radius(0)};
      hop(moves);
#pragma unroll
      for (int k = 0; k < leaf_type::members; ++k) {
        asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address(moves, k))));
      }
    }
  }

 private:
  static __device__ __forceinline__ to_cuda_t<Value> read(const void* erased,
                                                          offset_t<Radii>... offsets) {
    const auto& self = *static_cast<const window_place*>(erased);
    int moves[] = {checked_offset(self.leaf->fault, offsets, Radii)...};
    self.hop(moves);
    if constexpr (is_bundle<Value>) {
      return self.members(moves, indices_below<leaf_type::members>{});
    } else {
      return self.member(moves, 0);
    }
  }

  __device__ __forceinline__ void hop(int* moves) const {
    moves[0] += hops[0];
    if constexpr (rank > 1) moves[1] += hops[1];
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
    const int64_t detour = leaf->detours[entry][track];
    return straight + (past >= 0 ? detour : 0);
  }

  /// In bytes, so that a neighbour's address takes one addition.
  __device__ __forceinline__ auto* address(const int* moves, int k) const {
    const auto* const centre = gpu::elements_of(leaf->source.leaf) + at[0];
    constexpr int64_t size = sizeof(*centre);
    const char* bytes = reinterpret_cast<const char*>(centre) + k * leaf->source.step[0] * size;
#pragma unroll
    for (int axis = 0; axis < rank; ++axis) bytes += step(axis, moves[axis], 0) * size;
    return reinterpret_cast<decltype(centre)>(bytes);
  }

  __device__ __forceinline__ auto source_at(const int* moves, int k) const {
    if constexpr (is_memory_leaf<Source>) {
      return *address(moves, k);
    } else {
      int64_t here[room_for(Source::tracks)];
#pragma unroll
      for (int track = 0; track < Source::tracks; ++track) {
        here[track] = at[track] + k * leaf->source.step[track];
#pragma unroll
        for (int axis = 0; axis < rank; ++axis) here[track] += step(axis, moves[axis], track);
      }
      return gpu::read(leaf->source.leaf, here);
    }
  }

  __device__ __forceinline__ auto member(const int* moves, int k) const {
    auto value = source_at(moves, k);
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
  __device__ __forceinline__ to_cuda_t<Value> members(const int* moves,
                                                      std::index_sequence<Ks...>) const {
    return {{member(moves, int{Ks})...}};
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
    return window_place<leaf_type, known::nothing>::of(leaf, tracks);
  }
};

}  // namespace weft::detail::gpu
