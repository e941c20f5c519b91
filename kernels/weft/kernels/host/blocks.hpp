// The host's traversal: stage a block of each operand, run the functor over it, write it out.
// Types are erased here, so that an expression compiles its loop and nothing more.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <weft/detail/plan/host_blocks.hpp>
#include <weft/detail/plan/iteration.hpp>
#include <weft/kernels/host/run.hpp>
#include <weft/kernels/host/streaming.hpp>
#include <weft/kernels/host/threads.hpp>
#include <weft/kernels/host/workspace.hpp>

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
            space.rank() > 0 && lies_in_rows(space, 0, false) &&
                has_thin_tiles(space, work.inputs, work.repeats))),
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
      w.load(index, line_bytes / work_.output.size, [&] {
        const output_rows out =
            scatters_ ? w.rows_of(tile, work_.output.size) : w.rows_of(work_.output, 0, streams_);
        work_.run(work_.node, w.inputs(), out);
        if (scatters_) w.scatter(tile, work_.output, 0);
      });
      for (int axis = 0; axis < rank && ++index[axis] == limit[axis]; ++axis) index[axis] = 0;
    }
    if (streams_) finish_streaming();
  }

  const iteration& space_;
  const program& work_;
  block_plan plan_;
  bool scatters_;
  bool streams_;
};

}  // namespace weft::detail::cpu
