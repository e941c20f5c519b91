// Saving an array, a view or an expression as a `.npy` file.
#pragma once

#include <concepts>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <weft/array/evaluate.hpp>
#include <weft/io/npy_dtype.hpp>
#include <weft/io/npy_header.hpp>
#include <weft/io/output_file.hpp>
#include <weft/views/rearrange.hpp>

namespace weft {
namespace detail::npy {

/// The bytes of a `.npy` file, on the host.
struct image {
  std::string start;
  std::string_view elements;
  /// Null where the elements are borrowed.
  std::shared_ptr<const void> owner;

  /// Copies borrowed elements.
  image& own() {
    if (owner) return *this;
    const auto copy = std::make_shared<const std::string>(elements);
    elements = *copy;
    owner = copy;
    return *this;
  }
};

template <element T>
image borrowed_image(const T* data, const shape_t<dyn>& shape, bool fortran_order = false) {
  return {format_header({descr_of<T>(), fortran_order, shape}),
          {reinterpret_cast<const char*>(data),
           static_cast<std::size_t>(element_count(shape)) * sizeof(T)},
          nullptr};
}

/// With the elements of `e` in row-major order, under a header of this shape and order.
template <array_like E>
image row_major_image(const E& e, const shape_t<dyn>& shape, bool fortran_order) {
  if constexpr (std::same_as<space_t<E>, host> && !is_expression<E>) {
    if (is_array<E> || is_row_major(access::place_of(e))) {
      return npy::borrowed_image<value_t<E>>(access::source_layout_of(e).data, shape,
                                             fortran_order);
    }
  }
  const auto copy = std::make_shared<array<value_t<E>, static_rank_v<E>>>(weft::to<host>(e));
  image made = npy::borrowed_image(std::as_const(*copy).data(), shape, fortran_order);
  made.owner = copy;
  return made;
}

/// What `numpy.save` would write. It borrows elements that lie together on the host.
template <array_like E>
image image_of(const E& e) {
  if constexpr (is_view<E>) {
    const auto reversed = weft::transpose(e);
    if (e.size() > 0 && !is_row_major(access::place_of(e)) &&
        is_row_major(access::place_of(reversed))) {
      return npy::row_major_image(reversed, e.shape(), true);
    }
  }
  return npy::row_major_image(e, e.shape(), false);
}

}  // namespace detail::npy

/// Writes the bytes that `numpy.save` would, to exactly `path`. If that fails it throws `io_error`,
/// and a file that was there stays whole. It waits for the device, and for the disk.
template <array_like E>
void save_npy(const std::filesystem::path& path, const E& e) {
  const detail::npy::image saved = detail::npy::image_of(e);
  detail::npy::output_file destination("save_npy", path);
  destination.write(saved.start);
  destination.write(saved.elements);
  destination.commit();
}

}  // namespace weft
