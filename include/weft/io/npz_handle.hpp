// An open archive of libzip's, whose bytes pass through weft's own files; and an archive's limits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <zip.h>

#include <weft/io/npy_file.hpp>

namespace weft::detail::npy {

/// libzip keeps the whole directory in memory, at about 300 bytes a member.
inline constexpr std::size_t most_members = 65'535;
/// Of all names together.
inline constexpr std::size_t most_name_bytes = std::size_t{2} << 20U;

/// NumPy keeps the array `u` as the member `u.npy`.
inline constexpr std::string_view member_suffix = ".npy";

[[noreturn]] inline void refuse_as_too_many(const subject& about) {
  about.fail("an archive may have at most ", most_members, " members, with ", most_name_bytes,
             " bytes in all their names");
}

class zip_handle {
 public:
  /// Answers the commands of `zip_source_function(3)` that concern a file. It may throw.
  using server = std::function<std::uint64_t(zip_source_cmd_t, void* data, std::uint64_t bytes)>;

  zip_handle() { zip_error_init(&error_); }
  zip_handle(const zip_handle&) = delete;
  zip_handle& operator=(const zip_handle&) = delete;
  ~zip_handle() {
    if (archive_ != nullptr) zip_discard(archive_);
    zip_error_fini(&error_);
  }

  /// Where this is false, `opening_error` says why.
  bool open(int flags, server serve) {
    serve_ = std::move(serve);
    zip_source_t* const source = zip_source_function_create(answer, this, &error_);
    if (source == nullptr) return false;
    archive_ = zip_open_from_source(source, flags, &error_);
    if (archive_ == nullptr) zip_source_free(source);
    // libzip passes over a directory that it cannot read, if it finds something else like one.
    rethrow();
    return archive_ != nullptr;
  }

  zip_error_t* opening_error() { return &error_; }
  zip_t* get() const { return archive_; }

  /// Writes the archive.
  bool close() {
    if (zip_close(archive_) != 0) return false;
    archive_ = nullptr;
    return true;
  }

  /// Throws what the server threw, if it did: that is the cause of libzip's failure.
  void rethrow() {
    if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
  }

  /// Where a command to seek leads from `position`, in a file of `size` bytes.
  static std::uint64_t sought(const subject& about, std::uint64_t position, std::uint64_t size,
                              void* data, std::uint64_t bytes) {
    const zip_int64_t found = zip_source_seek_compute_offset(position, size, data, bytes, nullptr);
    if (found < 0) about.fail("it is damaged: its directory points outside it");
    return static_cast<std::uint64_t>(found);
  }

 private:
  /// No exception may pass through libzip, which is C.
  static zip_int64_t answer(void* state, void* data, zip_uint64_t bytes,
                            zip_source_cmd_t command) noexcept {
    auto& self = *static_cast<zip_handle*>(state);
    if (command == ZIP_SOURCE_OPEN || command == ZIP_SOURCE_CLOSE || command == ZIP_SOURCE_FREE) {
      return 0;
    }
    if (command == ZIP_SOURCE_ERROR) return zip_error_to_data(&self.error_, data, bytes);
    try {
      return static_cast<zip_int64_t>(self.serve_(command, data, bytes));
    } catch (...) {
      self.thrown_ = std::current_exception();
      zip_error_set(&self.error_, ZIP_ER_INTERNAL, 0);
      return -1;
    }
  }

  server serve_;
  zip_error_t error_{};
  std::exception_ptr thrown_;
  zip_t* archive_ = nullptr;
};

}  // namespace weft::detail::npy
