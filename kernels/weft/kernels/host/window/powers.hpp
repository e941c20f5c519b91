// Powers to a scalar exponent in a functor with windows or several results. The loop over points
// cannot branch on the exponent, and would take every way to a power at each point. So those are
// computed a chunk ahead, by vector maths, and the loop reads them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/kernels/host/window/loop.hpp>

namespace weft::detail::cpu {

/// An input from column `first` on, and the values of the last power whose first input it is.
template <class Input>
struct chunk_input {
  Input whole;
  int64_t first;
  const void* power;

  static void next_row() {}

  template <bool Adjacent>
  WEFT_INLINE auto at(int64_t column) const {
    return whole.template at<Adjacent>(first + column);
  }
};

template <class Node>
inline constexpr int powers_in = 0;
template <class T, class Op, class... Arguments>
inline constexpr int powers_in<call_node<T, Op, Arguments...>> =
    (int{is_scalar_power<call_node<T, Op, Arguments...>>} + ... + powers_in<Arguments>);

template <bool Adjacent, int First, class Node, class Inputs, class T>
WEFT_HOST_LOOP void evaluate_base(const Node& functor, const Inputs& given, T* out, int64_t count) {
  const loop_copy_t<Node> node = functor;
  const Inputs inputs = given;
  for (int64_t i = 0; i < count; ++i) {
    out[i] = walker<Node, First>::at(node, point_row<Adjacent, Inputs>{inputs}, i);
  }
}

/// Computes `count` values of each power in `node`, the inner ones first.
template <bool Adjacent, int First, class Node, class Inputs>
void compute_powers(const Node&, Inputs&, chunk_buffer<maths_chunk>*&, int64_t) {}

template <bool Adjacent, int First, class T, class Op, class... Arguments, class Inputs>
  requires(powers_in<call_node<T, Op, Arguments...>> > 0)
void compute_powers(const call_node<T, Op, Arguments...>& node, Inputs& inputs,
                    chunk_buffer<maths_chunk>*& spare, int64_t count) {
  [&]<std::size_t... Is>(std::index_sequence<Is...>) {
    (cpu::compute_powers<Adjacent, First + start_of<Is, Arguments::inputs...>>(
         item_at<Is>(node.arguments), inputs, spare, count),
     ...);
  }(std::index_sequence_for<Arguments...>{});
  if constexpr (is_scalar_power<call_node<T, Op, Arguments...>>) {
    T* const values = reinterpret_cast<T*>((spare++)->bytes);
    cpu::evaluate_base<Adjacent, First>(item_at<0>(node.arguments), inputs, values, count);
    Op::on_run(values, item_at<1>(node.arguments).value, values, count);
    item_at<std::size_t{First}>(inputs).power = values;
  }
}

/// `evaluate_points`, for any functor.
template <bool Adjacent, class... Ts, std::size_t... Ks, class Node, std::size_t... Is,
          class... Inputs>
WEFT_INLINE void evaluate_patch(std::index_sequence<Ks...> each, const Node& node,
                                const slots<std::index_sequence<Is...>, Inputs...>& first,
                                const output_rows* outs, rectangle size) {
  if constexpr (powers_in<Node> == 0) {
    cpu::evaluate_points<Adjacent, Ts...>(each, node, first, outs, size);
  } else {
    chunk_buffer<maths_chunk> scratch[std::size_t{powers_in<Node>}];
    tuple<chunk_input<Inputs>...> inputs{{{item_at<Is>(first), 0, nullptr}}...};
    for (int64_t row = 0; row < size.rows; ++row) {
      if (row > 0) (item_at<Is>(inputs).whole.next_row(), ...);
      for (int64_t done = 0; done < size.columns; done += maths_chunk) {
        const int64_t count = std::min(maths_chunk, size.columns - done);
        ((item_at<Is>(inputs).first = done), ...);
        chunk_buffer<maths_chunk>* spare = scratch;
        cpu::compute_powers<Adjacent, 0>(node, inputs, spare, count);
        const output_rows parts[] = {{static_cast<std::byte*>(outs[Ks].data) +
                                          row * outs[Ks].pitch + done * int64_t{sizeof(Ts)},
                                      0, 1, count, false}...};
        cpu::evaluate_points<Adjacent, Ts...>(each, node, inputs, parts, {count, 1});
      }
    }
  }
}

}  // namespace weft::detail::cpu
