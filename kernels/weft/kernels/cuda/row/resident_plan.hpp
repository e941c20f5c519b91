// How a block keeps a tile of rows in shared memory. Plain arithmetic.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <span>

#include <weft/detail/plan/narrow.hpp>
#include <weft/detail/plan/row_job.hpp>
#include <weft/kernels/cuda/tuning.cuh>

namespace weft::detail {

/// The most axes that count rows, and the bytes that a thread copies at once.
inline constexpr int resident_rank = 3;
inline constexpr int chunk_bytes = 16;

/// The choices from which a plan follows. They set the order of each sum.
struct resident_shape {
  int threads;
  /// The threads that share a row, and how far apart they are. Both are powers of two.
  int members;
  int adjacent;
  /// The rows of a tile, and the blocks that share them, each with a part of the columns.
  int rows;
  int cluster;
  /// Whether the destination, and operands that all rows share, go through shared memory too.
  bool holds_out;
  bool holds_vectors;
};

/// A track in a kernel. Its steps are in bytes, unless it is a counter.
struct resident_track {
  static constexpr int not_held = -1;

  int64_t origin;
  /// To the next block of a cluster, to the next tile, and along the other axes.
  int64_t steps[1 + resident_rank];
  /// To the next row and the next column, where the steps read it.
  int down;
  int across;
  /// Its place in shared memory.
  int held;
};

/// The lines in which a tile of one track is contiguous.
struct resident_copy {
  int pitch;
  int held_pitch;
  int track;
  int size;
  /// What each row and each column adds to the number of lines, and to the bytes of a line.
  int row_lines, column_lines;
  int row_bytes, column_bytes;
  /// 2 to this power is the threads that share a line.
  int thread_bits;
};

/// All but the tables.
struct resident_grid {
  fast_divisor cluster;
  fast_divisor tiles;
  fast_divisor second_axis;
  int64_t all_rows;
  int all_columns;
  int rows;
  int columns;
  int members;
  int rows_a_turn;
  int member_bits;
  int adjacent_bits;
  /// The warps that share a row, and the members in each of them as a power of two.
  int parts;
  int part_bits;
  int tracks;
  int steps;
  bool spans_warps;
  /// The copies into shared memory. That of the destination comes after them.
  int loads;
  bool holds_out;
  bool fills_rows;
  /// Places in shared memory: the states of a block's warps, and for each step a mailbox
  /// with those of the blocks.
  int warp_states;
  int block_states;
  int block_states_pitch;
  int shared_bytes;
};

/// Lays out shared memory, which starts with two addresses for each track.
class resident_planner {
 public:
  resident_planner(const row_job& job, const resident_shape& shape, resident_grid& grid,
                   std::span<resident_track> tracks, std::span<resident_copy> copies)
      : job_(job), shape_(shape), grid_(grid), tracks_(tracks.data()), copies_(copies) {}

  WEFT_BOOKKEEPING void run() {
    const int64_t length = job_.along.extent(0);
    const int64_t part = divide_up(length, shape_.cluster);
    const int beside = std::max(int{warp_size} / shape_.adjacent, 1);
    grid_ = {};
    grid_.cluster = fast_divisor(shape_.cluster);
    grid_.tiles = fast_divisor(divide_up(job_.rows.extent(0), shape_.rows));
    grid_.second_axis = fast_divisor(job_.rows.extent(1));
    grid_.all_rows = job_.rows.extent(0);
    grid_.all_columns = static_cast<int>(length);
    grid_.rows = shape_.rows;
    // Whole lines for each block of a cluster, if that leaves the last some columns.
    grid_.columns = static_cast<int>(shape_.cluster > 1 && part > shape_.cluster * warp_size
                                         ? divide_up(part, warp_size) * warp_size
                                         : part);
    grid_.member_bits = std::countr_zero(static_cast<unsigned>(shape_.members));
    grid_.adjacent_bits = std::countr_zero(static_cast<unsigned>(shape_.adjacent));
    grid_.parts = std::max(shape_.members / beside, 1);
    grid_.part_bits = std::countr_zero(static_cast<unsigned>(shape_.members / grid_.parts));
    grid_.members = shape_.members;
    grid_.rows_a_turn = shape_.threads / shape_.members;
    grid_.tracks = job_.rows.tracks();
    grid_.fills_rows = job_.fills_rows;

    reserve(2 * grid_.tracks * int{sizeof(int64_t)});
    int state = 0;
    for (const row_step& step : job_.steps) {
      state = std::max({state, step.state_size, int{sizeof(int)}});
      const int size = job_.source(step.track).size;
      tracks_[step.track] = {0, {}, size, 0, reserve(step.parts * grid_.rows * size)};
    }
    grid_.steps = static_cast<int>(job_.steps.size());
    grid_.spans_warps = grid_.parts > 1 || shape_.cluster > 1;
    if (grid_.spans_warps) grid_.warp_states = reserve(grid_.parts * grid_.rows * state);
    if (shape_.cluster > 1) {
      grid_.block_states_pitch = chunk_bytes + rounded(shape_.cluster * grid_.rows * state);
      grid_.block_states = reserve(grid_.block_states_pitch * grid_.steps);
    }
    for (int track = 1; track < grid_.tracks; ++track) place(track);
    place(0);
  }

 private:
  static int rounded(int bytes) { return (bytes + chunk_bytes - 1) / chunk_bytes * chunk_bytes; }

  int reserve(int bytes) {
    return std::exchange(grid_.shared_bytes, grid_.shared_bytes + rounded(bytes));
  }

  void place(int track) {
    const row_source& source = job_.source(track);
    resident_track& own = tracks_[track];
    if (source.what == row_source::kind::result) return;
    if (source.what != row_source::kind::plain) {
      own = tracks_[source.origin];
      if (source.what == row_source::kind::reads_rest) own.held += grid_.rows * source.size;
      return;
    }
    const int64_t unit = std::max(source.size, 1);
    const int64_t down = job_.rows.strides(0)[track] * unit;
    const int64_t across = job_.along.strides(0)[track] * unit;
    own = {source.origin,
           {across * grid_.columns, down * grid_.rows, job_.rows.strides(1)[track] * unit,
            job_.rows.strides(2)[track] * unit},
           static_cast<int>(down),
           static_cast<int>(across),
           resident_track::not_held};
    if (source.size == 0 || across == 0) return;
    const bool is_vector = down == 0 && job_.rows.extent(0) > 1;
    if (track == 0 ? !shape_.holds_out : is_vector && !shape_.holds_vectors) return;
    for (const resident_copy& earlier : loads()) {
      if (track > 0 && job_.coincide(track, earlier.track)) {
        own = tracks_[earlier.track];
        return;
      }
    }
    const bool has_room = track == 0 || loads().size() + 1 < copies_.size();
    if (has_room && (across == unit || down == unit)) hold(track);
  }

  /// A tile keeps its addresses modulo `chunk_bytes`, so whole chunks are aligned on both sides.
  void hold(int track) {
    resident_track& own = tracks_[track];
    const int size = job_.source(track).size;
    resident_copy copy{0, 0, track, size, 0, 0, 0, 0, 0};
    const bool lies_along = own.across == size;
    const int64_t pitch = lies_along ? own.down : own.across;
    const int lines = pitch == 0 ? 1 : lies_along ? grid_.rows : grid_.columns;
    int line = (lies_along ? grid_.columns : grid_.rows) * size;
    const int held_pitch = lines == 1 ? 0 : pitch_for(line, pitch, size, lies_along);
    (lies_along ? copy.column_bytes : copy.row_bytes) = size;
    (lies_along ? own.down : own.across) = held_pitch;
    const int bytes = (lines - 1) * held_pitch + line;
    if (held_pitch == pitch && pitch == line) {
      (lies_along ? copy.row_bytes : copy.column_bytes) = line;
      line = bytes;
    } else if (lines > 1) {
      (lies_along ? copy.row_lines : copy.column_lines) = 1;
      copy.pitch = static_cast<int>(pitch);
      copy.held_pitch = held_pitch;
    }
    int64_t offsets = own.origin | copy.pitch;
    for (const int64_t step : own.steps) offsets |= step;
    const int slack = offsets % chunk_bytes == 0 ? 0 : chunk_bytes - size;
    const auto chunks = static_cast<unsigned>(divide_up(line, chunk_bytes));
    copy.thread_bits = std::countr_zero(
        std::min(std::bit_ceil(chunks),
                 static_cast<unsigned>(copy.pitch == 0 ? shape_.threads : warp_size)));

    // Each thread writes the elements that it has just read, so results can replace an operand.
    for (const resident_copy& load : loads()) {
      if (track == 0 && lie_alike(own, tracks_[load.track]) && load.size == size) {
        own.held = tracks_[load.track].held;
      }
    }
    if (own.held == resident_track::not_held) own.held = reserve(bytes + slack);
    copies_[loads().size()] = copy;
    grid_.holds_out = track == 0;
    grid_.loads += int{track > 0};
  }

  /// Where a warp reads several rows, an odd multiple of its share of each keeps them in different
  /// banks. Rows that are no whole chunks are left as they are, since they then copy as one line.
  int pitch_for(int line, int64_t pitch, int size, bool lies_along) const {
    const int matching = line + static_cast<int>((pitch - line) & (chunk_bytes - 1));
    const int share = lies_along ? (shape_.adjacent > 1 ? 1 : shape_.members) : shape_.adjacent;
    if (matching % chunk_bytes != 0 || share >= warp_size) return matching;
    const int unit = std::max(share * size, chunk_bytes);
    return ((matching + unit - 1) / unit | 1) * unit;
  }

  static bool lie_alike(const resident_track& a, const resident_track& b) {
    int64_t offsets = a.origin - b.origin;
    for (int k = 0; k <= resident_rank; ++k) offsets |= a.steps[k] - b.steps[k];
    return offsets % chunk_bytes == 0 && a.down == b.down && a.across == b.across;
  }

  std::span<const resident_copy> loads() const {
    return copies_.first(static_cast<std::size_t>(grid_.loads));
  }

  const row_job& job_;
  const resident_shape& shape_;
  resident_grid& grid_;
  resident_track* tracks_;
  std::span<resident_copy> copies_;
};

}  // namespace weft::detail
