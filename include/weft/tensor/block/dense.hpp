// Between block tensors and arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <weft/linalg/operands.hpp>
#include <weft/ops/compare.hpp>
#include <weft/ops/logic.hpp>
#include <weft/ops/parts.hpp>
#include <weft/reduce/basic.hpp>
#include <weft/tensor/block/run.hpp>
#include <weft/tensor/block/tensor.hpp>

namespace weft {
namespace detail::blocks {

/// The blocks of a tensor inside its row-major dense twin.
inline placement in_dense(const structure& table) {
  const shape_t<dyn> strides = row_major_strides(table.shape());
  placement result(table.legs());
  result.reserve(table.block_count());
  for (std::size_t block = 0; block < table.block_count(); ++block) {
    result.add(table.sectors(block), {0, false});
    for (std::size_t axis = 0; axis < result.rank(); ++axis) {
      result[block].offset +=
          table.legs()[axis].starts()[table.sectors(block)[axis]] * strides[axis];
      result.strides(block)[axis] = strides[axis];
    }
  }
  return result;
}

/// The number of elements above `tolerance` in magnitude, NaNs included.
template <class T, class Space>
int64_t count_above(const T* data, int64_t count, int gpu, double tolerance) {
  const view<const T, 1, Space> all(internal_t{}, dense_layout(data, shape_t<1>{count}, gpu));
  return weft::item(weft::count_nonzero(!(weft::abs(all) <= tolerance)));
}

}  // namespace detail::blocks

/// The array with the elements of `x`, and zeros outside its blocks.
template <detail::blocks::operand X>
[[nodiscard]] auto to_dense(const X& x) {
  namespace blocks = detail::blocks;
  const auto& t = blocks::evaluated(x);
  const blocks::structure& table = blocks::access::head(t).table();
  const auto& flat = blocks::access::flat(t);
  return blocks::moved<space_t<blocks::flat_t<X>>>("to_dense", detail::data_of(flat),
                                                   detail::gpu_of(flat), blocks::placement(table),
                                                   in_dense(table), table.shape());
}

/// The block tensor with the elements of `dense`. One outside the blocks whose magnitude is over
/// `tolerance` is an error. Integers become `double`. It waits for the device.
template <array_like E>
[[nodiscard]] auto from_dense(const E& dense, std::vector<leg> legs,
                              std::vector<std::string> labels, const charge& total = {},
                              double tolerance = 0) {
  namespace blocks = detail::blocks;
  using type = detail::factor_t<E>;
  using space = space_t<E>;
  constexpr auto operation = "from_dense";
  const blocks::header head(operation, std::move(legs), std::move(labels), total);
  const blocks::structure& table = head.table();
  if (dense.shape() != table.shape()) {
    detail::fail<shape_error>(operation, ": the array has shape ", dense.shape(), ", and the legs ",
                              table.shape());
  }
  if (!(tolerance >= 0)) {
    detail::fail<value_error>(operation, ": the tolerance is ", tolerance, ", not 0 or more");
  }
  const int gpu = detail::working_gpu<space>(detail::gpu_of(dense));
  const auto all = detail::make_dense<type, space>(operation, detail::access::form_of(dense), gpu);
  auto flat = blocks::moved<space>(operation, all.data, gpu, in_dense(table),
                                   blocks::placement(table), shape_t<1>{table.size()});
  const std::int64_t outside =
      blocks::count_above<type, space>(all.data, dense.size(), gpu, tolerance) -
      blocks::count_above<type, space>(detail::data_of(flat), flat.size(), gpu, tolerance);
  if (outside > 0) {
    detail::fail<value_error>(operation, ": ", outside, outside == 1 ? " element" : " elements",
                              " over the tolerance ", tolerance,
                              " would lie outside the blocks of total charge ", table.total());
  }
  return block_tensor<type, space>(detail::internal_t{}, head, std::move(flat));
}

}  // namespace weft
