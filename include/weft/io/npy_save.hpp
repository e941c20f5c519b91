// Saving an array, a view or an expression as a `.npy` file.
#pragma once

#include <concepts>
#include <filesystem>
#include <string>
#include <type_traits>
#include <utility>

#include <weft/array/evaluate.hpp>
#include <weft/io/npy_dtype.hpp>
#include <weft/io/npy_file.hpp>
#include <weft/io/npy_header.hpp>

namespace weft {
namespace detail::npy {

template <class T, int Rank>
bool is_column_major(layout<T, Rank> of) {
  for (int front = 0, back = of.shape.rank() - 1; front < back; ++front, --back) {
    std::swap(of.shape[front], of.shape[back]);
    std::swap(of.strides[front], of.strides[back]);
  }
  return is_row_major(of);
}

/// Saves elements that lie together in memory, in the order in which they lie.
template <class Space, class T, int Rank>
void save_contiguous(const std::filesystem::path& path, const layout<T, Rank>& of,
                     bool fortran_order) {
  if constexpr (std::same_as<Space, host>) {
    const std::string start =
        format_header({descr_of<std::remove_const_t<T>>(), fortran_order, of.shape});
    output_file destination("save_npy", path);
    destination.write(start.data(), start.size());
    destination.write(of.data, byte_count(of));
    destination.commit();
  } else {
    npy::save_contiguous<host>(path, copy_to<host, Space>(of).elements, fortran_order);
  }
}

}  // namespace detail::npy

/// Writes the bytes that `numpy.save` would, to exactly `path`. If that fails it throws `io_error`,
/// and a file that was there stays whole. It waits for the device.
template <array_like E>
void save_npy(const std::filesystem::path& path, const E& e) {
  if constexpr (!detail::is_expression<E>) {
    const auto& of = detail::access::source_layout_of(e);
    if (detail::is_array<E> || e.size() == 0 || detail::is_row_major(of)) {
      return detail::npy::save_contiguous<space_t<E>>(path, of, false);
    }
    if (detail::npy::is_column_major(of)) {
      return detail::npy::save_contiguous<space_t<E>>(path, of, true);
    }
  }
  // An array never gets here, and must not compile a kernel.
  if constexpr (!detail::is_array<E>) weft::save_npy(path, weft::eval(e));
}

}  // namespace weft
