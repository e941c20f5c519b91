// The host back end: hands an expression's loop and leaves to the traversal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/kernels/backend.hpp>
#include <weft/kernels/host/blocks.hpp>
#include <weft/kernels/host/tables.hpp>

namespace weft::detail {

template <>
struct backend<host> {
  template <class T, class Node, std::size_t... Is, class... Leaves>
  static WEFT_INLINE bool run_flat(T* out, const Node& node,
                                   const slots<std::index_sequence<Is...>, Leaves...>& leaves,
                                   int64_t count) {
    if (count >= 2 * cpu::elements_a_thread) return false;
    const cpu::input_rows inputs[] = {cpu::rows_at(item_at<Is>(leaves).data, 1, 0)..., {}};
    cpu::evaluate_rows<T, Node, Is...>(&node, inputs, {out, 0, 1, count, false});
    return true;
  }

  template <bool Fast, class T, class Node, std::size_t... Is, class... Leaves>
  static void run(iteration& space, T* out, bool out_is_read, const Node& node,
                  const slots<std::index_sequence<Is...>, Leaves...>& leaves) {
    const auto inputs = cpu::ports_of<true>(leaves);
    const cpu::program work{&node,
                            &cpu::evaluate_rows<T, Node, Is...>,
                            cpu::repeats_needed<T, Node>,
                            inputs,
                            {out, &cpu::scatter<T>, int{sizeof(T)}, out_is_read}};
    const track_bytes bytes = bytes_of_tracks<T, Leaves...>.of;
    if constexpr ((is_memory_leaf<Leaves> && ...)) {
      if (const auto plan = plan_tables(space, bytes)) {
        const cpu::memory_port ports[] = {cpu::port_at<false>(out),
                                          cpu::port_at<true>(item_at<Is>(leaves).data)...};
        return cpu::table_traversal(space, bytes, *plan, ports, work).run();
      }
    }
    cpu::block_traversal(space, bytes, work).run();
  }
};

}  // namespace weft::detail
