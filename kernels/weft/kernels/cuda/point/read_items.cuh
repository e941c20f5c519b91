// Reading a thread's items, which lie evenly along one axis. Memory, rolled or not, then needs one
// address for them all, and one instruction to move it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/kernels/cuda/evaluate.cuh>

namespace weft::detail::gpu {

template <class Leaves>
inline constexpr bool has_rolls = false;
template <class Indices, class... Leaves>
inline constexpr bool has_rolls<slots<Indices, Leaves...>> = (rolled_memory<Leaves> || ...);

/// Whether a seam of rolled memory lies within `moves` steps of `at`.
template <class Leaf, class Index>
__device__ __forceinline__ bool meets_seam([[maybe_unused]] const Leaf& leaf,
                                           [[maybe_unused]] const Index* at,
                                           [[maybe_unused]] const int* step,
                                           [[maybe_unused]] int moves) {
  if constexpr (rolled_memory<Leaf>) {
    int64_t inside[room_for(Leaf::tracks - 1)];
    leaf.inner_tracks(at, inside);
    return ((at[0] < leaf.seam) != (at[0] + moves * step[0] < leaf.seam)) |
           gpu::meets_seam(leaf.inner, inside, step + 1, moves);
  } else {
    return false;
  }
}

template <class Leaf, class Index>
__device__ __forceinline__ auto* element_at(const Leaf& leaf, const Index* at) {
  if constexpr (is_memory_leaf<Leaf>) {
    return gpu::elements_of(leaf) + at[0];
  } else {
    int64_t inside[room_for(Leaf::tracks - 1)];
    leaf.inner_tracks(at, inside);
    return gpu::element_at(leaf.inner, inside);
  }
}

/// The leaf's value `moves` steps from `at`, with no seam of rolled memory between.
template <class Leaf>
__device__ __forceinline__ to_cuda_t<typename Leaf::value_type> read_moved(const Leaf& leaf,
                                                                           const int* at,
                                                                           const int* step,
                                                                           int moves) {
  if constexpr (plain_or_rolled_memory<Leaf>) {
    using value = to_cuda_t<typename Leaf::value_type>;
    const auto* const first = reinterpret_cast<const std::byte*>(gpu::element_at(leaf, at));
    const int64_t bytes = int64_t{moves * int{sizeof(value)}} * step[Leaf::tracks - 1];
    return *reinterpret_cast<const value*>(first + bytes);
  } else {
    int here[room_for(Leaf::tracks)];
#pragma unroll
    for (int track = 0; track < Leaf::tracks; ++track)
      here[track] = at[track] + moves * step[track];
    return gpu::read(leaf, here);
  }
}

/// These take all the leaves. `at` and `step` start at the first one's track.
template <std::size_t... Is, class... Leaves>
__device__ __forceinline__ bool any_meets_seam(
    [[maybe_unused]] const slots<std::index_sequence<Is...>, Leaves...>& leaves,
    [[maybe_unused]] const int* at, [[maybe_unused]] const int* step, [[maybe_unused]] int moves) {
  return (false | ... |
          gpu::meets_seam(item_at<Is>(leaves), at + start_of<Is, Leaves::tracks...>,
                          step + start_of<Is, Leaves::tracks...>, moves));
}

template <std::size_t... Is, class... Leaves>
__device__ __forceinline__ tuple<to_cuda_t<typename Leaves::value_type>...> read_all_moved(
    [[maybe_unused]] const slots<std::index_sequence<Is...>, Leaves...>& leaves,
    [[maybe_unused]] const int* at, [[maybe_unused]] const int* step, [[maybe_unused]] int moves) {
  return {{gpu::read_moved(item_at<Is>(leaves), at + start_of<Is, Leaves::tracks...>,
                           step + start_of<Is, Leaves::tracks...>, moves)}...};
}

}  // namespace weft::detail::gpu
