// The host back end of a pass with sinks: hands their loops and the leaves to the traversal.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <utility>

#include <weft/kernels/fold_backend.hpp>
#include <weft/kernels/host/fold.hpp>

namespace weft::detail {
namespace cpu {

template <class T, class Node, std::size_t... Is>
constexpr rows_function* loop_of(std::index_sequence<Is...>) {
  return &cpu::evaluate_rows<T, Node, Is...>;
}

/// The ports of a pass's sinks, in order.
template <std::size_t Folds, std::size_t Stores>
struct sink_ports {
  template <class T, class Node>
  void add(const store_sink<T, Node>& sink, int first_input, int track) {
    stores[stored++] = {{sink.out, &cpu::scatter<T>, int{sizeof(T)}, sink.is_read},
                        &sink.node,
                        loop_of<T, Node>(std::make_index_sequence<std::size_t{Node::inputs}>{}),
                        first_input,
                        track,
                        sink.is_read_later};
    repeats = std::max(repeats, repeats_needed<T, Node>);
  }

  template <class T, class Fold, class Node>
  void add(const fold_sink<T, Fold, Node>& sink, int first_input, int track) {
    using value_type = typename Fold::value_type;
    rows_function* run = nullptr;
    if constexpr (!std::same_as<Node, input_node<value_type>>) {
      run = loop_of<value_type, Node>(std::make_index_sequence<std::size_t{Node::inputs}>{});
      repeats = std::max(repeats, repeats_needed<value_type, Node>);
    }
    folds[folded++] = {
        &functions_of<T, Fold>, &sink.fold, sink.out, &sink.node, run, first_input, track};
  }

  std::array<fold_port, Folds> folds{};
  std::array<store_port, Stores> stores{};
  std::size_t folded = 0;
  std::size_t stored = 0;
  int repeats = 1;
};

}  // namespace cpu

template <>
struct fold_backend<host> {
  template <std::size_t... Ss, class... Sinks, class Leaves>
  static void run(iteration& space, const slots<std::index_sequence<Ss...>, Sinks...>& sinks,
                  const Leaves& leaves, bool is_empty) {
    constexpr std::size_t folds = (std::size_t{Sinks::folds} + ...);
    cpu::sink_ports<folds, sizeof...(Sinks) - folds> ports;
    (ports.add(item_at<Ss>(sinks), start_of<Ss, Sinks::inputs...>,
               sink_track<Ss, Leaves, Sinks...>),
     ...);
    const auto inputs = cpu::ports_of(leaves);
    const cpu::pass work{inputs, ports.folds, ports.stores, ports.repeats};
    cpu::fold_traversal(space, bytes_of_pass<tuple<Sinks...>, Leaves>.of, work, is_empty).run();
  }
};

}  // namespace weft::detail
