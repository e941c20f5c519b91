// The scalar functor of an expression: a tree whose inputs are the leaves, in order.
#pragma once

#include <concepts>
#include <type_traits>

#include <weft/core/element.hpp>
#include <weft/core/tuple.hpp>

namespace weft::detail {

/// The value of the next leaf.
template <class T>
struct input_node {
  using value_type = T;
  static constexpr int inputs = 1;
};

/// A scalar, which travels inside the functor.
template <class T>
struct constant_node {
  using value_type = T;
  static constexpr int inputs = 0;
  plain_t<T> value;
};

/// One of weft's operations on `Arguments`, converted to `T`.
template <class T, class Op, class... Arguments>
struct call_node {
  using value_type = T;
  static constexpr int inputs = (0 + ... + Arguments::inputs);
  Op op;
  tuple<Arguments...> arguments;
};

/// A user's functor as the `Op` of a call: it is handed the space's own complex type.
template <class Function>
struct user_function {
  Function function;
};

template <class Op>
inline constexpr bool is_user_function = false;
template <class Function>
inline constexpr bool is_user_function<user_function<Function>> = true;

struct identity {
  WEFT_HD auto operator()(auto value) const { return value; }
};

template <class T, class Node>
using converted_t = std::conditional_t<std::same_as<T, typename Node::value_type>, Node,
                                       call_node<T, identity, Node>>;

/// `node` with the value type `T`. The result is not spelled `converted_t`: see `call_of`.
template <class T, class Node>
WEFT_INLINE auto converted_node(const Node& node) {
  if constexpr (std::same_as<T, typename Node::value_type>) {
    return node;
  } else {
    return call_node<T, identity, Node>{{}, {{node}}};
  }
}

}  // namespace weft::detail
