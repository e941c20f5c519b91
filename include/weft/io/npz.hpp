// NumPy's `.npz`: `.npy` files in a zip archive, uncompressed, written and read in a fixed order.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include <weft/io/npy_load.hpp>

namespace weft::detail::npy {
namespace zip {

inline constexpr std::string_view member = "PK\3\4", entry = "PK\1\2", end = "PK\5\6";
inline constexpr std::string_view wide_end = "PK\6\6", wide_locator = "PK\6\7";
inline constexpr std::size_t member_bytes = 30, end_bytes = 22;
/// The version of the format that has 64-bit sizes, and what stands for one in a narrow field.
inline constexpr std::uint64_t wide_version = 45, is_wide = 0xFFFF'FFFF;
inline constexpr std::uint64_t first_of_january_1980 = 0x21;

/// `value` in so many bytes, little-endian.
inline std::string field(std::size_t bytes, std::uint64_t value) {
  std::string text;
  for (; text.size() < bytes; value >>= 8U) text += static_cast<char>(value & 0xFFU);
  return text;
}

inline std::uint32_t crc32(std::uint32_t before, std::string_view bytes) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> all{};
    for (std::uint32_t byte = 0; byte < all.size(); ++byte) {
      all[byte] = byte;
      for (int bit = 0; bit < 8; ++bit)
        all[byte] = all[byte] >> 1U ^ (all[byte] & 1U) * 0xEDB8'8320;
    }
    return all;
  }();
  std::uint32_t sum = ~before;
  for (const char byte : bytes)
    sum = sum >> 8U ^ table[(sum ^ static_cast<unsigned char>(byte)) & 0xFFU];
  return ~sum;
}

}  // namespace zip

class archive_writer {
 public:
  archive_writer(const char* operation, const std::filesystem::path& path)
      : file_(operation, path) {}

  const output_file& file() const { return file_; }

  /// Adds the row-major array `key`.
  template <class T>
  void add(const std::string& key, const T* data, const shape_t<dyn>& shape) {
    using zip::field;
    const std::string name = key + ".npy", start = format_header({descr_of<T>(), false, shape});
    const std::string_view elements(reinterpret_cast<const char*>(data),
                                    static_cast<std::size_t>(element_count(shape)) * sizeof(T));
    const std::uint64_t size = start.size() + elements.size();
    // The version, the flags, the method, the time, the date, the checksum and the two sizes.
    const std::string facts =
        field(2, zip::wide_version) + field(6, 0) + field(2, zip::first_of_january_1980) +
        field(4, zip::crc32(zip::crc32(0, start), elements)) + field(4, zip::is_wide) +
        field(4, zip::is_wide) + field(2, name.size());
    const std::string sizes = field(8, size) + field(8, size);
    const auto wide = [](const std::string& numbers) {
      return field(2, 1) + field(2, numbers.size()) + numbers;
    };
    const std::string own = wide(sizes), listed = wide(sizes + field(8, written_));
    // No comment, the first disk, and no attributes.
    directory_ += std::string(zip::entry) + field(2, zip::wide_version) + facts +
                  field(2, listed.size()) + field(10, 0) + field(4, zip::is_wide) + name + listed;
    ++members_;
    write(std::string(zip::member) + facts + field(2, own.size()) + name + own + start);
    write(elements);
  }

  void commit() {
    using zip::field;
    const std::string rest = field(2, zip::wide_version) + field(2, zip::wide_version) +
                             field(8, 0) + field(8, members_) + field(8, members_) +
                             field(8, directory_.size()) + field(8, written_);
    write(directory_);
    write(std::string(zip::wide_end) + field(8, rest.size()) + rest +
          std::string(zip::wide_locator) + field(4, 0) + field(8, written_) + field(4, 1));
    write(std::string(zip::end) + field(4, 0) + std::string(12, '\xFF') + field(2, 0));
    file_.commit();
  }

 private:
  void write(std::string_view bytes) {
    file_.write(bytes.data(), bytes.size());
    written_ += bytes.size();
  }

  output_file file_;
  std::uint64_t written_ = 0;
  std::uint64_t members_ = 0;
  std::string directory_;
};

class archive_reader {
 public:
  archive_reader(const char* operation, const std::filesystem::path& path)
      : file_(operation, path) {}

  const input_file& file() const { return file_; }

  /// The next array, which must be `key`.
  template <class T, int Rank>
  array<T, Rank> next(const std::string& key) {
    constexpr std::size_t method = 8, name_length = 26, extra_length = 28;
    const std::string facts = take(zip::member_bytes);
    const auto number = [&](std::size_t place) {
      return static_cast<unsigned char>(facts[place]) +
             std::size_t{256} * static_cast<unsigned char>(facts[place + 1]);
    };
    if (!facts.starts_with(zip::member) || take(number(name_length)) != key + ".npy") {
      file_.fail("it is not an .npz archive whose next array is '", key, "'");
    }
    if (number(method) != 0) file_.fail("it is compressed");
    take(number(extra_length));
    return npy::read_array<T, Rank>(file_);
  }

  /// Checks that the directory follows, to its end.
  void finish() {
    constexpr std::uint64_t chunk = 1U << 16U;
    const bool follows = take(zip::entry.size()) == zip::entry;
    while (follows && file_.remaining() > zip::end_bytes) {
      take(std::min(file_.remaining() - zip::end_bytes, chunk));
    }
    if (!follows || !take(zip::end_bytes).starts_with(zip::end)) {
      file_.fail("the archive's directory does not follow its last array, or is cut short");
    }
  }

 private:
  std::string take(std::size_t count) {
    std::string bytes(count, '\0');
    file_.read(bytes.data(), count);
    return bytes;
  }

  input_file file_;
};

}  // namespace weft::detail::npy
