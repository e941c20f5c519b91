// The host's traversal of a pass with folds. Types are erased, as in that of an assignment.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include <weft/kernels/host/point/stores.hpp>
#include <weft/kernels/host/row/fold_feeder.hpp>
#include <weft/kernels/host/row/panels.hpp>
#include <weft/kernels/host/row/plan.hpp>
#include <weft/kernels/host/threads.hpp>

namespace weft::detail::cpu {

struct pass {
  std::span<const input_port> inputs;
  std::span<const fold_port> folds;
  store_list stores;
  int repeats;
};

/// The shortcut for small arrays, whose time would otherwise go to planning: one result from one
/// short run of contiguous operands.
inline bool fold_flat(const iteration& space, const fold_port& port,
                      std::span<const input_port> inputs) {
  const fold_functions& functions = *port.functions;
  if (space.rank() != 1 || !is_reduced(space, 0) || functions.positional || port.is_part)
    return false;
  const int64_t count = space.extent(0);
  if (count > (port.is_direct ? longest_fold_run : longest_tiled_row) / functions.value_size) {
    return false;
  }
  const auto run_of = [&](int track) {
    return block{space.starts() + track, space.strides(0) + track, space.strides(0) + track, count,
                 1};
  };
  alignas(line_bytes) std::byte states[fold_lane_bytes];
  input_rows rows[max_tracks];
  input_rows* next = rows;
  *next++ = {{states, 0}, 0};
  for (const input_port& input : inputs) {
    if (needs_tile(space, input, false)) return false;
    *next++ = input.stage(input.leaf, run_of(input.track), {nullptr, false, 0});
  }
  functions.clear(port.fold, states, port.is_direct ? 1 : line_bytes);
  alignas(line_bytes) std::byte tile[longest_tiled_row];
  // Beside the identity the loop gives the values themselves.
  if (!port.is_direct) port.once.run(port.once.node, rows, {tile, 0, 1, count, false});
  functions.absorb(port.fold, states,
                   {port.is_direct ? rows[1].first.data : tile, 0, 1, count, false, 0, 0, 0, 0});
  block result = run_of(0);
  result.columns = 1;
  functions.finish(port.fold, states, 1, port.out, result);
  return true;
}

class fold_traversal {
 public:
  fold_traversal(iteration& space, track_bytes bytes, const pass& work, bool is_empty)
      : space_(space),
        work_(work),
        plan_(plan_host_folds(space, bytes, needs(),
                              [this](bool as_one_run) { return staged_bytes(as_one_run); })),
        format_(work.folds, plan_.panel_columns * plan_.panel_rows) {
    if (is_empty) plan_.batches = 0;
    for (int axis = 0; axis < space.rank(); ++axis) {
      limits_[axis] = blocks_along(space, plan_.blocks, axis);
    }
  }

  void run() const {
    // With fewer pieces than this for each thread, some would have much more to do than others.
    constexpr int64_t pieces_a_thread = 8;
    const int64_t threads = threads_for(space_.count());
    const int64_t spans = divide_up(pieces_a_thread * threads, plan_.groups);
    if (plan_.groups % threads == 0 || spans == 1 || plan_.batches <= 1) {
      share(plan_.groups, space_.count(), [this](int64_t first, int64_t last) {
        worker mine(*this);
        for (int64_t group = first; group < last; ++group) {
          finish(group, mine.add_up(group, 0, plan_.batches));
        }
      });
    } else {
      run_in_spans(static_cast<int64_t>(
          std::bit_floor(static_cast<std::uint64_t>(divide_up(plan_.batches, spans)))));
    }
  }

 private:
  /// One thread's state.
  class worker {
   public:
    explicit worker(const fold_traversal& owner)
        : owner_(owner),
          block_(owner.space_, owner.plan_.blocks, owner.work_.inputs, owner.work_.repeats),
          sum_(owner.format_, owner.plan_.batches),
          feeder_(block_, owner.plan_, owner.needs()),
          writer_(block_, owner.space_, owner.plan_.blocks.as_one_run, owner.work_.stores) {}

    /// The panel of a range of a group's batches.
    std::byte* add_up(int64_t group, int64_t first, int64_t last) {
      const host_fold_plan& plan = owner_.plan_;
      int64_t index[max_rank];
      int64_t number = first * plan.blocks_a_batch;
      owner_.locate(group, number, index);
      for (int64_t batch = first; batch < last; ++batch) {
        owner_.format_.clear(sum_.next());
        for (const int64_t end = std::min(number + plan.blocks_a_batch, plan.blocks_a_group);
             number < end; ++number) {
          // No seam cuts the block of a fold, so the length of a line plays no part.
          block_.load(index, 1, [this] {
            owner_.format_.for_each([this](const fold_port& fold, int64_t offset) {
              feeder_.feed(fold, sum_.next() + offset);
            });
            writer_.write();
          });
          owner_.step(index);
        }
        sum_.push();
      }
      writer_.finish();
      return sum_.take_total();
    }

   private:
    const fold_traversal& owner_;
    workspace block_;
    pairwise_sum sum_;
    fold_feeder feeder_;
    store_writer writer_;
  };

  /// Threads share the batches of a group in spans of a power of two.
  void run_in_spans(int64_t batches_a_span) const {
    const int64_t spans = divide_up(plan_.batches, batches_a_span);
    const auto bytes = static_cast<std::size_t>(format_.bytes());
    const panel_store totals(format_, plan_.groups * spans);
    share(plan_.groups * spans, space_.count(), [&](int64_t first, int64_t last) {
      worker mine(*this);
      for (int64_t piece = first; piece < last; ++piece) {
        const int64_t start = piece / plan_.groups * batches_a_span;
        std::memcpy(totals[piece],
                    mine.add_up(piece % plan_.groups, start,
                                std::min(start + batches_a_span, plan_.batches)),
                    bytes);
      }
    });
    pairwise_sum sum(format_, spans);
    for (int64_t group = 0; group < plan_.groups; ++group) {
      for (int64_t span = 0; span < spans; ++span) {
        std::memcpy(sum.next(), totals[span * plan_.groups + group], bytes);
        sum.push();
      }
      finish(group, sum.take_total());
    }
  }

  void finish(int64_t group, std::byte* panel) const {
    int64_t index[max_rank];
    locate(group, 0, index);
    index[0] *= plan_.blocks.columns;
    index[1] *= plan_.blocks.rows;
    format_.for_each([&](const fold_port& port, int64_t offset) {
      const int track = port.out_track;
      int64_t at = space_.starts()[track];
      for (int axis = 0; axis < space_.rank(); ++axis) {
        at += index[axis] * space_.strides(axis)[track];
      }
      const block results{
          &at, space_.strides(0) + track, space_.strides(1) + track,
          std::min(plan_.panel_columns, space_.extent(0) - index[0]),
          plan_.keeps_rows ? std::min(plan_.panel_rows, space_.extent(1) - index[1]) : 1};
      std::byte* const states = panel + offset;
      const int64_t pitch = plan_.panel_columns * port.functions->state_size;
      for (int64_t rows = plan_.replicates_rows ? plan_.panel_rows : 1; rows > 1;
           rows -= rows / 2) {
        port.functions->merge(port.fold, states, states + (rows - rows / 2) * pitch,
                              rows / 2 * plan_.panel_columns);
      }
      port.functions->finish(port.fold, states, plan_.panel_columns, port.out, results);
    });
  }

  /// The index along each axis of block `number` of `group`.
  void locate(int64_t group, int64_t number, int64_t* index) const {
    index[0] = index[1] = 0;
    for (int axis = 0; axis < space_.rank(); ++axis) {
      int64_t& rest = is_reduced(space_, axis) ? number : group;
      index[axis] = rest % limits_[axis];
      rest /= limits_[axis];
    }
  }

  /// Moves `index` to the group's next block.
  void step(int64_t* index) const {
    for (int axis = 0; axis < space_.rank(); ++axis) {
      if (!is_reduced(space_, axis)) continue;
      if (++index[axis] < limits_[axis]) return;
      index[axis] = 0;
    }
  }

  fold_needs needs() const {
    fold_needs all;
    for (const fold_port& fold : work_.folds) {
      all.value_bytes = std::max<int64_t>(all.value_bytes, fold.functions->value_size);
      all.parts = std::max<int64_t>(all.parts, fold.parts.outputs);
      all.seeks_positions |= fold.functions->positional;
    }
    return all;
  }

  int64_t staged_bytes(bool as_one_run) const {
    return tile_bytes(space_, work_.inputs, as_one_run) +
           work_.stores.staged_bytes(space_, as_one_run, true);
  }

  const iteration& space_;
  const pass& work_;
  host_fold_plan plan_;
  panel_format format_;
  int64_t limits_[max_rank];
};

}  // namespace weft::detail::cpu
