// The traversal of any strides on up to four axes: slices, rolls, ragged rows, small
// transposes. A thread loads several single elements before it stores any, to keep enough bytes in
// flight.
#pragma once

#include <cstdint>
#include <type_traits>

#include <weft/kernels/cuda/assignment.cuh>
#include <weft/kernels/cuda/driver.cuh>
#include <weft/kernels/cuda/point/tile_map.cuh>

namespace weft::detail::gpu {

template <class Assignment, int Items>
struct tile_traversal {
  using map_type = tile_map<Assignment::tracks>;

  __device__ __forceinline__ void operator()(std::uint32_t thread) const {
    const auto place = map.locate(thread);
    if (place.left <= 0) return;
    map.template read<Items>(place, work.leaves, [&](const auto& values, const auto& at) {
      constexpr int count = std::extent_v<std::remove_reference_t<decltype(values)>>;
      typename Assignment::result_type results[room_for(count)];
#pragma unroll
      for (int item = 0; item < count; ++item) results[item] = work.compute(values[item]);
#pragma unroll
      for (int item = 0; item < count; ++item) {
        if (item * map.item_step < at.left) {
          work.store(results[item],
                     [&](int track) { return at.first[track] + item * map.steps[track]; });
        }
      }
    });
  }

  Assignment work;
  map_type map;
};

/// `Blocks` of them should fit on a multiprocessor. 0 leaves that to the compiler.
template <class Traversal, int Blocks>
__global__ void __launch_bounds__(block_threads, Blocks)
    tile_kernel(const __grid_constant__ awaiting<Traversal> launched) {
  launched.await();
  launched.traversal(blockIdx.x * block_threads + threadIdx.x);
}

template <int Blocks = 0, class Traversal>
void launch_tiles(int64_t blocks, const Traversal& traversal) {
  launch_kernel<tile_kernel<Traversal, Blocks>, launch_time::early>(
      blocks, block_threads, awaiting<Traversal>{traversal, starts_early(blocks)});
}

}  // namespace weft::detail::gpu
