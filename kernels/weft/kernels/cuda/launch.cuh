// The device back end: picks a traversal and launches it.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/core/config.hpp>
#include <weft/detail/plan/device_sheets.hpp>
#include <weft/detail/plan/device_tiles.hpp>
#include <weft/detail/plan/shared_loads.hpp>
#include <weft/kernels/backend.hpp>
#include <weft/kernels/cuda/for_each.cuh>
#include <weft/kernels/cuda/general.cuh>
#include <weft/kernels/cuda/packs.cuh>
#include <weft/kernels/cuda/sheets.cuh>
#include <weft/kernels/cuda/stencils.cuh>
#include <weft/kernels/cuda/tiles.cuh>
#include <weft/runtime/gpu.hpp>

// nvcc only warns when a `WEFT_HD` function calls a host function, and then drops the kernel's
// work. The call is in a user's functor, so these stay errors for the rest of the file.
#ifdef __NVCC__
#pragma nv_diag_error 20011, 20013, 20014, 20015
#endif

namespace weft::detail {
namespace gpu {

template <class Assignment>
void launch_general(const Assignment& work, const iteration& space) {
  general_traversal<Assignment> traversal(work, space);
  launch_kernel<general_kernel<Assignment>>(divide_up(space.count(), block_threads), block_threads,
                                            static_cast<std::uint32_t>(space.count()), traversal);
}

inline constexpr int most_tile_items = 4;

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

/// Launches packs if they take `space`, whose leaves are linear.
template <class T, class Node, std::size_t... Is, class... Leaves>
bool try_packs(const assignment<T, Node, slots<std::index_sequence<Is...>, Leaves...>>& work,
               iteration& space) {
  constexpr int lanes = lanes_for<T, Leaves...>;
  const void* const addresses[] = {work.out, address_of(item_at<Is>(work.leaves))...};
  if (!moves_in_packs(space, bytes_of_tracks<T, Leaves...>.of, addresses, lanes)) return false;
  if (space.rank() == 1) {
    launch_packs<lanes, 1>(work, space);
    return true;
  }
  // Packs of one element gain nothing on tiles, and in very short rows they lose.
  if constexpr (lanes > 1) {
    if (lanes >= most_tile_items || space.extent(0) >= warp_size) {
      space.pad_to(fast_rank);
      launch_packs<lanes, fast_rank>(work, space);
      return true;
    }
  }
  return false;
}

/// Launches `plan` unless it has too many threads.
template <class Traversal, int Blocks = 0, class Assignment, class... More>
WEFT_BOOKKEEPING bool try_tiles(const Assignment& work, const iteration& space,
                                const tile_plan& plan, More... more) {
  if (plan.thread_count > launch_limit) return false;
  launch_tiles<Blocks>(divide_up(plan.thread_count, block_threads),
                       Traversal{work, {space, plan}, more...});
  return true;
}

template <int Items, class Assignment>
WEFT_BOOKKEEPING void launch_sheets(const Assignment& work,
                                    iteration_for<Assignment::tracks>& space, track_bytes bytes) {
  using traversal_type = sheet_traversal<Assignment, Items>;
  const sheet_plan plan = plan_sheets(space, bytes, {Items, traversal_type::most_entries});
  const int64_t blocks = plan.sheets(0) * plan.sheets(1);
  traversal_type traversal(work, space, bytes, plan);
  traversal.is_early = starts_early(blocks);
  launch_kernel<sheet_kernel<traversal_type>, launch_time::early>(blocks, block_threads, traversal);
}

/// The elements that a thread takes, given the bytes of one element of all the leaves, and of the
/// widest leaf or result.
template <class T, class... Leaves>
struct thread_load {
  static constexpr int all = (0 + ... + int{sizeof(typename Leaves::value_type)});
  static constexpr int widest =
      std::max({int{sizeof(T)}, int{sizeof(typename Leaves::value_type)}...});

  /// A sheet has 16 KiB of the widest, while the values fit in 48 registers.
  static constexpr int sheet_items = std::bit_floor(
      static_cast<unsigned>(std::clamp(std::min(64 / widest, 192 / std::max(all, 1)), 1, 16)));

  /// Rolls are short of instructions, which more items share. Four blocks leave a thread 64
  /// registers, which hold the items of a periodic stencil of 7 points.
  static constexpr bool spreads_rolls = (!linear_leaf<Leaves> || ...) &&
                                        (plain_or_rolled_memory<Leaves> && ...) &&
                                        widest == sizeof(double) && all <= 7 * widest;
  static constexpr int tile_items =
      spreads_rolls ? most_tile_items : std::min(lanes_for<T, Leaves...>, most_tile_items);
  static constexpr int tile_blocks = spreads_rolls ? 4 : 0;

  /// Narrow elements leave the registers for more neighbours, which share more of their loads.
  static constexpr int sharing_items = widest <= int{sizeof(float)} ? 8 : most_tile_items;
};

/// Launches a fast traversal of `space`, whose offsets are narrow.
template <class T, class Node, std::size_t... Is, class... Leaves, int Tracks>
WEFT_BOOKKEEPING void launch_fast(
    const assignment<T, Node, slots<std::index_sequence<Is...>, Leaves...>>& work,
    iteration_for<Tracks>& space) {
  using work_type = assignment<T, Node, tuple<Leaves...>>;
  using load = thread_load<T, Leaves...>;
  const track_bytes bytes = bytes_of_tracks<T, Leaves...>.of;
  space.pad_to(1);
  if (space.rank() <= fast_rank) {
    if constexpr ((linear_leaf<Leaves> && ...)) {
      if (try_packs(work, space)) return;
    }
    if constexpr (may_share_loads<Leaves...>) {
      const void* const addresses[] = {item_at<Is>(work.leaves).data...};
      const auto plan = plan_shared_loads(space, bytes, addresses, load::sharing_items);
      using sharing = sharing_traversal<work_type, load::sharing_items>;
      if (plan && try_tiles<sharing>(work, space, *plan)) return;
      if (have_one_offset(space, sizeof...(Leaves)) && !wants_sheets(space, bytes)) {
        const tile_plan tiles = plan_one_offset(space, bytes, most_tile_items);
        if (try_tiles<one_offset_traversal<work_type>>(work, space, tiles, tiles.items)) return;
      }
    }
    if (load::sheet_items < most_tile_items || !wants_sheets(space, bytes)) {
      const tile_plan plan = plan_tiles(space, bytes, load::tile_items);
      using tiles = tile_traversal<work_type, load::tile_items>;
      if (try_tiles<tiles, load::tile_blocks>(work, space, plan)) return;
    }
  }
  launch_sheets<load::sheet_items>(work, space, bytes);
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

  template <bool Fast, class T, class Node, std::size_t... Is, class... Leaves>
  static void run(iteration& whole, T* out, bool /*out_is_read*/, const Node& node,
                  const slots<std::index_sequence<Is...>, Leaves...>& leaves) {
    using assignment = gpu::assignment<T, Node, tuple<Leaves...>>;
    // Offsets into memory are wide only in a huge array, which a few launches cover. Those of a
    // counter or a padded index may be any number.
    constexpr bool always_fast = Fast && (plain_or_rolled_memory<Leaves> && ...);
    const auto launch = [&](const iteration& piece) {
      assignment work{reinterpret_cast<to_cuda_t<T>*>(out + piece.starts()[0]), node, leaves};
      advance_all(work.leaves, piece.starts() + 1);
      if constexpr (Fast) {
        if (always_fast || has_narrow_offsets(piece)) {
          iteration_for<assignment::tracks> reordered;
          reordered.copy_from(piece);
          return gpu::launch_fast(work, reordered);
        }
      }
      if constexpr (!always_fast) gpu::launch_general(work, piece);
    };
    const track_bytes bytes = bytes_of_tracks<T, Leaves...>.of;
    for_each_launch(
        whole, [&](iteration& piece) { with_even_rows(piece, bytes, launch); }, always_fast);
  }
};

}  // namespace weft::detail
