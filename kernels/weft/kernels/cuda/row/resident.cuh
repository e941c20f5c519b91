// The traversal of an assignment with deferred reductions. A block copies a tile of rows to shared
// memory, folds them there once for each reduction, and then writes its part of the destination.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include <weft/detail/form/folded.hpp>
#include <weft/kernels/cuda/early_start.cuh>
#include <weft/kernels/cuda/row/cluster.cuh>
#include <weft/kernels/cuda/row/resident_shape.hpp>
#include <weft/kernels/cuda/row/resident_tile.cuh>
#include <weft/kernels/cuda/row/row_folds.cuh>
#include <weft/kernels/repeated_operand.hpp>

namespace weft::detail::gpu {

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

/// A track along one row.
struct row_cursor {
  int64_t first;
  int across;

  __device__ __forceinline__ row_cursor(const resident_track* tracks, int track, int row)
      : first(stepped(resident_tile::start(track), row, tracks[track].down)),
        across(tracks[track].across) {}

  __device__ __forceinline__ int64_t at(int column) const { return stepped(first, column, across); }

  template <class T, class Value, int Count>
  __device__ __forceinline__ void write(const Value (&values)[Count], const int* columns) const {
#pragma unroll
    for (int item = 0; item < Count; ++item) {
      *reinterpret_cast<T*>(at(columns[item])) = convert<T>(values[item]);
    }
  }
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

/// Hands `take` the values of `node` at a thread's elements of a row, a few at a time, and their
/// columns. `track_of` gives the track of each leaf.
template <class Node, class... Folded, std::size_t... Is, class... Leaves, class TrackOf,
          class Take>
__device__ __forceinline__ void walk_row(const Node& node, type_list<Folded...>,
                                         const slots<std::index_sequence<Is...>, Leaves...>*,
                                         [[maybe_unused]] const resident_track* tracks,
                                         [[maybe_unused]] const TrackOf& track_of,
                                         [[maybe_unused]] int row, const resident_seat& seat,
                                         int columns, const Take& take) {
  [[maybe_unused]] const tuple<row_reader<Leaves, !std::is_void_v<Folded>>...> readers{
      {{row_cursor(tracks, track_of(int{Is}), row)}}...};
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
  const int last_whole = columns - (tuning::rows::items - 1) * seat.members;
#pragma unroll 1
  while (column < last_whole) take_next(std::integral_constant<int, tuning::rows::items>{});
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

template <class T, class Node, class Leaves, class Kinds = fold_kinds<Node>>
struct resident_traversal;

template <class T, class Node, class Leaves, std::size_t... Ks, class... Kinds>
struct resident_traversal<T, Node, Leaves, slots<std::index_sequence<Ks...>, Kinds...>> {
  static constexpr int most_tracks = row_tracks<Node>;
  static constexpr int most_copies = std::min(most_tracks / 2 + 1, 8);

  /// A costly operand of the last step that `node` repeats may replace its first leaf in the tile.
  using repeated = repeated_operand<Node, Leaves>;
  static constexpr bool may_keep =
      repeated::may_exist && std::same_as<item_t<std::max(repeated::place, 0), Leaves>,
                                          memory_leaf<typename repeated::value_type>>;

  resident_traversal(const row_job& job, const resident_shape& shape, const Node& functor)
      : is_early(starts_early(blocks_of(job, shape))),
        node(functor),
        rest(repeated::rest_of(functor)) {
    resident_planner(job, shape, grid, tracks, copies).run();
    if constexpr (may_keep) {
      constexpr int own = 1 + repeated::place;
      keeps = job.source(own).is_memory() && tracks[own].held != resident_track::not_held &&
              (job.rows.strides(0)[own] != 0 || grid.rows == 1) &&
              repeated::may_be_kept(job, node, own);
    }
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
    if (grid.cluster.divisor() > 1) {
      if (static_cast<int>(threadIdx.x) < grid.steps) cluster_mail(mail_of(threadIdx.x)).open();
      cluster_mail::meet();
    }
    await_copies();
    __syncthreads();
    (fold_all<Ks>(item_at<Ks>(steps), tile, seat), ...);
    store(tile, seat);
    if (grid.holds_out) {
      __syncthreads();
      tile.move<false>(copies[grid.loads], tracks[0].held);
    }
  }

  __device__ __forceinline__ std::byte* mail_of(int step) const {
    return block_memory() + grid.block_states + step * grid.block_states_pitch;
  }

  template <std::size_t K, class Kind>
  __device__ __forceinline__ void fold_all(const resident_steps<Kind>& list,
                                           const resident_tile& tile,
                                           const resident_seat& seat) const {
#pragma unroll 1
    for (int own = 0; own < Kind::most && own < list.count; ++own) {
      const auto& sink = *reinterpret_cast<const typename Kind::sink_type*>(list.sinks[own]);
      constexpr bool is_last = may_keep && K == repeated::last;
      fold_in_warps<Kind, is_last>(sink, list.tracks[own], keeps && own + 1 == list.count, tile,
                                   seat);
      if (grid.spans_warps) {
        __syncthreads();
        join_warps(sink.fold, list.tracks[own], list.numbers[own], tile);
        __syncthreads();
      } else {
        __syncwarp();
      }
    }
  }

  /// Leaves each row's result in shared memory, or the state of each warp that shares it.
  template <class Kind, bool MayKeep, class Sink>
  __device__ __forceinline__ void fold_in_warps(const Sink& sink, int track,
                                                [[maybe_unused]] bool keeps_values,
                                                const resident_tile& tile,
                                                const resident_seat& seat) const {
    using form = typename Kind::form_type;
    using state = typename Kind::fold_type::state;
    const bool leads = (seat.member & ((1 << grid.part_bits) - 1)) == 0;
#pragma unroll 1
    for (int first = 0; first < tile.rows; first += seat.rows_a_turn) {
      const int row = first + seat.row;
      state total = sink.fold.identity;
      if (row < tile.rows) {
        const row_cursor position(tracks, track + Kind::tracks - 1, row);
        [[maybe_unused]] const row_cursor kept(tracks, track + 1, row);
        gpu::walk_row(
            sink.node, typename folds_in<typename form::node_type>::inputs{},
            static_cast<const typename form::leaves_type*>(nullptr), tracks,
            [&](int leaf) { return track + 1 + leaf; }, row, seat, tile.columns,
            [&]<class Value, int Count>(const Value(&values)[Count], const int* places) {
              if constexpr (MayKeep) {
                if (keeps_values) kept.write<Value>(values, places);
              }
              total = gpu::absorb(sink.fold, total, values,
                                  [&](int item) { return position.at(places[item]); });
            });
      }
      total = gpu::share_total(sink.fold, total, grid.part_bits, grid.adjacent_bits);
      if (row >= tile.rows || !leads) continue;
      if (grid.spans_warps) {
        warp_states<state>()[(seat.member >> grid.part_bits) * grid.rows + row].value = total;
      } else {
        finish(sink.fold, total, track, row);
      }
    }
  }

  template <class State>
  struct alignas(alignof(State) > sizeof(int) ? alignof(State) : sizeof(int)) letter {
    State value;
  };

  template <class State>
  __device__ __forceinline__ letter<State>* warp_states() const {
    return reinterpret_cast<letter<State>*>(block_memory() + grid.warp_states);
  }

  /// One thread for each row combines the states of its warps, and then those of the blocks.
  template <class Fold>
  __device__ __forceinline__ void join_warps(const Fold& fold, int track, int number,
                                             const resident_tile& tile) const {
    using state = typename Fold::state;
    const letter<state>* states = warp_states<state>();
    int parts = grid.parts;
    const auto total_of = [&](int row) {
      state total = states[row].value;
#pragma unroll 1
      for (int part = 1; part < parts; ++part) {
        total = gpu::join(fold, total, states[part * grid.rows + row].value);
      }
      return total;
    };
    const auto thread = static_cast<int>(threadIdx.x), threads = static_cast<int>(blockDim.x);
    if (const auto blocks = static_cast<int>(grid.cluster.divisor()); blocks > 1) {
      const cluster_mail box(mail_of(number));
      auto* const letters = reinterpret_cast<letter<state>*>(mail_of(number) + chunk_bytes);
#pragma unroll 1
      for (int next = thread; next < blocks * tile.rows; next += threads) {
        auto row = static_cast<std::uint32_t>(next);
        const std::uint32_t to = grid.cluster.take_digit(row);
        box.post({total_of(static_cast<int>(row))}, letters + tile.block * grid.rows + row, to);
      }
      if (thread < tile.rows) box.await(blocks * tile.rows * sizeof(letter<state>));
      states = letters;
      parts = blocks;
    }
#pragma unroll 1
    for (int row = thread; row < tile.rows; row += threads) finish(fold, total_of(row), track, row);
  }

  template <class Fold, class State>
  __device__ __forceinline__ void finish(const Fold& fold, State total, int track, int row) const {
    using result = to_cuda_t<typename Fold::result_type>;
    auto* const results = reinterpret_cast<result*>(block_memory() + tracks[track].held);
    results[row] = convert<result>(fold.finish(total));
    if constexpr (leaves_rest<Fold>) results[grid.rows + row] = convert<result>(fold.rest(total));
  }

  __device__ __forceinline__ void store(const resident_tile& tile,
                                        const resident_seat& seat) const {
    const int columns = grid.fills_rows ? tile.columns : int{tile.block == 0};
    const auto write = [&]<class Functor>(const Functor& functor, const auto* leaves,
                                          const auto& track_of) {
#pragma unroll 1
      for (int row = seat.row; row < tile.rows; row += seat.rows_a_turn) {
        const row_cursor out(tracks, 0, row);
        gpu::walk_row(functor, typename folds_in<Functor>::inputs{}, leaves, tracks, track_of, row,
                      seat, columns, [&](const auto& values, const int* places) {
                        out.write<to_cuda_t<T>>(values, places);
                      });
      }
    };
    if constexpr (may_keep) {
      if (keeps) {
        return write(rest, static_cast<const typename repeated::rest_leaves*>(nullptr),
                     [](int leaf) { return 1 + repeated::input_for(leaf); });
      }
    }
    write(node, static_cast<const Leaves*>(nullptr), [](int leaf) { return 1 + leaf; });
  }

  resident_grid grid;
  bool is_early;
  bool keeps = false;
  Node node;
  decltype(repeated::rest_of(std::declval<const Node&>())) rest;
  tuple<resident_steps<Kinds>...> steps{};
  resident_copy copies[most_copies];
  resident_track tracks[most_tracks];
};

template <class Traversal>
__global__ void __launch_bounds__(tuning::rows::most_threads, 1)
    resident_kernel(const __grid_constant__ Traversal traversal) {
  traversal.run();
}

}  // namespace weft::detail::gpu
