// The tuned constants of assignments with deferred reductions.
#pragma once

#include <cstdint>

namespace weft::detail {

/// Assignments with deferred reductions.
struct row_tuning {
  /// A block's usual threads, and the most that share a row. Small blocks wait less at barriers.
  static constexpr int threads = 128;
  static constexpr int most_threads = 512;
  /// With fewer threads in all, in registers and in tiles, rows are spread over more of them.
  static constexpr std::int64_t fewest_threads = 1 << 15;
  static constexpr std::int64_t fewest_tile_threads = 1 << 16;
  /// With so many, a thread may take several short rows in turn.
  static constexpr std::int64_t threads_to_spare = 1 << 18;
  static constexpr int most_turns = 4;
  /// Up to this many elements, a launch costs more than a pass.
  static constexpr std::int64_t small_job = 1 << 20;

  /// The packs in a thread's registers. With half as many, combining states takes too long.
  static constexpr int usual_packs = 6;
  static constexpr int most_packs = 8;

  /// The elements that a thread loads from a tile before it uses any, and its bytes in all: 64
  /// floats, and room for an odd length.
  static constexpr int items = 4;
  static constexpr std::int64_t bytes_a_thread = 264;
  /// Five or more tiles on a multiprocessor keep the memory busy, so a longer row is shared by a
  /// cluster. With fewer than two, nothing is loaded while a block computes.
  static constexpr std::int64_t tile_bytes = 40 << 10;
  static constexpr std::int64_t most_tile_bytes = 100 << 10;
  static constexpr std::int64_t small_tile_bytes = 4 << 10;
  /// The largest cluster that every GPU with clusters can run.
  static constexpr int most_cluster = 8;
  /// Smaller tiles, as a short axis of rows gives, leave most of a block idle.
  static constexpr std::int64_t fewest_tile_elements = 512;
  /// An operand that all rows share is held too where a tile has this many of them.
  static constexpr int rows_a_vector = 4;
  /// The bytes across a strip of columns. The narrow one still beats separate passes, if it is
  /// aligned.
  static constexpr std::int64_t strip = 256;
  static constexpr std::int64_t narrow_strip = 64;
};

}  // namespace weft::detail
