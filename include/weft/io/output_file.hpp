// A file that is replaced whole or not at all, even by a kill or a power failure.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include <weft/io/npy_file.hpp>
#include <weft/io/temporary.hpp>

namespace weft::detail::npy {

/// Writes to a hidden sibling of the path, which takes its place at `commit` or else is removed.
class output_file : public file {
 public:
  output_file(const std::string& operation, const std::filesystem::path& path)
      : file(operation, path) {
    // A rename asks only the directory, so this is what makes a read-only file an error.
    if (!handle_.open(path, O_WRONLY)) {
      check(errno == ENOENT && path.has_filename(), "cannot open");
      create_sibling(path, new_file_mode);
      return;
    }
    const struct stat old = status();
    // A device or a pipe is written in place: a rename would put a file where it was.
    if (!S_ISREG(old.st_mode)) return;
    create_sibling(path, old.st_mode & S_IRWXU);
    // Both are best effort: few may give a file away, and some file systems have no permissions.
    [[maybe_unused]] const bool same_group =
        ::fchown(handle_.number(), old.st_uid, old.st_gid) == 0 ||
        ::fchown(handle_.number(), ::geteuid(), old.st_gid) == 0;
    ::fchmod(handle_.number(), old.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
  }

  /// False for a device or a pipe, which has only `write` and `commit`.
  bool is_regular() const { return sibling_.has_value(); }

  void write(std::string_view bytes) const {
    transfer(bytes.size(), "cannot write", [&](std::size_t done) {
      return ::write(handle_.number(), bytes.data() + done, bytes.size() - done);
    });
  }

  void overwrite(std::uint64_t position, std::string_view bytes) const {
    transfer(bytes.size(), "cannot write", [&](std::size_t done) {
      return ::pwrite(handle_.number(), bytes.data() + done, bytes.size() - done,
                      static_cast<off_t>(position + done));
    });
  }

  /// Reserves the disk's space for a header and `count` elements, so that other processes cannot
  /// run out of it, and gives the path at which they write.
  std::string share(off_t header_bytes, off_t count, off_t element_bytes) const {
    if (!sibling_) fail("it is not a regular file");
    if (count > (std::numeric_limits<off_t>::max() - header_bytes) / element_bytes) {
      fail("the array is larger than any file");
    }
    errno = ::posix_fallocate(handle_.number(), 0, header_bytes + count * element_bytes);
    check(errno == 0, "cannot write");
    return sibling_->path();
  }

  /// The data reaches the disk before the new name does, and both before this returns.
  void commit() {
    check((!sibling_ || handle_.flush()) && handle_.close(), "cannot write");
    if (!sibling_) return;
    check(std::rename(sibling_->path().c_str(), target_.c_str()) == 0, "cannot replace");
    sibling_.reset();
    // A directory that may be written but not read cannot be opened.
    check(handle_.open(target_.parent_path(), O_RDONLY | O_DIRECTORY) ? handle_.flush()
                                                                      : errno == EACCES,
          "it was replaced, but its directory cannot be put on the disk");
  }

 private:
  /// What `fopen` asks for; the umask narrows it.
  static constexpr mode_t new_file_mode = 0666;

  /// Unlike `canonical`, this also follows a link whose target does not exist yet.
  static std::filesystem::path follow_links(std::filesystem::path path) {
    // The system's own limit, which `open` has just enforced.
    constexpr int most_links = 40;
    for (int followed = 0; followed < most_links; ++followed) {
      std::error_code not_a_link;
      const auto next = std::filesystem::read_symlink(path, not_a_link);
      if (not_a_link) break;
      path = path.parent_path() / next;
    }
    return path;
  }

  void create_sibling(const std::filesystem::path& path, mode_t mode) {
    std::error_code failure;
    target_ = std::filesystem::absolute(follow_links(path), failure);
    if (failure) fail("cannot find its directory: ", failure.message());
    const std::string name = sibling_.emplace(*this, target_.parent_path()).path();
    check(handle_.open(name, O_WRONLY | O_CREAT | O_EXCL, mode),
          "cannot create a file in its directory");
  }

  std::filesystem::path target_;
  std::optional<temporary> sibling_;
};

}  // namespace weft::detail::npy
