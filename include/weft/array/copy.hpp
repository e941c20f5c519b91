// Copies between the spaces into memory that exists, and the pinned arrays that let them overlap.
#pragma once

#include <concepts>
#include <cstddef>

#include <weft/array/create.hpp>
#include <weft/array/evaluate.hpp>
#include <weft/eval/transfer.hpp>
#include <weft/memory/pinned_memory.hpp>

namespace weft {
namespace detail {

template <bool Waits, class Destination, class Source>
void copy_between(const char* operation, const Destination& destination, const Source& source) {
  using to = space_t<Destination>;
  using from = space_t<Source>;
  static_assert(std::same_as<type_promote_t<value_t<Destination>>, type_promote_t<value_t<Source>>>,
                "weft: a copy does not convert elements; use cast<T>(e) on the source");
  const auto& out = detail::layout_to_write(access::layout_of(destination));
  if (!(source.shape() == out.shape)) {
    fail<shape_error>(operation, ": the source has shape ", source.shape(), " and the destination ",
                      out.shape);
  }
  if constexpr (among<operand_space_t<Source>, to, anywhere>) {
    detail::write_operand<to>(operation, out, source);
  } else if constexpr (is_expression<Source>) {
    static_assert(Waits || std::same_as<from, device>,
                  "weft: copy_async reads pinned memory; assign this expression to a pinned array");
    const auto evaluated = weft::eval(source);
    transfer<to, from>::template run<Waits>(operation, out, access::layout_of(evaluated));
  } else {
    transfer<to, from>::template run<Waits>(operation, out, access::layout_of(source));
  }
}

}  // namespace detail

/// Copies `source` into an array or a view of the same shape and element type, in either space.
/// Between the spaces it waits for the copy; within one it is `assign`.
template <detail::writable Destination, array_like Source>
void copy_into(Destination&& destination, const Source& source) {
  detail::copy_between<true>("copy_into", destination, source);
}

/// As `copy_into`, but only queued on the current stream. Between the spaces the host's side must
/// be pinned, and be left alone until the stream has got that far.
template <detail::writable Destination, array_like Source>
void copy_async(Destination&& destination, const Source& source) {
  detail::copy_between<false>("copy_async", destination, source);
}

#if WEFT_HAS_CUDA
/// A host array in pinned memory, whose elements are not set. Freeing it waits for the device.
template <detail::element T, detail::shape_like Shape = shape_t<0>>
[[nodiscard]] auto empty_pinned(const Shape& shape) {
  const auto extents = detail::to_shape(shape);
  return array<T, decltype(extents)::static_rank>(
      detail::internal_t{},
      detail::allocate<T, host, detail::pinned_memory>("empty_pinned", extents, detail::no_gpu));
}
template <detail::element T, std::size_t N>
[[nodiscard]] auto empty_pinned(const detail::braced<N>& shape) {
  return weft::empty_pinned<T>(detail::to_shape(shape));
}
#endif

}  // namespace weft
