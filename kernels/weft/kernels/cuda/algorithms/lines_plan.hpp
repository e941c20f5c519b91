// How many lines a block of the GPU takes, and how many of their steps at a time.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include <weft/detail/plan/iteration.hpp>
#include <weft/kernels/cuda/tuning.cuh>

namespace weft::detail {

struct line_demand {
  int64_t lines;
  int64_t length;
  /// The shared memory for each point of a tile, and for each of its lines.
  int64_t cell_bytes;
  int64_t line_bytes;
  /// Memory is contiguous along the lines.
  bool is_along;
  bool comes_back;
};

struct line_tiles {
  int lines;
  int steps;
};

/// The GPU runs `resident` blocks at once, each with about `tile_bytes` of shared memory.
inline line_tiles plan_line_tiles(const line_demand& job, int64_t resident, int64_t tile_bytes) {
  using tuned = tuning::lines;
  const auto floor = [](int64_t n) {
    return static_cast<int64_t>(
        std::bit_floor(static_cast<std::uint64_t>(std::max<int64_t>(n, 1))));
  };
  int64_t run = tuned::steps_across;
  if (job.is_along) run = job.comes_back ? tuned::steps_back_along : tuned::steps_along;
  // A line that is not much longer is taken whole.
  if (job.length <= 2 * run) run = job.length;
  int64_t lines = floor(tile_bytes / (run * job.cell_bytes + job.line_bytes));
  lines = std::min<int64_t>(lines, job.is_along ? block_threads : tuned::most_across);
  // Few lines are spread over all the multiprocessors.
  lines = std::min({lines, job.lines,
                    std::max(floor(2 * divide_up(job.lines, resident) - 1), tuned::fewest_lines)});
  const int64_t most =
      std::max<int64_t>((tile_bytes / (lines | 1) - job.line_bytes) / job.cell_bytes, run);
  int64_t steps =
      std::min(job.length, std::min(most, std::max<int64_t>(tile_bytes / job.cell_bytes, 1)));
  if (steps < job.length && steps > tuned::steps_across) {
    // Tiles of about one size, which start on whole sectors where their lines do.
    steps -= steps % tuned::steps_across;
    steps = divide_up(divide_up(job.length, divide_up(job.length, steps)), tuned::steps_across) *
            tuned::steps_across;
  }
  return {static_cast<int>(lines), static_cast<int>(steps)};
}

/// The blocks for `groups` of lines, each of which needs `spilled` bytes of its own.
inline int64_t line_blocks(int64_t groups, int64_t resident, int64_t spilled) {
  const int64_t most =
      std::max(resident, tuning::lines::spilled_bytes / std::max<int64_t>(spilled, 1));
  return divide_up(groups, divide_up(groups, most));
}

}  // namespace weft::detail
