// An open `.npz` archive, from which arrays are loaded by name.
#pragma once

#include <concepts>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <weft/io/named_arrays.hpp>
#include <weft/io/npz_reader.hpp>

namespace weft {

/// A `.npz` archive, open for reading. It goes on reading the same file if a save replaces that.
/// Copies share it, and any thread may use it. Whatever is wrong with the file is an `io_error`.
class npz_file {
 public:
  explicit npz_file(const std::filesystem::path& path)
      : archive_(std::make_shared<detail::npy::archive_reader>("npz_file", path)) {}

  // With no move, no archive is ever null.
  npz_file(const npz_file&) = default;
  npz_file& operator=(const npz_file&) = default;
  ~npz_file() = default;

  /// The arrays and block tensors, in the archive's order.
  std::vector<std::string> names() const {
    std::vector<std::string> all;
    for (const std::string& name : archive_->names()) {
      const std::size_t slash = name.rfind('/');
      if (slash == std::string::npos || !is_block_tensor(name.substr(0, slash))) {
        all.push_back(name);
      } else if (name.substr(slash + 1) == detail::npy::block_signature) {
        all.push_back(name.substr(0, slash));
      }
    }
    return all;
  }

  bool contains(std::string_view name) const {
    return archive_->contains(name) || is_block_tensor(name);
  }

  /// Whether `name` is for `load_blocks(file, name)`.
  bool is_block_tensor(std::string_view name) const {
    return archive_->contains(std::string(name) + "/" + detail::npy::block_signature);
  }

  /// The shape of an array, without loading it.
  shape_t<dyn> shape(std::string_view name) const {
    return archive_for(name).header_of(name).shape;
  }

  /// NumPy's name for the type of an array's or a block tensor's elements, such as `float64`. For
  /// what is not a number it is the header's own text, such as `<U4`.
  std::string dtype(std::string_view name) const {
    const std::string key = std::string(name) + (is_block_tensor(name) ? "/elements" : "");
    const std::string descr = archive_for(key).header_of(key).descr;
    const detail::npy::stored_type type = detail::npy::parse_descr(descr);
    return type.size > 0 ? type.name() : descr;
  }

  /// The array `name`, with the conversions of `load_npy`. Its checksum is checked.
  template <detail::element T, int Rank = dyn, detail::memory_space Space = host>
  [[nodiscard]] array<T, Rank, Space> load(std::string_view name) const {
    if constexpr (std::same_as<Space, host>) {
      return archive_for(name).template load<T, Rank>(name);
    } else {
      return weft::to<Space>(load<T, Rank>(name));
    }
  }

  /// Checks the checksum of every member, without keeping any in memory.
  void verify() const {
    for (const std::string& name : archive_->names()) archive_->verify(name);
  }

  detail::npy::archive_reader& archive(detail::internal_t) const { return *archive_; }

 private:
  /// The archive, if it has the array `name`.
  detail::npy::archive_reader& archive_for(std::string_view name) const {
    if (archive_->contains(name)) return *archive_;
    if (is_block_tensor(name)) {
      archive_->about().fail("'", name, "' is a block tensor; use load_blocks(file, name)");
    }
    constexpr std::size_t most_shown = 8;
    const std::vector<std::string> all = names();
    std::string shown;
    for (std::size_t i = 0; i < all.size() && i < most_shown; ++i) {
      shown.append(i > 0 ? ", " : "").append(all[i]);
    }
    archive_->about().fail("it has no array '", name, "' among (", shown,
                           all.size() > most_shown ? ", ...)" : ")");
  }

  std::shared_ptr<detail::npy::archive_reader> archive_;
};

}  // namespace weft
