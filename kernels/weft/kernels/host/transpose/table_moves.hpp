// Copying a block between a tile and memory whose offsets are in tables.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <type_traits>

#include <weft/core/convert.hpp>
#include <weft/kernels/host/prefetch.hpp>
#include <weft/kernels/host/streaming.hpp>
#include <weft/kernels/host/transpose/plan.hpp>
#include <weft/kernels/host/transpose/shuffles.hpp>
#include <weft/kernels/loop_hints.hpp>

namespace weft::detail::cpu {

/// A track's offsets within a block, in elements.
struct block_tables {
  const table_entry* across;
  const table_entry* down;
  int64_t columns;
  int64_t rows;
  /// The columns come in runs of this length, along which the offset grows by `step`.
  int64_t run;
  int64_t step;
  /// Each run starts one element after the last.
  bool runs_are_adjacent;
  /// Other memory to fetch meanwhile, and its bytes for each column.
  const std::byte* other;
  int64_t other_step;
};

inline constexpr int64_t widest_word = 16;

/// Calls `copy(at, size)` for words that cover `bytes`, which are at least half a `widest_word`.
/// The last may overlap the one before.
WEFT_INLINE void cover_by_words(int64_t bytes, const auto& copy) {
  constexpr int64_t half = widest_word / 2;
  if (bytes < widest_word) {
    copy(0, half);
    copy(bytes - half, half);
    return;
  }
  int64_t at = 0;
  for (; at + 2 * widest_word < bytes; at += 2 * widest_word) {
    copy(at, widest_word);
    copy(at + widest_word, widest_word);
  }
  if (at + widest_word < bytes) copy(at, widest_word);
  copy(bytes - widest_word, widest_word);
}

/// A `widest_word` of copies of one element.
template <std::size_t Size>
struct repeated_element {
  explicit repeated_element(const std::byte* element) {
    if constexpr (Size < sizeof(halves[0])) {
      // An integer, since a word that is stored in parts is slow to load.
      std::conditional_t<Size == 1, std::uint8_t,
                         std::conditional_t<Size == 2, std::uint16_t, std::uint32_t>>
          bits = 0;
      std::memcpy(&bits, element, Size);
      halves[0] = halves[1] = bits * (highest<std::uint64_t> / highest<decltype(bits)>);
    } else {
      std::memcpy(&halves[0], element, sizeof(halves[0]));
      std::memcpy(&halves[1], element + Size - sizeof(halves[1]), sizeof(halves[1]));
    }
  }

  WEFT_INLINE void write(std::byte* to, std::size_t size) const {
    std::memcpy(to, &halves[0], sizeof(halves[0]));
    if (size == sizeof(halves)) std::memcpy(to + sizeof(halves[0]), &halves[1], sizeof(halves[1]));
  }

  std::uint64_t halves[2] = {};
};

/// Fetches the rows of a column that a later step will copy.
WEFT_INLINE void fetch_column(const std::byte* memory, const block_tables& b, int64_t column,
                              int64_t size, int64_t rows_a_line) {
  for (int64_t r = 0; r < b.rows && column < b.columns; r += rows_a_line) {
    __builtin_prefetch(memory + (int64_t{b.across[column]} + b.down[r]) * size);
  }
}

template <std::size_t Size, bool Repeats>
[[gnu::noinline]] void gather_runs(const std::byte* memory, std::byte* tile, const block_tables b) {
  constexpr int64_t size = Size;
  constexpr int64_t runs_ahead = 2;
  const int64_t bytes = b.run * size;
  const auto gather = [bytes](std::byte* to, const std::byte* from) {
    if constexpr (Repeats) {
      const repeated_element<Size> word(from);
      cover_by_words(bytes, [&](int64_t at, std::size_t width) { word.write(to + at, width); });
    } else {
      cover_by_words(
          bytes, [&](int64_t at, std::size_t width) { std::memcpy(to + at, from + at, width); });
    }
  };
  if (b.rows == 1) {
    int64_t c = 0;
    if (Repeats && bytes <= 2 * widest_word) {
      // Whole words, whose excess the next run overwrites.
      const int64_t second = bytes > widest_word ? widest_word : 0;
      for (const int64_t end = b.columns - 2 * widest_word / size; c < end; c += b.run) {
        const repeated_element<Size> word(memory + b.across[c] * size);
        __builtin_prefetch(b.other + c * b.other_step);
        word.write(tile + c * size, widest_word);
        word.write(tile + c * size + second, widest_word);
      }
    }
    for (; c < b.columns; c += b.run) {
      __builtin_prefetch(b.other + c * b.other_step);
      gather(tile + c * size, memory + b.across[c] * size);
    }
    return;
  }
  const int64_t rows_a_line = std::max<int64_t>(line_bytes / bytes, 1);
  for (int64_t c = 0; c < b.columns; c += b.run) {
    fetch_column(memory, b, c + runs_ahead * b.run, size, rows_a_line);
    const std::byte* const column = memory + b.across[c] * size;
    for (int64_t r = 0; r < b.rows; ++r) {
      gather(tile + (r * b.columns + c) * size, column + b.down[r] * size);
    }
  }
}

/// Copies a block of elements of `Size` bytes. It goes down a few columns at a time, which uses up
/// each line of memory before the next.
template <std::size_t Size, bool Gathers>
[[gnu::noinline]] void move_by_tables(std::byte* memory, std::byte* tile,
                                      const block_tables& block) {
  constexpr int64_t size = Size;
  constexpr int64_t group = 8;
  constexpr int64_t columns_ahead = 16;
  const block_tables b = block;
  if constexpr (Gathers && (Size == 4 || Size == 8)) {
    using word = std::conditional_t<Size == 4, std::uint32_t, std::uint64_t>;
    if (b.rows == 1 && b.step == 0 && b.runs_are_adjacent) {
      if (b.run == 2)
        return repeat_row<word, 2>(memory, tile, b.columns / 2, b.other, b.other_step);
      if (b.run == 3)
        return repeat_row<word, 3>(memory, tile, b.columns / 3, b.other, b.other_step);
    }
    if (b.run == b.columns && b.step == b.rows && b.rows > 1 && b.down[1] == 1) {
      if (b.rows == 2) return deal_rows<word, 2>(memory, tile, b.columns);
      if (b.rows == 3 && b.down[2] == 2) return deal_rows<word, 3>(memory, tile, b.columns);
    }
  }
  if constexpr (Gathers) {
    if (b.run > 1 && b.run * size >= widest_word / 2) {
      if (b.step == 0) return gather_runs<Size, true>(memory, tile, b);
      if (b.step == 1) return gather_runs<Size, false>(memory, tile, b);
    }
  }
  const auto move = [](std::byte* in_memory, std::byte* in_tile) {
    std::memcpy(Gathers ? in_tile : in_memory, Gathers ? in_memory : in_tile, Size);
  };
  const int64_t whole = b.columns / group * group;
  if (b.rows == 1 || (b.rows < group && std::abs(b.step) * size < line_bytes)) {
    // The first row brings in the lines of the others, and fetches those of the next block.
    const int64_t next = b.columns * b.step * size;
    for (int64_t r = 0; r < b.rows; ++r) {
      std::byte* const row = memory + b.down[r] * size;
      std::byte* const in_tile = tile + r * b.columns * size;
      for (int64_t c = 0; c < whole; c += group) {
        fetch_past(row + b.across[c] * size, next + r * line_bytes);
        WEFT_UNROLL(8)
        for (int64_t j = 0; j < group; ++j)
          move(row + b.across[c + j] * size, in_tile + (c + j) * size);
      }
    }
  } else {
    for (int64_t c = 0; c < whole; c += group) {
      int64_t offsets[group];
      WEFT_UNROLL(8)
      for (int64_t j = 0; j < group; ++j) offsets[j] = b.across[c + j];
      for (int64_t j = 0; j < group; ++j) {
        fetch_column(memory, b, c + columns_ahead + j, size, line_bytes / size);
      }
      for (int64_t r = 0; r < b.rows; ++r) {
        std::byte* const row = memory + b.down[r] * size;
        std::byte* const in_tile = tile + (r * b.columns + c) * size;
        WEFT_UNROLL(8)
        for (int64_t j = 0; j < group; ++j) move(row + offsets[j] * size, in_tile + j * size);
      }
    }
  }
  for (int64_t c = whole; c < b.columns; ++c) {
    for (int64_t r = 0; r < b.rows; ++r) {
      move(memory + (int64_t{b.across[c]} + b.down[r]) * size, tile + (r * b.columns + c) * size);
    }
  }
}

/// A destination or an operand in memory, without its type.
struct memory_port {
  std::byte* data;
  void (*move)(std::byte* memory, std::byte* tile, const block_tables& b);
};

template <bool Gathers, class T>
memory_port port_at(const T* data) {
  // A port that gathers never writes.
  return {reinterpret_cast<std::byte*>(const_cast<T*>(data)), &move_by_tables<sizeof(T), Gathers>};
}

}  // namespace weft::detail::cpu
