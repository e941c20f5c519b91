// Adding one block of an expression to a fold's states, with as few trips through memory as it can.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include <weft/kernels/host/point/workspace.hpp>
#include <weft/kernels/host/row/panels.hpp>
#include <weft/kernels/host/row/parts_feeder.hpp>
#include <weft/kernels/host/row/plan.hpp>

namespace weft::detail::cpu {

/// One thread's, for all the folds of a pass, which take turns in its tile.
class fold_feeder {
 public:
  fold_feeder(workspace& block, const host_fold_plan& plan, const fold_needs& needs)
      : block_(block),
        plan_(plan),
        tile_(plan.tiles_values ? block.new_tile(static_cast<int>(needs.tile_bytes())) : nullptr) {
    if (needs.parts > 0) parts_.emplace(block, plan, tile_, needs.value_bytes);
  }

  void feed(const fold_port& port, std::byte* states) {
    if (parts_ && port.is_part) return parts_->feed(port, states);
    const input_rows* const own = block_.inputs() + port.first_input;
    const block b = block_.block_of(port.functions->positional ? port.track : 0);
    const int64_t size = port.functions->value_size;
    fold_rows rows{tile_,     b.columns * size,    b.rows,
                   b.columns, plan_.keeps_columns, plan_.panel_rows > 1 ? plan_.panel_columns : 0,
                   b.at[0],   b.across[0],         b.down[0]};
    if (plan_.keeps_columns && !port.functions->positional) {
      return add_to_columns(port, own, states, rows.states_down * size);
    }
    // Values that lie in memory need no loop of their own, unless they are enough for two streams.
    const bool is_long = !plan_.tiles_values && b.columns * size > longest_fold_run;
    if (port.is_direct && own->first.step != 0 && !is_long) {
      rows.values = own->first.data;
      rows.pitch = own->pitch;
    } else if (port.functions->positional) {
      port.once.run(port.once.node, own, block_.rows_of(tile_, port.functions->value_size));
    } else if (plan_.tiles_values) {
      // Beside the identity the loop gives the values themselves.
      port.functions->clear(port.fold, lanes_, line_bytes);
      add(port, {{lanes_, 0}, 0}, own, block_.rows_of(tile_, port.functions->value_size));
    } else {
      return add_through_lanes(port, own, states, rows);
    }
    if (plan_.blocks.as_one_run && !plan_.keeps_rows && !port.functions->positional) {
      rows.columns *= std::exchange(rows.rows, 1);
    }
    port.functions->absorb(port.fold, states, rows);
  }

 private:
  /// Writes `so_far` combined with the rows of `own`. Rows that share their output go two at a
  /// time, far apart: one core reads memory faster in more streams.
  void add(const fold_port& port, input_rows so_far, const input_rows* own, output_rows out) {
    const int64_t size = port.functions->value_size;
    const auto run = [&](const erased_loop& loop, int64_t row, int64_t rows, int64_t column,
                         int64_t columns) {
      if (rows == 0 || columns == 0) return;
      const auto moved = [column](const input_rows& input, int64_t to) {
        const auto [data, step] = input.first;
        return input_rows{{data + to * input.pitch + column * step, step}, input.pitch};
      };
      inputs_[0] = moved(so_far, 0);
      for (int k = 0; k < port.inputs; ++k) {
        inputs_[1 + k] = moved(own[k], row);
        if (&loop == &port.twice) inputs_[1 + port.inputs + k] = moved(own[k], row + rows);
      }
      loop.run(
          loop.node, inputs_,
          {static_cast<std::byte*>(out.data) + column * size, out.pitch, rows, columns, false});
    };
    const bool has_pairs = out.pitch == 0 && port.twice.run != nullptr &&
                           std::all_of(own, own + port.inputs,
                                       [](const input_rows& in) { return in.first.step != 0; });
    const int64_t pairs = has_pairs ? out.rows / 2 : 0;
    const int64_t ragged = out.columns % (line_bytes / size);
    run(port.twice, 0, pairs, 0, out.columns - ragged);
    run(port.once, 0, 2 * pairs, out.columns - ragged, ragged);
    run(port.once, 2 * pairs, out.rows - 2 * pairs, 0, out.columns);
  }

  void add_to_columns(const fold_port& port, const input_rows* own, std::byte* states,
                      int64_t pitch) {
    output_rows out = block_.rows_of(states, port.functions->value_size);
    out.pitch = pitch;
    add(port, {{states, port.functions->value_size}, pitch}, own, out);
  }

  /// The loop sees each row as several short ones, which all add to the same lanes.
  void add_through_lanes(const fold_port& port, const input_rows* own, std::byte* states,
                         const fold_rows& rows) {
    const int64_t size = port.functions->value_size;
    const int64_t lanes = fold_lane_bytes / size;
    const int64_t turns = rows.columns / lanes;
    input_rows cut[max_tracks];
    const auto add_part = [&](int64_t row, int64_t column, int64_t count, int64_t length) {
      for (int k = 0; k < port.inputs; ++k) {
        const auto [data, step] = own[k].first;
        cut[k] = {{data + row * own[k].pitch + column * step, step}, lanes * step};
      }
      add(port, {{lanes_, size}, 0}, cut, {lanes_, 0, count, length, false});
    };
    for (int64_t row = 0; row < rows.rows; ++row) {
      port.functions->clear(port.fold, lanes_, lanes);
      add_part(row, 0, turns, lanes);
      if (rows.columns % lanes != 0) add_part(row, turns * lanes, 1, rows.columns % lanes);
      port.functions->absorb(port.fold, states + row * rows.states_down * size,
                             {lanes_, 0, 1, lanes, false, 0, 0, 0, 0});
    }
  }

  workspace& block_;
  const host_fold_plan& plan_;
  std::byte* tile_;
  std::optional<parts_feeder> parts_;
  alignas(line_bytes) std::byte lanes_[fold_lane_bytes];
  input_rows inputs_[max_tracks];
};

}  // namespace weft::detail::cpu
