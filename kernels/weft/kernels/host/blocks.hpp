// The host's traversal: stage a block of each operand, run the functor over it, write it out.
// Types are erased here, so that an expression compiles its loop and nothing more.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include <weft/kernels/host/run.hpp>
#include <weft/kernels/host/streaming.hpp>
#include <weft/kernels/host/threads.hpp>
#include <weft/kernels/host/workspace.hpp>
#include <weft/plan/host_blocks.hpp>
#include <weft/plan/iteration.hpp>

namespace weft::detail::cpu {

struct program {
  const void* node;
  rows_function* run;
  int repeats;
  std::span<const input_port> inputs;
  output_port output;
};

class block_traversal {
 public:
  block_traversal(iteration& space, track_bytes bytes, const program& work)
      : space_(space),
        work_(work),
        plan_(plan_blocks(
            space, bytes, [this](bool as_one_run) { return staged_bytes(as_one_run); },
            has_thin_tiles())),
        scatters_(!lies_in_rows(space, 0, plan_.as_one_run)),
        streams_(!scatters_ && repays_streaming(space.count(), space.extent(0), work.output)) {}

  void run() const {
    const int64_t count = space_.count();
    const int64_t planes = count / (space_.extent(0) * space_.extent(1));
    share(blocks_along(space_, plan_, 0) * blocks_along(space_, plan_, 1) * planes, count,
          [this](int64_t first, int64_t last) { run_blocks(first, last); });
  }

 private:
  int64_t staged_bytes(bool as_one_run) const {
    return (lies_in_rows(space_, 0, as_one_run) ? 0 : work_.output.size) +
           tile_bytes(space_, work_.inputs, as_one_run);
  }

  /// Whether only the columns at the seams of rolls need a tile.
  bool has_thin_tiles() const {
    return space_.rank() > 0 && lies_in_rows(space_, 0, false) &&
           std::ranges::all_of(work_.inputs, [this](const input_port& input) {
             return (input.is_memory || input.before_seam != nullptr) &&
                    lies_in_rows(space_, input.last_track(), false);
           });
  }

  void run_blocks(int64_t first, int64_t last) const {
    workspace w(space_, plan_, work_.inputs, work_.repeats);
    std::byte* const tile = scatters_ ? w.new_tile(work_.output.size) : nullptr;
    const int rank = space_.rank();
    int64_t index[max_rank] = {};
    int64_t limit[max_rank] = {};
    for (int64_t axis = 0, rest = first; axis < rank; rest /= limit[axis++]) {
      limit[axis] = blocks_along(space_, plan_, static_cast<int>(axis));
      index[axis] = rest % limit[axis];
    }
    for (int64_t number = first; number < last; ++number) {
      run_pieces(w, tile, index, index[0] * plan_.columns, index[1] * plan_.rows, w.size_at(index));
      for (int axis = 0; axis < rank && ++index[axis] == limit[axis]; ++axis) index[axis] = 0;
    }
    if (streams_) finish_streaming();
  }

  /// Runs `size` from `column` and `row`, in pieces that are cut at the seams of rolls.
  void run_pieces(workspace& w, std::byte* tile, const int64_t* index, int64_t column, int64_t row,
                  rectangle size) const {
    while (size.rows > 0) {
      w.move_to(index, column, row);
      const rectangle piece = w.first_piece(size, line_bytes / work_.output.size);
      w.stage(piece);
      const output_rows out =
          scatters_ ? w.rows_of(tile, work_.output.size) : w.rows_of(work_.output, 0, streams_);
      work_.run(work_.node, w.inputs(), out);
      if (scatters_) w.scatter(tile, work_.output, 0);
      if (piece.columns < size.columns) {
        run_pieces(w, tile, index, column + piece.columns, row,
                   {size.columns - piece.columns, piece.rows});
      }
      row += piece.rows;
      size.rows -= piece.rows;
    }
  }

  const iteration& space_;
  const program& work_;
  block_plan plan_;
  bool scatters_;
  bool streams_;
};

}  // namespace weft::detail::cpu
