// Block tensors in networks, and contraction by their own labels.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <weft/tensor/block/network_plan.hpp>
#include <weft/tensor/block/run.hpp>
#include <weft/tensor/block/tensor.hpp>
#include <weft/tensor/network/kind.hpp>
#include <weft/tensor/network/operands.hpp>

namespace weft {
namespace detail::net {

template <blocks::operand X>
struct operand_kind<X> {
  using element = value_t<blocks::flat_t<X>>;
  using space = space_t<blocks::flat_t<X>>;
  template <class T, class Space>
  using tensor = block_tensor<T, Space>;
};

template <class T, class Space>
struct kind<block_tensor<T, Space>> {
  using element = T;
  using space = Space;

  struct operand {
    tensor_source<T, Space> source;
    int gpu;
    blocks::shared_structure table;

    const shape_t<dyn>& shape() const { return table->shape(); }
  };

  struct program : blocks::ready_program<T, Space> {
    blocks::header result;
  };

  /// Borrows a named tensor, takes a temporary one, and evaluates an expression.
  template <blocks::operand X>
  static operand make_operand(const char* operation, X&& x) {
    using tensor = block_tensor<T, Space>;
    static_assert(std::same_as<space_t<blocks::flat_t<X>>, Space>,
                  "weft: this tensor is not in the network's space; move it with to<device>(t) or "
                  "to<host>(t)");
    if constexpr (is_array<blocks::flat_t<X>> && !std::is_const_v<X>) {
      const int gpu = working_gpu<Space>(gpu_of(blocks::access::flat(x)));
      blocks::shared_structure table = blocks::access::head(x).shared_table();
      return {{operation, blocks::access::flat(std::forward<X>(x))}, gpu, std::move(table)};
    } else {
      return make_operand(operation, tensor(x));
    }
  }

  /// The axis of `x` that takes each label of the line `tensor`: that of the label in `order`, or
  /// without an order the one at its position.
  template <blocks::operand X>
  static std::vector<std::size_t> axes_for(const char* operation, const description& of,
                                           std::size_t tensor, const X& x,
                                           const blocks::name_list* order) {
    const blocks::header& head = blocks::access::head(x);
    blocks::name_list line;
    for (const std::size_t label : of.tensors[tensor]) line.push_back(of.labels[label]);
    const auto refuse = [&](auto... why) {
      fail<shape_error>(operation, ": the tensor ", blocks::listed(head.labels()), " and the line ",
                        of.names[tensor], " ", blocks::listed(line), why...);
    };
    if (head.labels().size() != line.size()) refuse(" differ in rank");
    if (order != nullptr) {
      if (order->size() != line.size()) refuse(" do not suit the order ", blocks::listed(*order));
      return head.axes_of(operation, *order);
    }
    if (const std::string* label = blocks::misplaced_label(head.labels(), line)) {
      refuse(" have the label '", *label,
             "' at different positions; give bind the tensor's labels in the line's order");
    }
    return blocks::axes_in_order(line.size());
  }

  static bool shares_plan(const operand& a, const operand& b) {
    return a.gpu == b.gpu && a.table->is_same_as(*b.table);
  }

  static program lower(const char* operation, const description& of, const tree& order,
                       const std::vector<int64_t>& /*extents*/, std::span<const operand> operands) {
    std::vector<const blocks::structure*> tables;
    tables.reserve(operands.size());
    for (const operand& each : operands) tables.push_back(each.table.get());
    blocks::network_planner planner(operation, of, order, tables);
    blocks::name_list labels;
    for (const std::size_t label : of.output) labels.push_back(of.labels[label]);
    return {{operation, planner.take_program(), operands[0].gpu},
            {operation, planner.result(), std::move(labels)}};
  }

  static void settle(const char* operation, const program& plan, int gpu) {
    plan.settle(operation, gpu);
  }

  static block_tensor<T, Space> run(const char* operation, const program& plan,
                                    std::span<const T* const> operands, int gpu) {
    return {internal_t{}, plan.result,
            plan.run(operation, operands, gpu, shape_t<1>{plan.result.table().size()})};
  }
};

/// The network in which equal labels are joined, and the others are free in the order in which
/// they appear.
inline description describe_by_labels(const char* operation,
                                      const std::vector<blocks::name_list>& tensors) {
  description made = unlabelled_operands(operation, tensors.size());
  std::vector<std::size_t> counts;
  for (std::size_t tensor = 0; tensor < tensors.size(); ++tensor) {
    label_list& own = made.tensors[tensor];
    for (const std::string& label : tensors[tensor]) {
      own.push_back(static_cast<std::size_t>(
          std::find(made.labels.begin(), made.labels.end(), label) - made.labels.begin()));
      if (own.back() == made.labels.size()) made.labels.push_back(label);
      counts.resize(made.labels.size());
      ++counts[own.back()];
    }
  }
  for (std::size_t label = 0; label < counts.size(); ++label) {
    if (counts[label] == 1) made.output.push_back(label);
  }
  return made;
}

}  // namespace detail::net

/// Sums over each label that two of the tensors have, in the cheapest order. The other legs keep
/// their labels and their order.
template <detail::blocks::operand... Xs>
  requires(sizeof...(Xs) > 1)
[[nodiscard]] auto contract(const Xs&... tensors) {
  namespace net = detail::net;
  constexpr auto operation = "contract";
  return net::contract_once(
      operation,
      net::describe_by_labels(operation, {detail::blocks::access::head(tensors).labels()...}),
      net::unit_axes::must_match, tensors...);
}

}  // namespace weft
