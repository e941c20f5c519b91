// Open files: how their failures are reported, and one that knows how much is left to read.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <weft/core/error.hpp>

namespace weft::detail::npy {

/// What a message is about: a file under an operation's name, or a part of such a file.
class subject {
 public:
  subject(const std::string& operation, const std::filesystem::path& path)
      : context_(operation + ": '" + path.string() + "'") {}

  /// How every message begins.
  const char* context() const { return context_.c_str(); }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    detail::fail<io_error>(context(), ": ", parts...);
  }

  /// For a system call, which leaves its cause in `errno`.
  void check(bool succeeded, const char* otherwise) const {
    if (!succeeded) fail(otherwise, ": ", std::generic_category().message(errno));
  }

 private:
  std::string context_;
};

/// Owns a file descriptor. Each function is false where the system call fails.
class descriptor {
 public:
  descriptor() = default;
  descriptor(const descriptor&) = delete;
  descriptor& operator=(const descriptor&) = delete;
  ~descriptor() { close(); }

  bool open(const std::filesystem::path& path, int flags, mode_t mode = 0) {
    close();
    number_ = ::open(path.c_str(), flags | O_CLOEXEC, mode);
    return number_ >= 0;
  }

  bool close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

  /// Puts the contents on the disk. EINVAL comes from a file system that has no such step.
  bool flush() const { return ::fsync(number_) == 0 || errno == EINVAL; }

  int number() const { return number_; }

 private:
  int number_ = -1;
};

class file : public subject {
 protected:
  file(const std::string& operation, const std::filesystem::path& path) : subject(operation, path) {
    // The system would see only what stands before it, which is another file.
    if (path.native().find('\0') == std::string::npos) return;
    subject(operation, path.c_str()).fail("the path goes on after a null character");
  }

  struct stat status() const {
    struct stat result = {};
    check(::fstat(handle_.number(), &result) == 0, "cannot inspect");
    return result;
  }

  /// Repeats `call(done)`, a read or a write that may move only some of the bytes.
  template <class Call>
  void transfer(std::size_t bytes, const char* otherwise, const Call& call) const {
    for (std::size_t done = 0; done < bytes;) {
      const ssize_t moved = call(done);
      if (moved < 0 && errno == EINTR) continue;
      check(moved >= 0, otherwise);
      if (moved == 0) fail(otherwise, ": the file ended early");
      done += static_cast<std::size_t>(moved);
    }
  }

  descriptor handle_;
};

/// A regular file. It stays the same one if a save replaces it meanwhile.
class input_file : public file {
 public:
  input_file(const std::string& operation, const std::filesystem::path& path)
      : file(operation, path) {
    // Without O_NONBLOCK a named pipe would hang here before it could be refused.
    check(handle_.open(path, O_RDONLY | O_NONBLOCK), "cannot open");
    const struct stat found = status();
    if (S_ISDIR(found.st_mode)) fail("it is a directory");
    if (!S_ISREG(found.st_mode)) fail("it is not a regular file");
    size_ = static_cast<std::uint64_t>(found.st_size);
  }

  std::uint64_t size() const { return size_; }
  std::uint64_t position() const { return position_; }
  std::uint64_t remaining() const { return size_ - position_; }
  void seek(std::uint64_t position) { position_ = position; }

  void read(void* to, std::size_t bytes) {
    transfer(bytes, "cannot read", [&](std::size_t done) {
      return ::pread(handle_.number(), static_cast<std::byte*>(to) + done, bytes - done,
                     static_cast<off_t>(position_ + done));
    });
    position_ += bytes;
  }

  /// Whether opening `path` now would give this file.
  bool is_at(const std::filesystem::path& path) const {
    const struct stat mine = status();
    struct stat there = {};
    return ::stat(path.c_str(), &there) == 0 && there.st_dev == mine.st_dev &&
           there.st_ino == mine.st_ino;
  }

 private:
  std::uint64_t size_ = 0;
  std::uint64_t position_ = 0;
};

}  // namespace weft::detail::npy
