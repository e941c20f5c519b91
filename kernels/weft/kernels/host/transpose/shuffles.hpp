// Filling tiles across an axis of two or three. With that constant, compilers shuffle whole
// vectors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <weft/core/shape.hpp>
#include <weft/kernels/host/prefetch.hpp>
#include <weft/kernels/host/streaming.hpp>
#include <weft/kernels/loop_hints.hpp>

namespace weft::detail::cpu {

/// Fills a tile's row with `count` adjacent elements, each `Times` over. Meanwhile it fetches
/// `other`, which has `other_step` bytes a column.
template <class Word, int64_t Times>
WEFT_HOST_LOOP void repeat_row(const std::byte* __restrict memory, std::byte* __restrict tile,
                               int64_t count, const std::byte* other, int64_t other_step) {
  constexpr int64_t size = sizeof(Word);
  constexpr int64_t whole = line_bytes / size;
  const auto repeat = [&](int64_t i) {
    Word word = 0;
    std::memcpy(&word, memory + i * size, size);
    WEFT_UNROLL(3)
    for (int64_t k = 0; k < Times; ++k) std::memcpy(tile + (i * Times + k) * size, &word, size);
  };
  int64_t done = 0;
  for (; done + whole <= count; done += whole) {
    fetch_past(memory, done * size + fetch_ahead_bytes);
    WEFT_UNROLL(3)
    for (int64_t k = 0; k < Times; ++k) fetch_past(other, (done * Times + k * whole) * other_step);
    WEFT_UNROLL(1)
    for (int64_t i = 0; i < whole; ++i) repeat(done + i);
  }
  for (; done < count; ++done) repeat(done);
}

/// Deals adjacent elements out to a tile's `Rows` rows in turn.
template <class Word, int64_t Rows>
WEFT_HOST_LOOP void deal_rows(const std::byte* __restrict memory, std::byte* __restrict tile,
                              int64_t columns) {
  constexpr int64_t size = sizeof(Word);
  constexpr int64_t whole = line_bytes / size;
  const auto deal = [&](int64_t c, std::byte* to, int64_t pitch) {
    WEFT_UNROLL(3)
    for (int64_t r = 0; r < Rows; ++r) {
      Word word = 0;
      std::memcpy(&word, memory + (c * Rows + r) * size, size);
      std::memcpy(to + r * pitch, &word, size);
    }
  };
  int64_t done = 0;
  for (; done + whole <= columns; done += whole) {
    alignas(line_bytes) std::byte lines[std::size_t{Rows} * line_bytes];
    WEFT_UNROLL(1)
    for (int64_t i = 0; i < whole; ++i) deal(done + i, lines + i * size, line_bytes);
    WEFT_UNROLL(3)
    for (int64_t r = 0; r < Rows; ++r) {
      fetch_past(memory, done * Rows * size + r * line_bytes + fetch_ahead_bytes);
      write_line<false>(tile + (r * columns + done) * size, lines + r * line_bytes);
    }
  }
  for (; done < columns; ++done) deal(done, tile + done * size, columns * size);
}

}  // namespace weft::detail::cpu
