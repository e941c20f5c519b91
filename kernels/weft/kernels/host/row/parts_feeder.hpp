// Adding one block of bundles or `outputs` to the states of their parts, with one call for a point.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/kernels/host/point/workspace.hpp>
#include <weft/kernels/host/row/panels.hpp>
#include <weft/kernels/host/row/plan.hpp>
#include <weft/kernels/host/window/loop.hpp>

namespace weft::detail::cpu {

/// As an output of the loop over points: a row of states, to which each value is added.
template <class Fold>
struct running {
  typename Fold::value_type total;
};

template <class Fold>
struct point_output<running<Fold>> {
  using value_type = typename Fold::value_type;

  static WEFT_INLINE void write(void* row, int64_t column, auto value) {
    store<value_type>(
        row, column,
        decltype(Fold::op){}(load<value_type>(row, column), convert<plain_t<value_type>>(value)));
  }
};

/// One thread's. Where the columns have states of their own, the loop adds straight to them.
/// Otherwise it adds each row to some lanes in a tile, and those are then added up.
class parts_feeder {
 public:
  parts_feeder(const workspace& block, const host_fold_plan& plan, std::byte* tile,
               int64_t value_bytes)
      : block_(block),
        plan_(plan),
        tile_(tile),
        part_bytes_(plan.blocks.columns * plan.blocks.rows * value_bytes) {}

  /// Takes the parts of a sink in order, and works at the last.
  void feed(const fold_port& port, std::byte* states) {
    states_[count_++] = states;
    if (port.parts.points == nullptr) return;
    const int count = std::exchange(count_, 0);
    const fold_port* const first = &port + 1 - count;
    const block b = block_.block_of(port.parts.first_track);
    const bool is_cut = !port.has_windows && !plan_.blocks.as_one_run;
    const int64_t lanes = is_cut ? std::min(b.columns, part_lanes) : b.columns;
    const int64_t states_down = plan_.panel_rows > 1 ? plan_.panel_columns : 0;
    for (int k = 0; k < count; ++k) {
      const fold_functions& functions = *first[k].functions;
      std::byte* const to = plan_.keeps_columns ? states_[k] : tile_ + k * part_bytes_;
      if (!plan_.keeps_columns) functions.clear(first[k].fold, to, b.rows * lanes);
      outs_[k] = {to, (plan_.keeps_columns ? states_down : lanes) * functions.value_size, 0, 0,
                  false};
    }
    add(first, port, b, is_cut);
    if (plan_.keeps_columns) return;
    const bool is_one_run = !plan_.keeps_rows && plan_.blocks.as_one_run;
    for (int k = 0; k < count; ++k) {
      first[k].functions->absorb(
          first[k].fold, states_[k],
          {tile_ + k * part_bytes_, outs_[k].pitch, is_one_run ? 1 : b.rows,
           is_one_run ? b.rows * lanes : lanes, false, states_down, 0, 0, 0});
    }
  }

 private:
  void add(const fold_port* first, const fold_port& last, block b, bool is_cut) {
    const store_loop& loop = last.parts;
    const input_rows* const own = block_.inputs() + loop.first_input;
    if (!is_cut || b.columns <= part_lanes) {
      if (!is_cut && !last.has_windows) b.columns *= std::exchange(b.rows, 1);
      return loop.points(loop.functor, b, own, outs_);
    }
    // The loop sees each row as several short ones.
    const int64_t across = plan_.keeps_columns ? 1 : 0;
    const auto add_short_rows = [&](int64_t row, int64_t column, int64_t count, int64_t length) {
      if (length == 0) return;
      for (int k = 0; k < last.inputs; ++k) {
        const auto [data, step] = own[k].first;
        cut_inputs_[k] = {{data + row * own[k].pitch + column * step, step}, part_lanes * step};
      }
      for (int k = 0; k < loop.outputs; ++k) {
        const int64_t step = across * first[k].functions->value_size;
        cut_outs_[k].data =
            static_cast<std::byte*>(outs_[k].data) + row * outs_[k].pitch + column * step;
        cut_outs_[k].pitch = part_lanes * step;
      }
      loop.points(loop.functor, {b.at, b.across, b.down, length, count}, cut_inputs_, cut_outs_);
    };
    const int64_t turns = b.columns / part_lanes;
    for (int64_t row = 0; row < b.rows; ++row) {
      add_short_rows(row, 0, turns, part_lanes);
      add_short_rows(row, turns * part_lanes, 1, b.columns % part_lanes);
    }
  }

  const workspace& block_;
  const host_fold_plan& plan_;
  std::byte* tile_;
  int64_t part_bytes_;
  int count_ = 0;
  std::byte* states_[max_tracks];
  output_rows outs_[max_tracks];
  input_rows cut_inputs_[max_tracks];
  output_rows cut_outs_[max_tracks];
};

}  // namespace weft::detail::cpu
