// Block tensors from other ones, from a diagonal, and from random numbers; and their one element.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include <weft/random/generator.hpp>
#include <weft/tensor/block/tensor.hpp>

namespace weft {

/// A new tensor with the value of `x`.
template <detail::blocks::operand X>
[[nodiscard]] auto eval(const X& x) {
  return detail::blocks::tensor_for<X>(x);
}

/// A new tensor in `Space`. On the device it is on the current GPU.
template <detail::memory_space Space, detail::blocks::operand X>
[[nodiscard]] auto to(const X& x) {
  using access = detail::blocks::access;
  return block_tensor<value_t<detail::blocks::flat_t<X>>, Space>(
      detail::internal_t{}, access::head(x), weft::to<Space>(access::flat(x)));
}

/// Zeros with the legs, the labels and the total charge of `x`, on its GPU.
template <detail::blocks::operand X>
[[nodiscard]] auto zeros_like(const X& x) {
  using access = detail::blocks::access;
  return detail::blocks::tensor_for<X>(detail::internal_t{}, access::head(x),
                                       weft::zeros_like(access::flat(x)));
}

/// A tensor with the legs `first` and its dual, which stores only `values`, its diagonal.
template <array_like E>
  requires detail::block_element<value_t<E>>
[[nodiscard]] auto diagonal_tensor(const E& values, const leg& first,
                                   std::vector<std::string> labels) {
  constexpr auto operation = "diagonal_tensor";
  if (values.shape() != shape_t<1>{first.extent()}) {
    detail::fail<shape_error>(operation, ": the values have shape ", values.shape(),
                              ", and the leg has extent ", first.extent());
  }
  return block_tensor<value_t<E>, space_t<E>>(
      detail::internal_t{}, {operation, {first, first.dual()}, std::move(labels), {}, true},
      array<value_t<E>, 1, space_t<E>>(values));
}

/// Fills the blocks with one draw of `generator.normal`.
template <class T, class Space>
void fill_random(block_tensor<T, Space>& t, random_generator& generator) {
  t.elements() = generator.normal<T>(t.elements().shape());
}

/// The one element of a tensor whose legs have one index each, or that has none.
template <detail::blocks::operand X>
[[nodiscard]] auto item(const X& x) {
  const auto& t = detail::blocks::evaluated(x);
  if (detail::element_count(t.shape()) != 1) {
    detail::fail<shape_error>("item: the tensor ", detail::blocks::listed(t.labels()),
                              " has shape ", t.shape(), ", not one element");
  }
  return t.at(std::vector<std::int64_t>(t.legs().size()));
}

}  // namespace weft
