// Contractions that are planned and run in one call: `einsum`, `tensordot` and `ncon`.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <weft/tensor/network/dense_kind.hpp>
#include <weft/tensor/network/numbered.hpp>
#include <weft/tensor/network/subscripts.hpp>

namespace weft {

// The results have the operands' promoted type and, if they are arrays, `dyn` rank.

/// NumPy's `einsum`, in the cheapest order, of arrays or of block tensors.
template <detail::net::tensor_operand... Xs>
  requires(sizeof...(Xs) > 0)
[[nodiscard]] auto einsum(std::string_view subscripts, const Xs&... tensors) {
  namespace net = detail::net;
  return net::contract_once("einsum", net::describe_einsum(subscripts, {tensors.rank()...}),
                            net::unit_axes::broadcast, tensors...);
}

/// Sums over the last `count` axes of `a` and the first `count` of `b`.
template <array_like A, array_like B>
[[nodiscard]] auto tensordot(const A& a, const B& b, detail::any_integer count = 2) {
  namespace net = detail::net;
  return net::contract_once("tensordot", net::describe_tensordot(a.rank(), b.rank(), count.value),
                            net::unit_axes::must_match, a, b);
}

/// Sums over each of `axes_a` with the same one of `axes_b`.
template <array_like A, array_like B>
[[nodiscard]] auto tensordot(const A& a, const B& b, const std::vector<std::int64_t>& axes_a,
                             const std::vector<std::int64_t>& axes_b) {
  namespace net = detail::net;
  return net::contract_once("tensordot",
                            net::describe_tensordot(a.rank(), b.rank(), axes_a, axes_b),
                            net::unit_axes::must_match, a, b);
}

/// Sums over the positive labels, each of which stands twice. The result's axes are -1, -2 and so
/// on: `ncon({{-1, 1}, {1, -2}}, a, b)` is a matrix product.
template <detail::net::tensor_operand... Xs>
  requires(sizeof...(Xs) > 0)
[[nodiscard]] auto ncon(const std::vector<std::vector<int>>& labels, const Xs&... tensors) {
  namespace net = detail::net;
  return net::contract_once("ncon", net::describe_ncon(labels, {tensors.rank()...}, {}),
                            net::unit_axes::must_match, tensors...);
}

/// The same for any number of tensors. A `sequence` of all the positive labels sets the order.
template <detail::net::tensor_operand X>
[[nodiscard]] auto ncon(const std::vector<std::vector<int>>& labels, const std::vector<X>& tensors,
                        const std::vector<int>& sequence = {}) {
  namespace net = detail::net;
  using tensor = typename net::common_tensor<X>::type;
  constexpr auto operation = "ncon";
  std::vector<int> ranks;
  std::vector<typename net::kind<tensor>::operand> operands;
  for (const X& each : tensors) {
    ranks.push_back(each.rank());
    operands.push_back(net::kind<tensor>::make_operand(operation, each));
  }
  return net::contraction<tensor>(operation, net::describe_ncon(labels, ranks, sequence), operands,
                                  net::unit_axes::must_match)
      .run(operation, operands);
}

}  // namespace weft
