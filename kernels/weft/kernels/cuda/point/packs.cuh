// The traversal of aligned, contiguous rows: a thread moves one pack of up to 16 bytes an operand.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/kernels/cuda/assignment.cuh>
#include <weft/kernels/cuda/point/plan.hpp>

namespace weft::detail::gpu {

template <class T, int Lanes>
struct alignas(sizeof(T) * Lanes) pack {
  T lanes[room_for(Lanes)];
};

template <int Lanes, class T>
__device__ __forceinline__ auto read_pack(const memory_leaf<T>& leaf, int offset, int stride) {
  using result = pack<to_cuda_t<T>, Lanes>;
  const auto* first = elements_of(leaf) + offset;
  if (stride != 0) return *reinterpret_cast<const result*>(first);
  result repeated;
  const auto value = *first;
#pragma unroll
  for (int lane = 0; lane < Lanes; ++lane) repeated.lanes[lane] = value;
  return repeated;
}

template <int Lanes>
__device__ __forceinline__ auto read_pack(const counter_leaf& leaf, int offset, int stride) {
  pack<int64_t, Lanes> values;
#pragma unroll
  for (int lane = 0; lane < Lanes; ++lane)
    values.lanes[lane] = leaf.first + (offset + lane * stride);
  return values;
}

/// Where a leaf's packs start, if it is memory.
template <class Leaf>
const void* address_of(const Leaf& leaf) {
  if constexpr (is_memory_leaf<Leaf>) {
    return leaf.data;
  } else {
    return nullptr;
  }
}

/// Whether `Node` draws random numbers, of which neighbours share most of the work.
template <class Node>
inline constexpr bool shares_work = false;
template <class T, class Op, class... Arguments>
inline constexpr bool shares_work<call_node<T, Op, Arguments...>> =
    (requires { requires Op::elements_a_block > 1; } || ... || shares_work<Arguments>);

/// Whether a counter's pack is consecutive from a multiple of `Lanes`. If so it is rewritten in a
/// form from which the compiler sees that, and computes a shared Philox block once.
template <class Leaf, class T, int Lanes>
__device__ __forceinline__ bool align_counter([[maybe_unused]] pack<T, Lanes>& values,
                                              [[maybe_unused]] int stride) {
  if constexpr (std::same_as<Leaf, counter_leaf>) {
    const int64_t first = values.lanes[0];
#pragma unroll
    for (int lane = 0; lane < Lanes; ++lane) values.lanes[lane] = (first & -Lanes) | lane;
    return stride == 1 && first % Lanes == 0;
  } else {
    return true;
  }
}

/// Writes the pack whose tracks are `at`, or the `left` elements that end its row.
template <int Lanes, std::size_t... Ks, class... Ts, class Node, std::size_t... Is, class... Leaves>
__device__ __forceinline__ void write_pack(
    const assignment<slots<std::index_sequence<Ks...>, Ts...>, Node,
                     slots<std::index_sequence<Is...>, Leaves...>>& work,
    int* at, const int* strides, int left) {
  if (left >= Lanes) {
    [[maybe_unused]] const tuple<pack<to_cuda_t<typename Leaves::value_type>, Lanes>...> inputs{
        {gpu::read_pack<Lanes>(item_at<Is>(work.leaves), at[Is + 1], strides[Is + 1])}...};
    const auto write = [&]([[maybe_unused]] const auto& from) {
      tuple<pack<to_cuda_t<Ts>, Lanes>...> packs;
#pragma unroll
      for (int lane = 0; lane < Lanes; ++lane) {
        const auto result = work.compute(
            tuple<to_cuda_t<typename Leaves::value_type>...>{{item_at<Is>(from).lanes[lane]}...});
        ((item_at<Ks>(packs).lanes[lane] = item_at<Ks>(result)), ...);
      }
      ((*reinterpret_cast<pack<to_cuda_t<Ts>, Lanes>*>(
            item_at<Ks>(work.outs) + at[destination_track<tuple<Leaves...>>(Ks)]) =
            item_at<Ks>(packs)),
       ...);
    };
    if constexpr (Lanes > 1 && shares_work<Node>) {
      auto aligned = inputs;
      if ((align_counter<Leaves>(item_at<Is>(aligned), strides[Is + 1]) && ...)) {
        return write(aligned);
      }
    }
    write(inputs);
  } else if constexpr (Lanes > 1) {
#pragma unroll 1
    for (; left > 0; --left) {
      work.write_one(at);
      (++at[destination_track<tuple<Leaves...>>(Ks)], ...);
      ((at[Is + 1] += strides[Is + 1]), ...);
    }
  }
}

/// `Rank` is 1 or `fast_rank`. Every leaf is linear.
template <class Assignment, int Lanes, int Rank>
struct pack_traversal {
  static constexpr int tracks = Assignment::tracks;

  Assignment work;
  int columns;
  int strides[room_for(Rank)][room_for(tracks)];
  /// The packs of a row, then the extents of the middle axes.
  fast_divisor divisors[room_for(Rank - 1)];

  __device__ __forceinline__ void operator()(std::uint32_t thread) const {
    std::uint32_t index[room_for(Rank)];
#pragma unroll
    for (int axis = 0; axis < Rank; ++axis) {
      index[axis] = axis + 1 < Rank ? divisors[axis].take_digit(thread) : thread;
    }
    index[0] *= Lanes;
    int at[room_for(tracks)] = {};
#pragma unroll
    for (int track = 0; track < tracks; ++track) {
#pragma unroll
      for (int axis = 0; axis < Rank; ++axis) {
        at[track] += static_cast<int>(index[axis]) * strides[axis][track];
      }
    }
    gpu::write_pack<Lanes>(work, at, strides[0], columns - static_cast<int>(index[0]));
  }
};

}  // namespace weft::detail::gpu
