// Writing `.npy` images as the members of a zip archive.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>

#include <weft/io/named_arrays.hpp>
#include <weft/io/npz_handle.hpp>
#include <weft/io/output_file.hpp>

namespace weft::detail::npy {

class archive_writer {
 public:
  archive_writer(const char* operation, const std::filesystem::path& path, bool compressed = false)
      : file_(operation, path), compressed_(compressed) {
    const bool opened =
        zip_.open(ZIP_CREATE | ZIP_TRUNCATE, [this](auto... given) { return serve(given...); });
    if (!opened) file_.fail("cannot write: ", zip_error_strerror(zip_.opening_error()));
  }

  /// `array` must live until `commit`, which reads it.
  void add(const named_image& array) {
    const std::string name = array.name + std::string(member_suffix);
    name_bytes_ += name.size();
    if (++members_ > most_members || name_bytes_ > most_name_bytes) refuse_as_too_many(file_);
    if (name.size() > std::numeric_limits<std::uint16_t>::max()) {
      fail<value_error>(file_.context(), ": a name of ", array.name.size(), " bytes is too long");
    }
    const zip_buffer_fragment_t parts[] = {fragment(array.bytes.start),
                                           fragment(array.bytes.elements)};
    zip_source_t* const source =
        zip_source_buffer_fragment(zip_.get(), parts, array.bytes.elements.empty() ? 1 : 2, 0);
    check(source != nullptr);
    const zip_int64_t added = zip_file_add(zip_.get(), name.c_str(), source, ZIP_FL_ENC_UTF_8);
    if (added < 0) zip_source_free(source);
    if (name.find('\0') != std::string::npos ||
        (added < 0 && zip_error_code_zip(zip_get_error(zip_.get())) == ZIP_ER_INVAL)) {
      fail<value_error>(file_.context(), ": the name '", array.name.c_str(),
                        "' is not printable UTF-8");
    }
    check(added >= 0);

    // NumPy's level, and its date, with which the same arrays always give the same file.
    constexpr zip_uint32_t level = 6;
    constexpr zip_uint16_t first_of_january_1980 = 0x21;
    const auto index = static_cast<zip_uint64_t>(added);
    check(zip_set_file_compression(zip_.get(), index, compressed_ ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                   compressed_ ? level : 0) == 0);
    check(zip_file_set_dostime(zip_.get(), index, 0, first_of_january_1980, 0) == 0);
  }

  void commit() {
    // libzip does not write an archive without members.
    if (members_ == 0) fail<value_error>(file_.context(), ": there is nothing to save");
    check(zip_.close());
    file_.write(pending_);
    file_.commit();
  }

 private:
  static zip_buffer_fragment_t fragment(std::string_view bytes) {
    // libzip only reads them.
    return {reinterpret_cast<zip_uint8_t*>(const_cast<char*>(bytes.data())), bytes.size()};
  }

  void check(bool succeeded) {
    zip_.rethrow();
    if (!succeeded) file_.fail("cannot write: ", zip_strerror(zip_.get()));
  }

  std::uint64_t serve(zip_source_cmd_t command, void* data, std::uint64_t bytes) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_STAT: return sizeof(zip_stat_t);
      case ZIP_SOURCE_WRITE: write({static_cast<const char*>(data), bytes}); return bytes;
      case ZIP_SOURCE_SEEK_WRITE:
        position_ = zip_handle::sought(file_, position_, written_ + pending_.size(), data, bytes);
        return 0;
      case ZIP_SOURCE_TELL_WRITE: return position_;
      default:
        // There is nothing to read, and `file_` itself begins, commits and rolls back.
        return 0;
    }
  }

  /// libzip writes small pieces, and goes back to each member's header once it knows the checksum.
  /// A pipe cannot go back, so there the whole archive waits in `pending_`.
  void write(std::string_view bytes) {
    constexpr std::size_t enough_for_a_call = std::size_t{256} << 10U;
    const std::string_view behind = bytes.substr(0, written_ - std::min(position_, written_));
    const std::string_view ahead = bytes.substr(behind.size());
    file_.overwrite(position_, behind);
    if (!ahead.empty()) pending_.replace(position_ + behind.size() - written_, ahead.size(), ahead);
    position_ += bytes.size();
    if (pending_.size() < enough_for_a_call || !file_.is_regular()) return;
    file_.write(pending_);
    written_ += pending_.size();
    pending_.clear();
  }

  output_file file_;
  bool compressed_;
  std::size_t members_ = 0;
  std::size_t name_bytes_ = 0;
  std::uint64_t position_ = 0;
  /// The bytes in the file, which `pending_` follows.
  std::uint64_t written_ = 0;
  std::string pending_;
  zip_handle zip_;
};

}  // namespace weft::detail::npy
