// The traversal of many operands with the same strides, which share one offset.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/kernels/cuda/assignment.cuh>
#include <weft/kernels/cuda/point/tile_map.cuh>

namespace weft::detail::gpu {

/// Whether a kernel is compiled for it.
template <class... Leaves>
inline constexpr bool may_share_offset = false;
template <class T, class... Others>
inline constexpr bool may_share_offset<memory_leaf<T>, Others...> =
    1 + int{sizeof...(Others)} >= tuning::points::fewest_for_one_offset &&
    (std::same_as<Others, memory_leaf<T>> && ...);

/// Follows a plan of `plan_one_offset`. Every destination has the strides of the first.
template <class Assignment>
struct one_offset_traversal {
  __device__ __forceinline__ void operator()(std::uint32_t thread) const {
    write(map.locate(thread), work.leaves);
  }

  template <std::size_t... Is, class... Leaves>
  __device__ __forceinline__ void write(
      tile_map<2>::place at, const slots<std::index_sequence<Is...>, Leaves...>& leaves) const {
    using element = decltype(gpu::read(item_at<0>(leaves), at.first));
    // In bytes, so that the leaves' addresses stay in uniform registers. With an index in elements
    // each load first fetches its leaf's address, which takes longer than a load of 4 bytes.
    constexpr int64_t bytes = sizeof(element);
    int64_t from = at.first[1] * bytes;
    int64_t to = at.first[0];
    const auto load = [&](const auto& leaf) {
      return *reinterpret_cast<const element*>(reinterpret_cast<const char*>(leaf.data) + from);
    };
#pragma unroll 1
    for (int left = min(at.left, map.items * map.item_step); left > 0; left -= map.item_step) {
      work.store(work.compute(tuple<to_cuda_t<typename Leaves::value_type>...>{
                     {load(item_at<Is>(leaves))}...}),
                 [&](int /*track*/) { return to; });
      from += map.steps[1] * bytes;
      to += map.steps[0];
    }
  }

  Assignment work;
  tile_map<2> map;
};

}  // namespace weft::detail::gpu
