// Asking for memory ahead of a loop, where the processor's own prefetching falls behind.
#pragma once

#include <cstddef>
#include <cstdint>

#include <weft/core/config.hpp>
#include <weft/kernels/host/streaming.hpp>

namespace weft::detail::cpu {

/// A page, at the end of which the processor's own prefetching stops.
inline constexpr std::int64_t fetch_ahead_bytes = 4096;

/// Fetches the line `bytes` after `from`, which need not be in its array.
WEFT_INLINE void fetch_past(const std::byte* from, std::int64_t bytes) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::intptr_t>(from) + bytes));
}

/// Memory that a loop fetches as it goes. It may lie outside any array, so it is no pointer.
struct lookahead {
  std::intptr_t address = 0;
  /// The bytes for each column, or 0 to fetch nothing, and for each row.
  std::int64_t step = 0;
  std::int64_t pitch = 0;

  static WEFT_INLINE lookahead past(const void* from, std::int64_t bytes, std::int64_t step,
                                    std::int64_t pitch) {
    return {reinterpret_cast<std::intptr_t>(from) + bytes, step, pitch};
  }

  WEFT_INLINE lookahead after(std::int64_t columns) const {
    return {address + columns * step, step, pitch};
  }

  WEFT_INLINE void next_row() { address += pitch; }

  WEFT_INLINE void fetch(std::int64_t bytes = 0) const {
    __builtin_prefetch(reinterpret_cast<const void*>(address + bytes));
  }

  WEFT_INLINE void fetch_row(std::int64_t columns) const {
    for (std::int64_t at = 0; at < columns * step; at += line_bytes) fetch(at);
  }
};

}  // namespace weft::detail::cpu
