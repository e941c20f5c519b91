// A pass with folds inside a kernel: reading its leaves, feeding its sinks, and finishing a result.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/kernels/cuda/row/fold_sinks.cuh>
#include <weft/kernels/cuda/row/handover.cuh>
#include <weft/kernels/cuda/window/read.cuh>

namespace weft::detail::gpu {

/// The numbers of the sinks that fold, counted among themselves.
template <class Sinks>
struct fold_numbers;
template <class Indices, class... Sinks>
struct fold_numbers<slots<Indices, Sinks...>> {
  using type = std::make_index_sequence<(0 + ... + std::size_t{Sinks::folds})>;
};

/// Which of the `Sinks` is fold number `F`.
template <std::size_t F, class... Sinks>
inline constexpr std::size_t sink_of_fold = [] {
  constexpr bool folds[] = {Sinks::folds...};
  std::size_t sink = 0;
  for (std::size_t seen = 0; !folds[sink] || seen++ != F;) ++sink;
  return sink;
}();

/// Whether a kernel knows, when it is compiled, which threads share a result.
enum class members_are { planned, the_block };

/// A thread's part in a result.
struct share {
  membership place;
  /// Whether it has a result at all.
  bool is_active;
  std::uint32_t result;
  /// Its block's number among those that share the result.
  std::uint32_t split;
  /// Where the result goes, and all the tracks there.
  int64_t offset;
  const int* at;
};

/// The sinks and the leaves of a pass, and what follows from their types.
template <class Sinks, class Leaves, class Folds = typename fold_numbers<Sinks>::type>
struct pass;

template <std::size_t... Ss, class... Sinks, std::size_t... Is, class... Leaves, std::size_t... Fs>
struct pass<slots<std::index_sequence<Ss...>, Sinks...>,
            slots<std::index_sequence<Is...>, Leaves...>, std::index_sequence<Fs...>> {
  using sinks_type = tuple<Sinks...>;
  using leaves_type = tuple<Leaves...>;
  template <std::size_t S, class Sink>
  using feeder_of = feeder<Sink, start_of<S, Sinks::inputs...>>;
  using feeders_type = tuple<feeder_of<Ss, Sinks>...>;
  /// One for each fold.
  using states = tuple<typename std::remove_cvref_t<decltype(item_at<sink_of_fold<Fs, Sinks...>>(
      std::declval<const feeders_type&>()))>::state...>;
  using values = tuple<read_t<Leaves>...>;

  static constexpr int tracks = ((1 + track_count<leaves_type>)+... + Sinks::tracks);
  template <std::size_t F>
  static constexpr int fold_track = sink_track<sink_of_fold<F, Sinks...>, leaves_type, Sinks...>;
  static constexpr bool is_linear = (linear_leaf<Leaves> && ...);
  static constexpr bool stores = (!Sinks::folds || ...);
  static constexpr int widest = std::max({0, bytes_read<Leaves>..., Sinks::widest_written...});
  /// Without memory to move, more lanes would only lengthen the kernel.
  static constexpr int wanted_lanes = widest > 0
                                          ? std::max(tuning::points::bytes_a_thread / widest, 1)
                                          : 2;
  /// A point with windows has loads enough of its own.
  static constexpr bool is_windowed = has_windows<leaves_type>;
  static constexpr int lanes = is_windowed ? 1 : wanted_lanes;
  /// A second pack keeps enough bytes in flight where the operands are few.
  static constexpr int packs =
      !stores && !is_windowed && sizeof...(Leaves) <= 4 && lanes <= 4 ? 2 : 1;
  /// Whether a kernel in tiles is compiled for it too.
  static constexpr bool may_be_tiled = (is_windowed || (sizeof...(Leaves) > 4 && lanes <= 4)) &&
                                       (needs_of<leaves_type> & needs_table) == 0;
  static constexpr int short_results = packs > 1 && sizeof...(Leaves) <= 2 ? 4 : packs;
  static constexpr fold_grain grain{lanes, packs, stores, short_results};

  pass(const sinks_type& sinks, const leaves_type& sources)
      : feeders{{{item_at<Ss>(sinks)}}...}, leaves(sources) {}

  /// Moves to the start of each track.
  void advance(const int64_t* starts) {
    advance_all(leaves, starts + 1);
    (item_at<Ss>(feeders).advance(starts[0], starts + sink_track<Ss, leaves_type, Sinks...>), ...);
  }

  /// Calls `visit(feeder, track)` on each fold that writes, with the track of its results.
  template <class Visit>
  void for_each_fold(const Visit& visit) {
    (item_at<sink_of_fold<Fs, Sinks...>>(feeders).for_each_fold(fold_track<Fs>, visit), ...);
  }

  /// Sets the entry of each track that is an offset into memory.
  void list_addresses(const void** addresses) const {
    ((addresses[1 + Is] = gpu::address_of(item_at<Is>(leaves))), ...);
    (item_at<Ss>(feeders).list_addresses(addresses + sink_track<Ss, leaves_type, Sinks...>), ...);
  }

  __device__ __forceinline__ states identity() const { return {{fold<Fs>().identity()}...}; }

  __device__ __forceinline__ states combine(const states& a, const states& b) const {
    return {{fold<Fs>().combine(item_at<Fs>(a), item_at<Fs>(b))}...};
  }

  __device__ __forceinline__ void read_packed([[maybe_unused]] const int* at,
                                              [[maybe_unused]] const int* step, values* to) const {
    if constexpr (is_linear) {
      [[maybe_unused]] const tuple<pack<to_cuda_t<typename Leaves::value_type>, lanes>...> inputs{
          {gpu::read_pack<lanes>(item_at<Is>(leaves), at[1 + Is], step[1 + Is])}...};
#pragma unroll
      for (int lane = 0; lane < lanes; ++lane) to[lane] = {{item_at<Is>(inputs).lanes[lane]}...};
    }
  }

  /// A lane past the end of the row repeats the first one's loads, which needs no branch.
  __device__ __forceinline__ void read_singly(const int* at, const int* step, pack_place place,
                                              values* to) const {
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) {
      const int moves = place.has(lane) ? lane : 0;
      int here[tracks];
#pragma unroll
      for (int track = 0; track < tracks; ++track) here[track] = at[track] + moves * step[track];
      to[lane] = gpu::read_all(leaves, here + 1);
    }
  }

  template <class Values, std::size_t Lanes>
  __device__ __forceinline__ states take(const Values (&from)[Lanes], const int* at,
                                         const int* step, pack_place place) const {
    states taken;
    (feed<Ss, Sinks>(taken, from, at, step, place), ...);
    return taken;
  }

  __device__ __forceinline__ void write(const states& total, int64_t offset, const int* at) const {
    (fold<Fs>().write(item_at<Fs>(total), offset, at + fold_track<Fs>), ...);
  }

  /// Combines the states of a result's members, and writes it. The whole block must call this.
  ///
  /// With a handover, the last of the blocks that share a result waits for the states of all, and
  /// combines those in the same way. As in CUB's scan, that relies on blocks being started in
  /// order. A block posts after a barrier, before which it has used all that it reads, so a result
  /// may overwrite an operand.
  template <members_are Members>
  __device__ __forceinline__ void finish(states own, share mine, const handover& relay) const {
    const bool leads = mine.is_active && mine.place.member == 0;
    own = combine_members<Members>(own, mine.place);
    if (relay.letters != nullptr) {
      if (leads) relay.post(mine.split, mine.result, own);
      if (mine.split + 1 < relay.senders) return;
      // The shared memory of the first tree is used again.
      __syncthreads();
      own = identity();
#pragma unroll 1
      for (std::uint32_t from = mine.place.member; mine.is_active && from < relay.senders;
           from += mine.place.members) {
        own = combine(own, relay.collect<states>(from, mine.result));
      }
      own = combine_members<Members>(own, mine.place);
    }
    if (leads) write(own, mine.offset, mine.at);
  }

  feeders_type feeders;
  leaves_type leaves;

 private:
  template <std::size_t F>
  __device__ __forceinline__ const auto& fold() const {
    return item_at<sink_of_fold<F, Sinks...>>(feeders);
  }

  template <std::size_t S, class Sink, class Values>
  __device__ __forceinline__ void feed([[maybe_unused]] states& taken, const Values& from,
                                       const int* at, const int* step, pack_place place) const {
    constexpr int own = sink_track<S, leaves_type, Sinks...>;
    if constexpr (Sink::folds) {
      constexpr auto number = static_cast<std::size_t>(start_of<S, int{Sinks::folds}...>);
      item_at<number>(taken) = item_at<S>(feeders).take(from, at + own, step + own, place);
    } else {
      // Only folds along axes can make a store wait for another pass.
      if constexpr (((Sinks::folds && Sinks::tracks > 0) || ...)) {
        if (item_at<S>(feeders).sink.is_idle()) return;
      }
      item_at<S>(feeders).take(from, at + own, step + own, place);
    }
  }

  template <members_are Members>
  __device__ __forceinline__ states combine_members(const states& own,
                                                    [[maybe_unused]] membership place) const {
    const auto both = [this](const states& a, const states& b) { return combine(a, b); };
    if constexpr (Members == members_are::the_block) {
      return gpu::combine_block(own, both);
    } else {
      return gpu::combine_members(own, place, both);
    }
  }
};

}  // namespace weft::detail::gpu
