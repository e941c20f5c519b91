// From the typed stores of a pass to the loops and ports that the host's traversals take.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/detail/form/sinks.hpp>
#include <weft/kernels/host/point/stores.hpp>
#include <weft/kernels/host/point/strided_loops.hpp>
#include <weft/kernels/host/window/nested.hpp>

namespace weft::detail::cpu {

template <int First, class Leaves, std::size_t... Is>
auto leaves_from([[maybe_unused]] const Leaves& leaves, std::index_sequence<Is...>) {
  return tuple<std::remove_cvref_t<decltype(item_at<First + Is>(leaves))>...>{
      {item_at<First + Is>(leaves)}...};
}

/// The leaves that `Sink` takes, from number `First` on.
template <int First, class Sink, class Leaves>
auto leaves_of(const Leaves& leaves) {
  return cpu::leaves_from<First>(leaves, indices_below<Sink::inputs>{});
}

/// The loop that writes a `Node` as `T`s.
template <class T, class Node, bool WholeLines = false>
constexpr rows_function* rows_loop() {
  return []<std::size_t... Is>(std::index_sequence<Is...>) {
    if constexpr (WholeLines) {
      return &cpu::evaluate_lines<T, Node, Is...>;
    } else {
      return &cpu::evaluate_rows<T, Node, Is...>;
    }
  }(indices_below<Node::inputs>{});
}

/// The stores of a pass, in order.
template <std::size_t Loops, std::size_t Outputs>
struct store_ports {
  std::array<store_loop, Loops> loops{};
  std::array<output_port, Outputs> outputs{};
  std::size_t loop_count = 0;
  std::size_t output_count = 0;
  /// The copies that stand for a row of one value.
  int repeats = 1;

  store_list list() const { return {loops, outputs}; }
};

/// What the loops of a sink need for as long as they run. Its leaves are those from `First` on.
template <class Sink, int First, class Leaves>
class sink_loops;

template <class Node, class... Ts, int First, class Leaves>
class sink_loops<store_sink<Node, Ts...>, First, Leaves> {
  using sink_type = store_sink<Node, Ts...>;
  using own_leaves = decltype(cpu::leaves_of<First, sink_type>(std::declval<const Leaves&>()));
  using whole = computed_leaf<Node, own_leaves>;

 public:
  static constexpr bool goes_by_points =
      has_windows<own_leaves> || !element<typename Node::value_type>;

  sink_loops(const sink_type& sink, const Leaves& leaves)
      : sink_(sink), functor_(functor_of(sink, leaves)) {}

  /// `track_of(k)` is the track of the pass's destination `k`, and `first_track` that of the
  /// leaves.
  template <class Ports, class TrackOf>
  void add_to(Ports& ports, int first_track, const TrackOf& track_of) const {
    store_loop& loop = ports.loops[ports.loop_count++];
    loop = {&functor_, nullptr, nullptr, First, first_track, sink_type::tracks};
    if constexpr (goes_by_points) {
      loop.points = &patch_evaluator<whole, tuple<Ts...>>::run;
      ports.repeats = highest<int>;
    } else {
      loop.rows = cpu::rows_loop<Ts..., Node>();
      ports.repeats = std::max(ports.repeats, repeats_needed<Ts..., Node>);
    }
    int k = 0;
    const auto add_output = [&](auto* scatter, int size) {
      const destination& out = sink_.outs[k];
      ports.outputs[ports.output_count++] = {out.data,      scatter,     size,
                                             track_of(k++), out.is_read, out.is_read_later};
    };
    (add_output(&cpu::scatter<Ts>, int{sizeof(Ts)}), ...);
  }

  static constexpr bool has_strided_loops = !goes_by_points && is_plain_arithmetic<Node>;

  static constexpr strided_loops strided() {
    return cpu::strided_loops_of<Ts..., Node>(indices_below<Node::inputs>{});
  }

 private:
  using functor_type = std::conditional_t<goes_by_points, whole, const Node&>;

  static functor_type functor_of(const sink_type& sink, [[maybe_unused]] const Leaves& leaves) {
    if constexpr (goes_by_points) {
      return {sink.node, cpu::leaves_of<First, sink_type>(leaves), {}};
    } else {
      return sink.node;
    }
  }

  const sink_type& sink_;
  functor_type functor_;
};

/// The first track of leaf number `I`.
template <int I, class Leaves>
inline constexpr int leaf_track = 0;
template <int I, class Indices, class... Leaves>
inline constexpr int leaf_track<I, slots<Indices, Leaves...>> =
    1 + start_of<std::size_t{I}, Leaves::tracks...>;

}  // namespace weft::detail::cpu
