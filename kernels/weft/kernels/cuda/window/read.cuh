// Reading a window on the GPU. A leaf's value is a place, and each call of the `window_view` made
// from it loads one neighbour. After inlining, the compiler drops the check of constant offsets and
// merges the loads that a thread's points share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include <weft/detail/form/window_leaf.hpp>
#include <weft/kernels/cuda/evaluate.cuh>
#include <weft/kernels/cuda/fault.cuh>
#include <weft/kernels/cuda/window/plan.hpp>

namespace weft::detail::gpu {

/// What is known of a point when its kernel is compiled. `narrow` says that the window
/// `has_narrow_reach`. In the `interior` no rule applies either, and a source that is memory is
/// contiguous along the last axis.
enum class known { nothing, narrow, interior };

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
      const bool fits = is_narrow && axis > 0;
      place.room[axis][0] = static_cast<int>(fits || before < far ? before : far);
      place.room[axis][1] = static_cast<int>(fits || after < far ? after : far);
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

  __device__ __forceinline__ to_cuda_t<Value> value_at(offset_t<Radii>... offsets) const {
    int moves[] = {checked_offset(leaf->fault, offsets, Radii)...};
    hop(moves);
    if constexpr (is_bundle<Value>) {
      return members(moves, indices_below<leaf_type::members>{});
    } else {
      return member(moves, 0);
    }
  }

 private:
  static constexpr bool is_narrow = Known != known::nothing && is_memory_leaf<Source>;

  static __device__ __forceinline__ to_cuda_t<Value> read(const void* erased,
                                                          offset_t<Radii>... offsets) {
    return static_cast<const window_place*>(erased)->value_at(offsets...);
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

  /// What a rule adds to the source's `track`, after `move` on `axis`.
  template <class Offset>
  __device__ __forceinline__ Offset detour(int axis, int move, int track) const {
    if (!may_pass_end(axis, move)) return 0;
    const int past = past_end(axis, move);
    const bool is_nearest = leaf_type::radius(axis) == 1 || move == 1 || move == -1;
    const int entry = leaf_type::entry_of(axis, int{move > 0}) + (is_nearest ? 0 : max(past, 0));
    const auto offset = static_cast<Offset>(leaf->detours[entry][track]);
    return past >= 0 ? offset : 0;
  }

  /// What `move` on `axis` adds to the source's `track`.
  __device__ __forceinline__ int64_t step(int axis, int move, int track) const {
    return move * leaf->strides[axis][track] + detour<int64_t>(axis, move, track);
  }

  /// Where it is narrow, a start that many neighbours share plus an offset of 32 bits, which takes
  /// half the registers. Only the detour of axis 0 may span a whole array, so it moves the start.
  __device__ __forceinline__ auto* address(const int* moves, int k) const {
    using element = to_cuda_t<typename Source::value_type>;
    using offset_type = std::conditional_t<is_narrow, unsigned, std::size_t>;
    // The offset takes half of the way to the point. One that was the same for each of a thread's
    // patches would be kept in a register throughout, for every neighbour.
    const int halfway = is_narrow ? static_cast<int>(at[0] - leaf->source.start[0]) >> 1 : 0;
    auto offset = static_cast<offset_type>(halfway);
    // An integer, since the compiler would regroup a pointer's sum and widen each term.
    std::size_t bytes =
        __cvta_generic_to_global(gpu::elements_of(leaf->source.leaf) + (at[0] - halfway));
    const auto move_by = [&](int64_t count) {
      bytes += static_cast<std::size_t>(count) * sizeof(element);
    };
    move_by(k * leaf->source.step[0]);
    move_by(detour<int64_t>(0, moves[0], 0));
    // A constant at the end becomes a part of the load's instruction.
    constexpr bool ends_adjacent = Known == known::interior;
#pragma unroll
    for (int axis = 0; axis < rank - int{ends_adjacent}; ++axis) {
      offset +=
          static_cast<offset_type>(moves[axis]) * static_cast<offset_type>(leaf->strides[axis][0]) +
          detour<offset_type>(axis, axis > 0 ? moves[axis] : 0, 0);
    }
    move_by(static_cast<std::make_signed_t<offset_type>>(offset));
    return static_cast<const element*>(__cvta_global_to_generic(bytes)) +
           (ends_adjacent ? moves[rank - 1] : 0);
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

template <class Leaf, known Known, class Axes = indices_below<Leaf::rank>>
class loaded_place;

/// A place that has already loaded its *star*: the point and its neighbours along the axes. A
/// division or a root has a branch, across which no load is moved, so a function that took each
/// neighbour in turn would wait for memory as often. The compiler drops the loads that are not
/// used.
template <class Source, class Value, bool MayFill, int... Radii, known Known, std::size_t... Axes>
class loaded_place<window_leaf<Source, Value, MayFill, Radii...>, Known,
                   std::index_sequence<Axes...>> {
  using leaf_type = window_leaf<Source, Value, MayFill, Radii...>;
  static constexpr int count = star_size<leaf_type>;

 public:
  loaded_place() = default;
  __device__ __forceinline__ explicit loaded_place(const window_place<leaf_type, Known>& place)
      : place_(place) {
#pragma unroll
    for (int k = 0; k < count; ++k) star_[k] = place.value_at(offset_of<Axes, Radii>(k)...);
  }

  __device__ __forceinline__ operator to_cuda_t<typename leaf_type::view_type>() const {
    return {internal_t{}, &read, this};
  }

 private:
  /// The star is the point, and then the neighbours on each axis in rising order.
  template <int Axis, int Radius>
  static __device__ __forceinline__ int offset_of(int k) {
    const int at = k - 1 - leaf_type::entry_of(Axis, 0);
    return at < 0 || at >= 2 * Radius ? 0 : at - Radius + int{at >= Radius};
  }

  /// It compares, since an index that is no constant would put the star on the stack.
  static __device__ __forceinline__ to_cuda_t<Value> read(const void* erased,
                                                          offset_t<Radii>... offsets) {
    const auto& self = *static_cast<const loaded_place*>(erased);
    to_cuda_t<Value> value = self.place_.value_at(offsets...);
#pragma unroll
    for (int k = 0; k < count; ++k) {
      if ((... & (offsets == offset_of<Axes, Radii>(k)))) value = self.star_[k];
    }
    return value;
  }

  window_place<leaf_type, Known> place_;
  to_cuda_t<Value> star_[count];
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
