// A pass without folds as every traversal carries it: leaves, one functor, and destinations.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/core/outputs.hpp>
#include <weft/detail/form/sinks.hpp>
#include <weft/kernels/cuda/evaluate.cuh>

namespace weft::detail::gpu {

/// `Outs` is a tuple of the destinations' element types.
template <class Outs, class Node, class Leaves>
struct assignment;

template <std::size_t... Ks, class... Ts, class Node, class Leaves>
struct assignment<slots<std::index_sequence<Ks...>, Ts...>, Node, Leaves> {
  using result_type = tuple<to_cuda_t<Ts>...>;
  static constexpr int tracks = int{sizeof...(Ts)} + track_count<Leaves>;

  tuple<to_cuda_t<Ts>*...> outs;
  Node node;
  Leaves leaves;

  /// Moves to the start of each track.
  void advance(const int64_t* starts) {
    ((item_at<Ks>(outs) += starts[destination_track<Leaves>(Ks)]), ...);
    advance_all(leaves, starts + 1);
  }

  template <class Values>
  __device__ __forceinline__ result_type compute(const Values& values) const {
    const auto value = walker<Node, 0>::at(node, values);
    return {{convert<to_cuda_t<Ts>>(detail::component<Ks>(value))}...};
  }

  /// Writes each element of `result` at `offset_on(its destination's track)`.
  template <class OffsetOn>
  __device__ __forceinline__ void store(const result_type& result,
                                        const OffsetOn& offset_on) const {
    ((item_at<Ks>(outs)[offset_on(destination_track<Leaves>(Ks))] = item_at<Ks>(result)), ...);
  }

  template <class Index>
  __device__ __forceinline__ void write_one(const Index* at) const {
    store(compute(gpu::read_all(leaves, at + 1)), [&](int track) { return at[track]; });
  }
};

struct listing {
  template <class... Results>
  __device__ __forceinline__ outputs<Results...> operator()(Results... results) const {
    return {results...};
  }
};

template <class Node, class... Ts, std::size_t... Ks>
auto outs_of(const store_sink<Node, Ts...>& sink, std::index_sequence<Ks...>) {
  return tuple<Ts*...>{{static_cast<Ts*>(sink.outs[Ks].data)}...};
}

template <std::size_t... Ks, class... Ts, class Node, class Leaves>
assignment<tuple<Ts...>, Node, Leaves> assigning(
    const slots<std::index_sequence<Ks...>, Ts*...>& outs, const Node& node, const Leaves& leaves) {
  return {{{reinterpret_cast<to_cuda_t<Ts>*>(item_at<Ks>(outs))}...}, node, leaves};
}

/// Several stores become one, whose functor lists their results.
template <std::size_t... Ss, class... Sinks, class Leaves>
auto assignment_of(const slots<std::index_sequence<Ss...>, Sinks...>& sinks, const Leaves& leaves) {
  const auto outs =
      detail::concatenated(gpu::outs_of(item_at<Ss>(sinks), indices_below<Sinks::tracks>{})...);
  if constexpr (sizeof...(Sinks) == 1) {
    return gpu::assigning(outs, item_at<0>(sinks).node, leaves);
  } else {
    using all = call_node<outputs<typename decltype(Sinks::node)::value_type...>, listing,
                          decltype(Sinks::node)...>;
    return gpu::assigning(outs, all{{}, {item_at<Ss>(sinks).node...}}, leaves);
  }
}

}  // namespace weft::detail::gpu
