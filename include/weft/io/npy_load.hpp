// Loading a `.npy` file into an array.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include <weft/array/create.hpp>
#include <weft/array/evaluate.hpp>
#include <weft/io/npy_dtype.hpp>
#include <weft/io/npy_file.hpp>
#include <weft/io/npy_header.hpp>

namespace weft {
namespace detail::npy {

/// Gives the row-major offsets of a shape's elements in Fortran's order.
class fortran_cursor {
 public:
  explicit fortran_cursor(const shape_t<dyn>& shape)
      : shape_(shape), strides_(row_major_strides(shape)) {}

  int64_t next() {
    const int64_t current = offset_;
    for (int axis = 0; axis < shape_.rank(); ++axis) {
      if (++index_[axis] < shape_[axis]) {
        offset_ += strides_[axis];
        break;
      }
      index_[axis] = 0;
      offset_ -= (shape_[axis] - 1) * strides_[axis];
    }
    return current;
  }

 private:
  shape_t<dyn> shape_;
  shape_t<dyn> strides_;
  int64_t index_[max_rank]{};
  int64_t offset_ = 0;
};

/// Whatever must be converted or reordered passes through small buffers, not a second array.
template <class T, class Source>
void read_elements(Source& source, const header& declared, const decoder<T>& decode, T* out) {
  const auto count = static_cast<std::size_t>(element_count(declared.shape));
  if (decode.is_verbatim() && !declared.fortran_order) return source.read(out, count * sizeof(T));

  // Enough to hide the cost of a system call, and few enough to stay in cache.
  const std::size_t chunk = std::min<std::size_t>(count, 16384);
  std::vector<std::byte> bytes(chunk * decode.stored_size());
  const auto staged = std::make_unique<T[]>(declared.fortran_order ? chunk : 0);
  fortran_cursor cursor(declared.shape);
  for (std::size_t done = 0; done < count; done += chunk) {
    const std::size_t now = std::min(chunk, count - done);
    source.read(bytes.data(), now * decode.stored_size());
    if (declared.fortran_order) {
      decode(bytes.data(), now, staged.get());
      for (std::size_t i = 0; i < now; ++i) out[cursor.next()] = staged[i];
    } else {
      decode(bytes.data(), now, out + done);
    }
  }
}

template <class Source>
void check_is_whole(const Source& source, const shape_t<dyn>& shape, std::size_t element_bytes) {
  const auto count = static_cast<std::uint64_t>(element_count(shape));
  if (count > source.remaining() / element_bytes) {
    source.fail("the data is cut short: shape ", shape, " needs ", count, " elements of ",
                element_bytes, " bytes, and the file has ", source.remaining(), " bytes");
  }
}

/// The array whose header has just been read from `source`.
template <class T, int Rank, class Source>
array<T, Rank> read_array(Source& source, const header& declared) {
  return npy::with_io_errors([&] {
    const decoder<T> decode(source, declared.descr);
    const auto shape = at_rank<Rank>(source.context(), declared.shape);
    npy::check_is_whole(source, declared.shape, decode.stored_size());
    auto result = make_empty<T, host>(source.context(), shape, no_gpu);
    npy::read_elements(source, declared, decode, detail::data_of(result));
    return result;
  });
}

}  // namespace detail::npy

/// The array in a `.npy` file. The file's type must be one whose every value `T` holds: int32
/// loads as `double`, and int64 does not. Whatever is wrong with the file is an `io_error`.
template <detail::element T, int Rank = dyn, detail::memory_space Space = host>
[[nodiscard]] array<T, Rank, Space> load_npy(const std::filesystem::path& path) {
  if constexpr (std::same_as<Space, host>) {
    detail::npy::input_file source("load_npy", path);
    return detail::npy::read_array<T, Rank>(source, detail::npy::read_header(source));
  } else {
    return weft::to<Space>(weft::load_npy<T, Rank>(path));
  }
}

}  // namespace weft
