// Storing and adding at indices.
#pragma once

#include <cstdint>
#include <type_traits>

#include <weft/array/evaluate.hpp>
#include <weft/detail/eval/scatter.hpp>
#include <weft/ops/select.hpp>

namespace weft {
namespace detail {

template <bool Adds, class Destination, class Indices, class X>
void scatter_at(const char* operation, const Destination& destination, axis_range along,
                const Indices& indices, const X& values) {
  using space = common_space_t<space_t<Destination>, operand_space_t<Indices>, operand_space_t<X>>;
  using index = value_t<Indices>;
  static_assert(integer<index>, "weft: indices must be integers; for a mask, use masked_assign");
  const auto& out = detail::layout_to_write(access::layout_of(destination));
  const int gpu = working_gpu<space>(common_gpu(operation, out.gpu, detail::gpu_of(indices)));
  const launch_scope<space> scope(gpu);
  const auto dense = [&](const auto& e) {
    return detail::make_dense<int64_t, space>(operation, access::form_of(e), gpu, region_of(out));
  };
  auto keys = [&] {
    if constexpr (std::is_unsigned_v<index> && sizeof(index) == sizeof(int64_t)) {
      // A huge index must not wrap to a negative one, which counts from the end.
      return dense(weft::minimum(indices, highest<int64_t>));
    } else {
      return dense(indices);
    }
  }();
  scatter_backend<space>::check(operation, keys, indices.size(),
                                lines_along(out.shape, along).length);
  constexpr auto mode = Adds        ? scatter_mode::add
                        : scalar<X> ? scatter_mode::put_in_any_order
                                    : scatter_mode::put;
  detail::scatter_by_keys<mode, space>(
      operation, out, along, dense_layout(keys.data, indices.shape(), gpu),
      detail::form_to_write<value_t<Destination>>(operation, values));
}

}  // namespace detail

// Negative indices count from the end. `values` is broadcast to the shape of what the indices pick.
// An index out of range is an `index_error`: on the device it is skipped, and the next wait throws.

/// Stores `values` at the row-major positions `indices` of `a`. Of repeated indices the last wins.
template <detail::writable Destination, array_like Indices, detail::operand X>
void put(Destination&& a, const Indices& indices, const X& values) {
  detail::scatter_at<false>("put", a, {0, a.rank()}, indices, values);
}

/// Stores `values` at `indices` along `axis`, as NumPy's `a[:, indices] = values` does for axis 1.
template <detail::writable Destination, array_like Indices, detail::operand X>
void put(Destination&& a, const Indices& indices, const X& values, detail::any_integer axis) {
  detail::scatter_at<false>("put", a, detail::one_axis("put", axis, a.rank()), indices, values);
}

/// Adds `values` at the row-major positions `indices` of `a`, once for each time an index occurs.
template <detail::writable Destination, array_like Indices, detail::operand X>
void scatter_add(Destination&& a, const Indices& indices, const X& values) {
  detail::scatter_at<true>("scatter_add", a, {0, a.rank()}, indices, values);
}

/// Adds `values` at `indices` along `axis`, as `np.add.at(a, indices, values)` does for axis 0.
template <detail::writable Destination, array_like Indices, detail::operand X>
void scatter_add(Destination&& a, const Indices& indices, const X& values,
                 detail::any_integer axis) {
  detail::scatter_at<true>("scatter_add", a, detail::one_axis("scatter_add", axis, a.rank()),
                           indices, values);
}

}  // namespace weft
