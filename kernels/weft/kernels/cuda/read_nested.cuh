// Reading one element of the leaves that hold an expression, on the GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <weft/detail/form/lookup_leaves.hpp>
#include <weft/detail/form/piece_leaves.hpp>
#include <weft/kernels/cuda/evaluate.cuh>
#include <weft/kernels/cuda/fault.cuh>

namespace weft::detail::gpu {

template <bool Ahead, class Leaf, class Index>
__device__ __forceinline__ auto read_steered(const steered<Leaf>& operand, const Index* at,
                                             int64_t index) {
  int64_t inside[room_for(Leaf::tracks)];
  operand.tracks_at(at, index, inside);
  return gpu::read<Ahead>(operand.leaf, inside);
}

template <class Node, class Leaves>
struct reader<computed_leaf<Node, Leaves>> {
  template <bool Ahead, class Index>
  static __device__ __forceinline__ auto at(const computed_leaf<Node, Leaves>& leaf,
                                            const Index* tracks) {
    return walker<Node, 0>::at(leaf.node, gpu::read_all<Ahead>(leaf.leaves, tracks));
  }
};

template <class Inner, int Axes>
struct reader<padded_leaf<Inner, Axes>> {
  template <bool Ahead, class Index>
  static __device__ __forceinline__ auto at(const padded_leaf<Inner, Axes>& leaf,
                                            const Index* tracks) {
    to_cuda_t<typename Inner::value_type> value;
    memcpy(static_cast<void*>(&value), &leaf.fill, sizeof value);
    int64_t inside[room_for(Inner::tracks)];
    if (leaf.inner_tracks(tracks, inside)) value = gpu::read<Ahead>(leaf.source.leaf, inside);
    return value;
  }
};

template <class T, class Parts>
struct reader<joined_leaf<T, Parts>> {
  using leaf_type = joined_leaf<T, Parts>;

  template <bool Ahead, std::size_t I = 0, class Index>
  static __device__ __forceinline__ to_cuda_t<T> at(const leaf_type& leaf, const Index* tracks) {
    if constexpr (I + 1 < leaf_type::count) {
      if (tracks[0] >= leaf.seams[I + 1]) return at<Ahead, I + 1>(leaf, tracks);
    }
    return gpu::read_steered<Ahead>(item_at<I>(leaf.parts),
                                    tracks + leaf_type::template track_of<I>,
                                    tracks[0] - leaf.seams[I]);
  }
};

template <class Source, class Indices, int Digits>
struct reader<gathered_leaf<Source, Indices, Digits>> {
  template <bool Ahead, class Index>
  static __device__ __forceinline__ auto at(const gathered_leaf<Source, Indices, Digits>& leaf,
                                            const Index* tracks) {
    int64_t found_at[room_for(Indices::tracks)];
    leaf.index_tracks(tracks, found_at);
    const auto index = gpu::read(leaf.indices.inner, found_at);
    if (!detail::is_in_range(index, leaf.extent))
      gpu::raise(leaf.fault, leaf.operation, detail::reported(index), leaf.extent);
    int64_t inside[room_for(Source::tracks)];
    leaf.source_tracks(tracks, index, inside);
    return gpu::read<Ahead>(leaf.source.leaf, inside);
  }
};

template <class Sorted, class Values, class Passes>
struct reader<searched_leaf<Sorted, Values, Passes>> {
  template <bool Ahead, class Index>
  static __device__ __forceinline__ int64_t at(const searched_leaf<Sorted, Values, Passes>& leaf,
                                               const Index* tracks) {
    const auto value = gpu::read_steered<Ahead>(leaf.values, tracks, 0);
    int64_t passed = 0;
    for (int64_t open = leaf.extent; open > 0; open >>= 1) {
      const int64_t half = open - (open >> 1);
      int64_t inside[room_for(Sorted::tracks)];
      leaf.sorted_tracks(passed + half - 1, inside);
      passed += leaf.passes(value, gpu::read(leaf.sorted.leaf, inside)) ? half : 0;
    }
    return passed;
  }
};

template <class Inner, class Op>
struct reader<differenced_leaf<Inner, Op>> {
  using value_type = to_cuda_t<typename Inner::value_type>;

  template <bool Ahead, class Index>
  static __device__ __forceinline__ value_type at(const differenced_leaf<Inner, Op>& leaf,
                                                  const Index* tracks) {
    const auto element = [&](int k) { return gpu::read_steered<Ahead>(leaf.source, tracks, k); };
    const auto minus = [](value_type a, value_type b) { return convert<value_type>(Op{}(a, b)); };
    // The common orders stay in registers.
    if (leaf.order == 0) return element(0);
    if (leaf.order == 1) return minus(element(1), element(0));
    // The last difference of each order so far.
    value_type last[max_difference_order];
#pragma unroll 1
    for (int k = 0; k <= leaf.order; ++k) {
      value_type next = element(k);
#pragma unroll 1
      for (int order = 0; order < k; ++order) {
        const value_type before = last[order];
        last[order] = next;
        next = minus(next, before);
      }
      last[k] = next;
    }
    return last[leaf.order];
  }
};

}  // namespace weft::detail::gpu
