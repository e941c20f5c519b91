// A scatter on the host that has many values for each element, added up in tables.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include <weft/kernels/host/algorithms/scatter_runs.hpp>
#include <weft/kernels/host/threads.hpp>
#include <weft/kernels/scan_rules.hpp>
#include <weft/runtime/buffer.hpp>

namespace weft::detail::cpu {

/// Adds up the values of a strip apart from the target, and then adds the sums to it.
///
/// A value is added plainly to its element of a table. To keep such a sum short, counting its terms
/// would cost half as much as adding them. So one value in each `group` is drawn by lot instead,
/// and its element's sum so far is set aside in a list. Whatever the keys, a sum then has about
/// `group` terms. In the end the list goes to the target with its rounding errors kept. The lots
/// are the same in every run.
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
      const int64_t* const drawn = drawn_.elements.data;
      const T* const aside = aside_.elements.data;
      const int64_t groups = groups_;
      const auto add_aside = [&](int64_t columns, const auto& element) {
        for (int64_t number = 0; number < groups; ++number) {
          constexpr int64_t ahead = 32;
          const int64_t later = drawn[std::min(number + ahead, groups - 1)];
          __builtin_prefetch(element(later, 0));
          __builtin_prefetch(table + later * columns);
          for (int64_t i = 0; i < columns; ++i) {
            cpu::add_keeping_error(element(drawn[number], i), load<T>(aside, number * columns + i),
                                   table + drawn[number] * columns + i);
          }
        }
      };
      if (width == 1 && rows.are_contiguous) {
        add_aside(1, [&](int64_t key, int64_t) { return rows.corner + key * rows.pitch; });
      } else {
        add_aside(width, [&](int64_t key, int64_t i) { return rows.at(key, i); });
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

}  // namespace weft::detail::cpu
