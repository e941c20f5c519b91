// The traversal of any rank, and of operands that cross the destination. A block unravels the
// columns and the rows of its sheet once, into tables, and an element's offset is two entries' sum.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/kernels/cuda/assignment.cuh>
#include <weft/kernels/cuda/early_start.cuh>
#include <weft/kernels/cuda/transpose/plan.hpp>

namespace weft::detail::gpu {

/// A thread's elements in a sheet: they share one entry of the tables, and step through others.
struct sheet_walk {
  std::uint32_t fixed;
  std::uint32_t first;
  std::uint32_t step;
  std::uint32_t end;

  __device__ __forceinline__ std::uint32_t entry(int item) const {
    return first + static_cast<std::uint32_t>(item) * step;
  }
  __device__ __forceinline__ bool has(int item) const { return entry(item) < end; }
};

template <class T, int Items>
struct item_values {
  T of[room_for(Items)];
};

template <class Assignment, int Items>
struct sheet_traversal;

/// Follows a `sheet_plan`. The tables have the columns' entries, then the rows'.
template <class Outs, class Node, std::size_t... Is, class... Leaves, int Items>
struct sheet_traversal<assignment<Outs, Node, slots<std::index_sequence<Is...>, Leaves...>>,
                       Items> {
  using work_type = assignment<Outs, Node, tuple<Leaves...>>;
  static constexpr int tracks = work_type::tracks;
  static constexpr int most_entries =
      std::min(2 * block_threads, tuning::sheets::table_bytes / (tracks * int{sizeof(int)}));
  /// Rows are padded to an odd length, which spreads a column over the banks.
  static constexpr std::size_t turning_bytes =
      block_threads * (Items + 1) *
      std::max({sizeof(char), sizeof(typename Leaves::value_type)...});
  using tables_type = int[room_for(tracks)][room_for(most_entries)];

  sheet_traversal(const work_type& assigned, const iteration& space,
                  [[maybe_unused]] track_bytes bytes, const sheet_plan& plan)
      : work(assigned),
        axis_ends{0, plan.first_row_axis, space.rank()},
        turned{plan.can_turn && repays_turning(space, plan, start_of<Is + 1, Leaves::tracks...>,
                                               bytes[start_of<Is + 1, Leaves::tracks...>])...},
        rows_first(plan.rows_first),
        first_sheets(plan.sheets(int{plan.rows_first})) {
    for (int side = 0; side < 2; ++side) {
      sizes[side] = fast_divisor(plan.sizes[side]);
      totals[side] = static_cast<std::uint32_t>(plan.totals[side]);
      steps[side] = static_cast<std::uint32_t>(block_threads / plan.sizes[side]);
    }
    for (int axis = 0; axis < space.rank(); ++axis) {
      extents[axis] = fast_divisor(space.extent(axis));
      for (int track = 0; track < tracks; ++track) {
        strides[axis][track] = static_cast<int>(space.strides(axis)[track]);
      }
    }
  }

  __device__ __forceinline__ void operator()() const {
    __shared__ tables_type tables;
    alignas(alignof(double2)) __shared__ std::byte turning[turning_bytes];

    std::uint32_t slow = blockIdx.x;
    const std::uint32_t fast = first_sheets.take_digit(slow);
    const std::uint32_t width = sizes[0].divisor();
    const std::uint32_t left = (rows_first ? slow : fast) * width;
    const std::uint32_t top = (rows_first ? fast : slow) * sizes[1].divisor();
    const std::uint32_t columns = min(width, totals[0] - left);
    const std::uint32_t rows = min(sizes[1].divisor(), totals[1] - top);
    for (std::uint32_t entry = threadIdx.x; entry < width + rows; entry += block_threads) {
      const bool is_row = entry >= width;
      unravel(is_row ? top + entry - width : left + entry, int{is_row}, tables, entry);
    }
    __syncthreads();

    if (is_early) await_earlier_kernels<sizeof(work)>(&work);
    const sheet_walk across = walk(0, 0, columns, width, rows);
    [[maybe_unused]] const sheet_walk down = walk(1, width, rows, 0, columns);
    [[maybe_unused]] tuple<item_values<to_cuda_t<typename Leaves::value_type>, Items>...> inputs{
        {load<1 + start_of<Is, Leaves::tracks...>>(item_at<Is>(work.leaves), tables,
                                                   turned[Is] ? down : across)}...};
    ((turned[Is] ? turn(item_at<Is>(inputs), turning, down, across) : void()), ...);
#pragma unroll
    for (int item = 0; item < Items; ++item) {
      if (!across.has(item)) break;
      work.store(work.compute(tuple<to_cuda_t<typename Leaves::value_type>...>{
                     {item_at<Is>(inputs).of[item]}...}),
                 [&](int track) {
                   return tables[track][across.fixed] + tables[track][across.entry(item)];
                 });
    }
  }

  /// Enters the offsets of the element at `position` along `side`.
  __device__ __forceinline__ void unravel(std::uint32_t position, int side, tables_type& tables,
                                          std::uint32_t entry) const {
    int at[room_for(tracks)] = {};
#pragma unroll 1
    for (int axis = axis_ends[side]; axis < axis_ends[side + 1]; ++axis) {
      const auto index = static_cast<int>(extents[axis].take_digit(position));
#pragma unroll
      for (int track = 0; track < tracks; ++track) at[track] += index * strides[axis][track];
    }
#pragma unroll
    for (int track = 0; track < tracks; ++track) tables[track][entry] = at[track];
  }

  /// The walk whose warps lie along `side`, which has `count` entries from `first` on.
  __device__ __forceinline__ sheet_walk walk(int side, std::uint32_t first, std::uint32_t count,
                                             std::uint32_t other_first,
                                             std::uint32_t other_count) const {
    std::uint32_t pass = threadIdx.x;
    const std::uint32_t lane = sizes[side].take_digit(pass);
    const bool works = lane < count && pass < steps[side];
    return {works ? first + lane : 0, other_first + pass, steps[side],
            works ? other_first + other_count : 0};
  }

  template <int First, class Leaf>
  static __device__ __forceinline__ auto load(const Leaf& leaf, const tables_type& tables,
                                              const sheet_walk path) {
    item_values<to_cuda_t<typename Leaf::value_type>, Items> values{};
    int fixed[room_for(Leaf::tracks)];
#pragma unroll
    for (int track = 0; track < Leaf::tracks; ++track) {
      fixed[track] = tables[First + track][path.fixed];
    }
#pragma unroll
    for (int item = 0; item < Items; ++item) {
      if (!path.has(item)) continue;
      int at[room_for(Leaf::tracks)];
#pragma unroll
      for (int track = 0; track < Leaf::tracks; ++track) {
        at[track] = fixed[track] + tables[First + track][path.entry(item)];
      }
      values.of[item] = gpu::read<true>(leaf, at);
    }
    return values;
  }

  /// Trades the values of the walk `down` for those of `across`.
  template <class Value>
  __device__ __forceinline__ void turn(item_values<Value, Items>& values, std::byte* room,
                                       const sheet_walk& down, const sheet_walk& across) const {
    auto* const sheet = reinterpret_cast<Value*>(room);
    const std::uint32_t width = sizes[0].divisor();
    const std::uint32_t pitch = width | 1;
    __syncthreads();
#pragma unroll
    for (int item = 0; item < Items; ++item) {
      if (down.has(item)) sheet[(down.fixed - width) * pitch + down.entry(item)] = values.of[item];
    }
    __syncthreads();
#pragma unroll
    for (int item = 0; item < Items; ++item) {
      if (across.has(item)) {
        values.of[item] = sheet[(across.entry(item) - width) * pitch + across.fixed];
      }
    }
  }

  work_type work;
  int axis_ends[3];
  bool turned[room_for(sizeof...(Leaves))];
  bool rows_first;
  fast_divisor first_sheets;
  fast_divisor sizes[2];
  std::uint32_t totals[2];
  /// The lines of a sheet that the threads cover at once, along each side.
  std::uint32_t steps[2];
  fast_divisor extents[max_rank];
  int strides[max_rank][room_for(tracks)] = {};
  bool is_early = false;
};

/// CUB has no form for a block that shares memory.
template <class Traversal>
__global__ void __launch_bounds__(block_threads)
    sheet_kernel(const __grid_constant__ Traversal traversal) {
  traversal();
}

}  // namespace weft::detail::gpu
