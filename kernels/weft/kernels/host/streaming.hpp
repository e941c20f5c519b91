// Writing a line of results, through the caches or past them.
//
// A streaming store saves reading the line first. Every byte of a streamed result should go that
// way, the ends of rows too: one ordinary store makes the processor fetch the line after all.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <weft/core/config.hpp>
#include <weft/kernels/loop_hints.hpp>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace weft::detail::cpu {

inline constexpr int line_bytes = 64;

/// The same for every instruction set: files built for different ones share these functions.
inline constexpr int stream_alignment = 32;

inline std::int64_t bytes_to_stream_alignment(const void* address) {
  return static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(address) % stream_alignment);
}

template <bool Streams>
WEFT_INLINE void write_line([[maybe_unused]] std::byte* to,
                            [[maybe_unused]] const std::byte* line) {
#ifndef __CUDA_ARCH__  // nvcc's device pass rejects vector types
  // Whole vectors: GCC's memcpy would move 16 bytes at a time, through the stack.
#ifdef __AVX__
  constexpr int width = 32;
#else
  constexpr int width = 16;
#endif
  using vector __attribute__((vector_size(width))) = long long;
  using unaligned __attribute__((vector_size(width), may_alias, aligned(1))) = long long;
  WEFT_UNROLL(4)
  for (int i = 0; i < line_bytes / width; ++i) {
    const vector value = reinterpret_cast<const unaligned*>(line)[i];
    if constexpr (!Streams) {
      reinterpret_cast<unaligned*>(to)[i] = value;
    } else {
      // Builtins, since the header of the intrinsics would add a second to every nvcc file.
#if defined(__clang__)
      __builtin_nontemporal_store(value, reinterpret_cast<vector*>(to) + i);
#elif defined(__AVX__)
      __builtin_ia32_movntdq256(reinterpret_cast<vector*>(to) + i, value);
#elif defined(__SSE2__)
      __builtin_ia32_movntdq(reinterpret_cast<vector*>(to) + i, value);
#else
      reinterpret_cast<unaligned*>(to)[i] = value;
#endif
    }
  }
#endif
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
