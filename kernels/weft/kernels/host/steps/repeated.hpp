// The steps of a state without windows: a small part takes them all while it is in the first cache.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/kernels/host/window/patches.hpp>
#include <weft/kernels/steps_job.hpp>

namespace weft::detail::cpu {

/// Of all the operands of a part. It leaves half of the smallest first-level caches to the stack
/// and to lines that compete for a set.
inline constexpr int64_t repeated_bytes = 16 << 10;

/// An ordinary pass brings the blocks. The first step writes a part where its results belong, and
/// the others work on it there.
template <class Call, class Fields, std::size_t... Is, class... Leaves, std::size_t... Ks,
          class... Ts>
class patch_evaluator<
    computed_leaf<repeated_node<Call, Fields>, slots<std::index_sequence<Is...>, Leaves...>>,
    slots<std::index_sequence<Ks...>, Ts...>> {
  using repeated = computed_leaf<repeated_node<Call, Fields>, tuple<Leaves...>>;
  using once = computed_leaf<typename Call::node_type, tuple<Leaves...>>;

 public:
  /// Has the signature of a `points_function`.
  static void run(const void* functor, const block& b, const input_rows* inputs,
                  const output_rows* outs) {
    constexpr int64_t bytes = (... + int64_t{sizeof(typename Leaves::value_type)});
    constexpr int64_t points = divide_up(repeated_bytes / bytes + 1, line_bytes) * line_bytes;
    const repeated& all = *static_cast<const repeated*>(functor);
    cpu::for_each_chunk<repeated, points>(b, b.columns, [&](const block& part, int64_t offset) {
      const auto moved = [&](int64_t pitch, int64_t step) {
        return offset / b.columns * pitch + offset % b.columns * step;
      };
      input_rows from[] = {inputs[Is]...};
      for (input_rows& each : from) each.first.data += moved(each.pitch, each.first.step);
      const output_rows to[] = {
          {static_cast<std::byte*>(outs[Ks].data) + moved(outs[Ks].pitch, sizeof(Ts)),
           outs[Ks].pitch, part.rows, part.columns, false}...};
      for (int64_t done = 0; done < all.node.count; ++done) {
        const once step{all.node.call.at(all.node.first + done), all.leaves, {}};
        patch_evaluator<once, tuple<Ts...>>::run(&step, part, from, to);
        ((from[Ks] = {{static_cast<const std::byte*>(to[Ks].data), sizeof(Ts)}, to[Ks].pitch}),
         ...);
      }
    });
  }
};

}  // namespace weft::detail::cpu
