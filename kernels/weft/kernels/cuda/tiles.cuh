// The traversal of any strides on up to four axes: stencils, rolls, ragged rows, small transposes.
// A thread loads several single elements before it stores any, to keep enough bytes in flight.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/kernels/cuda/early_start.cuh>
#include <weft/kernels/cuda/evaluate.cuh>
#include <weft/plan/device_tiles.hpp>
#include <weft/plan/shared_loads.hpp>

namespace weft::detail::gpu {

/// Follows a `tile_plan`. Arithmetic is unsigned, since idle threads may compute offsets that wrap.
/// With `SharesLoads` the plan is one of `plan_shared_loads`.
template <class Assignment, int Items, bool SharesLoads = false>
struct tile_traversal {
  static constexpr int tracks = Assignment::tracks;

  tile_traversal(const Assignment& assigned, const iteration& space, const tile_plan& plan)
      : work(assigned), count(static_cast<std::uint32_t>(plan.thread_count)) {
    for (int axis = 0; axis < tiled_rank; ++axis) {
      const bool has_items = axis == plan.item_axis;
      threads[axis] = fast_divisor(plan.threads[axis]);
      tiles[axis] = fast_divisor(plan.tiles[axis]);
      tile_size[axis] = static_cast<std::uint32_t>(plan.threads[axis] * (has_items ? Items : 1));
      extents[axis] = static_cast<std::uint32_t>(space.extent(axis));
    }
    item_axis = plan.item_axis;
    item_step = threads[item_axis].divisor();
    for (int track = 0; track < tracks; ++track) {
      for (int axis = 0; axis < fast_rank; ++axis) {
        strides[axis][track] = static_cast<std::uint32_t>(space.strides(axis)[track]);
      }
      item_strides[track] = item_step * strides[item_axis][track];
    }
  }

  __device__ __forceinline__ void operator()(std::uint32_t thread) const {
    std::uint32_t index[fast_rank];
    index[0] = threads[0].take_digit(thread);
    index[1] = threads[1].take_digit(thread);
    index[2] = SharesLoads ? threads[2].take_digit(thread) : 0;
    // The elements from this thread's first to the end of the item axis.
    std::uint32_t left = 0;
#pragma unroll
    for (int axis = 0; axis < tiled_rank; ++axis) {
      index[axis] += tiles[axis].take_digit(thread) * tile_size[axis];
      if (index[axis] >= extents[axis]) return;
      if (axis == item_axis) left = extents[axis] - index[axis];
    }
    index[3] = thread;
    std::uint32_t first[room_for(tracks)] = {};
#pragma unroll
    for (int track = 0; track < tracks; ++track) {
#pragma unroll
      for (int axis = 0; axis < fast_rank; ++axis)
        first[track] += index[axis] * strides[axis][track];
    }
    if constexpr (SharesLoads) {
      write_sharing(first, left, work.leaves);
    } else {
      write(first, left);
    }
  }

  __device__ __forceinline__ int offset(const std::uint32_t* first, int track,
                                        std::uint32_t item) const {
    return static_cast<int>(first[track] + item * item_strides[track]);
  }

  __device__ __forceinline__ void write(const std::uint32_t* first, std::uint32_t left) const {
    // An item past the edge repeats the first one's loads, which needs no branch.
    int at[room_for(Items)][room_for(tracks)];
    decltype(gpu::read_all(work.leaves, at[0])) inputs[room_for(Items)];
#pragma unroll
    for (std::uint32_t item = 0; item < Items; ++item) {
#pragma unroll
      for (int track = 0; track < tracks; ++track) {
        at[item][track] = offset(first, track, item * item_step < left ? item : 0);
      }
      inputs[item] = gpu::read_all(work.leaves, at[item] + 1);
    }
#pragma unroll
    for (std::uint32_t item = 0; item < Items; ++item) {
      const auto result = work.compute(inputs[item]);
      if (item * item_step < left) work.out[at[item][0]] = result;
    }
  }

  /// Each leaf is read as a later item of the one that it repeats, so that the compiler sees which
  /// loads are the same. At the edge the items move back, and the earlier ones are not stored.
  template <std::size_t... Is, class... Leaves>
  __device__ __forceinline__ void write_sharing(
      const std::uint32_t* first, std::uint32_t left,
      const slots<std::index_sequence<Is...>, Leaves...>& leaves) const {
    const std::uint32_t back = Items - min(left, std::uint32_t{Items});
    const auto load = [&]<std::size_t I>(std::index_sequence<I>, std::uint32_t item) {
      constexpr std::size_t steps = steps_from_repeated(I, sizeof...(Leaves));
      constexpr std::size_t repeated = I - steps * box_side;
      const int at = offset(first, repeated + 1, (item + std::uint32_t{steps}) - back);
      return gpu::read(item_at<repeated>(leaves), &at);
    };
    typename Assignment::result_type results[room_for(Items)];
#pragma unroll
    for (std::uint32_t item = 0; item < Items; ++item) {
      results[item] = work.compute(tuple<to_cuda_t<typename Leaves::value_type>...>{
          {load(std::index_sequence<Is>{}, item)}...});
    }
#pragma unroll
    for (std::uint32_t item = 0; item < Items; ++item) {
      if (item >= back) work.out[offset(first, 0, item - back)] = results[item];
    }
  }

  Assignment work;
  std::uint32_t count;
  fast_divisor threads[tiled_rank];
  fast_divisor tiles[tiled_rank];
  std::uint32_t tile_size[tiled_rank];
  std::uint32_t extents[tiled_rank];
  int item_axis;
  std::uint32_t item_step;
  std::uint32_t strides[fast_rank][room_for(tracks)];
  std::uint32_t item_strides[room_for(tracks)];
};

/// CUB's kernel gives a thread two calls in turn, and cannot be told that `Blocks` of them should
/// fit on a multiprocessor. 0 leaves that to the compiler.
template <class Traversal, int Blocks>
__global__ void __launch_bounds__(block_threads, Blocks)
    tile_kernel(const __grid_constant__ awaiting<Traversal> launched) {
  const std::uint32_t thread = blockIdx.x * block_threads + threadIdx.x;
  if (thread < launched.traversal.count) launched(thread);
}

}  // namespace weft::detail::gpu
