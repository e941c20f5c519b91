// The host back end of an assignment with deferred reductions. Its passes over a tile are those of
// an eager reduction and a plain assignment.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <weft/detail/plan/reading_order.hpp>
#include <weft/kernels/host/dispatch/folds.hpp>
#include <weft/kernels/host/dispatch/stores.hpp>
#include <weft/kernels/host/row/resident.hpp>
#include <weft/kernels/repeated_operand.hpp>
#include <weft/kernels/row_backend.hpp>

namespace weft::detail {
namespace cpu {

template <class T>
T* pointer_to(int64_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

template <class Leaf>
Leaf leaf_at(int64_t origin) {
  if constexpr (is_memory_leaf<Leaf>) {
    return {pointer_to<const typename Leaf::value_type>(origin)};
  } else {
    return {origin};
  }
}

template <std::size_t... Is, class... Leaves>
tuple<Leaves...> leaves_at([[maybe_unused]] const int64_t* origins,
                           const slots<std::index_sequence<Is...>, Leaves...>* /*type*/) {
  return {{leaf_at<Leaves>(origins[1 + Is])}...};
}

template <class Sink, class Leaves>
void fold_tile(const void* erased, iteration& space, const int64_t* origins,
               [[maybe_unused]] int64_t rows) {
  tuple<Sink> sinks{{*static_cast<const Sink*>(erased)}};
  Sink& sink = item_at<0>(sinks);
  if constexpr (has_guards<decltype(sink.fold)>) {
    const auto run_plain = [&]<class Node, class Fold>(const Node& node, const Fold& fold) {
      // The traversal reorders its axes, and they may be needed again.
      iteration_for<1 + track_count<Leaves>> copy;
      copy.copy_from(space);
      const fold_sink<double, Fold, Node> plain{node, fold, nullptr};
      fold_tile<fold_sink<double, Fold, Node>, Leaves>(&plain, copy, origins, rows);
    };
    if (sink.fold.runs_unguarded(sink.node, space.count() / kept_count(space), run_plain)) return;
  }
  sink.out = pointer_to<std::remove_pointer_t<decltype(sink.out)>>(origins[0]);
  if constexpr (leaves_rest<decltype(sink.fold)>) sink.fold.rest_offset = rows;
  order_for_reading(space, bytes_of_pass<tuple<Sink>, Leaves>.of);
  fold_backend<host>::run(space, sinks, leaves_at(origins, static_cast<Leaves*>(nullptr)), false);
}

/// A tile is far too small to be streamed, so it does not matter whether its elements are read.
template <class T, class Node, class Leaves>
void store_tile(const void* node, iteration& space, const int64_t* origins, int64_t /*rows*/) {
  space.simplify();
  const tuple<store_sink<Node, T>> sinks{
      {{*static_cast<const Node*>(node), {{pointer_to<T>(origins[0]), true, false}}}}};
  backend<host>::run<true>(space, sinks, leaves_at(origins, static_cast<Leaves*>(nullptr)));
}

template <class T, class Node, class Leaves, class Kinds = fold_kinds<Node>>
class resident_passes;

template <class T, class Node, class Leaves, class Indices, class... Kinds>
class resident_passes<T, Node, Leaves, slots<Indices, Kinds...>> {
  using repeated = repeated_operand<Node, Leaves>;

 public:
  static void run(const resident_traversal& traversal, const row_job& job, const Node& node) {
    constexpr decltype(resident_pass::run) folds[] = {
        &fold_tile<typename Kinds::sink_type, typename Kinds::form_type::leaves_type>...};
    constexpr int tracks[] = {Kinds::tracks...};
    std::vector<resident_pass> passes;
    passes.reserve(job.steps.size() + 2);
    for (const row_step& step : job.steps) {
      passes.push_back({folds[step.kind], step.sink, tracks_from(step.track, tracks[step.kind])});
    }
    if constexpr (repeated::may_exist && std::same_as<typename repeated::value_type, T>) {
      if (repeated::may_be_kept(job, node, 0)) return run_keeping(traversal, job, node, passes);
    }
    passes.push_back({&store_tile<T, Node, Leaves>, &node, tracks_from(0, 1 + Node::inputs)});
    traversal.run<row_tracks<Node>>(passes);
  }

 private:
  /// Writes the operand of the last step to the destination, where that step and `node` read it.
  static void run_keeping(const resident_traversal& traversal, const row_job& job, const Node& node,
                          std::vector<resident_pass>& passes) {
    using kind = typename repeated::kind;
    using fold = typename kind::fold_type;
    const row_step& step = job.steps.back();
    const auto& sink = *static_cast<const typename kind::sink_type*>(step.sink);
    fold_sink<typename fold::result_type, fold, input_node<T>> direct{{}, sink.fold, nullptr};
    auto rest = repeated::rest_of(node);

    std::vector<int> storing = tracks_from(step.track, 1 + repeated::part::inputs);
    std::vector<int> folding{std::exchange(storing[0], 0), 0}, finishing{0};
    if constexpr (fold::positional) folding.push_back(step.track + kind::tracks - 1);
    for (int input = 0; input < rest.inputs; ++input) {
      finishing.push_back(input == repeated::place ? 0 : 1 + repeated::input_for(input));
    }
    passes.back() = {&store_tile<T, typename repeated::part, typename kind::form_type::leaves_type>,
                     &sink.node, std::move(storing)};
    passes.push_back(
        {&fold_tile<decltype(direct), tuple<memory_leaf<T>>>, &direct, std::move(folding)});
    passes.push_back({&store_tile<T, decltype(rest), typename repeated::rest_leaves>, &rest,
                      std::move(finishing)});
    traversal.run<row_tracks<Node>>(passes);
  }
};

}  // namespace cpu

template <>
struct row_backend<host> {
  template <class T, class Leaves, class Node, class Prepare>
  static bool run(const row_job& job, const Node& node, const Prepare& prepare) {
    const cpu::resident_traversal traversal(job);
    if (!traversal.fits()) return false;
    prepare();
    if (rehearses("rows", job.loads())) return true;
    cpu::resident_passes<T, Node, Leaves>::run(traversal, job, node);
    return true;
  }
};

}  // namespace weft::detail
