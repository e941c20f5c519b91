// The traversal of a sum over pairs, whose operands are all broadcast. Such a pass waits for
// instructions and not for memory, so a thread spends as few as it can on finding its operands.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/kernels/cuda/row/fold.cuh>
#include <weft/kernels/cuda/row/walk_plan.hpp>

namespace weft::detail::gpu {

/// A linear leaf that has been moved on by `steps`.
template <class T>
__device__ __forceinline__ memory_leaf<T> moved_on(memory_leaf<T> leaf, int steps) {
  leaf.data += steps;
  // Otherwise the compiler keeps the offset, and forms the address anew for each load.
  asm("" : "+l"(leaf.data));
  __builtin_assume(__isGlobal(leaf.data));
  return leaf;
}

__device__ __forceinline__ counter_leaf moved_on(counter_leaf leaf, int steps) {
  return {leaf.first + steps};
}

/// Comes first in a `walk_traversal`, which then ends in the axes that it may not use.
struct walk_steps {
  fast_divisor rows;
  int stretch;
  int spread_bits;
  /// A bit for each leaf that moves along the walk.
  std::uint32_t moving = 0;
};

/// Follows a `walk_plan`.
template <class Pass>
struct walk_traversal : walk_steps, fold_traversal<Pass> {
  using states = typename Pass::states;
  using leaf_numbers = indices_below<track_count<typename Pass::leaves_type>>;
  static constexpr int tracks = Pass::tracks;

  walk_traversal(const Pass& planned, const iteration& space, const walk_plan& plan,
                 const handover& given)
      : walk_steps{fast_divisor(plan.rows), static_cast<int>(plan.stretch),
                   std::countr_zero(static_cast<std::uint64_t>(plan.spread))},
        fold_traversal<Pass>(planned, space, plan, false, given) {
    for (std::size_t leaf = 0; leaf < leaf_numbers::size(); ++leaf) {
      moving |= std::uint32_t{this->across[1 + leaf] != 0} << leaf;
    }
  }

  __device__ __forceinline__ void run() const {
    const auto mine = this->find_duty();
    states total = this->work.identity();
#pragma unroll 1
    for (std::uint32_t pack = mine.pack; pack < mine.end; pack += this->members.divisor()) {
      total = this->work.combine(total, walk(mine.result, pack, leaf_numbers{}));
    }
    // Finding the result again leaves the loop more registers.
    int base[tracks] = {};
    this->move(base, mine.result, this->reduced_rank, this->rank);
    this->finish(total, mine, base);
  }

  /// Takes the terms of a pack in turn. A leaf that stands still is read once.
  template <std::size_t... Is>
  __device__ __forceinline__ states walk(std::uint32_t result, std::uint32_t pack,
                                         std::index_sequence<Is...>) const {
    const Pass& work = this->work;
    const int* const step = this->step;
    std::uint32_t part = pack >> spread_bits;
    const std::uint32_t gap = pack - (part << spread_bits);
    const std::uint32_t row = rows.take_digit(part);
    const std::uint32_t first = (part * static_cast<std::uint32_t>(stretch) << spread_bits) + gap;
    states sum = work.identity();
    if (first >= static_cast<std::uint32_t>(this->columns)) return sum;
    const auto column = static_cast<int>(first);
    int at[tracks];
#pragma unroll
    for (int track = 0; track < tracks; ++track) at[track] = column * this->across[track];
    this->move(at, row, 1, this->reduced_rank);
    this->move(at, result, this->reduced_rank, this->rank);

    constexpr int here[] = {0};
    typename Pass::leaves_type leaves{{gpu::moved_on(item_at<Is>(work.leaves), at[1 + Is])}...};
    typename Pass::values now[] = {{{gpu::read(item_at<Is>(leaves), here)}...}};
#pragma unroll 1
    for (int left = min(stretch - 1, (this->columns - 1 - column) >> spread_bits);; --left) {
      sum = work.combine(sum, work.take(now, at, step, {1, 1, false}));
      if (left == 0) return sum;
#pragma unroll
      for (int track = 0; track < tracks; ++track) at[track] += step[track];
      const auto move_on = [&](auto& leaf, auto& value, std::size_t number) {
        if ((moving >> number & 1U) == 0) return;
        leaf = gpu::moved_on(leaf, step[1 + number]);
        value = gpu::read(leaf, here);
      };
      (move_on(item_at<Is>(leaves), item_at<Is>(now[0]), Is), ...);
    }
  }
};

}  // namespace weft::detail::gpu
