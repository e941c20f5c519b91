// The host's traversal: stage a block of each operand, run the functor over it, write it out.
// Types are erased here, so that an expression compiles its loop and nothing more.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <weft/kernels/host/run.hpp>
#include <weft/kernels/host/stage.hpp>
#include <weft/kernels/host/streaming.hpp>
#include <weft/kernels/host/threads.hpp>
#include <weft/plan/host_blocks.hpp>
#include <weft/plan/iteration.hpp>

namespace weft::detail::cpu {

struct input_port {
  const void* leaf;
  input_rows (*stage)(const void* leaf, const block& b, const staging& how);
  int track;
  int tracks;
  int size;
  bool is_memory;
};

struct output_port {
  void* data;
  void (*scatter)(const void* tile, void* destination, const block& b);
  int size;
  /// An operand reads the elements that are written.
  bool is_read;
};

struct program {
  const void* node;
  rows_function* run;
  int repeats;
  std::span<const input_port> inputs;
  output_port output;
};

/// Results of this size leave the last-level cache before they are read again.
inline constexpr int64_t streaming_bytes = 24 << 20;

class block_traversal {
 public:
  block_traversal(iteration& space, track_bytes bytes, const program& work)
      : space_(space),
        work_(work),
        plan_(plan_blocks(space, bytes,
                          [this](bool as_one_run) { return staged_bytes(as_one_run); })),
        scatters_(!lies_in_rows(0, plan_.as_one_run)),
        streams_(!scatters_ && repays_streaming()),
        blocks_across_(divide_up(space.extent(0), plan_.columns)),
        blocks_down_(divide_up(space.extent(1), plan_.rows)) {}

  void run() const {
    const int64_t count = space_.count();
    const int64_t planes = count / (space_.extent(0) * space_.extent(1));
    share(blocks_across_ * blocks_down_ * planes, count,
          [this](int64_t first, int64_t last) { run_blocks(first, last); });
  }

 private:
  /// Shorter rows are mostly partial lines, which cannot be streamed.
  static constexpr int64_t shortest_stream = 256;

  /// One thread's state. Only the entries of the tracks and inputs in use are set.
  struct workspace {
    alignas(tile_alignment) std::byte memory[staging_bytes];
    int64_t at[max_tracks];
    int64_t staged_at[max_tracks];
    std::byte* tiles[max_tracks];
    std::byte* output_tile;
    input_rows rows[max_tracks];
  };

  bool repays_streaming() const {
    const output_port& out = work_.output;
    return !out.is_read && space_.count() * out.size >= streaming_bytes &&
           space_.extent(0) * out.size >= shortest_stream &&
           bytes_to_stream_alignment(out.data) % out.size == 0;
  }

  bool lies_in_rows(int track, bool as_one_run) const {
    return space_.strides(0)[track] == 1 &&
           (!as_one_run || space_.strides(1)[track] == space_.extent(0));
  }

  bool needs_tile(const input_port& input, bool as_one_run) const {
    return !input.is_memory || !lies_in_rows(input.track, as_one_run);
  }

  int64_t staged_bytes(bool as_one_run) const {
    int64_t bytes = lies_in_rows(0, as_one_run) ? 0 : work_.output.size;
    for (const input_port& input : work_.inputs) {
      if (needs_tile(input, as_one_run)) bytes += input.size;
    }
    return bytes;
  }

  void place_tiles(workspace& w) const {
    std::byte* next = w.memory;
    const auto take = [&](int size) {
      const int64_t bytes = divide_up(plan_.columns * plan_.rows * size, tile_alignment);
      return std::exchange(next, next + bytes * tile_alignment);
    };
    w.output_tile = scatters_ ? take(work_.output.size) : nullptr;
    std::byte** tile = w.tiles;
    for (const input_port& input : work_.inputs) {
      *tile++ = needs_tile(input, plan_.as_one_run) ? take(input.size) : nullptr;
    }
  }

  void run_blocks(int64_t first, int64_t last) const {
    workspace w;
    place_tiles(w);
    const int rank = space_.rank();
    int64_t index[max_rank] = {};
    int64_t limit[max_rank] = {};
    for (int64_t axis = 0, rest = first; axis < rank; rest /= limit[axis++]) {
      limit[axis] = axis == 0   ? blocks_across_
                    : axis == 1 ? blocks_down_
                                : space_.extent(static_cast<int>(axis));
      index[axis] = rest % limit[axis];
    }
    int64_t staged_columns = 0;
    int64_t staged_rows = 0;
    for (int64_t number = first; number < last; ++number) {
      const int64_t column = index[0] * plan_.columns;
      const int64_t row = index[1] * plan_.rows;
      for (int track = 0; track < space_.tracks(); ++track) {
        int64_t at = space_.starts()[track] + column * space_.strides(0)[track] +
                     row * space_.strides(1)[track];
        for (int axis = 2; axis < rank; ++axis) at += index[axis] * space_.strides(axis)[track];
        w.at[track] = at;
      }
      const int64_t columns = std::min(plan_.columns, space_.extent(0) - column);
      const int64_t rows = std::min(plan_.rows, space_.extent(1) - row);
      stage_inputs(w, columns, rows, columns == staged_columns && rows == staged_rows);
      staged_columns = columns;
      staged_rows = rows;
      write_block(w, columns, rows);
      for (int axis = 0; axis < rank && ++index[axis] == limit[axis]; ++axis) index[axis] = 0;
    }
    if (streams_) finish_streaming();
  }

  block block_of(const workspace& w, int track, int64_t columns, int64_t rows) const {
    return {w.at + track, space_.strides(0) + track, space_.strides(1) + track, columns, rows};
  }

  /// A broadcast operand often has the same block as last time, and keeps its tile.
  void stage_inputs(workspace& w, int64_t columns, int64_t rows, bool same_size) const {
    for (std::size_t k = 0; k < work_.inputs.size(); ++k) {
      const input_port& input = work_.inputs[k];
      bool unchanged = same_size;
      for (int track = input.track; track < input.track + input.tracks; ++track) {
        unchanged = unchanged && w.staged_at[track] == w.at[track];
        w.staged_at[track] = w.at[track];
      }
      if (unchanged) continue;
      w.rows[k] = input.stage(input.leaf, block_of(w, input.track, columns, rows),
                              {w.tiles[k], plan_.as_one_run, work_.repeats});
    }
  }

  void write_block(workspace& w, int64_t columns, int64_t rows) const {
    const int64_t size = work_.output.size;
    std::byte* const destination = static_cast<std::byte*>(work_.output.data) + w.at[0] * size;
    std::byte* const out = scatters_ ? w.output_tile : destination;
    const int64_t pitch = (scatters_ ? columns : space_.strides(1)[0]) * size;
    work_.run(work_.node, w.rows,
              {out, pitch, plan_.as_one_run ? 1 : rows, plan_.as_one_run ? columns * rows : columns,
               streams_});
    if (scatters_) work_.output.scatter(out, destination, block_of(w, 0, columns, rows));
  }

  const iteration& space_;
  const program& work_;
  block_plan plan_;
  bool scatters_;
  bool streams_;
  int64_t blocks_across_;
  int64_t blocks_down_;
};

}  // namespace weft::detail::cpu
