// A minimal PNG writer: indexed colour, in uncompressed deflate blocks.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <string>
#include <string_view>
#include <system_error>

namespace example::png {

inline std::string big_endian(std::size_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16),
          static_cast<char>(value >> 8), static_cast<char>(value)};
}

inline std::uint32_t crc32(std::string_view bytes) {
  constexpr std::uint32_t polynomial = 0xedb88320;
  std::uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc ^= static_cast<std::uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * polynomial);
  }
  return ~crc;
}

inline std::uint32_t adler32(std::string_view bytes) {
  constexpr std::uint32_t modulus = 65521;
  std::uint32_t low = 1;
  std::uint32_t high = 0;
  for (const char byte : bytes) {
    low = (low + static_cast<std::uint8_t>(byte)) % modulus;
    high = (high + low) % modulus;
  }
  return high << 16 | low;
}

inline std::string zlib_stored(std::string_view bytes) {
  constexpr std::size_t longest_block = 0xffff;
  std::string stream = "\x78\x01";
  for (std::size_t done = 0; done < bytes.size(); done += longest_block) {
    const std::size_t size = std::min(longest_block, bytes.size() - done);
    const std::size_t is_last = done + size == bytes.size() ? 1 : 0;
    for (const std::size_t byte : {is_last, size, size >> 8, ~size, ~size >> 8}) {
      stream += static_cast<char>(byte);
    }
    stream += bytes.substr(done, size);
  }
  return stream + big_endian(adler32(bytes));
}

inline std::string chunk(const char* type, const std::string& data) {
  const std::string body = type + data;
  return big_endian(data.size()) + body + big_endian(crc32(body));
}

/// Writes rows of `width` pixels, each an index into `palette`'s red, green and blue triples.
inline void write(const std::string& path, std::string_view pixels, std::size_t width,
                  const std::string& palette) {
  constexpr char no_filter = 0;
  std::string rows;
  for (std::size_t start = 0; start < pixels.size(); start += width) {
    rows += no_filter;
    rows += pixels.substr(start, width);
  }
  const std::string eight_bit_indexed{8, 3, 0, 0, 0};
  std::ofstream file(path, std::ios::binary);
  file << "\x89PNG\r\n\x1a\n"
       << chunk("IHDR", big_endian(width) + big_endian(pixels.size() / width) + eight_bit_indexed)
       << chunk("PLTE", palette) << chunk("IDAT", zlib_stored(rows)) << chunk("IEND", "");
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write '" + path + "'");
}

}  // namespace example::png
