// Asking for memory ahead of a loop, where the processor's own prefetching falls behind.
#pragma once

#include <cstddef>
#include <cstdint>

#include <weft/core/config.hpp>
#include <weft/kernels/host/streaming.hpp>
#include <weft/plan/host_lookahead.hpp>

namespace weft::detail::cpu {

/// Fetches the line `bytes` after `from`, which need not be in its array.
WEFT_INLINE void fetch_past(const std::byte* from, std::int64_t bytes) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::intptr_t>(from) + bytes));
}

/// Memory that a loop fetches as it goes, from `offset` bytes past `from`.
struct lookahead {
  const std::byte* from = nullptr;
  std::int64_t offset = 0;
  /// The bytes for each column, or 0 to fetch nothing, and for each row.
  std::int64_t step = 0;
  std::int64_t pitch = 0;

  WEFT_INLINE void skip(std::int64_t rows, std::int64_t columns) {
    offset += rows * pitch + columns * step;
  }

  WEFT_INLINE void fetch_and_skip(std::int64_t columns) {
    if (step != 0) fetch_past(from, offset);
    skip(0, columns);
  }

  WEFT_INLINE void fetch_row(std::int64_t columns) const {
    for (std::int64_t at = 0; at < columns * step; at += line_bytes) fetch_past(from, offset + at);
  }
};

}  // namespace weft::detail::cpu
