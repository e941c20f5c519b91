// A table of strided copies on the host.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/kernels/grouped/jobs.hpp>
#include <weft/kernels/host/threads.hpp>
#include <weft/kernels/loop_hints.hpp>

namespace weft::detail {
namespace cpu {

/// Copies `rows` of `line`, from these offsets.
template <class T>
WEFT_HOST_LOOP void move_lines(const grouped::move_job<T>& given, grouped::move_axis at,
                               grouped::move_axis rows, grouped::move_axis line, bool negates) {
  const grouped::move_job<T> job = given;
  const bool is_plain = line.from == 1 && line.to == 1 && !negates && job.factors == nullptr &&
                        !(complex_number<T> && job.conjugates);
  for (int64_t row = 0; row < rows.extent; ++row) {
    T* const to = job.to + at.to + row * rows.to;
    const int64_t from = at.from + row * rows.from;
    if (is_plain) {
      std::copy_n(job.from + from, line.extent, to);
      continue;
    }
    const int64_t factor = at.factor + row * rows.factor;
    for (int64_t i = 0; i < line.extent; ++i) {
      detail::store_plain(to + i * line.to,
                          job.value(from + i * line.from, factor + i * line.factor, negates));
    }
  }
}

template <class T>
void move_block(const grouped::move_job<T>& job, const grouped::move& row) {
  // Along a shorter line than this, the loop around it takes most of the time.
  constexpr int64_t short_line = 8;
  constexpr grouped::move_axis unit{1, 0, 0, 0};
  const grouped::move_axis* const axes = job.axes + row.first_axis;
  grouped::move_axis line = row.rank > 0 ? axes[0] : unit;
  grouped::move_axis rows = row.rank > 1 ? axes[1] : unit;
  if (line.extent < short_line && rows.extent > line.extent) std::swap(line, rows);
  for (int64_t plane = 0; plane < row.count / (line.extent * rows.extent); ++plane) {
    grouped::move_axis at{1, row.from, row.to, row.factor};
    int64_t rest = plane;
    for (int axis = 2; axis < row.rank; rest /= axes[axis++].extent) {
      const int64_t index = rest % axes[axis].extent;
      at.from += index * axes[axis].from;
      at.to += index * axes[axis].to;
      at.factor += index * axes[axis].factor;
    }
    cpu::move_lines(job, at, rows, line, row.negates);
  }
}

}  // namespace cpu

template <class T>
struct grouped::move_routine<host, T> {
  static void run(const move_job<T>& job) {
    const move* const end = job.rows + job.size.rows;
    // A thread takes the blocks that begin in its pieces.
    cpu::share(job.size.pieces, job.size.pieces * move::piece, [&](int64_t first, int64_t last) {
      const move* row = &grouped::row_of(job.rows, job.size.rows, first);
      for (row += row->first_piece < first ? 1 : 0; row != end && row->first_piece < last; ++row) {
        cpu::move_block(job, *row);
      }
    });
  }
};

}  // namespace weft::detail
