// Scatters on the host. Keys and values are computed a run at a time, and the loops that send them
// are the same for every expression.
//
// Nothing may be written before every key is known to be in range. Where the values far outnumber
// the elements, they are therefore added up in a table first, which takes one pass. Otherwise one
// pass checks the keys and another writes in place, in their order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include <weft/detail/math/complex.hpp>
#include <weft/kernels/host/algorithms/crowded_keys.hpp>
#include <weft/kernels/host/stage/lookups.hpp>
#include <weft/kernels/host/threads.hpp>
#include <weft/kernels/loop_hints.hpp>
#include <weft/kernels/scan_rules.hpp>
#include <weft/kernels/scatter_job.hpp>
#include <weft/runtime/buffer.hpp>
#include <weft/runtime/fault.hpp>

namespace weft::detail::cpu {

/// A leaf of `T`s whose track is a row-major position, without its type.
template <class T>
class position_reader {
 public:
  using room_type = chunk_of<T, index_run>;

  template <class Leaf>
  position_reader(const Leaf& leaf, int64_t count)
      : leaf_(&leaf),
        run_([](const void* erased, int64_t first, int64_t length, room_type& room) {
          return cpu::run_from(*static_cast<const Leaf*>(erased), first, length, room);
        }),
        stage_(&cpu::stage<Leaf>),
        ahead_(cpu::operand_ahead(leaf, count)) {}

  /// The `count` elements from `first` on: where they lie, or in `room`.
  const T* run(int64_t first, int64_t count, room_type& room) const {
    return run_(leaf_, first, count, room);
  }

  /// The same for `rows` of `columns`, whose positions are `pitch` apart.
  input_rows read(int64_t first, int64_t columns, int64_t rows, int64_t pitch,
                  room_type& room) const {
    const int64_t step = 1;
    return stage_(leaf_, block{&first, &step, &pitch, columns, rows},
                  {room.data(), columns < shortest_inner_row, index_run});
  }

  lookahead ahead_of(int64_t first) const { return ahead_.after(first); }

 private:
  const void* leaf_;
  const T* (*run_)(const void* leaf, int64_t first, int64_t count, room_type& room);
  input_rows (*stage_)(const void* leaf, const block& b, const staging& how);
  lookahead ahead_;
};

/// Counts keys from the front of `length` elements, and throws for one out of range.
struct key_check {
  const char* operation;
  int64_t length;

  WEFT_INLINE int64_t operator()(int64_t key) const {
    if (static_cast<std::uint64_t>(key) >= static_cast<std::uint64_t>(length)) [[unlikely]] {
      if (!detail::is_in_range(key, length)) fail_index(operation, key, length);
      key += length;
    }
    return key;
  }
};

/// `total + term`, where `lost` is what rounding has left out of the total so far.
template <class T>
WEFT_INLINE T add_keeping_error(T total, T term, T& lost) {
  if constexpr (complex_number<T>) {
    return {cpu::add_keeping_error(total.re, term.re, lost.re),
            cpu::add_keeping_error(total.im, term.im, lost.im)};
  } else {
    term = math::add(term, lost);
    const T sum = math::add(total, term);
    const T taken = math::subtract(sum, total);
    const T error =
        math::add(math::subtract(total, math::subtract(sum, taken)), math::subtract(term, taken));
    lost = math::is_finite(error) ? error : 0;
    return sum;
  }
}

template <class T>
WEFT_INLINE void add_keeping_error(T* total, plain_t<T> term, T* lost) {
  plain_t<T> error = load<T>(lost, 0);
  store<T>(total, 0, cpu::add_keeping_error(load<T>(total, 0), term, error));
  store<T>(lost, 0, error);
}

/// Some keys from number `first` on, each with a row of values.
template <class T>
struct value_run {
  const int64_t* keys;
  const T* values;
  int64_t pitch;
  int64_t first;
  int64_t rows;

  value_run front(int64_t count) const { return {keys, values, pitch, first, count}; }
  value_run after(int64_t count) const {
    return {keys + count, count < rows ? values + count * pitch : values, pitch, first + count,
            rows - count};
  }
};

/// The target's elements in one strip, as a row for each key.
template <class T>
struct target_rows {
  const strided_elements<T>* elements;
  /// The position of the first element, and those from one row to the next.
  int64_t start;
  int64_t positions_a_row;
  /// Whether each row is contiguous, and lies `pitch` after the last from `corner` on.
  bool are_contiguous;
  T* corner;
  int64_t pitch;

  WEFT_INLINE T* at(int64_t key, int64_t i) const {
    return are_contiguous ? corner + key * pitch + i
                          : elements->at(start + key * positions_a_row + i);
  }
};

/// Sends element `j` of each line of `values` to element `keys[j]` of that line of `target`.
/// Nothing overlaps, and nothing is empty.
template <class T>
struct host_scatter {
  const char* operation;
  strided_elements<T> target;
  /// The target's. Those of the values are `count` long.
  line_extents lines;
  int64_t count;
  position_reader<int64_t> keys;
  position_reader<T> values;

  /// Neighbouring lines, whose elements at one key are a row.
  struct strip {
    int64_t outer;
    int64_t column;
    int64_t width;
  };

  key_check checked() const { return {operation, lines.length}; }

  /// Calls `visit` on the `value_run`s of `part` from key `first` up to `last`.
  template <class Visit>
  void each_run(strip part, int64_t first, int64_t last, const Visit& visit) const {
    chunk_of<int64_t, index_run> key_room;
    chunk_of<T, index_run> room;
    for (const int64_t most = index_run / part.width; first < last; first += most) {
      const int64_t rows = std::min(most, last - first);
      const int64_t* const found = keys.run(first, rows, key_room);
      const int64_t start = (part.outer * count + first) * lines.inner + part.column;
      if (lines.inner == 1) {
        visit(value_run<T>{found, values.run(start, rows, room), 1, first, rows});
      } else {
        const input_rows from = values.read(start, part.width, rows, lines.inner, room);
        visit(value_run<T>{found, reinterpret_cast<const T*>(from.first.data),
                           from.pitch / int64_t{sizeof(T)}, first, rows});
      }
    }
  }

  target_rows<T> rows_of(strip part) const {
    const int64_t start = part.outer * lines.length * lines.inner + part.column;
    const bool are_contiguous =
        target.positions.is_linear() && (part.width == 1 || target.step() == 1);
    return {
        &target, start, lines.inner, are_contiguous, target.at(start), lines.inner * target.step()};
  }
};

template <bool Adds, class T>
WEFT_INLINE void send_one(T* to, int64_t i, const T* from, int64_t j) {
  store<T>(to, i, Adds ? math::add(load<T>(to, i), load<T>(from, j)) : load<T>(from, j));
}

/// Sends each row of `run` to the row of `to` that its key names. `Single` promises that the width
/// and both pitches are 1.
template <bool Adds, bool Single, class T>
WEFT_INLINE void send_run(T* to, int64_t to_pitch, key_check checked, value_run<T> run,
                          int64_t width) {
  constexpr int64_t narrow = 4;
  if constexpr (Single) {
    WEFT_UNROLL(4)
    for (int64_t j = 0; j < run.rows; ++j)
      cpu::send_one<Adds>(to, checked(run.keys[j]), run.values, j);
  } else {
    for (int64_t j = 0; j < run.rows; ++j) {
      T* const row = to + checked(run.keys[j]) * to_pitch;
      const T* const values = run.values + j * run.pitch;
      if (width <= narrow) {
        WEFT_UNROLL(4)
        for (int64_t i = 0; i < narrow; ++i) {
          if (i < width) cpu::send_one<Adds>(row, i, values, i);
        }
      } else {
        WEFT_INDEPENDENT
        for (int64_t i = 0; i < width; ++i) cpu::send_one<Adds>(row, i, values, i);
      }
    }
  }
}

/// Adds up the values of a strip apart from the target, and then adds the sums to it.
///
/// A value is added plainly to its element of a table. To keep such a sum short, counting its terms
/// would cost as much as adding them. So one value in each `group` is drawn by lot instead, and its
/// element's sum so far is set aside in a list. Whatever the keys, a sum then has about `group`
/// terms. In the end the list goes to the target with its rounding errors kept. The lots are the
/// same in every run.
///
/// Threads may take a table each, but the number of tables does not depend on them.
template <class T>
class table_sums {
 public:
  using strip = typename host_scatter<T>::strip;

  table_sums(const host_scatter<T>& job, strip part)
      : job_(job),
        part_(part),
        size_(job.lines.length * part.width),
        groups_(job.count / group),
        count_(std::clamp<int64_t>(
            job.count / std::max(keys_an_element * job.lines.length, 2 * elements_a_thread), 1,
            most_tables)),
        tables_(allocate<T, host>(job.operation, shape_t<2>{count_, size_}, no_gpu)),
        drawn_(allocate<int64_t, host>(job.operation, shape_t<1>{rounds ? groups_ : 0}, no_gpu)),
        aside_(allocate<T, host>(job.operation, shape_t<2>{rounds ? groups_ : 0, part.width},
                                 no_gpu)) {}

  void run() const {
    share(count_, count_ > 1 ? job_.count * part_.width : 0, [&](int64_t first, int64_t last) {
      for (; first < last; ++first) fill(first);
    });
    add_to(job_.rows_of(part_));
  }

 private:
  static constexpr bool rounds = kind_of<T> > kind::integer;
  static constexpr int group_bits = 5;
  static constexpr int64_t group = 1 << group_bits;
  /// Each further table must be cleared and added to the first.
  static constexpr int64_t most_tables = 32;
  static constexpr int64_t keys_an_element = 64;

  void fill(int64_t number) const {
    T* const table = tables_.elements.data + number * size_;
    const T neutral = from_plain<T>(running_sum<T>::neutral());
    splat(table, &neutral, size_);
    const auto start = [&](int64_t n) {
      return n < count_ ? groups_ * n / count_ * group : job_.count;
    };
    job_.each_run(part_, start(number), start(number + 1), [&](const value_run<T>& run) {
      job_.lines.inner == 1 ? add_elements(table, run) : add_rows(table, run);
    });
  }

  /// Sets aside the row of `key`, which group `number` has drawn.
  WEFT_INLINE void set_aside(T* table, int64_t number, int64_t key, int64_t width) const {
    drawn_.elements.data[number] = key;
    for (int64_t i = 0; i < width; ++i) {
      store<T>(aside_.elements.data, number * width + i, load<T>(table, key * width + i));
      store<T>(table, key * width + i, running_sum<T>::neutral());
    }
  }

  /// A run of single elements starts with a group.
  WEFT_HOST_LOOP void add_elements(T* table, const value_run<T>& run) const {
    const key_check checked = job_.checked();
    const int64_t* keys = run.keys;
    const T* values = run.values;
    lookahead keys_ahead = job_.keys.ahead_of(run.first);
    lookahead values_ahead = job_.values.ahead_of(part_.outer * job_.count + run.first);
    if (values_ahead.address == keys_ahead.address) values_ahead = {};
    const int64_t end = (run.first + run.rows) >> group_bits;
    for (int64_t number = run.first >> group_bits; number < end;
         ++number, keys += group, values += group) {
      std::exchange(keys_ahead, keys_ahead.after(group)).fetch_row(group);
      std::exchange(values_ahead, values_ahead.after(group)).fetch_row(group);
      WEFT_UNROLL(32)
      for (int64_t j = 0; j < group; ++j) cpu::send_one<true>(table, checked(keys[j]), values, j);
      if constexpr (rounds) set_aside(table, number, checked(keys[lot_of(number)]), 1);
    }
    for (int64_t j = 0; j < run.rows % group; ++j)
      cpu::send_one<true>(table, checked(keys[j]), values, j);
  }

  WEFT_HOST_LOOP void add_rows(T* table, value_run<T> run) const {
    const key_check checked = job_.checked();
    const int64_t width = part_.width;
    while (run.rows > 0) {
      const int64_t number = run.first >> group_bits;
      const int64_t before = run.first & (group - 1);
      const int64_t rows = std::min(group - before, run.rows);
      cpu::send_run<true, false>(table, width, checked, run.front(rows), width);
      if (const int64_t lot = lot_of(number) - before;
          rounds && number < groups_ && lot >= 0 && lot < rows) {
        set_aside(table, number, checked(run.keys[lot]), width);
      }
      run = run.after(rows);
    }
  }

  /// The member that a group draws. It follows no pattern, as in SplitMix64.
  static int64_t lot_of(int64_t number) {
    const std::uint64_t bits = static_cast<std::uint64_t>(number) * 0x9e37'79b9'7f4a'7c15;
    return static_cast<int64_t>((bits ^ (bits >> 30)) * 0xbf58'476d'1ce4'e5b9 >> (64 - group_bits));
  }

  WEFT_HOST_LOOP void add_to(const target_rows<T> rows) const {
    T* const table = tables_.elements.data;
    const int64_t size = size_;
    const int64_t width = part_.width;
    for (int64_t other = 1; other < count_; ++other) {
      for (int64_t at = 0; at < size; ++at)
        cpu::send_one<true>(table, at, table, other * size + at);
    }
    if constexpr (rounds) {
      // What is left in the table is small, and so can carry the errors.
      for (int64_t number = 0; number < groups_; ++number) {
        const int64_t key = drawn_.elements.data[number];
        for (int64_t i = 0; i < width; ++i) {
          cpu::add_keeping_error(rows.at(key, i), load<T>(aside_.elements.data, number * width + i),
                                 table + key * width + i);
        }
      }
    }
    if (rows.are_contiguous && rows.pitch == width) {
      T* const to = rows.at(0, 0);
      for (int64_t at = 0; at < size; ++at) cpu::send_one<true>(to, at, table, at);
      return;
    }
    for (int64_t key = 0; key < job_.lines.length; ++key) {
      for (int64_t i = 0; i < width; ++i)
        cpu::send_one<true>(rows.at(key, i), 0, table, key * width + i);
    }
  }

  const host_scatter<T>& job_;
  strip part_;
  int64_t size_;
  int64_t groups_;
  int64_t count_;
  storage<T, 2, host> tables_;
  /// The key that each group drew, and the row that it set aside.
  storage<int64_t, 1, host> drawn_;
  storage<T, 2, host> aside_;
};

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
