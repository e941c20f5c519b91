// The host back end of a pass with sinks: hands their loops and the leaves to the traversal.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/kernels/fold_backend.hpp>
#include <weft/kernels/host/fold.hpp>

namespace weft::detail {
namespace cpu {

/// The loop that writes `node`, which must outlive it, as `T`s.
template <class T, bool WholeLines = false, class Node>
erased_loop loop_of(const Node& node) {
  return [&]<std::size_t... Is>(std::index_sequence<Is...>) {
    if constexpr (WholeLines) {
      return erased_loop{&node, &cpu::evaluate_lines<T, Node, Is...>};
    } else {
      return erased_loop{&node, &cpu::evaluate_rows<T, Node, Is...>};
    }
  }(std::make_index_sequence<std::size_t{Node::inputs}>{});
}

/// The ports of a pass's sinks, in order.
template <std::size_t Folds, std::size_t Stores>
struct sink_ports {
  std::array<fold_port, Folds> folds{};
  std::array<store_port, Stores> stores{};
  std::size_t folded = 0;
  std::size_t stored = 0;
  int repeats = 1;
};

/// The functors of a sink's loops.
template <class Sink>
struct sink_loops;

template <class T, class Node>
struct sink_loops<store_sink<T, Node>> {
  const store_sink<T, Node>& sink;

  template <class Ports>
  void add_to(Ports& ports, int first_input, int track) const {
    ports.stores[ports.stored++] = {{sink.out, &cpu::scatter<T>, int{sizeof(T)}, sink.is_read},
                                    cpu::loop_of<T>(sink.node),
                                    first_input,
                                    track,
                                    sink.is_read_later};
    ports.repeats = std::max(ports.repeats, repeats_needed<T, Node>);
  }
};

template <class T, class Fold, class Node>
struct sink_loops<fold_sink<T, Fold, Node>> {
  using value_type = typename Fold::value_type;
  template <class A, class B>
  using combined = call_node<value_type, decltype(Fold::op), A, B>;
  using so_far = state_node<value_type>;
  static constexpr bool is_direct = std::same_as<Node, input_node<value_type>>;

  /// Only a light expression waits for memory, and so repays a second loop.
  static constexpr bool is_light = Node::inputs > 0 && Node::inputs <= 4 &&
                                   walker<Node, 0>::buffers == 0 &&
                                   std::is_trivially_copyable_v<combined<Node, Node>>;

  const fold_sink<T, Fold, Node>& sink;
  combined<so_far, Node> once{sink.fold.op, {{{}}, {sink.node}}};
  combined<so_far, combined<Node, Node>> twice{
      sink.fold.op, {{{}}, {{sink.fold.op, {{sink.node}, {sink.node}}}}}};

  template <std::size_t Folds, std::size_t Stores>
  void add_to(sink_ports<Folds, Stores>& ports, int first_input, int track) const {
    fold_port& port = ports.folds[ports.folded++];
    port = {&functions_of<T, Fold>, &sink.fold, sink.out, {}, {}, is_direct, first_input,
            Node::inputs,           track};
    if constexpr (Fold::positional) {
      port.once = cpu::loop_of<value_type>(sink.node);
    } else {
      port.once = cpu::loop_of<value_type>(once);
      if constexpr (is_light && Folds + Stores == 1)
        port.twice = cpu::loop_of<value_type, true>(twice);
    }
    ports.repeats = std::max(ports.repeats, repeats_needed<value_type, Node>);
  }
};

}  // namespace cpu

template <>
struct fold_backend<host> {
  template <std::size_t... Ss, class... Sinks, class Leaves>
  static void run(iteration& space, const slots<std::index_sequence<Ss...>, Sinks...>& sinks,
                  const Leaves& leaves, bool is_empty) {
    constexpr std::size_t folds = (std::size_t{Sinks::folds} + ...);
    const tuple<cpu::sink_loops<Sinks>...> loops{{{item_at<Ss>(sinks)}}...};
    cpu::sink_ports<folds, sizeof...(Sinks) - folds> ports;
    (item_at<Ss>(loops).add_to(ports, start_of<Ss, Sinks::inputs...>,
                               sink_track<Ss, Leaves, Sinks...>),
     ...);
    constexpr bool cuts_at_seams = folds == 0;
    const auto inputs = cpu::ports_of<cuts_at_seams>(leaves);
    if constexpr (folds == 1 && sizeof...(Sinks) == 1) {
      if (!is_empty && cpu::fold_flat(space, ports.folds[0], inputs)) return;
    }
    const cpu::pass work{inputs, ports.folds, ports.stores, ports.repeats};
    cpu::fold_traversal(space, bytes_of_pass<tuple<Sinks...>, Leaves>.of, work, is_empty).run();
  }
};

}  // namespace weft::detail
