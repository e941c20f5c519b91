// One element on the GPU: reading a leaf, and walking the functor in cuda::std::complex.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include <weft/core/convert.hpp>
#include <weft/detail/form/leaves.hpp>
#include <weft/detail/form/nodes.hpp>

namespace weft::detail::gpu {

/// Loads `*from` and has the L2 cache fetch the 256 bytes around it. A transposing traversal uses
/// a part of each line at a time, and the memory system is faster with whole ones.
template <class T>
__device__ __forceinline__ T load_ahead(const T* from) {
#if __CUDA_ARCH__ >= 800
  const std::size_t address = __cvta_generic_to_global(from);
  std::uint64_t words[2] = {};
  if constexpr (sizeof(T) == 16) {
    asm volatile("ld.global.L2::256B.v2.u64 {%0, %1}, [%2];"
                 : "=l"(words[0]), "=l"(words[1])
                 : "l"(address));
  } else if constexpr (sizeof(T) == 8) {
    asm volatile("ld.global.L2::256B.u64 %0, [%1];" : "=l"(words[0]) : "l"(address));
  } else if constexpr (sizeof(T) == 4) {
    std::uint32_t word = 0;
    asm volatile("ld.global.L2::256B.u32 %0, [%1];" : "=r"(word) : "l"(address));
    words[0] = word;
  } else {
    return *from;
  }
  T value;
  memcpy(&value, words, sizeof(T));
  return value;
#else
  return *from;
#endif
}

template <class T>
__device__ __forceinline__ const to_cuda_t<T>* elements_of(const memory_leaf<T>& leaf) {
  return reinterpret_cast<const to_cuda_t<T>*>(leaf.data);
}

/// `at<Ahead>(leaf, tracks)` reads a kind of leaf. This one takes those with one `inner` leaf.
template <class Leaf>
struct reader {
  template <bool Ahead, class Index>
  static __device__ __forceinline__ auto at(const Leaf& leaf, const Index* tracks) {
    using inner = decltype(leaf.inner);
    int64_t inside[room_for(inner::tracks)];
    leaf.inner_tracks(tracks, inside);
    return reader<inner>::template at<Ahead>(leaf.inner, inside);
  }
};

template <class T>
struct reader<memory_leaf<T>> {
  template <bool Ahead, class Index>
  static __device__ __forceinline__ auto at(const memory_leaf<T>& leaf, const Index* tracks) {
    if constexpr (Ahead) {
      return load_ahead(elements_of(leaf) + tracks[0]);
    } else {
      return elements_of(leaf)[tracks[0]];
    }
  }
};

template <>
struct reader<counter_leaf> {
  template <bool Ahead, class Index>
  static __device__ __forceinline__ auto at(const counter_leaf& leaf, const Index* tracks) {
    return leaf.first + tracks[0];
  }
};

/// What reading a leaf gives: an element, or for a window its place.
template <class Leaf>
struct read_type {
  using type = to_cuda_t<typename Leaf::value_type>;
};
template <class Leaf>
using read_t = typename read_type<Leaf>::type;

/// The leaf's value where its tracks are `at`.
template <bool Ahead = false, class Leaf, class Index>
__device__ __forceinline__ read_t<Leaf> read(const Leaf& leaf, const Index* at) {
  return reader<Leaf>::template at<Ahead>(leaf, at);
}

/// The values of all the leaves. `at` starts at the first leaf's track.
template <bool Ahead = false, std::size_t... Is, class... Leaves, class Index>
__device__ __forceinline__ tuple<read_t<Leaves>...> read_all(
    [[maybe_unused]] const slots<std::index_sequence<Is...>, Leaves...>& leaves,
    [[maybe_unused]] const Index* at) {
  return {{gpu::read<Ahead>(item_at<Is>(leaves), at + start_of<Is, Leaves::tracks...>)}...};
}

/// `at` is the node's value for the leaves' `values`. `First` is the node's first input.
template <class Node, int First>
struct walker;

template <class T, int First>
struct walker<input_node<T>, First> {
  template <class Values>
  static __device__ __forceinline__ to_cuda_t<T> at(input_node<T>, const Values& values) {
    return item_at<static_cast<std::size_t>(First)>(values);
  }
};

template <class T, int First>
struct walker<constant_node<T>, First> {
  template <class Values>
  static __device__ __forceinline__ to_cuda_t<T> at(const constant_node<T>& node, const Values&) {
    return convert<to_cuda_t<T>>(node.value);
  }
};

template <class T, class Op, class... Arguments, int First>
struct walker<call_node<T, Op, Arguments...>, First> {
  using node_type = call_node<T, Op, Arguments...>;

  template <class Values>
  static __device__ __forceinline__ to_cuda_t<T> at(const node_type& node, const Values& values) {
    return call(node, values, std::index_sequence_for<Arguments...>{});
  }

  template <class Values, std::size_t... Is>
  static __device__ __forceinline__ to_cuda_t<T> call(const node_type& node, const Values& values,
                                                      std::index_sequence<Is...>) {
    return invoke(node.op, walker<Arguments, First + start_of<Is, Arguments::inputs...>>::at(
                               item_at<Is>(node.arguments), values)...);
  }

  template <class... Ts>
  static __device__ __forceinline__ to_cuda_t<T> invoke(const Op& op, Ts... arguments) {
    if constexpr (is_user_function<Op>) {
      static_assert(
          !std::is_pointer_v<decltype(op.function)>,
          "weft: a GPU cannot call a host's function pointer; pass map a functor or a lambda");
      const auto result = op.function(static_cast<Ts>(arguments)...);
      static_assert(std::same_as<decltype(result), const to_cuda_t<T>>,
                    "weft: state this __device__ lambda's return type, as in `-> float`");
      return result;
    } else {
      return convert<to_cuda_t<T>>(op(arguments...));
    }
  }
};

}  // namespace weft::detail::gpu
