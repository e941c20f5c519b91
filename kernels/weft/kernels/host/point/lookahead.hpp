// When the host asks for an operand's memory before it reads it, and how far ahead.
#pragma once

#include <cstdint>
#include <cstdlib>

#include <weft/detail/plan/iteration.hpp>
#include <weft/kernels/host/point/plan.hpp>
#include <weft/kernels/host/prefetch.hpp>

namespace weft::detail::cpu {

/// Smaller operands are likely to be in the cache, where fetching them costs a tenth more time.
inline bool repays_fetching(const iteration& space, const block_plan& plan) {
  constexpr int64_t fewest_elements = 1 << 20;
  return !plan.as_one_run && space.count() >= fewest_elements;
}

/// The bytes from an element of `track` to one that is read soon after, or 0 to fetch nothing. The
/// track lies in rows, of elements of `size` bytes. Rows that are long or follow each other gain
/// only in a loop that `streams`.
inline int64_t bytes_ahead(const iteration& space, int track, int64_t size, bool streams) {
  constexpr int64_t farthest = 4 * fetch_ahead_bytes;
  const int64_t row = space.extent(0) * size;
  const int64_t pitch = space.strides(1)[track] * size;
  if (row > farthest) return streams ? fetch_ahead_bytes : 0;
  if (space.rank() > 2 && row * space.extent(1) <= farthest) return space.strides(2)[track] * size;
  const bool rows_jump = std::abs(pitch - row) > tile_alignment;
  return streams || rows_jump ? divide_up(fetch_ahead_bytes, row) * pitch : 0;
}

}  // namespace weft::detail::cpu
