// The traversal of an assignment with deferred reductions. A block copies a tile of rows to shared
// memory, folds them there once for each reduction, and then writes its part of the destination.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include <weft/detail/form/folded.hpp>
#include <weft/kernels/cuda/early_start.cuh>
#include <weft/kernels/cuda/row/fold_sinks.cuh>
#include <weft/kernels/cuda/row/resident_tile.cuh>

namespace weft::detail::gpu {

#ifndef ROW_ITEMS
#define ROW_ITEMS 4
#endif
inline constexpr int resident_items = ROW_ITEMS;

/// A thread's place: its first row of the tile, the rows to its next, and its first column.
struct resident_seat {
  int row;
  int rows_a_turn;
  int member;
  int members;

  __device__ __forceinline__ explicit resident_seat(const resident_grid& grid) {
    const auto thread = static_cast<int>(threadIdx.x);
    members = grid.members;
    member = thread >> grid.adjacent_bits & (members - 1);
    row = (thread >> (grid.adjacent_bits + grid.member_bits) << grid.adjacent_bits) +
          (thread & ((1 << grid.adjacent_bits) - 1));
    rows_a_turn = grid.rows_a_turn;
    // The compiler would work these out again for every step.
    asm("" : "+r"(row), "+r"(member));
  }
};

/// `first + count * step` in one instruction, where the compiler would take two or three.
__device__ __forceinline__ int64_t stepped(int64_t first, int count, int step) {
  asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(first) : "r"(count), "r"(step));
  return first;
}

/// A track along one row.
struct row_cursor {
  int64_t first;
  int across;

  __device__ __forceinline__ row_cursor(const resident_track* tracks, int track, int row)
      : first(stepped(resident_tile::start(track), row, tracks[track].down)),
        across(tracks[track].across) {}

  __device__ __forceinline__ int64_t at(int column) const { return stepped(first, column, across); }
};

/// Reads a leaf along a row. A result is read once, so what follows from it alone is computed once.
template <class Leaf, bool IsResult>
struct row_reader {
  row_cursor cursor;

  __device__ __forceinline__ read_t<Leaf> at(int column) const {
    if constexpr (is_memory_leaf<Leaf>) {
      return *reinterpret_cast<const read_t<Leaf>*>(cursor.at(column));
    } else {
      return cursor.at(column);
    }
  }
};

template <class Leaf>
struct row_reader<Leaf, true> {
  read_t<Leaf> value;

  __device__ __forceinline__ row_reader(row_cursor cursor)
      : value(*reinterpret_cast<const read_t<Leaf>*>(cursor.first)) {}
  __device__ __forceinline__ read_t<Leaf> at(int /*column*/) const { return value; }
};

/// Hands `take` the values of `node` at a thread's elements of a row, a few at a time.
template <class Node, class... Folded, std::size_t... Is, class... Leaves, class Take>
__device__ __forceinline__ void walk_row(const Node& node, type_list<Folded...>,
                                         const slots<std::index_sequence<Is...>, Leaves...>*,
                                         [[maybe_unused]] const resident_track* tracks,
                                         [[maybe_unused]] int first, [[maybe_unused]] int row,
                                         const resident_seat& seat, int columns, const Take& take) {
  [[maybe_unused]] tuple<row_reader<Leaves, !std::is_void_v<Folded>>...> readers{
      {{row_cursor(tracks, first + 1 + int{Is}, row)}}...};
  int column = seat.member;
  const auto take_next = [&]<int Count>(std::integral_constant<int, Count>) {
    int places[Count];
    tuple<read_t<Leaves>...> inputs[Count];
    to_cuda_t<typename Node::value_type> values[Count];
#pragma unroll
    for (int item = 0; item < Count; ++item, column += seat.members) {
      places[item] = column;
      inputs[item] = {{item_at<Is>(readers).at(column)}...};
    }
#pragma unroll
    for (int item = 0; item < Count; ++item) values[item] = walker<Node, 0>::at(node, inputs[item]);
    take(values, places);
  };
  const int last_whole = columns - (resident_items - 1) * seat.members;
#pragma unroll 1
  while (column < last_whole) take_next(std::integral_constant<int, resident_items>{});
#pragma unroll 1
  while (column < columns) take_next(std::integral_constant<int, 1>{});
}

/// The steps of one kind. They are bytes, since a user's functor may have no default constructor.
template <class Kind>
struct resident_steps {
  using sink_type = typename Kind::sink_type;

  int count;
  int numbers[Kind::most];
  int tracks[Kind::most];
  alignas(sink_type) std::byte sinks[Kind::most][sizeof(sink_type)];
};

template <class T, class Node, class Leaves, class Kinds>
struct resident_traversal;

template <class T, class Node, class Leaves, std::size_t... Ks, class... Kinds>
struct resident_traversal<T, Node, Leaves, slots<std::index_sequence<Ks...>, Kinds...>> {
  static constexpr int most_tracks = row_tracks<Node>;
  static constexpr int most_copies = std::min(most_tracks / 2 + 1, 8);

  resident_traversal(const row_job& job, const resident_shape& shape, const Node& functor)
      : node(functor) {
    resident_planner(job, shape, grid, tracks, copies).run();
    for (std::size_t number = 0; number < job.steps.size(); ++number) {
      const row_step& step = job.steps[number];
      const auto add = [&](auto& list) {
        list.numbers[list.count] = static_cast<int>(number);
        list.tracks[list.count] = step.track;
        std::memcpy(list.sinks[list.count++], step.sink, sizeof(list.sinks[0]));
      };
      ((step.kind == int{Ks} ? add(item_at<Ks>(steps)) : void()), ...);
    }
  }

  __device__ __forceinline__ void run() const {
    const resident_tile tile(grid, tracks);
    const resident_seat seat(grid);
    if (is_early) await_earlier_kernels<sizeof(*this)>(this);
#pragma unroll 1
    for (int k = 0; k < grid.loads; ++k) tile.move<true>(copies[k], tracks[copies[k].track].held);
    // No block may write to another's memory before that has started.
    if (grid.cluster.divisor() > 1) meet_cluster();
    await_copies();
    __syncthreads();
    (fold_all(item_at<Ks>(steps), tile, seat), ...);
    store(tile, seat);
    if (grid.holds_out) {
      __syncthreads();
      tile.move<false>(copies[grid.loads], tracks[0].held);
    }
  }

  template <class Kind>
  __device__ __forceinline__ void fold_all(const resident_steps<Kind>& list,
                                           const resident_tile& tile,
                                           const resident_seat& seat) const {
#pragma unroll 1
    for (int own = 0; own < Kind::most && own < list.count; ++own) {
      const auto& sink = *reinterpret_cast<const typename Kind::sink_type*>(list.sinks[own]);
      fold_in_warps<Kind>(sink.node, sink.fold, list.tracks[own], tile, seat);
      __syncthreads();
      finish(sink.fold, list.tracks[own], list.numbers[own], tile);
      __syncthreads();
    }
  }

  /// Leaves the state of each warp's part of each row in shared memory.
  template <class Kind, class Operand, class Fold>
  __device__ __forceinline__ void fold_in_warps(const Operand& operand, const Fold& fold, int track,
                                                const resident_tile& tile,
                                                const resident_seat& seat) const {
    using state = typename Fold::state;
    auto* const states = reinterpret_cast<state*>(block_memory() + grid.warp_states);
    const int part_bits = grid.part_bits;
#pragma unroll 1
    for (int first = 0; first < tile.rows; first += seat.rows_a_turn) {
      const int row = first + seat.row;
      state total = fold.identity;
      if (row < tile.rows) {
        [[maybe_unused]] row_cursor position(tracks, track + Kind::tracks - 1, row);
        gpu::walk_row(operand, typename folds_in<Operand>::inputs{},
                      static_cast<const typename Kind::form_type::leaves_type*>(nullptr), tracks,
                      track, row, seat, tile.columns,
                      [&]<class Value, int Count>(const Value(&values)[Count], const int* places) {
                        state terms[Count];
#pragma unroll
                        for (int item = 0; item < Count; ++item) {
                          if constexpr (Fold::positional) {
                            terms[item] = {values[item], position.at(places[item])};
                          } else {
                            terms[item] = convert<state>(values[item]);
                          }
                        }
                        total = gpu::combine(fold, total, tree<0, Count>(fold, terms));
                      });
      }
#pragma unroll
      for (int bit = 0; 1 << bit < warp_size; ++bit) {
        if (bit == part_bits) break;
        total =
            gpu::combine(fold, total, gpu::shuffle_down(total, 1U << bit << grid.adjacent_bits));
      }
      if (row < tile.rows && (seat.member & ((1 << part_bits) - 1)) == 0) {
        states[(seat.member >> part_bits) * grid.rows + row] = total;
      }
    }
  }

  /// One thread for each row combines its states, and leaves the result for the later steps.
  template <class Fold>
  __device__ __forceinline__ void finish(const Fold& fold, int track, int number,
                                         const resident_tile& tile) const {
    using state = typename Fold::state;
    using result = to_cuda_t<typename Fold::result_type>;
    const auto* states = reinterpret_cast<const state*>(block_memory() + grid.warp_states);
    int parts = grid.parts;
    const auto total_of = [&](int row) {
      state total = states[row];
#pragma unroll 1
      for (int part = 1; part < parts; ++part) {
        total = gpu::combine(fold, total, states[part * grid.rows + row]);
      }
      return total;
    };
    const auto thread = static_cast<int>(threadIdx.x), threads = static_cast<int>(blockDim.x);
    if (const auto blocks = static_cast<int>(grid.cluster.divisor()); blocks > 1) {
      auto* const letters = reinterpret_cast<state*>(block_memory() + grid.block_states +
                                                     number * grid.block_states_pitch);
#pragma unroll 1
      for (auto next = threadIdx.x; next < static_cast<unsigned>(blocks * tile.rows);
           next += blockDim.x) {
        std::uint32_t row = next;
        const auto to = static_cast<int>(grid.cluster.take_digit(row));
        *gpu::in_block(letters + tile.block * grid.rows + row, to) =
            total_of(static_cast<int>(row));
      }
      sync_cluster();
      states = letters;
      parts = blocks;
    }
    auto* const results = reinterpret_cast<result*>(block_memory() + tracks[track].held);
#pragma unroll 1
    for (int row = thread; row < tile.rows; row += threads) {
      const state total = total_of(row);
      results[row] = convert<result>(fold.finish(total));
      if constexpr (leaves_rest<Fold>) results[grid.rows + row] = convert<result>(fold.rest(total));
    }
  }

  __device__ __forceinline__ void store(const resident_tile& tile,
                                        const resident_seat& seat) const {
    const int columns = grid.fills_rows ? tile.columns : int{tile.block == 0};
#pragma unroll 1
    for (int row = seat.row; row < tile.rows; row += seat.rows_a_turn) {
      row_cursor out(tracks, 0, row);
      gpu::walk_row(node, typename folds_in<Node>::inputs{}, static_cast<const Leaves*>(nullptr),
                    tracks, 0, row, seat, columns,
                    [&]<class Value, int Count>(const Value(&values)[Count], const int* places) {
#pragma unroll
                      for (int item = 0; item < Count; ++item) {
                        *reinterpret_cast<to_cuda_t<T>*>(out.at(places[item])) =
                            convert<to_cuda_t<T>>(values[item]);
                      }
                    });
    }
  }

  template <int From, int Count, class Fold, class State>
  static __device__ __forceinline__ State tree(const Fold& fold, const State* states) {
    if constexpr (Count == 1) {
      return states[From];
    } else {
      return gpu::combine(fold, tree<From, Count / 2>(fold, states),
                          tree<From + Count / 2, Count / 2>(fold, states));
    }
  }

  resident_grid grid;
  bool is_early = false;
  Node node;
  tuple<resident_steps<Kinds>...> steps{};
  resident_copy copies[most_copies];
  resident_track tracks[most_tracks];
};

template <class Traversal>
__global__ void __launch_bounds__(1024)
    resident_kernel(const __grid_constant__ Traversal traversal) {
  traversal.run();
}

}  // namespace weft::detail::gpu
