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

template <class Indices, class... Kinds>
std::vector<resident_pass> fold_passes(const row_job& job,
                                       const slots<Indices, Kinds...>* /*type*/) {
  static constexpr resident_pass of_kind[] = {
      {&fold_tile<typename Kinds::sink_type, typename Kinds::form_type::leaves_type>, nullptr, 0,
       Kinds::tracks}...};
  std::vector<resident_pass> passes;
  for (const row_step& step : job.steps) {
    passes.push_back({of_kind[step.kind].run, step.sink, step.track, of_kind[step.kind].tracks});
  }
  return passes;
}

}  // namespace cpu

template <>
struct row_backend<host> {
  template <class T, class Leaves, class Node, class Prepare>
  static bool run(const row_job& job, const Node& node, const Prepare& prepare) {
    const cpu::resident_traversal traversal(job);
    if (!traversal.fits()) return false;
    prepare();
    if (rehearses("rows", job.loads())) return true;
    auto passes = cpu::fold_passes(job, static_cast<fold_kinds<Node>*>(nullptr));
    passes.push_back({&cpu::store_tile<T, Node, Leaves>, &node, 0, 1 + Node::inputs});
    traversal.run<row_tracks<Node>>(passes);
    return true;
  }
};

}  // namespace weft::detail
