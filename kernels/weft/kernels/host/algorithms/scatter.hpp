// Scatters on the host.
//
// Nothing may be written before every key is known to be in range. Where the values are many beside
// the elements, they are therefore added up in a table first, which takes one pass. Otherwise one
// pass checks the keys and another writes in place, in their order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include <weft/kernels/host/algorithms/crowded_keys.hpp>
#include <weft/kernels/host/algorithms/scatter_runs.hpp>
#include <weft/kernels/host/algorithms/table_sums.hpp>
#include <weft/kernels/host/threads.hpp>

namespace weft::detail::cpu {

template <bool Adds, class T>
WEFT_HOST_LOOP void send_to_rows(T* to, int64_t pitch, key_check checked, value_run<T> run,
                                 int64_t width) {
  if (width == 1 && pitch == 1 && run.pitch == 1)
    return cpu::send_run<Adds, true>(to, 1, checked, run, 1);
  cpu::send_run<Adds, false>(to, pitch, checked, run, width);
}

/// Sends a strip, whose keys have been checked, straight to the target.
template <bool Adds, class T>
void send_in_place(const host_scatter<T>& job, typename host_scatter<T>::strip part,
                   const crowded_keys& crowded) {
  // The rounding errors of the crowded rows, and where each row's start.
  std::vector<T> lost;
  std::unordered_map<int64_t, std::size_t> starts;
  const key_check checked = job.checked();
  const target_rows<T> rows = job.rows_of(part);
  job.each_run(part, 0, job.count, [&](const value_run<T>& run) {
    if (rows.are_contiguous && !crowded.has_crowd()) {
      return cpu::send_to_rows<Adds>(rows.corner, rows.pitch, checked, run, part.width);
    }
    for (int64_t j = 0; j < run.rows; ++j) {
      const int64_t key = checked(run.keys[j]);
      const T* const values = run.values + j * run.pitch;
      if constexpr (Adds && kind_of<T> > kind::integer) {
        if (crowded.has_crowd() && crowded.holds(key)) {
          const auto [start, is_new] = starts.try_emplace(key, lost.size());
          if (is_new) lost.resize(lost.size() + static_cast<std::size_t>(part.width));
          for (int64_t i = 0; i < part.width; ++i) {
            cpu::add_keeping_error(rows.at(key, i), load<T>(values, i),
                                   lost.data() + start->second + i);
          }
          continue;
        }
      }
      for (int64_t i = 0; i < part.width; ++i) cpu::send_one<Adds>(rows.at(key, i), 0, values, i);
    }
  });
}

/// The same where the values of `batch` blocks of lines fit in one run, and a call for each would
/// cost more than its values. Every batch has the same positions from its start.
template <bool Adds, class T>
void send_in_batches(const host_scatter<T>& job, int64_t batch) {
  const line_extents lines = job.lines;
  chunk_of<int64_t, index_run> key_room;
  const int64_t* const keys = job.keys.run(0, job.count, key_room);
  int64_t positions[index_run];
  int64_t* next = positions;
  for (int64_t outer = 0; outer < batch; ++outer) {
    for (int64_t j = 0; j < job.count; ++j) {
      const int64_t row = (outer * lines.length + job.checked()(keys[j])) * lines.inner;
      for (int64_t i = 0; i < lines.inner; ++i) *next++ = row + i;
    }
  }
  const int64_t from_block = job.count * lines.inner;
  const int64_t to_block = lines.length * lines.inner;
  share(divide_up(lines.outer, batch), lines.outer * from_block, [&](int64_t first, int64_t last) {
    chunk_of<T, index_run> room;
    for (int64_t outer = first * batch; outer < last * batch; outer += batch) {
      const int64_t count = std::min(batch, lines.outer - outer) * from_block;
      const value_run<T> run{positions, job.values.run(outer * from_block, count, room), 1, 0,
                             count};
      if (job.target.positions.is_linear()) {
        cpu::send_to_rows<Adds>(job.target.at(outer * to_block), job.target.step(),
                                {job.operation, batch * to_block}, run, 1);
        continue;
      }
      for (int64_t j = 0; j < count; ++j) {
        cpu::send_one<Adds>(job.target.at(outer * to_block + positions[j]), 0, run.values, j);
      }
    }
  });
}

/// Checks all `count` keys, and has `crowded` count them.
inline void check_keys(key_check checked, const position_reader<int64_t>& keys, int64_t count,
                       crowded_keys& crowded) {
  chunk_of<int64_t, index_run> room;
  for (int64_t first = 0; first < count; first += index_run) {
    const int64_t length = std::min(index_run, count - first);
    const int64_t* const found = keys.run(first, length, room);
    if (crowded.can_crowd()) {
      crowded.count(length, [=](int64_t j) { return checked(found[j]); });
    } else {
      cpu::check_run(checked.operation, found, length, checked.length);
    }
  }
}

template <scatter_mode Mode, class T>
void scatter_lines(const host_scatter<T>& job) {
  const line_extents& lines = job.lines;
  constexpr bool rounds = Mode == scatter_mode::add && kind_of<T> > kind::integer;
  // In place, a float gets NumPy's bits unless its key is crowded. Finding that out takes as long
  // as sending a few lines, so a long scatter along so few goes through tables at once.
  constexpr int64_t most_in_order = 1 << 14;
  constexpr int64_t few_lines = 4;
  const bool affords_tables = rounds && job.count >= lines.length / 2;
  bool has_tables = (adds(Mode) && job.count / crowded_keys::most_in_turn > lines.length) ||
                    (affords_tables && job.count > most_in_order && lines.lines() <= few_lines);
  crowded_keys crowded(rounds && !has_tables ? job.count : 0, lines.length);
  if (!has_tables) {
    cpu::check_keys(job.checked(), job.keys, job.count, crowded);
    has_tables = affords_tables && crowded.has_crowd();
  }

  if (const int64_t batch = std::min(lines.outer, index_run / (job.count * lines.inner));
      batch > 1 && !has_tables && !crowded.has_crowd()) {
    return cpu::send_in_batches<adds(Mode)>(job, batch);
  }
  // Threads take different strips, of whole cache lines.
  constexpr int64_t narrowest = 64;
  const int64_t width = std::clamp(divide_up(lines.lines(), threads_for(lines.lines() * job.count)),
                                   narrowest, index_run);
  const int64_t strips = divide_up(lines.inner, width);
  const int64_t parts = lines.outer * strips;
  share(parts, parts > 1 ? lines.lines() * job.count : 0, [&](int64_t first, int64_t last) {
    for (; first < last; ++first) {
      const int64_t column = first % strips * width;
      const typename host_scatter<T>::strip part{first / strips, column,
                                                 std::min(width, lines.inner - column)};
      if constexpr (adds(Mode)) {
        if (has_tables) {
          table_sums<T>(job, part).run();
          continue;
        }
      }
      cpu::send_in_place<adds(Mode)>(job, part, crowded);
    }
  });
}

/// `form` as one leaf of `T`s, whose track is the row-major position in `shape`.
template <class T, class Form, int Rank>
auto leaf_by_position(const Form& form, const shape_t<Rank>& shape) {
  const shape_t<Rank> strides = row_major_strides(shape);
  auto divisors = form.shape;
  for (int from = divisors.rank() - 1, axis = shape.rank() - 1; from >= 0; --from, --axis) {
    divisors[from] = axis >= 0 ? strides[axis] : 1;
  }
  return detail::remap_leaf(detail::as_one_leaf<T>(form), form, 0, divisors);
}

/// Sends `values`, broadcast as in NumPy's `out[..., keys] = values`, to the elements of the axes
/// `along` that `keys` name. Nothing overlaps, and nothing is empty.
template <scatter_mode Mode, class T, int Rank, class Keys, class Values>
void scatter_forms(const char* operation, const layout<T, Rank>& out, axis_range along,
                   const Keys& keys, const Values& values) {
  auto key_leaf = cpu::leaf_by_position<int64_t>(keys, keys.shape);
  auto value_leaf = cpu::leaf_by_position<T>(
      values, with_axes_replaced<dyn>(operation, out.shape, along, keys.shape));
  const int64_t count = element_count(keys.shape);
  const line_extents lines = lines_along(out.shape, along);
  cpu::scatter_lines<Mode>(host_scatter<T>{operation,
                                           detail::by_position(out, out.shape),
                                           lines,
                                           count,
                                           {key_leaf, count},
                                           {value_leaf, count * lines.lines()}});
}

}  // namespace weft::detail::cpu
