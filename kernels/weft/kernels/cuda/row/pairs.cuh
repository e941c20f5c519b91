// The traversal of a sum over pairs, whose operands are all broadcast. Such a pass waits for
// instructions and not for memory, so a thread spends as few as it can on finding its operands.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/kernels/cuda/row/fold.cuh>
#include <weft/kernels/cuda/row/pair_plan.hpp>

namespace weft::detail::gpu {

/// Whether a kernel for pairs is compiled for a pass. Each leaf takes a bit of one word.
template <class Pass>
inline constexpr bool may_have_pairs =
    Pass::is_linear && !Pass::stores && track_count<typename Pass::leaves_type> > 1 &&
    track_count<typename Pass::leaves_type> <= 32;

/// One stage of a leaf's values, in shared memory.
template <class T, int Columns>
struct stage_of {
  alignas(T) std::byte bytes[Columns * sizeof(T)];

  __device__ __forceinline__ T& operator[](int column) {
    return reinterpret_cast<T*>(bytes)[column];
  }
};

template <class Pass, class Leaves = typename Pass::leaves_type>
struct pair_traversal;

/// Follows a `pair_plan`. A leaf that is constant along the columns is read once, into a register.
/// The others are the same for all lines, so the block reads them together, into shared memory.
template <class Pass, std::size_t... Is, class... Leaves>
struct pair_traversal<Pass, slots<std::index_sequence<Is...>, Leaves...>> {
  static constexpr int tracks = Pass::tracks;
  using states = typename Pass::states;
  /// The columns that a stage can hold.
  static constexpr int room =
      power_of_two_within(tuning::pairs::stage_bytes / (0 + ... + int{sizeof(read_t<Leaves>)}),
                          warp_size, block_threads);

  pair_traversal(const Pass& planned, const iteration& space, const pair_plan& plan,
                 const handover& given)
      : work(planned),
        relay(given),
        line_tiles(plan.line_tiles),
        planes(plan.planes),
        parts(plan.parts),
        results(static_cast<std::uint32_t>(kept_count(space))),
        members(static_cast<int>(plan.members)),
        member_bits(std::countr_zero(static_cast<std::uint64_t>(plan.members))),
        stage(static_cast<int>(plan.stage)),
        columns_a_part(static_cast<int>(plan.columns_a_part)),
        reduced_end(plan.reduced_end),
        rank(space.rank()),
        keeps_lines(!is_reduced(space, 1)),
        is_early(starts_early(plan.tiles * plan.splits)),
        axes(space) {
    ((moving |= std::uint32_t{space.strides(0)[1 + Is] != 0} << Is), ...);
  }

  /// A thread's place.
  struct place {
    int member;
    std::uint32_t line, plane, split, part;
    /// The index along the other reduced axes.
    std::uint32_t repeat;
  };

  __device__ __forceinline__ place locate() const {
    place mine;
    std::uint32_t rest = blockIdx.x;
    std::uint32_t tile = keeps_lines ? line_tiles.take_digit(rest) : 0;
    mine.plane = planes.take_digit(rest);
    mine.split = rest;
    if (!keeps_lines) tile = line_tiles.take_digit(rest);
    mine.part = parts.take_digit(rest);
    mine.repeat = rest;
    mine.line = tile * (block_threads >> member_bits) + (threadIdx.x >> member_bits);
    mine.member = static_cast<int>(threadIdx.x) & (members - 1);
    return mine;
  }

  __device__ __forceinline__ void run() const {
    const place mine = locate();
    const std::uint32_t lines = axes.extent(1);
    const bool has_line = mine.line < lines;
    int at[tracks] = {};
    axes.move(at, mine.plane, reduced_end, rank);
    axes.move(at, mine.repeat, 2, reduced_end);
    axes.step(at, static_cast<int>(min(mine.line, lines - 1)), 1);
    const states total = add_up(at, mine, has_line);

    const int64_t offset = at[0] + (relay.letters == nullptr ? int64_t{mine.split} * results : 0);
    const membership among = keeps_lines ? membership{static_cast<std::uint32_t>(mine.member),
                                                      static_cast<std::uint32_t>(members), 1}
                                         : membership{threadIdx.x, block_threads, 1};
    const std::uint32_t result = keeps_lines ? mine.plane * lines + mine.line : mine.plane;
    work.template finish<members_are::planned>(
        total, {among, has_line || !keeps_lines, result, mine.split, offset, at}, relay);
  }

  __device__ __forceinline__ states add_up(const int* at, const place& mine, bool has_line) const {
    __shared__ tuple<stage_of<read_t<Leaves>, room>...> staged;
    const int* const across = axes.strides(0);
    const auto thread = static_cast<int>(threadIdx.x);
    int first = static_cast<int>(mine.part) * columns_a_part;
    int left = min(columns_a_part, static_cast<int>(axes.extent(0)) - first);
    const auto read = [&](int count) -> typename Pass::values {
      int here[tracks];
#pragma unroll
      for (int track = 0; track < tracks; ++track) here[track] = at[track];
      axes.step(here, first + min(thread, count - 1), 0);
      return gpu::read_all(work.leaves, here + 1);
    };
    states total = work.identity();
#pragma unroll 1
    for (;;) {
      const int count = min(left, stage);
      typename Pass::values now[] = {read(count)};
      if (thread < room) ((item_at<Is>(staged)[thread] = item_at<Is>(now[0])), ...);
      __syncthreads();
      states recent = work.identity();
#pragma unroll 1
      for (int column = has_line ? mine.member : count; column < count; column += members) {
        (((moving >> Is & 1U) != 0 ? void(item_at<Is>(now[0]) = item_at<Is>(staged)[column])
                                   : void()),
         ...);
        int here[tracks];
#pragma unroll
        for (int track = 0; track < tracks; ++track) here[track] = at[track];
        axes.step(here, first + column, 0);
        recent = work.combine(recent, work.take(now, here, across, {1, 1, false}));
      }
      total = work.combine(total, recent);
      if ((left -= count) == 0) return total;
      first += count;
      __syncthreads();
    }
  }

  Pass work;
  handover relay;
  fast_divisor line_tiles;
  fast_divisor planes;
  fast_divisor parts;
  std::uint32_t results;
  /// A bit for each leaf that moves along the columns.
  std::uint32_t moving = 0;
  int members;
  int member_bits;
  int stage;
  int columns_a_part;
  int reduced_end;
  int rank;
  bool keeps_lines;
  bool is_early;
  axis_table<tracks> axes;
};

}  // namespace weft::detail::gpu
