// The host's loops for one fold, on values that lie in rows. All expressions of a type share them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <weft/detail/form/sinks.hpp>
#include <weft/kernels/fold_backend.hpp>
#include <weft/kernels/host/prefetch.hpp>
#include <weft/kernels/host/run.hpp>
#include <weft/kernels/host/stage/linear.hpp>
#include <weft/kernels/loop_hints.hpp>

namespace weft::detail::cpu {

/// A block of values on its way to its states.
struct fold_rows {
  const std::byte* values;
  /// The bytes from one row to the next.
  int64_t pitch;
  int64_t rows;
  int64_t columns;
  /// Each column has its own state. Only a positional fold is handed such a block.
  bool keeps_columns;
  /// The states from one row to the next: 0 where the rows share them.
  int64_t states_down;
  /// The position of the first value, and its steps.
  int64_t position;
  int64_t position_across;
  int64_t position_down;
};

/// A fold with its types erased. The first argument of each function is the fold.
struct fold_functions {
  void (*clear)(const void*, void* states, int64_t count);
  void (*absorb)(const void*, void* states, const fold_rows& block);
  void (*merge)(const void*, void* into, const void* from, int64_t count);
  /// Writes the results of states whose rows are `pitch` apart.
  void (*finish)(const void*, const void* states, int64_t pitch, void* out, const block& b);
  int value_size;
  int state_size;
  bool positional;
};

template <class Fold>
class fold_loops {
  using value_type = typename Fold::value_type;
  using state = typename Fold::state;

 public:
  static void clear(const void* fold, void* states, int64_t count) {
    splat(static_cast<state*>(states), &of(fold).identity, count);
  }

  static WEFT_HOST_LOOP void merge(const void* erased, void* into, const void* from,
                                   int64_t count) {
    const Fold& fold = of(erased);
    int64_t i = 0;
    if constexpr (!Fold::positional) {
      constexpr int64_t whole = line_bytes / sizeof(state);
      for (; i + whole <= count; i += whole) {
        alignas(line_bytes) std::byte line[line_bytes];
        WEFT_UNROLL(4)
        for (int64_t j = 0; j < whole; ++j) {
          put(line, j, combine(fold, get(into, i + j), get(from, i + j)));
        }
        write_line<false>(static_cast<std::byte*>(into) + i * size, line);
      }
    }
    for (; i < count; ++i) put(into, i, combine(fold, get(into, i), get(from, i)));
  }

  static void absorb(const void* erased, void* states, const fold_rows& block) {
    const Fold& fold = of(erased);
    auto* const first = static_cast<state*>(states);
    if constexpr (Fold::positional) {
      for (int64_t row = 0; row < block.rows; ++row) {
        absorb_located(fold, first + row * block.states_down, block.values + row * block.pitch,
                       block, block.position + row * block.position_down);
      }
    } else if (block.columns >= shortest_run) {
      for (int64_t row = 0; row < block.rows; ++row) {
        absorb_run(fold, first[row * block.states_down], block.values + row * block.pitch,
                   block.columns);
      }
    } else {
      switch (block.columns) {
        case 2: return absorb_rows_of<2>(fold, first, block);
        case 3: return absorb_rows_of<3>(fold, first, block);
        case 4: return absorb_rows_of<4>(fold, first, block);
        case 8: return absorb_rows_of<8>(fold, first, block);
        default: return absorb_short_rows(fold, first, block);
      }
    }
  }

  template <class T>
  static WEFT_HOST_LOOP void finish(const void* erased, const void* states, int64_t pitch,
                                    void* out, const block& b) {
    const Fold& fold = of(erased);
    // A single column is walked as a row.
    const bool turns = b.columns == 1 && pitch == 1;
    const int64_t rows = turns ? 1 : b.rows;
    const int64_t columns = turns ? b.rows : b.columns;
    const int64_t across = turns ? b.down[0] : b.across[0];
    for (int64_t row = 0; row < rows; ++row) {
      T* const to = static_cast<T*>(out) + b.at[0] + row * b.down[0];
      const state* const from = static_cast<const state*>(states) + row * pitch;
      if (std::same_as<plain_t<T>, state> && across == 1 && fold.is_finished()) {
        std::memcpy(static_cast<void*>(to), from, static_cast<std::size_t>(columns * size));
        // The next group's results usually follow.
        for (int64_t at = 0; at < columns * size; at += line_bytes) {
          fetch_past(reinterpret_cast<const std::byte*>(to + columns), at);
        }
        continue;
      }
      for (int64_t column = 0; column < columns; ++column) {
        cpu::store<T>(to, column * across, convert<plain_t<T>>(fold.finish(from[column])));
        if constexpr (leaves_rest<Fold>) {
          if (fold.rest_offset == 0) continue;
          cpu::store<T>(to, column * across + fold.rest_offset,
                        convert<plain_t<T>>(fold.rest(from[column])));
        }
      }
    }
  }

  /// Adds a run to one state. Independent lanes keep the vector units busy, and the sums short.
  static WEFT_HOST_LOOP void absorb_run(const Fold& fold, state& into, const std::byte* run,
                                        int64_t count) {
    constexpr int64_t lanes = lane_bytes / size;
    alignas(line_bytes) state sums[lane_bytes / sizeof(state)];
    const state identity = fold.identity;
    WEFT_UNROLL(8)
    for (int64_t lane = 0; lane < lanes; ++lane) put(sums, lane, identity);
    for (; count >= lanes; count -= lanes, run += lane_bytes) {
      WEFT_UNROLL(8)
      for (int64_t lane = 0; lane < lanes; ++lane) {
        put(sums, lane, combine(fold, get(sums, lane), get(run, lane)));
      }
    }
    into = combine(fold, into, halve<lanes / 2>(fold, sums, run, count));
  }

 private:
  static constexpr int64_t size = sizeof(state);
  static constexpr int64_t lane_bytes = int64_t{4} * line_bytes;
  static constexpr int64_t shortest_run = 16;

  static const Fold& of(const void* fold) { return *static_cast<const Fold*>(fold); }

  static WEFT_INLINE state get(const void* states, int64_t i) {
    if constexpr (Fold::positional) {
      return static_cast<const state*>(states)[i];
    } else {
      return cpu::load<value_type>(states, i);
    }
  }

  static WEFT_INLINE void put(void* states, int64_t i, state value) {
    if constexpr (Fold::positional) {
      static_cast<state*>(states)[i] = value;
    } else {
      cpu::store<value_type>(states, i, value);
    }
  }

  static WEFT_INLINE state combine(const Fold& fold, state a, state b) {
    if constexpr (is_user_function<decltype(fold.op)>) {
      return convert<state>(
          to_plain(fold.op.function(from_plain<value_type>(a), from_plain<value_type>(b))));
    } else {
      return fold.op(a, b);
    }
  }

  /// The usual lengths of a vector's or a spinor's components, with no loop along the row.
  template <int Columns>
  static WEFT_HOST_LOOP void absorb_rows_of(const Fold& fold, state* states, fold_rows block) {
    constexpr int64_t whole = line_bytes / size;
    int64_t row = 0;
    // Rows of 2 or 3 do not fill a vector, so vectors go across them, in the order of `total_of`.
    if constexpr (Columns <= 3) {
      for (; block.states_down == 1 && block.pitch == Columns * size && row + whole <= block.rows;
           row += whole) {
        const std::byte* const values = block.values + row * Columns * size;
        for (int k = 0; k < Columns; ++k) fetch_past(values, fetch_ahead_bytes + k * line_bytes);
        alignas(line_bytes) std::byte line[line_bytes];
        WEFT_UNROLL(1)
        for (int64_t j = 0; j < whole; ++j) {
          state total = combine(fold, get(values, j * Columns), get(values, (j + 1) * Columns - 1));
          if constexpr (Columns == 3) total = combine(fold, total, get(values, j * Columns + 1));
          put(line, j, combine(fold, get(states + row, j), total));
        }
        write_line<false>(reinterpret_cast<std::byte*>(states + row), line);
      }
    }
    for (; row < block.rows; ++row) {
      state& own = states[row * block.states_down];
      own = combine(fold, own, total_of<Columns>(fold, block.values + row * block.pitch));
    }
  }

  template <int Count>
  static WEFT_INLINE state total_of(const Fold& fold, const void* values) {
    if constexpr (Count == 1) {
      return get(values, 0);
    } else {
      constexpr int half = (Count + 1) / 2;
      state halves[room_for(half)];
      if constexpr (Count % 2 != 0) put(halves, half - 1, get(values, half - 1));
      // Kept a loop, which GCC vectorises; unrolled, it stays scalar.
      WEFT_UNROLL(1)
      for (int i = 0; i < Count / 2; ++i) {
        put(halves, i, combine(fold, get(values, i), get(values, i + half)));
      }
      return total_of<half>(fold, halves);
    }
  }

  /// Other rows too short for vectors. Several at a time keep the processor busy.
  static WEFT_HOST_LOOP void absorb_short_rows(const Fold& fold, state* states, fold_rows block) {
    constexpr int64_t together = 4;
    for (int64_t first = 0; first < block.rows; first += together) {
      const std::byte* rows[together];
      state totals[together];
      WEFT_UNROLL(4)
      for (int64_t k = 0; k < together; ++k) {
        rows[k] = block.values + std::min(first + k, block.rows - 1) * block.pitch;
        totals[k] = get(rows[k], 0);
      }
      for (int64_t column = 1; column < block.columns; ++column) {
        WEFT_UNROLL(4)
        for (int64_t k = 0; k < together; ++k) {
          totals[k] = combine(fold, totals[k], get(rows[k], column));
        }
      }
      WEFT_UNROLL(4)
      for (int64_t k = 0; k < together; ++k) {
        if (first + k >= block.rows) break;
        state& own = states[(first + k) * block.states_down];
        own = combine(fold, own, totals[k]);
      }
    }
  }

  /// Folds `2 * Half` lanes, and fewer than that many values left in `run`, into one state.
  template <int64_t Half>
  static WEFT_INLINE state halve(const Fold& fold, state* sums, const std::byte* run,
                                 int64_t count) {
    if constexpr (Half == 0) {
      return sums[0];
    } else {
      for (int64_t lane = 0; lane < Half; ++lane) {
        put(sums, lane, combine(fold, get(sums, lane), get(sums, Half + lane)));
      }
      if ((count & Half) != 0) {
        for (int64_t lane = 0; lane < Half; ++lane) {
          put(sums, lane, combine(fold, get(sums, lane), get(run, lane)));
        }
        run += Half * size;
      }
      return halve<Half / 2>(fold, sums, run, count);
    }
  }

  /// A row's best value is found by vector code, and its place is sought only if it could win.
  static void absorb_located(const Fold& fold, state* own, const std::byte* values,
                             const fold_rows& block, int64_t first) {
    const int64_t step = block.position_across;
    const bool keeps_columns = block.keeps_columns;
    const int64_t columns = block.columns;
    state best{fold.values.identity, std::min(first, first + (columns - 1) * step)};
    if (!keeps_columns && columns >= shortest_run) {
      fold_loops<decltype(fold.values)>::absorb_run(fold.values, best.value, values, columns);
      if (fold.op(*own, best).position == own->position) return;
    }
    for (int64_t column = 0; column < columns; ++column) {
      const value_type value = cpu::load<value_type>(values, column);
      state& to = own[keeps_columns ? column : 0];
      if (fold.is_worse(value, best.value) || fold.is_worse(value, to.value)) continue;
      to = fold.op(to, state{value, first + column * step});
    }
  }
};

/// The functions of a `Fold` whose results are written as `T`.
template <class T, class Fold>
inline constexpr fold_functions functions_of{&fold_loops<Fold>::clear,
                                             &fold_loops<Fold>::absorb,
                                             &fold_loops<Fold>::merge,
                                             &fold_loops<Fold>::template finish<T>,
                                             int{sizeof(typename Fold::value_type)},
                                             int{sizeof(typename Fold::state)},
                                             Fold::positional};

}  // namespace weft::detail::cpu
