// What a thread does with its values for each kind of sink, and how a block combines its states.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <cub/block/block_reduce.cuh>

#include <weft/detail/form/sinks.hpp>
#include <weft/kernels/cuda/point/packs.cuh>
#include <weft/kernels/cuda/row/plan.hpp>
#include <weft/kernels/fold_backend.hpp>

namespace weft::detail::gpu {

inline constexpr unsigned whole_warp = ~0U;

/// A pack in a row: lane `i` is `i * spread` columns on, and counts if that is under `left`.
struct pack_place {
  int left;
  int spread;
  /// The pack is whole and aligned.
  bool is_packed;
  __device__ __forceinline__ bool has(int lane) const { return lane * spread < left; }
};

/// A thread's place among those that share its result.
struct membership {
  std::uint32_t member;
  std::uint32_t members;
  /// The threads from one member to the next.
  std::uint32_t distance;
};

template <class Fold, class State>
__device__ __forceinline__ State combine(const Fold& fold, State a, State b) {
  if constexpr (is_user_function<decltype(fold.op)>) {
    static_assert(
        !std::is_pointer_v<decltype(fold.op.function)>,
        "weft: a GPU cannot call a host's function pointer; pass reduce a functor or a lambda");
    using handed = to_cuda_t<typename Fold::value_type>;
    return convert<State>(fold.op.function(convert<handed>(a), convert<handed>(b)));
  } else {
    return fold.op(a, b);
  }
}

template <class State>
__device__ __forceinline__ State shuffle_down(State state, std::uint32_t distance) {
  std::uint32_t words[(sizeof(State) + 3) / 4] = {};
  memcpy(words, &state, sizeof(State));
#pragma unroll
  for (std::uint32_t& word : words) word = __shfl_down_sync(whole_warp, word, distance);
  memcpy(&state, words, sizeof(State));
  return state;
}

/// Beyond this, a state for each thread would take the shared memory of several blocks.
inline constexpr std::size_t most_shared_state = 32;

/// One round in which threads pass states to others. The whole block must take part.
struct exchange {
  bool sends;
  /// Whether it gets the state of `partner`, which must be a thread that sends.
  bool receives;
  std::uint32_t partner;

  /// Sends `own`, and calls `use` on what it receives.
  template <class State, class Use>
  __device__ __forceinline__ void pass_on(const State& own, const Use& use) const {
    State* const states = shared<State>();
    if (sends) states[threadIdx.x] = own;
    __syncthreads();
    if (receives) use(states[partner]);
  }

  /// A large state goes a member at a time, and members of one type take turns in the same memory.
  template <std::size_t... Ks, class... States, class Use>
    requires(sizeof(tuple<States...>) > most_shared_state)
  __device__ __forceinline__ void pass_on(const slots<std::index_sequence<Ks...>, States...>& own,
                                          const Use& use) const {
    tuple<States...> other = own;
    const auto pass_member = [&]<class Member>(Member& member) {
      __syncthreads();
      pass_on(member, [&](const Member& received) { member = received; });
    };
    (pass_member(item_at<Ks>(other)), ...);
    if (receives) use(other);
  }

 private:
  template <class State>
  static __device__ __forceinline__ State* shared() {
    __shared__ State states[block_threads];
    return states;
  }
};

/// Combines the members' states as a tree, for member 0. The whole block must call it.
///
/// CUB's primitives need the number of members at compile time, so they could only be further
/// branches beside this, and they do not repay that. On an H100, `BlockReduce` for 256 members
/// takes a sum of 1,000 doubles from 1.52 microseconds to 1.35, but one of 16,384 from 2.28 to 2.95
/// and one of a million from 5.23 to 5.72. `WarpReduce` for whole warps changes no time by 3%.
template <class State, class Combine>
__device__ __forceinline__ State combine_members(State state, membership place,
                                                 const Combine& combine) {
  constexpr auto warp = static_cast<std::uint32_t>(warp_size);
  bool leads = true;
  if (place.distance == 1) {
    // A result may overwrite what the other members have read.
    __syncwarp();
#pragma unroll 1
    for (std::uint32_t half = (place.members < warp ? place.members : warp) / 2; half > 0;
         half /= 2) {
      state = combine(state, gpu::shuffle_down(state, half));
    }
    leads = place.member % warp == 0;
    place = {place.member / warp, place.members / warp, warp};
  }
#pragma unroll 1
  while (place.members > 1) {
    const std::uint32_t half = (place.members + 1) / 2;
    const bool sends = leads && place.member >= half && place.member < place.members;
    // Threads that fill up the last group have no partner.
    const std::uint32_t partner = threadIdx.x + half * place.distance;
    const bool receives = leads && place.member + half < place.members && partner < block_threads;
    exchange{sends, receives, partner}.pass_on(
        state, [&](const State& other) { state = combine(state, other); });
    place.members = half;
  }
  return state;
}

/// The same in a kernel whose members are always the whole block.
template <class State, class Combine>
__device__ __forceinline__ State combine_block(State state, const Combine& combine) {
  using reducer = cub::BlockReduce<State, block_threads>;
  __shared__ typename reducer::TempStorage room;
  return reducer(room).Reduce(state, combine);
}

/// A sink in a kernel. `First` is its first leaf.
template <class Sink, int First>
struct feeder;

template <class Node, class... Ts, int First>
struct feeder<store_sink<Node, Ts...>, First> {
  store_sink<Node, Ts...> sink;

  void advance(int64_t /*results*/, const int64_t* own) {
    if (sink.is_idle()) return;
    for (int k = 0; k < sink.tracks; ++k) {
      sink.outs[k].data =
          static_cast<std::byte*>(sink.outs[k].data) + own[k] * sink.bytes_written[k];
    }
  }

  void list_addresses(const void** own) const {
    for (const destination& out : sink.outs) *own++ = out.data;
  }

  /// Takes one pack. `at` and `step` start at the sink's own track.
  template <class Values, std::size_t Lanes>
  __device__ __forceinline__ void take(const Values (&values)[Lanes], const int* at,
                                       const int* step, pack_place place) const {
    to_cuda_t<typename Node::value_type> results[Lanes];
#pragma unroll
    for (int lane = 0; lane < int{Lanes}; ++lane) {
      results[lane] = walker<Node, First>::at(sink.node, values[lane]);
    }
    write_all(results, at, step, place, std::index_sequence_for<Ts...>{});
  }

 private:
  template <class Results, std::size_t... Ks>
  __device__ __forceinline__ void write_all(const Results& results, const int* at, const int* step,
                                            pack_place place, std::index_sequence<Ks...>) const {
    (write<to_cuda_t<Ts>, Ks>(results, at[Ks], step[Ks], place), ...);
  }

  template <class T, std::size_t K, class Result, std::size_t Lanes>
  __device__ __forceinline__ void write(const Result (&results)[Lanes], int at, int step,
                                        pack_place place) const {
    pack<T, Lanes> elements;
#pragma unroll
    for (int lane = 0; lane < int{Lanes}; ++lane) {
      elements.lanes[lane] = convert<T>(detail::component<K>(results[lane]));
    }
    T* const out = static_cast<T*>(sink.outs[K].data) + at;
    if (place.is_packed && place.has(0)) {
      *reinterpret_cast<pack<T, Lanes>*>(out) = elements;
    } else {
#pragma unroll
      for (int lane = 0; lane < int{Lanes}; ++lane) {
        if (place.has(lane)) out[lane * step] = elements.lanes[lane];
      }
    }
  }
};

template <class T, class Fold, class Node, bool Placed, int First>
struct feeder<fold_sink<T, Fold, Node, Placed>, First> {
  using state = typename Fold::state;

  fold_sink<T, Fold, Node, Placed> sink;
  /// Unless null, states go here unfinished, in place of results. They follow the first track.
  state* partials = nullptr;
  int64_t first_position = 0;

  void advance(int64_t results, [[maybe_unused]] const int64_t* own) {
    if (partials != nullptr) {
      partials += results;
    } else if (!sink.is_idle()) {
      sink.out += Placed ? own[0] : results;
    }
    if constexpr (Fold::positional) first_position += own[0];
  }

  /// Calls `visit(feeder, track)`, with the track that its results follow. `own` is the sink's.
  template <class Visit>
  void for_each_fold(int own, const Visit& visit) {
    if (!sink.is_idle()) visit(*this, Placed && partials == nullptr ? own : 0);
  }

  void list_addresses(const void** /*own*/) const {}

  __device__ __forceinline__ state identity() const { return sink.fold.identity; }
  __device__ __forceinline__ state combine(state a, state b) const {
    return gpu::combine(sink.fold, a, b);
  }

  template <class Values, std::size_t Lanes>
  __device__ __forceinline__ state take(const Values (&values)[Lanes],
                                        [[maybe_unused]] const int* at,
                                        [[maybe_unused]] const int* step, pack_place place) const {
    state states[Lanes];
#pragma unroll
    for (int lane = 0; lane < int{Lanes}; ++lane) {
      const auto value = walker<Node, First>::at(sink.node, values[lane]);
      if constexpr (Fold::positional && !std::is_same_v<decltype(value), const state>) {
        states[lane] = {value, first_position + at[0] + int64_t{lane} * step[0]};
      } else {
        states[lane] = convert<state>(value);
      }
      if (!place.has(lane)) states[lane] = identity();
    }
    return tree<0, Lanes>(states);
  }

  /// `offset` is that of the first track, and `own` starts at the sink's.
  __device__ __forceinline__ void write(state total, int64_t offset,
                                        [[maybe_unused]] const int* own) const {
    if (partials != nullptr) {
      partials[offset] = total;
    } else if (!sink.is_idle()) {
      if constexpr (Placed) offset = own[0];
      to_cuda_t<T>* const out = reinterpret_cast<to_cuda_t<T>*>(sink.out) + offset;
      *out = convert<to_cuda_t<T>>(sink.fold.finish(total));
      if constexpr (leaves_rest<Fold>) {
        if (sink.fold.rest_offset == 0) return;
        out[sink.fold.rest_offset] = convert<to_cuda_t<T>>(sink.fold.rest(total));
      }
    }
  }

 private:
  template <std::size_t From, std::size_t Count>
  __device__ __forceinline__ state tree(const state* states) const {
    if constexpr (Count == 1) {
      return states[From];
    } else {
      return combine(tree<From, Count / 2>(states), tree<From + Count / 2, Count / 2>(states));
    }
  }
};

template <class Node, int First, class Parts>
struct parted_feeder;

template <class Node, int First, std::size_t... Ks, class... Parts>
struct parted_feeder<Node, First, slots<std::index_sequence<Ks...>, Parts...>> {
  using state = tuple<typename feeder<Parts, 0>::state...>;

  parted_feeder(const parted_sink<Node, Parts...>& sink)
      : node(sink.node), parts{{{item_at<Ks>(sink.parts)}}...} {}

  void advance(int64_t results, const int64_t* own) {
    (item_at<Ks>(parts).advance(results, own + Ks), ...);
  }

  template <class Visit>
  void for_each_fold(int own, const Visit& visit) {
    (item_at<Ks>(parts).for_each_fold(own + int{Ks}, visit), ...);
  }

  void list_addresses(const void** /*own*/) const {}

  __device__ __forceinline__ state identity() const { return {{item_at<Ks>(parts).identity()}...}; }
  __device__ __forceinline__ state combine(const state& a, const state& b) const {
    return {{item_at<Ks>(parts).combine(item_at<Ks>(a), item_at<Ks>(b))}...};
  }

  template <class Values, std::size_t Lanes>
  __device__ __forceinline__ state take(const Values (&values)[Lanes], const int* at,
                                        const int* step, pack_place place) const {
    to_cuda_t<typename Node::value_type> results[Lanes];
#pragma unroll
    for (int lane = 0; lane < int{Lanes}; ++lane) {
      results[lane] = walker<Node, First>::at(node, values[lane]);
    }
    return {{take_part<Ks>(results, at + Ks, step + Ks, place)}...};
  }

  __device__ __forceinline__ void write(const state& total, int64_t offset, const int* own) const {
    (item_at<Ks>(parts).write(item_at<Ks>(total), offset, own + Ks), ...);
  }

  Node node;
  tuple<feeder<Parts, 0>...> parts;

 private:
  template <std::size_t K, class Result, std::size_t Lanes>
  __device__ __forceinline__ auto take_part(const Result (&results)[Lanes], const int* at,
                                            const int* step, pack_place place) const {
    tuple<component_t<K, Result>> elements[Lanes];
#pragma unroll
    for (int lane = 0; lane < int{Lanes}; ++lane) {
      elements[lane] = {{detail::component<K>(results[lane])}};
    }
    return item_at<K>(parts).take(elements, at, step, place);
  }
};

template <class Node, class... Parts, int First>
struct feeder<parted_sink<Node, Parts...>, First> : parted_feeder<Node, First, tuple<Parts...>> {};

}  // namespace weft::detail::gpu
