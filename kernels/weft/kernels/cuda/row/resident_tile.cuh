// A block's tile of rows: where each track lies, and the copies to and from shared memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <weft/kernels/cuda/row/resident_plan.hpp>

namespace weft::detail::gpu {

__device__ __forceinline__ std::byte* block_memory() {
  extern __shared__ __align__(chunk_bytes) std::byte resident_memory[];
  return resident_memory;
}

/// Copies 4 or 16 aligned bytes. A copy to shared memory may go on until `await_copies`.
template <bool Loads, class Word>
__device__ __forceinline__ void copy_word(std::byte* held, std::byte* global) {
  if constexpr (!Loads) {
    __stwb(reinterpret_cast<Word*>(global), *reinterpret_cast<const Word*>(held));
  } else {
#if __CUDA_ARCH__ >= 800
    const auto to = static_cast<std::uint32_t>(__cvta_generic_to_shared(held));
    if constexpr (sizeof(Word) == chunk_bytes) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(global));
    } else {
      asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(global));
    }
#else
    *reinterpret_cast<Word*>(held) = *reinterpret_cast<const Word*>(global);
#endif
  }
}

__device__ __forceinline__ void await_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

struct resident_tile {
  /// This block's place in its cluster, and what it has of the rows and the columns.
  int block;
  int rows;
  int columns;

  /// Each track's first element, where the steps read it and where it lies in global memory.
  static __device__ __forceinline__ int64_t& start(int track) {
    return reinterpret_cast<int64_t*>(block_memory())[2 * track];
  }
  static __device__ __forceinline__ int64_t& global_start(int track) {
    return reinterpret_cast<int64_t*>(block_memory())[2 * track + 1];
  }

  /// The whole block must call it.
  __device__ __forceinline__ resident_tile(const resident_grid& grid,
                                           const resident_track* tracks) {
    std::uint32_t last = blockIdx.x;
    const std::uint32_t index[] = {grid.cluster.take_digit(last), grid.tiles.take_digit(last),
                                   grid.second_axis.take_digit(last), last};
    block = static_cast<int>(index[0]);
    rows =
        static_cast<int>(::min(grid.all_rows - int64_t{index[1]} * grid.rows, int64_t{grid.rows}));
    columns = ::min(grid.all_columns - block * grid.columns, grid.columns);
#pragma unroll 1
    for (auto track = static_cast<int>(threadIdx.x); track < grid.tracks; track += blockDim.x) {
      const resident_track& own = tracks[track];
      int64_t first = own.origin;
#pragma unroll
      for (int axis = 0; axis <= resident_rank; ++axis) first += index[axis] * own.steps[axis];
      global_start(track) = first;
      start(track) =
          own.held == resident_track::not_held
              ? first
              : reinterpret_cast<int64_t>(block_memory() + own.held + (first & (chunk_bytes - 1)));
    }
    __syncthreads();
  }

  /// Moves a track's lines in aligned chunks, and what is left at their ends in words or bytes.
  template <bool Loads>
  __device__ __forceinline__ void move(const resident_copy copy, int held) const {
    const int64_t first = global_start(copy.track);
    const int lines = 1 + (rows - 1) * copy.row_lines + (columns - 1) * copy.column_lines;
    const int bytes = copy.size + (rows - 1) * copy.row_bytes + (columns - 1) * copy.column_bytes;
    const int threads = 1 << copy.thread_bits;
    const int thread = static_cast<int>(threadIdx.x) & (threads - 1);
    held += static_cast<int>(first) & (chunk_bytes - 1);
#pragma unroll 1
    for (auto line = static_cast<int>(threadIdx.x >> copy.thread_bits); line < lines;
         line += blockDim.x >> copy.thread_bits) {
      const int begins = held + line * copy.held_pitch;
      std::byte* const shared = block_memory() + begins;
      auto* const global = reinterpret_cast<std::byte*>(first + int64_t{line} * copy.pitch);
      const int head = -begins & (chunk_bytes - 1);
#pragma unroll 1
      for (int at = head + thread * chunk_bytes; at <= bytes - chunk_bytes;
           at += threads * chunk_bytes) {
        copy_word<Loads, uint4>(shared + at, global + static_cast<unsigned>(at));
      }
      if (((begins | bytes) & (chunk_bytes - 1)) == 0) continue;
      const int ends = ::min(head + ((bytes - head) & (chunk_bytes - 1)), bytes);
      const int unit = copy.size >= int{sizeof(int)} ? int{sizeof(int)} : 1;
#pragma unroll 1
      for (int k = thread * unit; k < ends; k += threads * unit) {
        const int at = k < head ? k : bytes - ends + k;
        if (unit > 1) {
          copy_word<Loads, int>(shared + at, global + at);
        } else {
          (Loads ? shared : global)[at] = (Loads ? global : shared)[at];
        }
      }
    }
  }
};

}  // namespace weft::detail::gpu
