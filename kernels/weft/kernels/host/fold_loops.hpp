// The host's loops for one fold, on values that lie in rows. All expressions of a type share them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <weft/expr/sinks.hpp>
#include <weft/kernels/host/loop_hints.hpp>
#include <weft/kernels/host/run.hpp>
#include <weft/kernels/host/stage.hpp>

namespace weft::detail::cpu {

/// A block of values on its way to its states.
struct fold_rows {
  const std::byte* values;
  /// The bytes from one row to the next.
  int64_t pitch;
  int64_t rows;
  int64_t columns;
  /// Each column has its own state.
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
        write_line<false>(static_cast<std::byte*>(into) + i * int64_t{sizeof(state)}, line);
      }
    }
    for (; i < count; ++i) put(into, i, combine(fold, get(into, i), get(from, i)));
  }

  static void absorb(const void* erased, void* states, const fold_rows& block) {
    const Fold& fold = of(erased);
    for (int64_t row = 0; row < block.rows; ++row) {
      const std::byte* values = block.values + row * block.pitch;
      state* const own = static_cast<state*>(states) + row * block.states_down;
      if constexpr (Fold::positional) {
        absorb_located(fold, own, values, block, block.position + row * block.position_down);
      } else if (block.keeps_columns) {
        merge(erased, own, values, block.columns);
      } else {
        absorb_run(fold, *own, values, block.columns);
      }
    }
  }

  template <class T>
  static void finish(const void* fold, const void* states, int64_t pitch, void* out,
                     const block& b) {
    for (int64_t row = 0; row < b.rows; ++row) {
      for (int64_t column = 0; column < b.columns; ++column) {
        cpu::store<T>(out, b.at[0] + row * b.down[0] + column * b.across[0],
                      convert<plain_t<T>>(of(fold).finish(get(states, row * pitch + column))));
      }
    }
  }

  /// Adds a run to one state. Independent lanes keep the vector units busy, and the sums short.
  static WEFT_HOST_LOOP void absorb_run(const Fold& fold, state& into, const std::byte* run,
                                        int64_t count) {
    constexpr int64_t size = sizeof(state);
    constexpr int64_t lanes = lane_bytes / size;
    state total = fold.identity;
    if (count < shortest_run) {
      for (int64_t i = 0; i < count; ++i) total = combine(fold, total, get(run, i));
    } else {
      alignas(line_bytes) state sums[lane_bytes / sizeof(state)];
      WEFT_UNROLL(8)
      for (int64_t lane = 0; lane < lanes; ++lane) put(sums, lane, total);
      for (; count >= lanes; count -= lanes, run += lane_bytes) {
        WEFT_UNROLL(8)
        for (int64_t lane = 0; lane < lanes; ++lane) {
          put(sums, lane, combine(fold, get(sums, lane), get(run, lane)));
        }
      }
      total = halve<lanes / 2>(fold, sums, run, count);
    }
    into = combine(fold, into, total);
  }

 private:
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
        run += Half * int64_t{sizeof(state)};
      }
      return halve<Half / 2>(fold, sums, run, count);
    }
  }

  /// A row's best value is found by vector code, and its place is sought only if it could win.
  static void absorb_located(const Fold& fold, state* own, const std::byte* values,
                             const fold_rows& block, int64_t first) {
    const int64_t step = block.position_across;
    if (!block.keeps_columns && block.columns >= shortest_run) {
      state best{fold.values.identity, std::min(first, first + (block.columns - 1) * step)};
      fold_loops<decltype(fold.values)>::absorb_run(fold.values, best.value, values, block.columns);
      if (fold.op(*own, best).position == own->position) return;
    }
    for (int64_t column = 0; column < block.columns; ++column) {
      state& to = own[block.keeps_columns ? column : 0];
      to = fold.op(to, state{cpu::load<value_type>(values, column), first + column * step});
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
