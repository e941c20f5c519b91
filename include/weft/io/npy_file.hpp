// Files as bytes: one that knows how much is left to read, and one replaced whole or not at all.
#pragma once

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <string>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <weft/core/error.hpp>

namespace weft::detail::npy {

/// Owns a descriptor, and reports failures under the operation's name and the user's path.
class file {
 public:
  file(const file&) = delete;
  file& operator=(const file&) = delete;

  /// How every message about the file begins.
  const char* context() const { return context_.c_str(); }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    detail::fail<io_error>(context(), ": ", parts...);
  }

 protected:
  file(const std::string& operation, const std::filesystem::path& path)
      : context_(operation + ": '" + path.string() + "'") {}
  ~file() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  bool open(const std::filesystem::path& path, int flags, mode_t mode = 0) {
    descriptor_ = ::open(path.c_str(), flags | O_CLOEXEC, mode);
    return descriptor_ >= 0;
  }

  void close() { check(::close(std::exchange(descriptor_, -1)) == 0, "cannot close"); }

  void check(bool succeeded, const char* otherwise) const {
    if (!succeeded) fail(otherwise, ": ", std::generic_category().message(errno));
  }

  struct stat status() const {
    struct stat result = {};
    check(::fstat(descriptor_, &result) == 0, "cannot inspect");
    return result;
  }

  /// Repeats `::read` or `::write`, each of which may move only some of the bytes.
  template <class Call, class Byte>
  void transfer(Call call, Byte* data, std::size_t bytes, const char* otherwise) const {
    while (bytes > 0) {
      const ssize_t moved = call(descriptor_, data, bytes);
      if (moved < 0 && errno == EINTR) continue;
      check(moved >= 0, otherwise);
      if (moved == 0) fail(otherwise, ": the file ended early");
      data += moved;
      bytes -= static_cast<std::size_t>(moved);
    }
  }

  int descriptor() const { return descriptor_; }

 private:
  std::string context_;
  int descriptor_ = -1;
};

/// A regular file, read from its start.
class input_file : public file {
 public:
  input_file(const std::string& operation, const std::filesystem::path& path)
      : file(operation, path) {
    // Without O_NONBLOCK a named pipe would hang here before it could be refused.
    check(open(path, O_RDONLY | O_NONBLOCK), "cannot open");
    const struct stat found = status();
    if (S_ISDIR(found.st_mode)) fail("it is a directory");
    if (!S_ISREG(found.st_mode)) fail("it is not a regular file");
    remaining_ = static_cast<std::uint64_t>(found.st_size);
  }

  std::uint64_t remaining() const { return remaining_; }

  void read(void* to, std::size_t bytes) {
    transfer(::read, static_cast<std::byte*>(to), bytes, "cannot read");
    remaining_ -= bytes;
  }

 private:
  std::uint64_t remaining_ = 0;
};

/// Writes to a hidden sibling of the path, which takes its place at `commit` or else is removed.
class output_file : public file {
 public:
  output_file(const std::string& operation, const std::filesystem::path& path)
      : file(operation, path) {
    // A rename asks only the directory, so this is what makes a read-only file an error.
    if (!open(path, O_WRONLY)) {
      check(errno == ENOENT, "cannot open");
      create_sibling(path, new_file_mode);
      return;
    }
    const struct stat old = status();
    // A device or a pipe is written in place: a rename would put a file where it was.
    if (!S_ISREG(old.st_mode)) return;
    close();
    create_sibling(path, old.st_mode & S_IRWXU);
    // Both are best effort: few may give a file away, and some file systems have no permissions.
    [[maybe_unused]] const bool same_group = ::fchown(descriptor(), old.st_uid, old.st_gid) == 0 ||
                                             ::fchown(descriptor(), ::geteuid(), old.st_gid) == 0;
    ::fchmod(descriptor(), old.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
  }

  ~output_file() {
    if (!sibling_.empty()) ::unlink(sibling_.c_str());
  }

  void write(const void* from, std::size_t bytes) const {
    transfer(::write, static_cast<const std::byte*>(from), bytes, "cannot write");
  }

  /// Reserves the disk's space for a header and `count` elements, so that other processes cannot
  /// run out of it, and gives the path at which they write.
  std::filesystem::path share(off_t header_bytes, off_t count, off_t element_bytes) const {
    if (sibling_.empty()) fail("it is not a regular file");
    if (count > (std::numeric_limits<off_t>::max() - header_bytes) / element_bytes) {
      fail("the array is larger than any file");
    }
    errno = ::posix_fallocate(descriptor(), 0, header_bytes + count * element_bytes);
    check(errno == 0, "cannot write");
    return std::filesystem::absolute(sibling_);
  }

  void commit() {
    close();
    if (sibling_.empty()) return;
    std::error_code failure;
    std::filesystem::rename(sibling_, target_, failure);
    if (failure) fail("cannot replace: ", failure.message());
    sibling_.clear();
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
    static std::atomic<unsigned> serial = 0;
    target_ = follow_links(path);
    const std::string prefix = ".weft-" + std::to_string(::getpid()) + "-";
    while (true) {
      sibling_ = target_.parent_path() / (prefix + std::to_string(serial++) + ".tmp");
      if (open(sibling_, O_WRONLY | O_CREAT | O_EXCL, mode)) return;
      check(errno == EEXIST, "cannot create a file in its directory");
    }
  }

  std::filesystem::path target_;
  std::filesystem::path sibling_;
};

}  // namespace weft::detail::npy
