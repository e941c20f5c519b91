// The host's one loop: a functor over contiguous runs, written for the compiler to vectorise.
//
// An operation with an `on_run` member has its argument computed a chunk ahead and goes through
// vector maths there. Everything else has exact scalar meaning, so the loop's vector body and its
// tail agree.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/core/convert.hpp>
#include <weft/expr/nodes.hpp>
#include <weft/kernels/host/loop_hints.hpp>

#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wpass-failed"  // some functors have no vector form
#endif

namespace weft::detail::cpu {

template <class T>
WEFT_INLINE plain_t<T> load(const void* run, std::int64_t i) {
  if constexpr (complex_number<T>) {
    const auto* parts = static_cast<const real_t<T>*>(run);
    return {parts[2 * i], parts[2 * i + 1]};
  } else if constexpr (std::same_as<T, bool>) {
    return static_cast<const unsigned char*>(run)[i] != 0;
  } else {
    return static_cast<const T*>(run)[i];
  }
}

template <class T>
WEFT_INLINE void store(void* run, std::int64_t i, plain_t<T> value) {
  if constexpr (complex_number<T>) {
    auto* parts = static_cast<real_t<T>*>(run);
    parts[2 * i] = value.re;
    parts[2 * i + 1] = value.im;
  } else {
    static_cast<T*>(run)[i] = value;
  }
}

template <class Op, class T>
concept has_vector_form = floating<T> && requires(T* run) { Op::on_run(run, std::int64_t{}); };

/// Elements between two calls of vector maths: enough to hide the call, and resident in cache.
inline constexpr std::int64_t chunk = 256;

struct alignas(64) chunk_buffer {
  std::byte bytes[chunk * sizeof(double)];
};

/// `at` is the node's value at `i`. `prepare` computes the vector maths below the node, and leaves
/// each result in the place of that operation's first input. `First` is the node's first input.
template <class Node, int First>
struct walker;

template <class T, int First>
struct walker<input_node<T>, First> {
  static constexpr int buffers = 0;
  static WEFT_INLINE plain_t<T> at(input_node<T>, const void* const* runs, std::int64_t i) {
    return load<T>(runs[First], i);
  }
};

template <class T, int First>
struct walker<constant_node<T>, First> {
  static constexpr int buffers = 0;
  static WEFT_INLINE plain_t<T> at(const constant_node<T>& node, const void* const*, std::int64_t) {
    return node.value;
  }
};

template <class T, int First, class Node>
WEFT_INLINE void fill_run(const Node& node, const void* const* runs, void* out,
                          std::int64_t count) {
  WEFT_INDEPENDENT_ITERATIONS
  for (std::int64_t i = 0; i < count; ++i) {
    store<T>(out, i, convert<plain_t<T>>(walker<Node, First>::at(node, runs, i)));
  }
}

template <class Node, int First, class Indices>
struct call_walker;

template <class T, class Op, class... Arguments, int First, std::size_t... Is>
struct call_walker<call_node<T, Op, Arguments...>, First, std::index_sequence<Is...>> {
  using node_type = call_node<T, Op, Arguments...>;
  template <std::size_t I, class Argument>
  using below = walker<Argument, First + start_of<I, Arguments::inputs...>>;

  static constexpr bool vectored = has_vector_form<Op, T> && node_type::inputs > 0;
  static constexpr int buffers = (int{vectored} + ... + below<Is, Arguments>::buffers);

  static WEFT_INLINE plain_t<T> at(const node_type& node, const void* const* runs, std::int64_t i) {
    if constexpr (vectored) {
      return load<T>(runs[First], i);
    } else if constexpr (is_user_function<Op>) {
      return to_plain<T>(node.op.function(from_plain<typename Arguments::value_type>(
          below<Is, Arguments>::at(item_at<Is>(node.arguments), runs, i))...));
    } else {
      return convert<plain_t<T>>(
          node.op(below<Is, Arguments>::at(item_at<Is>(node.arguments), runs, i)...));
    }
  }

  static WEFT_INLINE void prepare(const node_type& node, const void** runs, chunk_buffer*& spare,
                                  std::int64_t count) {
    (prepare_below<below<Is, Arguments>>(item_at<Is>(node.arguments), runs, spare, count), ...);
    if constexpr (vectored) {
      void* values = spare++;
      fill_run<T, First>(item_at<0>(node.arguments), runs, values, count);
      Op::on_run(static_cast<T*>(values), count);
      runs[First] = values;
    }
  }

  template <class Walker, class Argument>
  static WEFT_INLINE void prepare_below(const Argument& argument, const void** runs,
                                        chunk_buffer*& spare, std::int64_t count) {
    if constexpr (Walker::buffers > 0) Walker::prepare(argument, runs, spare, count);
  }
};

template <class T, class Op, class... Arguments, int First>
struct walker<call_node<T, Op, Arguments...>, First>
    : call_walker<call_node<T, Op, Arguments...>, First, std::index_sequence_for<Arguments...>> {};

/// The signature of `evaluate_run`, which lets one traversal serve every expression.
using run_function = void(const void* node, const void* const* inputs, void* out,
                          std::int64_t count);

/// Writes `count` values of `node` to `out`. Input `I` has elements of `Sizes[I]` bytes, and is
/// either the same run as `out` or apart from it.
template <class T, class Node, int... Sizes>
WEFT_HOST_LOOP void evaluate_run(const void* functor, const void* const* inputs, void* out,
                                 std::int64_t count) {
  // A copy keeps the scalars in registers: stores to `out` cannot change it.
  constexpr std::size_t largest_copy = 512;
  constexpr bool copies = std::is_trivially_copyable_v<Node> && sizeof(Node) <= largest_copy;
  std::conditional_t<copies, const Node, const Node&> node = *static_cast<const Node*>(functor);
  const void* runs[room_for(Node::inputs)] = {};
  if constexpr (walker<Node, 0>::buffers == 0) {
    [[maybe_unused]] int k = 0;
    ((static_cast<void>(Sizes), runs[k] = inputs[k], ++k), ...);
    fill_run<T, 0>(node, runs, out, count);
  } else {
    chunk_buffer buffers[room_for(walker<Node, 0>::buffers)];
    for (std::int64_t done = 0; done < count; done += chunk) {
      const std::int64_t length = std::min(chunk, count - done);
      int k = 0;
      ((runs[k] = static_cast<const std::byte*>(inputs[k]) + done * Sizes, ++k), ...);
      chunk_buffer* spare = buffers;
      walker<Node, 0>::prepare(node, runs, spare, length);
      fill_run<T, 0>(node, runs, static_cast<T*>(out) + done, length);
    }
  }
}

}  // namespace weft::detail::cpu

#ifdef __clang__
#pragma clang diagnostic pop
#endif
