// The host back end of a pass with folds: hands their loops and the leaves to the traversal.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <weft/kernels/fold_backend.hpp>
#include <weft/kernels/host/dispatch/sinks.hpp>
#include <weft/kernels/host/row/fold.hpp>

namespace weft::detail {
namespace cpu {

/// The loop that writes `node`, which must outlive it, as `T`s.
template <class T, bool WholeLines = false, class Node>
erased_loop loop_of(const Node& node) {
  return {&node, cpu::rows_loop<T, Node, WholeLines>()};
}

/// The ports of a pass's sinks, in order.
template <std::size_t Folds, std::size_t Stores, std::size_t Outputs>
struct sink_ports : store_ports<Stores, Outputs> {
  static constexpr bool has_one_sink = Folds + Stores == 1;

  std::array<fold_port, Folds> folds{};
  std::size_t fold_count = 0;
};

template <class T, class Fold, class Node, bool Placed, int First, class Leaves>
class sink_loops<fold_sink<T, Fold, Node, Placed>, First, Leaves> {
  using sink_type = fold_sink<T, Fold, Node, Placed>;
  using value_type = typename Fold::value_type;
  template <class A, class B>
  using combined = call_node<value_type, decltype(Fold::op), A, B>;
  using so_far = state_node<value_type>;
  static constexpr bool is_direct = std::same_as<Node, input_node<value_type>>;

  /// Only a light expression waits for memory, and so repays a second loop.
  static constexpr bool is_light = Node::inputs > 0 && Node::inputs <= 4 &&
                                   walker<Node, 0>::buffers == 0 &&
                                   std::is_trivially_copyable_v<combined<Node, Node>>;

  const sink_type& sink_;
  combined<so_far, Node> once_{sink_.fold.op, {{}, sink_.node}};
  combined<so_far, combined<Node, Node>> twice_{sink_.fold.op,
                                                {{}, {sink_.fold.op, {sink_.node, sink_.node}}}};

 public:
  sink_loops(const sink_type& sink, const Leaves& /*leaves*/) : sink_(sink) {}

  template <class Ports, class TrackOf>
  void add_to(Ports& ports, int /*first_track*/, const TrackOf& track_of) const {
    fold_port& port = ports.folds[ports.fold_count++];
    port = {&functions_of<T, Fold>,
            &sink_.fold,
            sink_.out,
            {},
            {},
            is_direct,
            First,
            Node::inputs,
            track_of(0),
            Placed ? track_of(0) : 0};
    if constexpr (Fold::positional) {
      port.once = cpu::loop_of<value_type>(sink_.node);
    } else {
      port.once = cpu::loop_of<value_type>(once_);
      if constexpr (is_light && Ports::has_one_sink)
        port.twice = cpu::loop_of<value_type, true>(twice_);
    }
    ports.repeats = std::max(ports.repeats, repeats_needed<value_type, Node>);
  }
};

template <class Node, class... Ts, class... Folds, class... Inputs, int First, class Leaves>
class sink_loops<parted_sink<Node, fold_sink<Ts, Folds, Inputs, true>...>, First, Leaves> {
  using sink_type = parted_sink<Node, fold_sink<Ts, Folds, Inputs, true>...>;
  using own_leaves = decltype(cpu::leaves_of<First, sink_type>(std::declval<const Leaves&>()));
  using whole = computed_leaf<Node, own_leaves>;

 public:
  sink_loops(const sink_type& sink, const Leaves& leaves)
      : sink_(sink), functor_{sink.node, cpu::leaves_of<First, sink_type>(leaves), {}} {}

  template <class Ports, class TrackOf>
  void add_to(Ports& ports, int first_track, const TrackOf& track_of) const {
    add_parts(ports, track_of(0), std::index_sequence_for<Ts...>{});
    fold_port& last = ports.folds[ports.fold_count - 1];
    last.parts = {&functor_, nullptr,     &patch_evaluator<whole, tuple<running<Folds>...>>::run,
                  First,     first_track, sink_type::tracks};
    last.has_windows = has_windows<own_leaves>;
    ports.repeats = std::max(ports.repeats, last.has_windows ? highest<int> : int{part_lanes});
  }

 private:
  template <class Ports, std::size_t... Ks>
  void add_parts(Ports& ports, int track, std::index_sequence<Ks...>) const {
    ((ports.folds[ports.fold_count++] = {&functions_of<Ts, Folds>,
                                         &item_at<Ks>(sink_.parts).fold,
                                         item_at<Ks>(sink_.parts).out,
                                         {},
                                         {},
                                         false,
                                         First,
                                         Node::inputs,
                                         0,
                                         track + int{Ks},
                                         true}),
     ...);
  }

  const sink_type& sink_;
  whole functor_;
};

template <class Sink, class Leaves>
struct fed_sink {
  Sink sink;
  Leaves leaves;
};

/// A fold's loops read rows of elements, so its windows and its functor become one leaf.
template <class Sink, class Leaves>
fed_sink<Sink, Leaves> fed_by_rows(const Sink& sink, const Leaves& leaves) {
  return {sink, leaves};
}

template <class T, class Fold, class Node, bool Placed, class Leaves>
  requires has_windows<Leaves>
auto fed_by_rows(const fold_sink<T, Fold, Node, Placed>& sink, const Leaves& leaves) {
  return fed_sink<fold_sink<T, Fold, input_node<typename Node::value_type>, Placed>,
                  tuple<computed_leaf<Node, Leaves>>>{{{}, sink.fold, sink.out},
                                                      {{{sink.node, leaves, {}}}}};
}

template <std::size_t... Ss, class... Sinks, class Leaves>
void run_folds(iteration& space, track_bytes bytes,
               const slots<std::index_sequence<Ss...>, Sinks...>& sinks, const Leaves& leaves,
               bool is_empty) {
  constexpr std::size_t folds = (0 + ... + (Sinks::folds ? std::max(Sinks::tracks, 1) : 0));
  const tuple<sink_loops<Sinks, start_of<Ss, Sinks::inputs...>, Leaves>...> loops{
      {{item_at<Ss>(sinks), leaves}}...};
  sink_ports<folds, (0 + ... + !Sinks::folds), (0 + ... + (Sinks::folds ? 0 : Sinks::tracks))>
      ports;
  ((item_at<Ss>(sinks).is_idle()
        ? void()
        : item_at<Ss>(loops).add_to(ports, leaf_track<start_of<Ss, Sinks::inputs...>, Leaves>,
                                    [](int k) { return sink_track<Ss, Leaves, Sinks...> + k; })),
   ...);
  const auto inputs = cpu::ports_of(leaves);
  if constexpr (decltype(ports)::has_one_sink) {
    if (!is_empty && cpu::fold_flat(space, ports.folds[0], inputs)) return;
  }
  const pass work{
      inputs,
      {ports.folds.data(), ports.fold_count},
      {{ports.loops.data(), ports.loop_count}, {ports.outputs.data(), ports.output_count}},
      ports.repeats};
  fold_traversal(space, bytes, work, is_empty).run();
}

}  // namespace cpu

template <>
struct fold_backend<host> {
  template <std::size_t... Ss, class... Sinks, class Leaves>
  static void run(iteration& space, const slots<std::index_sequence<Ss...>, Sinks...>& sinks,
                  const Leaves& leaves, bool is_empty) {
    if (rehearses("reduction", loads_of<Leaves>)) return;
    const track_bytes bytes = bytes_of_pass<tuple<Sinks...>, Leaves>.of;
    if constexpr (has_windows<Leaves>) {
      const auto run_fed = [&](const auto&... fed) {
        cpu::run_folds(space, bytes, tuple<decltype(fed.sink)...>{{fed.sink}...},
                       detail::concatenated(fed.leaves...), is_empty);
      };
      run_fed(cpu::fed_by_rows(item_at<Ss>(sinks),
                               cpu::leaves_of<start_of<Ss, Sinks::inputs...>, Sinks>(leaves))...);
    } else {
      cpu::run_folds(space, bytes, sinks, leaves, is_empty);
    }
  }
};

}  // namespace weft::detail
