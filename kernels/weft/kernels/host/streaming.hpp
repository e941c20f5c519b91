// Writing a line of results, through the caches or past them.
//
// A streaming store saves reading the line first. Every byte of a streamed result should go that
// way, the ends of rows too: one ordinary store makes the processor fetch the line after all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <weft/core/config.hpp>
#include <weft/kernels/host/loop_hints.hpp>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace weft::detail::cpu {

inline constexpr int line_bytes = 64;
inline constexpr int stream_alignment = 16;

inline std::int64_t bytes_to_stream_alignment(const void* address) {
  return static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(address) % stream_alignment);
}

WEFT_INLINE void write_line(std::byte* to, const std::byte* line, [[maybe_unused]] bool streams) {
#ifdef __SSE2__
  if (streams) {
    WEFT_UNROLL(4)
    for (int i = 0; i < line_bytes / stream_alignment; ++i) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to) + i,
                       _mm_load_si128(reinterpret_cast<const __m128i*>(line) + i));
    }
    return;
  }
#endif
  std::memcpy(to, line, line_bytes);
}

[[gnu::noinline]] inline void write_part_of_line(std::byte* to, const std::byte* part,
                                                 std::int64_t bytes,
                                                 [[maybe_unused]] bool streams) {
#ifdef __SSE2__
  constexpr std::int64_t word_bytes = sizeof(int);
  if (streams && bytes % word_bytes == 0 && bytes_to_stream_alignment(to) % word_bytes == 0) {
    for (std::int64_t done = 0; done < bytes; done += word_bytes) {
      int word = 0;
      std::memcpy(&word, part + done, word_bytes);
      _mm_stream_si32(reinterpret_cast<int*>(to + done), word);
    }
    return;
  }
#endif
  std::memcpy(to, part, static_cast<std::size_t>(bytes));
}

/// Makes this thread's streaming stores visible before any later store.
inline void finish_streaming() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

}  // namespace weft::detail::cpu
