// The traversal of a pass with windows, under a plan of `plan_patches`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/kernels/cuda/early_start.cuh>
#include <weft/kernels/cuda/point/tile_map.cuh>
#include <weft/kernels/cuda/window/plan.hpp>
#include <weft/kernels/cuda/window/read.cuh>

namespace weft::detail::gpu {

struct no_wait {
  __device__ __forceinline__ void operator()() const {}
};

template <int Tracks, class Leaves>
struct patch_map;

template <int Tracks, std::size_t... Is, class... Leaves>
struct patch_map<Tracks, slots<std::index_sequence<Is...>, Leaves...>> : tile_map<Tracks> {
  using leaves_type = tuple<Leaves...>;
  static constexpr int depth = patch_shape<leaves_type>::depth;
  static constexpr int rows = patch_shape<leaves_type>::rows;

  patch_map(const iteration& space, const tile_plan& plan)
      : tile_map<Tracks>(space, plan), has_patches(plan.has_patches) {}

  /// `track` at the point that is `row` and `item` on from `first`.
  __device__ __forceinline__ int moved(const int* first, int track, int row, int item) const {
    return first[track] + row * static_cast<int>(this->strides[1][track]) +
           item * this->steps[track];
  }

  /// Calls `take(values, first)` on each of the thread's whole patches, and then on each point that
  /// is left, as a patch of one. `values[row][item]` has those of the leaves. It calls `await()`
  /// before it touches memory.
  template <class Take, class Await = no_wait>
  __device__ __forceinline__ void visit(std::uint32_t thread, const leaves_type& leaves,
                                        const Take& take, const Await& await = {}) const {
    const int own_rows = has_patches ? rows : 1;
    auto at = this->locate(thread, static_cast<std::uint32_t>(own_rows));
    if (at.left <= 0) return;
    // In more than one dimension the items are adjacent, or else there is one.
    int items =
        min(this->items,
            patch_shape<leaves_type>::all.rank > 1 ? at.left : 1 + (at.left - 1) / this->item_step);
    const int turns = has_patches && (rows == 1 || at.rows_left >= rows) ? items / depth : 0;
    const bool is_inside =
        turns > 0 && (is_interior<Is>(item_at<Is>(leaves), at.first, turns * depth) && ...);
    // A warp that parted here would go both ways in turn.
    const bool all_inside = __all_sync(__activemask(), is_inside);
    await();
    if (all_inside) {
      take_patches<known::interior>(at.first, turns, leaves, take);
      items -= turns * depth;
    } else if constexpr (depth > 1) {
      take_patches<known::narrow>(at.first, turns, leaves, take);
      items -= turns * depth;
    }
    const int rows_here = rows == 1 ? 1 : min(own_rows, at.rows_left);
#pragma unroll 1
    for (int point = 0; point < items * rows_here; ++point) {
      int here[room_for(Tracks)];
#pragma unroll
      for (int track = 0; track < Tracks; ++track) {
        here[track] = rows_here == 1 ? moved(at.first, track, 0, point)
                                     : moved(at.first, track, point % rows, point / rows);
      }
      const tuple<decltype(read_point<known::narrow, Is>(&item_at<Is>(leaves), here, 0, 0))...>
          one[1][1] = {{{{read_point<known::narrow, Is>(&item_at<Is>(leaves), here, 0, 0)}...}}};
      hold_loads();
      take(one, here);
      if constexpr (depth == 1) break;
    }
  }

  bool has_patches;

 private:
  static_assert(rows <= 2, "a thread has all its rows, or one");

  template <std::size_t I>
  static constexpr int track_of = 1 + start_of<I, Leaves::tracks...>;

  /// Whether no point of so many `items` needs a rule in `leaf`.
  template <std::size_t I, class Leaf>
  __device__ __forceinline__ bool is_interior([[maybe_unused]] const Leaf& leaf,
                                              [[maybe_unused]] const int* first,
                                              [[maybe_unused]] int items) const {
    bool is_inside = true;
    if constexpr (is_window_leaf<Leaf>) {
      const auto place = window_place<Leaf, known::narrow>::of(leaf, first + track_of<I>);
#pragma unroll
      for (int axis = 0; axis < Leaf::rank; ++axis) {
        if (Leaf::radius(axis) == 0) continue;
        const int more = axis == 0   ? (items - 1) * this->steps[track_of<I>]
                         : axis == 1 ? rows - 1
                                     : 0;
        is_inside &= place.room[axis][0] >= Leaf::radius(axis);
        is_inside &= place.room[axis][1] >= Leaf::radius(axis) + more;
      }
    }
    return is_inside;
  }

  /// What the points of a patch share of a leaf: for a window of several axes, its place at the
  /// first. The others are hops from that, so the compiler sees which neighbours are the same.
  template <known Known, std::size_t I, class Leaf>
  static __device__ __forceinline__ auto corner_of(const Leaf& leaf,
                                                   [[maybe_unused]] const int* first) {
    if constexpr (traits_of<Leaf>.rank > 1) {
      return window_place<Leaf, Known>::of(leaf, first + track_of<I>);
    } else {
      return &leaf;
    }
  }

  /// `place`, with its star loaded where that pays.
  template <class Leaf, known Known>
  static __device__ __forceinline__ auto prepared(const window_place<Leaf, Known>& place) {
    if constexpr (patch_shape<leaves_type>::loads_early &&
                  is_memory_leaf<decltype(Leaf::source.leaf)>) {
      return loaded_place<Leaf, Known>(place);
    } else {
      return place;
    }
  }

  template <known Known, std::size_t I, class Leaf>
  __device__ __forceinline__ auto read_point(const Leaf* leaf, const int* first, int row,
                                             int item) const {
    int here[room_for(Leaf::tracks)];
#pragma unroll
    for (int track = 0; track < Leaf::tracks; ++track) {
      here[track] = moved(first, track_of<I> + track, row, item);
    }
    if constexpr (is_window_leaf<Leaf>) {
      return prepared(window_place<Leaf, Known>::of(*leaf, here));
    } else {
      return gpu::read(*leaf, here);
    }
  }

  template <known Known, std::size_t I, class Leaf>
  static __device__ __forceinline__ auto read_point(const window_place<Leaf, Known>& corner,
                                                    const int* /*first*/, int row, int item) {
    return prepared(corner.after(item, row));
  }

  /// Keeps the compiler from putting off each early load until its value is needed.
  static __device__ __forceinline__ void hold_loads() {
    if constexpr (patch_shape<leaves_type>::loads_early) asm volatile("" ::: "memory");
  }

  /// Asks for the planes that the next patch adds.
  template <class Corner>
  static __device__ __forceinline__ void fetch_next([[maybe_unused]] const Corner& corner) {
    if constexpr (!std::is_pointer_v<Corner>) {
#pragma unroll
      for (int point = 0; point < rows * depth; ++point) {
        corner.after(depth + point / rows, point % rows).fetch_ahead();
      }
    }
  }

  /// Leaves `first` after the last patch.
  template <known Known, class Take>
  __device__ __forceinline__ void take_patches(int* first, int turns, const leaves_type& leaves,
                                               const Take& take) const {
    constexpr bool may_turn = patch_shape<leaves_type>::may_turn;
#pragma unroll 1
    for (; turns > 0; turns = may_turn ? turns - 1 : 0) {
      const tuple<decltype(corner_of<Known, Is>(item_at<Is>(leaves), first))...> corners{
          {corner_of<Known, Is>(item_at<Is>(leaves), first)}...};
      if (may_turn && turns > 1) (fetch_next(item_at<Is>(corners)), ...);
      tuple<decltype(read_point<Known, Is>(item_at<Is>(corners), first, 0, 0))...>
          patch[room_for(rows)][room_for(depth)];
#pragma unroll
      for (int point = 0; point < rows * depth; ++point) {
        const int row = point % rows;
        const int item = point / rows;
        patch[row][item] = {{read_point<Known, Is>(item_at<Is>(corners), first, row, item)}...};
      }
      hold_loads();
      take(patch, first);
#pragma unroll
      for (int track = 0; track < Tracks; ++track)
        first[track] = wrapped_sum(first[track], this->steps[track]);
    }
  }

  /// After a thread's last patch its offsets are not used, and may pass 31 bits.
  static __device__ __forceinline__ int wrapped_sum(int first, int step) {
    return static_cast<int>(static_cast<unsigned>(first) + depth * static_cast<unsigned>(step));
  }
};

/// All the results of a patch are computed before any is stored, since a store would keep later
/// points from sharing the loads of earlier ones.
template <class Assignment, class Leaves>
struct patch_traversal {
  template <class Await>
  __device__ __forceinline__ void operator()(std::uint32_t thread, const Await& await) const {
    map.visit(
        thread, work.leaves,
        [&]<class Values, std::size_t Rows, std::size_t Items>(const Values(&values)[Rows][Items],
                                                               const int* first) {
          typename Assignment::result_type results[Rows * Items];
#pragma unroll
          for (int k = 0; k < int{Rows * Items}; ++k) {
            results[k] = work.compute(values[k % int{Rows}][k / int{Rows}]);
          }
#pragma unroll
          for (int k = 0; k < int{Rows * Items}; ++k) {
            work.store(results[k], [&](int track) {
              return map.moved(first, track, k % int{Rows}, k / int{Rows});
            });
          }
        },
        await);
  }

  Assignment work;
  patch_map<Assignment::tracks, Leaves> map;
};

/// A thread finds its place while the kernel before this one still runs.
template <class Traversal>
__global__ void __launch_bounds__(block_threads)
    patch_kernel(const __grid_constant__ awaiting<Traversal> launched) {
  launched.traversal(blockIdx.x * block_threads + threadIdx.x, [&] { launched.await(); });
}

}  // namespace weft::detail::gpu
