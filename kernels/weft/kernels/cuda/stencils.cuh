// The traversals of large stencils, whose many slices share their loads or their offset.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/detail/plan/shared_loads.hpp>
#include <weft/kernels/cuda/evaluate.cuh>
#include <weft/kernels/cuda/tile_map.cuh>

namespace weft::detail::gpu {

/// Follows a plan of `plan_shared_loads`. Each leaf is read as a later item of the one that it
/// repeats, so that the compiler sees which loads are the same.
template <class Assignment, int Items>
struct sharing_traversal {
  using map_type = tile_map<Assignment::tracks, true>;

  __device__ __forceinline__ void operator()(std::uint32_t thread) const {
    const auto place = map.locate(thread);
    if (place.left > 0) write(place, work.leaves);
  }

  template <std::size_t... Is, class... Leaves>
  __device__ __forceinline__ void write(
      const typename map_type::place& place,
      const slots<std::index_sequence<Is...>, Leaves...>& leaves) const {
    // At the edge the items move back, and the earlier ones are not stored.
    const int back = Items - min(place.left, Items);
    const auto offset = [&](int track, int item) {
      return place.first[track] + (item - back) * map.steps[track];
    };
    const auto load = [&]<std::size_t I>(std::index_sequence<I>, int item) {
      constexpr std::size_t steps = steps_from_repeated(I, sizeof...(Leaves));
      constexpr int track = is_in_box(I, sizeof...(Leaves)) ? 1 : I + 1;
      const int at = offset(track, item + int{steps});
      return gpu::read(item_at<I - steps * box_side>(leaves), &at);
    };
    typename Assignment::result_type results[room_for(Items)];
#pragma unroll
    for (int item = 0; item < Items; ++item) {
      results[item] = work.compute(tuple<to_cuda_t<typename Leaves::value_type>...>{
          {load(std::index_sequence<Is>{}, item)}...});
    }
#pragma unroll
    for (int item = 0; item < Items; ++item) {
      if (item >= back) work.out[offset(0, item)] = results[item];
    }
  }

  Assignment work;
  map_type map;
};

/// Follows a plan of `plan_one_offset`. An offset for each leaf would fill the registers.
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
    for (int left = min(at.left, items * map.item_step); left > 0; left -= map.item_step) {
      work.out[to] = work.compute(
          tuple<to_cuda_t<typename Leaves::value_type>...>{{load(item_at<Is>(leaves))}...});
      from += map.steps[1] * bytes;
      to += map.steps[0];
    }
  }

  Assignment work;
  tile_map<2> map;
  int items;
};

}  // namespace weft::detail::gpu
