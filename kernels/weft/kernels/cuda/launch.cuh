// The device back end: picks a traversal and launches it through CUB.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/kernels/backend.hpp>
#include <weft/kernels/cuda/for_each.cuh>
#include <weft/kernels/cuda/general.cuh>
#include <weft/kernels/cuda/packs.cuh>
#include <weft/kernels/cuda/tiles.cuh>
#include <weft/memory/gpu.hpp>
#include <weft/plan/device_tiles.hpp>

namespace weft::detail {
namespace gpu {

template <class Assignment>
void launch_general(const Assignment& work, const iteration& space) {
  general_traversal<Assignment> traversal(work, space);
  launch_kernel<general_kernel<Assignment>>(divide_up(space.count(), block_threads), block_threads,
                                            static_cast<std::uint32_t>(space.count()), traversal);
}

/// The elements in `bytes_a_thread` of the widest operand.
template <class T, class... Leaves>
inline constexpr int lanes_for = bytes_a_thread / std::max({int{sizeof(T)}, bytes_read<Leaves>...});

template <int Lanes, int Rank, class Assignment>
void launch_packs(const Assignment& work, const iteration& space) {
  pack_traversal<Assignment, Lanes, Rank> traversal{
      work, static_cast<int>(space.extent(0)), {}, {}};
  int64_t threads = 1;
  for (int axis = 0; axis < Rank; ++axis) {
    const int64_t extent = divide_up(space.extent(axis), axis == 0 ? Lanes : 1);
    threads *= extent;
    if (axis + 1 < Rank) traversal.divisors[axis] = fast_divisor(extent);
    for (int track = 0; track < Assignment::tracks; ++track) {
      traversal.strides[axis][track] = static_cast<int>(space.strides(axis)[track]);
    }
  }
  gpu::launch(threads, traversal);
}

/// Launches a fast traversal, unless none takes `space`.
template <class T, class Node, std::size_t... Is, class... Leaves>
bool launch_fast(const assignment<T, Node, slots<std::index_sequence<Is...>, Leaves...>>& work,
                 iteration& space) {
  if (space.rank() > fast_rank || !has_narrow_offsets(space)) return false;
  constexpr int lanes = lanes_for<T, Leaves...>;
  constexpr int most_items = 4;
  const track_bytes bytes = bytes_of_tracks<T, Leaves...>.of;
  if constexpr ((linear_leaf<Leaves> && ...)) {
    const void* const addresses[] = {work.out, address_of(item_at<Is>(work.leaves))...};
    space.pad_to(1);
    if (moves_in_packs(space, bytes, addresses, lanes)) {
      if (space.rank() == 1) {
        launch_packs<lanes, 1>(work, space);
        return true;
      }
      // Packs of one element gain nothing on tiles, and in very short rows they lose.
      if constexpr (lanes > 1) {
        if (lanes >= most_items || space.extent(0) >= warp_size) {
          space.pad_to(fast_rank);
          launch_packs<lanes, fast_rank>(work, space);
          return true;
        }
      }
    }
  }
  constexpr int items = std::min(lanes, most_items);
  const tile_plan plan = plan_tiles(space, bytes, items);
  if (plan.thread_count > launch_limit) return false;
  gpu::launch(plan.thread_count,
              tile_traversal<std::remove_cvref_t<decltype(work)>, items>(work, space, plan));
  return true;
}

}  // namespace gpu

template <>
struct backend<device> {
  template <class T, class Node, std::size_t... Is, class... Leaves>
  static bool run_flat(T* out, const Node& node,
                       const slots<std::index_sequence<Is...>, Leaves...>& leaves, int64_t count) {
    constexpr int lanes = gpu::lanes_for<T, Leaves...>;
    const auto is_aligned = [](const auto* data) {
      return reinterpret_cast<std::uintptr_t>(data) % (lanes * sizeof(*data)) == 0;
    };
    if (count > launch_limit || !(is_aligned(out) && ... && is_aligned(item_at<Is>(leaves).data))) {
      return false;
    }
    gpu::launch(divide_up(count, lanes),
                gpu::pack_traversal<gpu::assignment<T, Node, tuple<Leaves...>>, lanes, 1>{
                    {reinterpret_cast<to_cuda_t<T>*>(out), node, leaves},
                    static_cast<int>(count),
                    {{1, Leaves::tracks...}},
                    {}});
    return true;
  }

  template <bool Fast, class T, class Node, class Leaves>
  static void run(iteration& whole, T* out, bool /*out_is_read*/, const Node& node,
                  const Leaves& leaves) {
    using assignment = gpu::assignment<T, Node, Leaves>;
    for_each_launch(whole, [&](const iteration& piece) {
      assignment work{reinterpret_cast<to_cuda_t<T>*>(out + piece.starts()[0]), node, leaves};
      advance_all(work.leaves, piece.starts() + 1);
      if constexpr (Fast) {
        iteration_for<assignment::tracks> reordered;
        reordered.copy_from(piece);
        if (gpu::launch_fast(work, reordered)) return;
      }
      gpu::launch_general(work, piece);
    });
  }
};

}  // namespace weft::detail
