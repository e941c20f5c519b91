// The traversal of a pass with folds: reductions along any axes, and fused stores beside them.
//
// A thread takes the same elements whether or not they can be loaded as aligned packs, so
// alignment cannot change a sum.
#pragma once

#include <cstddef>
#include <cstdint>

#include <weft/kernels/cuda/early_start.cuh>
#include <weft/kernels/cuda/row/pass.cuh>

namespace weft::detail::gpu {

/// The axes of an iteration that fits one launch.
template <int Tracks>
class axis_table {
 public:
  /// Most passes have two axes at most, and read none of these last bytes.
  static constexpr std::size_t unused_bytes =
      (max_rank - 2) * (sizeof(fast_divisor) + Tracks * sizeof(int));

  explicit axis_table(const iteration& space) {
    for (int axis = 0; axis < space.rank(); ++axis) {
      axes_[axis].extent = fast_divisor(space.extent(axis));
      for (int track = 0; track < Tracks; ++track) {
        axes_[axis].strides[track] = static_cast<int>(space.strides(axis)[track]);
      }
    }
  }

  WEFT_HD std::uint32_t extent(int axis) const { return axes_[axis].extent.divisor(); }
  WEFT_HD const int* strides(int axis) const { return axes_[axis].strides; }

  /// Adds the offsets of `index` along `axis`.
  __device__ __forceinline__ void step(int* at, int index, int axis) const {
#pragma unroll
    for (int track = 0; track < Tracks; ++track) at[track] += index * axes_[axis].strides[track];
  }

  /// Adds the offsets of `index`, which counts through the axes from `first` up to `last`.
  __device__ __forceinline__ void move(int* at, std::uint32_t index, int first, int last) const {
#pragma unroll 1
    for (int axis = first; axis < last; ++axis) {
      step(at, static_cast<int>(axes_[axis].extent.take_digit(index)), axis);
    }
  }

 private:
  struct axis_steps {
    fast_divisor extent;
    int strides[Tracks];
  };

  axis_steps axes_[max_rank] = {};
};

/// Follows a `fold_plan`. Without a handover, the states of split `s` go `s * results` places
/// further on.
template <class Pass>
struct fold_traversal {
  static constexpr int tracks = Pass::tracks;
  using states = typename Pass::states;

  fold_traversal(const Pass& planned, const iteration& space, const fold_plan& plan, bool in_packs,
                 const handover& given)
      : work(planned),
        relay(given),
        adjacent(plan.adjacent),
        members(plan.members),
        tiles(plan.tiles()),
        packs_a_row(plan.packs_a_row),
        groups(static_cast<std::uint32_t>(plan.groups)),
        results(static_cast<std::uint32_t>(plan.results)),
        packs(static_cast<std::uint32_t>(plan.packs)),
        packs_a_split(static_cast<std::uint32_t>(plan.packs_a_split)),
        columns(static_cast<int>(plan.columns)),
        spread(static_cast<int>(plan.spread)),
        reduced_rank(plan.reduced_rank),
        rank(space.rank()),
        is_packed(in_packs),
        is_short(plan.results_a_thread > 1),
        is_early(starts_early(plan.tiles() * plan.splits)),
        axes(space) {
    for (int track = 0; track < tracks; ++track) {
      across[track] = reduced_rank > 0 ? axes.strides(0)[track] : 0;
      step[track] = across[track] * spread;
    }
  }

  __device__ __forceinline__ void run() const {
    if constexpr (Pass::short_results > 1) {
      if (is_short) return run_short();
    }
    std::uint32_t group = threadIdx.x;
    const std::uint32_t beside = adjacent.take_digit(group);
    const std::uint32_t member = members.take_digit(group);
    std::uint32_t split = blockIdx.x;
    const std::uint32_t result =
        (tiles.take_digit(split) * groups + group) * adjacent.divisor() + beside;
    const bool is_active = group < groups && result < results;

    int base[tracks] = {};
    axes.move(base, is_active ? result : 0, reduced_rank, rank);
    std::uint32_t pack = split * packs_a_split;
    const std::uint32_t end =
        !is_active ? 0 : (packs - pack < packs_a_split ? packs : pack + packs_a_split);
    pack += member;
    states total = work.identity();
#pragma unroll 1
    while (pack < end) {
      states recent = work.identity();
#pragma unroll 1
      for (int round = 0; round < sequential_rounds && pack < end; ++round) {
        recent = work.combine(recent, take_round(base, pack, end));
        pack += Pass::packs * members.divisor();
      }
      total = work.combine(total, recent);
    }
    const int64_t offset = base[0] + (relay.letters == nullptr ? int64_t{split} * results : 0);
    work.template finish<members_are::planned>(
        total,
        {{member, members.divisor(), adjacent.divisor()}, is_active, result, split, offset, base},
        relay);
  }

  /// Takes several results of one pack each, and loads them all before it uses any.
  __device__ __forceinline__ void run_short() const {
    constexpr std::uint32_t items = Pass::short_results;
    const std::uint32_t first = blockIdx.x * items * block_threads + threadIdx.x;
    const pack_place place{columns, 1, false};
    int at[items][tracks] = {};
    typename Pass::values values[items][Pass::lanes];
#pragma unroll
    for (std::uint32_t item = 0; item < items; ++item) {
      axes.move(at[item], min(first + item * block_threads, results - 1), reduced_rank, rank);
    }
#pragma unroll
    for (std::uint32_t item = 0; item < items; ++item) {
      work.read_singly(at[item], step, place, values[item]);
    }
#pragma unroll
    for (std::uint32_t item = 0; item < items; ++item) {
      const states total =
          work.combine(work.identity(), work.take(values[item], at[item], step, place));
      if (first + item * block_threads < results) work.write(total, at[item][0], at[item]);
    }
  }

  /// Loads all the packs of a round before it uses any.
  __device__ __forceinline__ states take_round(const int* base, std::uint32_t first,
                                               std::uint32_t end) const {
    int at[Pass::packs][tracks];
    int left[Pass::packs];
    bool whole = Pass::is_linear && is_packed;
#pragma unroll
    for (int item = 0; item < Pass::packs; ++item) {
      // A pack past the end repeats the first one's loads.
      const std::uint32_t wanted = first + static_cast<std::uint32_t>(item) * members.divisor();
      std::uint32_t index = wanted < end ? wanted : first;
#pragma unroll
      for (int track = 0; track < tracks; ++track) at[item][track] = base[track];
      if (reduced_rank > 1) {
        std::uint32_t row = index;
        index = packs_a_row.take_digit(row);
        axes.move(at[item], row, 1, reduced_rank);
      }
      const std::uint32_t gap = index & static_cast<std::uint32_t>(spread - 1);
      const auto column = static_cast<int>((index - gap) * Pass::lanes + gap);
      left[item] = wanted < end ? columns - column : 0;
      whole = whole && columns - column >= Pass::lanes;
#pragma unroll
      for (int track = 0; track < tracks; ++track) {
        at[item][track] += (column < columns ? column : 0) * across[track];
      }
    }
    typename Pass::values values[Pass::packs][Pass::lanes];
    if (whole) {
#pragma unroll
      for (int item = 0; item < Pass::packs; ++item) work.read_packed(at[item], step, values[item]);
    } else {
#pragma unroll
      for (int item = 0; item < Pass::packs; ++item) {
        work.read_singly(at[item], step, {left[item], spread, false}, values[item]);
      }
    }
    states sum = work.take(values[0], at[0], step, {left[0], spread, whole});
#pragma unroll
    for (int item = 1; item < Pass::packs; ++item) {
      sum = work.combine(sum, work.take(values[item], at[item], step, {left[item], spread, whole}));
    }
    return sum;
  }

  Pass work;
  handover relay;
  fast_divisor adjacent;
  fast_divisor members;
  fast_divisor tiles;
  fast_divisor packs_a_row;
  std::uint32_t groups;
  std::uint32_t results;
  std::uint32_t packs;
  std::uint32_t packs_a_split;
  int columns;
  int spread;
  int reduced_rank;
  int rank;
  bool is_packed;
  bool is_short;
  bool is_early;
  /// From one column to the next, and from one lane to the next.
  int across[tracks];
  int step[tracks];
  axis_table<tracks> axes;
};

/// CUB has no form for this: it reduces one range, or spends a block on each of several.
template <class Traversal>
__global__ void __launch_bounds__(block_threads)
    fold_kernel(const __grid_constant__ Traversal traversal) {
  constexpr std::size_t used = sizeof(Traversal) - decltype(Traversal::axes)::unused_bytes;
  if (traversal.is_early) await_earlier_kernels<used>(&traversal);
  traversal.run();
}

}  // namespace weft::detail::gpu
