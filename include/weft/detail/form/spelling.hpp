// The bytes of a form without its padding, so that equal forms can be recognised.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <weft/detail/form/normal_form.hpp>

namespace weft::detail {

/// Equal spellings of one type mean equal values. A struct with padding or a functor in it states
/// its `field_count`; any other is taken whole, which at worst misses a likeness.
class spelling {
 public:
  template <class... Ts>
  void add(const Ts&... values) {
    (add_one(values), ...);
  }

  friend bool operator==(const spelling&, const spelling&) = default;

 private:
  template <class Node, class Leaves, int Rank>
  void add_one(const normal_form<Node, Leaves, Rank>& form) {
    add(form.node, form.leaves, form.gpu, form.shape.rank());
    for (int axis = 0; axis < form.shape.rank(); ++axis) {
      add(form.shape[axis]);
      if (form.shape[axis] > 1) add(form.strides[axis]);
    }
  }

  template <std::size_t... Is, class... Ts>
  void add_one([[maybe_unused]] const slots<std::index_sequence<Is...>, Ts...>& all) {
    add(item_at<Is>(all)...);
  }

  template <class T, class Op, class... Arguments>
  void add_one(const call_node<T, Op, Arguments...>& node) {
    [&]<std::size_t... Is>(std::index_sequence<Is...>) {
      add(node.op, item_at<Is>(node.arguments)...);
    }(std::index_sequence_for<Arguments...>{});
  }

  template <class Function>
  void add_one(const user_function<Function>& op) {
    add_bytes(op.function);
  }

  template <class T>
  void add_one(const T& value) {
    if constexpr (std::is_array_v<T>) {
      for (const auto& each : value) add(each);
    } else if constexpr (!requires { T::field_count; }) {
      add_bytes(value);
    } else if constexpr (T::field_count == 2) {
      const auto& [a, b] = value;
      add(a, b);
    } else if constexpr (T::field_count == 3) {
      const auto& [a, b, c] = value;
      add(a, b, c);
    } else if constexpr (T::field_count == 4) {
      const auto& [a, b, c, d] = value;
      add(a, b, c, d);
    } else if constexpr (T::field_count == 5) {
      const auto& [a, b, c, d, e] = value;
      add(a, b, c, d, e);
    } else if constexpr (T::field_count == 6) {
      const auto& [a, b, c, d, e, f] = value;
      add(a, b, c, d, e, f);
    } else {
      const auto& [a, b, c, d, e, f, g] = value;
      add(a, b, c, d, e, f, g);
    }
  }

  template <class T>
  void add_bytes([[maybe_unused]] const T& value) {
    if constexpr (!std::is_empty_v<T>) {
      bytes_.append(reinterpret_cast<const char*>(std::addressof(value)), sizeof(T));
    }
  }

  std::string bytes_;
};

}  // namespace weft::detail
