// Staging the leaves of `take`, `searchsorted` and `diff`, and expressions inside a leaf. Those run
// through the loop of any other expression, so they have the same values.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#include <weft/detail/form/lookup_leaves.hpp>
#include <weft/detail/plan/iteration.hpp>
#include <weft/kernels/host/stage/pieces.hpp>
#include <weft/kernels/host/stage/points.hpp>
#include <weft/kernels/host/threads.hpp>

namespace weft::detail::cpu {

/// Rows under this length are too short for a loop or a call each.
inline constexpr int64_t shortest_inner_row = 16;

/// Fewer indices than these are likely to come from the cache.
inline constexpr int64_t fewest_to_fetch = 1 << 17;
/// The loops over indices are unrolled this far, and fetch for as many at once.
inline constexpr int64_t index_group = 32;

/// The rows in which a loop writes `part` to `to`: as one run if they are short and adjacent.
template <class T>
output_rows rows_for(const block& part, T* to, int64_t pitch) {
  const bool joins = part.rows > 1 && part.columns < shortest_inner_row && pitch == part.columns;
  return {to, pitch * int64_t{sizeof(T)}, joins ? 1 : part.rows,
          part.columns * (joins ? part.rows : 1), false};
}

template <class Node, std::size_t... Is, class... Leaves, class T>
void gather(const computed_leaf<Node, slots<std::index_sequence<Is...>, Leaves...>>& leaf,
            const block& b, T* tile, int64_t pitch) {
  [[maybe_unused]] tuple<chunk_of<typename Leaves::value_type>...> room;
  using whole = computed_leaf<Node, tuple<Leaves...>>;
  if constexpr ((is_memory_leaf<Leaves> && ...)) {
    // Operands that are read where they lie need no room, and so no cutting into chunks.
    if (b.columns >= shortest_inner_row && ((b.across[Is] == 1) && ...)) {
      const input_rows inputs[] = {
          rows_at(item_at<Is>(leaf.leaves).data + b.at[Is], 1, b.down[Is])..., {}};
      return cpu::evaluate_rows<T, Node, Is...>(&leaf.node, inputs, rows_for(b, tile, pitch));
    }
  }
  cpu::for_each_chunk<whole>(b, pitch, [&](const block& part, int64_t offset) {
    const output_rows out = rows_for(part, tile + offset, pitch);
    [[maybe_unused]] const auto from = [&](int t) {
      return block{part.at + t, part.across + t, part.down + t, part.columns, part.rows};
    };
    const input_rows inputs[] = {
        staged(item_at<Is>(leaf.leaves), from(start_of<Is, Leaves::tracks...>),
               staging{item_at<Is>(room).data(), out.rows < part.rows, repeats_needed<T, Node>})...,
        {}};
    cpu::evaluate_rows<T, Node, Is...>(&leaf.node, inputs, out);
  });
}

template <class Node, std::size_t... Is, class... Leaves, class T>
void pick(const computed_leaf<Node, slots<std::index_sequence<Is...>, Leaves...>>& leaf,
          const points& p, T* out) {
  [[maybe_unused]] tuple<chunk_of<typename Leaves::value_type>...> room;
  (pick(item_at<Is>(leaf.leaves), points{p.at + start_of<Is, Leaves::tracks...>, p.pitch, p.count},
        item_at<Is>(room).data()),
   ...);
  const input_rows inputs[] = {rows_at(item_at<Is>(room).data(), 1, 0)..., {}};
  cpu::evaluate_rows<T, Node, Is...>(&leaf.node, inputs, {out, 0, 1, p.count, false});
}

/// The `count` values of a row that starts at `at`: in place, or in `room`, which holds as many.
template <class Leaf, class T, int64_t Room>
const T* run_of(const Leaf& leaf, const int64_t* at, const int64_t* step, int64_t count,
                chunk_of<T, Room>& room) {
  const input_rows run =
      staged(leaf, block{at, step, step, count, 1}, staging{room.data(), false, Room});
  return reinterpret_cast<const T*>(run.first.data);
}

/// Whether the leaf's tracks are multiples of its position, as those of a contiguous operand are,
/// up to `end`.
template <class Inner, int Digits>
bool is_linear_below(const remapped_leaf<Inner, Digits>& leaf, int64_t end) {
  return leaf.count == 1 && leaf.digits[0].divisor == 1 && end <= leaf.digits[0].extent;
}

/// The same as `run_of` for a leaf whose track is the position, from `first` on.
template <class Inner, int Digits, class T, int64_t Room>
const T* run_from(const remapped_leaf<Inner, Digits>& leaf, int64_t first, int64_t count,
                  chunk_of<T, Room>& room) {
  const int64_t step = 1;
  if (!is_linear_below(leaf, first + count)) return cpu::run_of(leaf, &first, &step, count, room);
  // Finding this piece by division would take a fifth as long as using it.
  int64_t at[room_for(Inner::tracks)];
  for (int t = 0; t < Inner::tracks; ++t) at[t] = first * leaf.strides[0][t];
  return cpu::run_of(leaf.inner, at, leaf.strides[0], count, room);
}

/// What to fetch while a run of `leaf` is used. An expression reads its operand in a burst at the
/// start of each run, and would wait for it there.
template <class Leaf>
lookahead operand_ahead(const Leaf& /*leaf*/, const int64_t* /*at*/, const int64_t* /*step*/) {
  return {};
}
template <class Node, class Indices, class T, class... Others>
lookahead operand_ahead(const computed_leaf<Node, slots<Indices, memory_leaf<T>, Others...>>& leaf,
                        const int64_t* at, const int64_t* step) {
  const T* const from = item_at<0>(leaf.leaves).data + *at;
  return lookahead::past(from, 2 * fetch_ahead_bytes, *step == 1 ? sizeof(T) : 0, 0);
}

/// The same from position 0, for a leaf of `count` elements. A small one is in the cache.
template <class Inner, int Digits>
lookahead operand_ahead(const remapped_leaf<Inner, Digits>& leaf, int64_t count) {
  const int64_t origin = 0;
  return count >= fewest_to_fetch && is_linear_below(leaf, count)
             ? cpu::operand_ahead(leaf.inner, &origin, leaf.strides[0])
             : lookahead{};
}

/// The indices that are computed at once along a row.
inline constexpr int64_t index_run = 4 * chunk;

/// Whether all `count` indices are in range, by a loop without branches.
template <class I>
WEFT_HOST_LOOP bool are_in_range(const I* indices, int64_t count, int64_t extent,
                                 lookahead ahead = {}) {
  ahead.fetch_row(count);
  // No array has half of 2^64 elements, so neither difference overflows for an index in range, and
  // one of them is negative for any other.
  const auto last = static_cast<std::uint64_t>(extent - 1);
  const auto before = static_cast<std::uint64_t>(std::is_signed_v<I> ? extent : 0);
  std::uint64_t signs = 0;
  WEFT_UNROLL(4)
  for (int64_t i = 0; i < count; ++i) {
    const auto index = static_cast<std::uint64_t>(indices[i] + int64_t{0});
    signs |= (last - index) | (index + before);
  }
  return static_cast<int64_t>(signs) >= 0;
}

/// Throws for the first of `count` indices that is out of range.
template <class I>
void check_run(const char* operation, const I* indices, int64_t count, int64_t extent) {
  if (cpu::are_in_range(indices, count, extent)) return;
  for (int64_t i = 0; i < count; ++i) {
    if (!detail::is_in_range(indices[i], extent))
      fail_index(operation, detail::reported(indices[i]), extent);
  }
}

/// All the indices of a `gathered_leaf`, without its type.
struct index_list {
  const void* leaf;
  int64_t count;
  /// Whether a run of them is in range. If it `throws`, it does so in place of returning false.
  bool (*check)(const void* leaf, int64_t first, int64_t count, bool throws);
};

template <class Leaf>
index_list indices_of(const Leaf& gathered) {
  return {&gathered, gathered.count,
          [](const void* erased, int64_t first, int64_t count, bool throws) {
            const Leaf& leaf = *static_cast<const Leaf*>(erased);
            chunk_of<typename Leaf::index_type, index_run> room;
            const auto* const indices = cpu::run_from(leaf.indices, first, count, room);
            if (throws) cpu::check_run(leaf.operation, indices, count, leaf.extent);
            return cpu::are_in_range(indices, count, leaf.extent,
                                     cpu::operand_ahead(leaf.indices, leaf.count).after(first));
          }};
}

/// Throws unless every index is in range. The lists advance together, since they often come from
/// the same memory. Only a failure has them searched in order, for the first error.
inline void check_indices(std::span<const index_list> lists) {
  const auto check = [](const index_list& list, int64_t run, bool throws) {
    const int64_t count = std::min(index_run, list.count - run * index_run);
    return count <= 0 || list.check(list.leaf, run * index_run, count, throws);
  };
  int64_t longest = 0;
  for (const index_list& list : lists) longest = std::max(longest, list.count);
  const int64_t runs = divide_up(longest, index_run);
  std::atomic<bool> failed = false;
  share(runs, longest, [&](int64_t first, int64_t last) {
    for (; first < last; ++first) {
      for (const index_list& list : lists) {
        if (!check(list, first, false)) return failed.store(true);
      }
    }
  });
  if (!failed) return;
  for (const index_list& list : lists) {
    for (int64_t run = 0; run < runs; ++run) check(list, run, true);
  }
}

template <class Source, class Indices, int Digits, class T>
void pick(const gathered_leaf<Source, Indices, Digits>& leaf, const points& p, T* out) {
  chunk_of<typename Indices::value_type> indices;
  cpu::pick_mapped(leaf.indices.inner, p.count, indices.data(),
                   [&](int64_t i, int64_t* to) { leaf.index_tracks(p[i], to); });
  cpu::pick_mapped(leaf.source.leaf, p.count, out, [&](int64_t i, int64_t* to) {
    leaf.source_tracks(p[i], indices.data()[i], to);
  });
}

/// The `count` indices from `at` on.
template <class Source, class Indices, int Digits, class I, int64_t Room>
const I* indices_from(const gathered_leaf<Source, Indices, Digits>& leaf, const int64_t* at,
                      const int64_t* step, int64_t count, chunk_of<I, Room>& room) {
  int64_t inside[room_for(Indices::tracks)];
  leaf.index_tracks(at, inside);
  return cpu::run_of(leaf.indices.inner, inside, step, count, room);
}

/// A block of lines in memory, each of `extent` elements that are `step` apart.
template <class T>
struct source_lines {
  const T* first;
  int64_t across;
  int64_t down;
  int64_t step;
  int64_t extent;

  /// The indices have been checked, but a user's function need not give the same ones twice.
  template <class I>
  WEFT_INLINE int64_t place(I index) const {
    const auto found = static_cast<std::uint64_t>(index + int64_t{0});
    if (found >= static_cast<std::uint64_t>(extent)) [[unlikely]] {
      return detail::is_in_range(index, extent) ? static_cast<int64_t>(found) + extent : 0;
    }
    return static_cast<int64_t>(found);
  }
};

/// Copies the element of each line at its index to `to`. Rows of the `indices` and of `to` are
/// their pitches apart.
template <class T, class I>
WEFT_HOST_LOOP void look_up_elements(source_lines<T> lines, rectangle size, const I* indices,
                                     int64_t index_pitch, T* to, int64_t pitch, lookahead ahead) {
  for (int64_t r = 0; r < size.rows; ++r) {
    const T* const from = lines.first + r * lines.down;
    const I* next = indices + r * index_pitch;
    T* out = to + r * pitch;
    int64_t left = size.columns;
    if (lines.across == 0 && lines.step == 1) {
      for (; left >= index_group; left -= index_group, next += index_group, out += index_group) {
        std::exchange(ahead, ahead.after(index_group)).fetch_row(index_group);
        WEFT_UNROLL(32)
        for (int64_t c = 0; c < index_group; ++c)
          copy_element(out + c, from + lines.place(next[c]));
      }
    }
    for (int64_t c = 0; c < left; ++c)
      copy_element(out + c, from + c * lines.across + lines.place(next[c]) * lines.step);
  }
}

/// The same where the lines of a row have one index.
template <class T, class I>
WEFT_HOST_LOOP void look_up_rows(source_lines<T> lines, rectangle size, const I* indices, T* to,
                                 int64_t pitch) {
  constexpr int64_t rows_ahead = 16;
  constexpr int64_t narrow = 4;
  const auto row = [&](int64_t r) {
    return lines.first + r * lines.down + lines.place(indices[r]) * lines.step;
  };
  for (int64_t r = 0; r < size.rows; ++r) {
    const T* const from = row(r);
    T* const out = to + r * pitch;
    if (size.columns <= narrow) {
      WEFT_UNROLL(4)
      for (int64_t c = 0; c < narrow; ++c) {
        if (c < size.columns) copy_element(out + c, from + c * lines.across);
      }
      continue;
    }
    if (r + rows_ahead < size.rows) __builtin_prefetch(row(r + rows_ahead));
    if (lines.across == 1) {
      std::memcpy(static_cast<void*>(out), from,
                  static_cast<std::size_t>(size.columns) * sizeof(T));
    } else {
      for (int64_t c = 0; c < size.columns; ++c) copy_element(out + c, from + c * lines.across);
    }
  }
}

template <class Leaf>
bool is_constant_along(const int64_t* step) {
  return std::all_of(step, step + Leaf::tracks, [](int64_t stride) { return stride == 0; });
}

template <class Source, class Indices, int Digits, class T>
void gather(const gathered_leaf<Source, Indices, Digits>& leaf, const block& b, T* tile,
            int64_t pitch) {
  using whole = gathered_leaf<Source, Indices, Digits>;
  chunk_of<typename Indices::value_type> room;
  const int64_t* const across = b.across + Indices::tracks;
  const bool long_rows = b.columns >= shortest_inner_row;
  if (is_constant_along<Indices>(b.across) && (long_rows || linear_leaf<Source>)) {
    for (int64_t first = 0; first < b.rows; first += chunk) {
      const int64_t rows = std::min(chunk, b.rows - first);
      const auto* indices = indices_from(leaf, place<whole>(b, first, 0).at, b.down, rows, room);
      point_list<Source> starts;
      for (int64_t r = 0; r < rows; ++r) {
        leaf.source_tracks(place<whole>(b, first + r, 0).at, indices[r], starts.at[r]);
      }
      for (int64_t r = 0; r < rows; ++r) {
        gather(leaf.source.leaf, block{starts.at[r], across, across, b.columns, 1},
               tile + (first + r) * pitch, pitch);
      }
    }
  } else if (long_rows) {
    for (int64_t r = 0; r < b.rows; ++r) {
      for (int64_t first = 0; first < b.columns; first += chunk) {
        const int64_t count = std::min(chunk, b.columns - first);
        const auto* indices =
            indices_from(leaf, place<whole>(b, r, first).at, b.across, count, room);
        cpu::pick_mapped(leaf.source.leaf, count, tile + r * pitch + first,
                         [&](int64_t c, int64_t* to) {
                           leaf.source_tracks(place<whole>(b, r, first + c).at, indices[c], to);
                         });
      }
    }
  } else {
    cpu::gather_by_points(leaf, b, tile, pitch);
  }
}

/// A source in memory needs no list of points.
template <class T, class Indices, int Digits>
void gather(const gathered_leaf<memory_leaf<T>, Indices, Digits>& leaf, const block& b, T* tile,
            int64_t pitch) {
  using whole = gathered_leaf<memory_leaf<T>, Indices, Digits>;
  using index = typename Indices::value_type;
  chunk_of<index, index_run> room;
  const auto lines_at = [&](const int64_t* at) {
    int64_t offset = 0;
    leaf.source.tracks_at(at + Indices::tracks, 0, &offset);
    return source_lines<T>{leaf.source.leaf.data + offset, b.across[Indices::tracks],
                           b.down[Indices::tracks], *leaf.source.step, leaf.extent};
  };
  if (is_constant_along<Indices>(b.across)) {
    for (int64_t first = 0; first < b.rows; first += index_run) {
      const int64_t rows = std::min(index_run, b.rows - first);
      const place<whole> start(b, first, 0);
      cpu::look_up_rows(lines_at(start.at), {b.columns, rows},
                        indices_from(leaf, start.at, b.down, rows, room), tile + first * pitch,
                        pitch);
    }
    return;
  }
  cpu::for_each_chunk<whole, index_run>(b, pitch, [&](const block& part, int64_t offset) {
    int64_t inside[room_for(Indices::tracks)];
    leaf.index_tracks(part.at, inside);
    const input_rows indices =
        staged(leaf.indices.inner, block{inside, b.across, b.down, part.columns, part.rows},
               staging{room.data(), false, index_run});
    cpu::look_up_elements(lines_at(part.at), {part.columns, part.rows},
                          reinterpret_cast<const index*>(indices.first.data),
                          indices.pitch / int64_t{sizeof(index)}, tile + offset, pitch,
                          leaf.count < fewest_to_fetch
                              ? lookahead{}
                              : cpu::operand_ahead(leaf.indices.inner, inside, b.across));
  });
}

/// A block with one index may be read where it lies.
template <class Source, class Indices, int Digits>
input_rows staged(const gathered_leaf<Source, Indices, Digits>& leaf, const block& b,
                  const staging& how) {
  if (is_constant_along<Indices>(b.across) && (b.rows == 1 || is_constant_along<Indices>(b.down))) {
    chunk_of<typename Indices::value_type> room;
    int64_t at[room_for(Source::tracks)];
    leaf.source_tracks(b.at, *indices_from(leaf, b.at, b.across, 1, room), at);
    return staged(
        leaf.source.leaf,
        block{at, b.across + Indices::tracks, b.down + Indices::tracks, b.columns, b.rows}, how);
  }
  return cpu::staged_in_tile(leaf, b, how);
}

/// The searches of a chunk go down one level together, so that their loads overlap.
template <class Sorted, class Values, class Passes>
void pick(const searched_leaf<Sorted, Values, Passes>& leaf, const points& p, int64_t* out) {
  const int64_t count = p.count;
  chunk_of<typename Values::value_type> values;
  chunk_of<typename Sorted::value_type> probes;
  cpu::pick_mapped(leaf.values.leaf, count, values.data(),
                   [&](int64_t i, int64_t* to) { leaf.values.tracks_at(p[i], 0, to); });
  int64_t passed[chunk] = {};
  for (int64_t open = leaf.extent; open > 0; open /= 2) {
    const int64_t half = open - open / 2;
    cpu::pick_mapped(leaf.sorted.leaf, count, probes.data(),
                     [&](int64_t i, int64_t* to) { leaf.sorted_tracks(passed[i] + half - 1, to); });
    for (int64_t i = 0; i < count; ++i) {
      passed[i] += half * int64_t{leaf.passes(values.data()[i], probes.data()[i])};
    }
  }
  std::copy_n(passed, count, out);
}

template <class Sorted, class Values, class Passes>
void gather(const searched_leaf<Sorted, Values, Passes>& leaf, const block& b, int64_t* tile,
            int64_t pitch) {
  cpu::gather_by_points(leaf, b, tile, pitch);
}

/// Writes the differences of `order`, from 1 up, to `out`. `fetch(k, room)` gives the rows of the
/// elements `k` further on.
template <class T, class Op, class Fetch>
void write_differences(int order, const output_rows& out, const Fetch& fetch) {
  using node = call_node<T, Op, input_node<T>, input_node<T>>;
  const node functor{};
  // A difference goes one place before the room of its operands, which may hold other rows.
  chunk_of<T> room[max_difference_order + 1];
  input_rows values[max_difference_order];
  for (int k = 0; k <= order; ++k) values[k] = fetch(k, room[k + 1].data());
  for (int left = order; left > 0; --left) {
    for (int k = 0; k < left; ++k) {
      const input_rows pair[] = {values[k + 1], values[k]};
      values[k] = rows_at(room[k].data(), 1, out.columns);
      const output_rows kept{room[k].data(), values[k].pitch, out.rows, out.columns, false};
      cpu::evaluate_rows<T, node, 0, 1>(&functor, pair, left == 1 ? out : kept);
    }
  }
}

template <class Inner, class Op, class T>
void gather(const differenced_leaf<Inner, Op>& leaf, const block& whole, T* tile, int64_t pitch) {
  const auto shifted = [&](const block& b, int by, int64_t* at) {
    leaf.source.tracks_at(b.at, by, at);
    return block{at, b.across, b.down, b.columns, b.rows};
  };
  int64_t at[room_for(Inner::tracks)];
  if (leaf.order == 0) return gather(leaf.source.leaf, shifted(whole, 0, at), tile, pitch);
  cpu::for_each_chunk<Inner>(whole, pitch, [&](const block& part, int64_t offset) {
    const output_rows out = rows_for(part, tile + offset, pitch);
    cpu::write_differences<T, Op>(leaf.order, out, [&](int k, T* room) {
      return staged(leaf.source.leaf, shifted(part, k, at),
                    staging{room, out.rows < part.rows, chunk});
    });
  });
}

template <class Inner, class Op>
input_rows staged(const differenced_leaf<Inner, Op>& leaf, const block& b, const staging& how) {
  if (leaf.order > 0) return cpu::staged_in_tile(leaf, b, how);
  int64_t at[room_for(Inner::tracks)];
  leaf.source.tracks_at(b.at, 0, at);
  return staged(leaf.source.leaf, block{at, b.across, b.down, b.columns, b.rows}, how);
}

template <class Inner, class Op, class T>
void pick(const differenced_leaf<Inner, Op>& leaf, const points& p, T* out) {
  const auto fetch = [&](int k, T* room) {
    cpu::pick_mapped(leaf.source.leaf, p.count, room,
                     [&](int64_t i, int64_t* to) { leaf.source.tracks_at(p[i], k, to); });
    return rows_at(room, 1, 0);
  };
  if (leaf.order == 0) {
    fetch(0, out);
  } else {
    cpu::write_differences<T, Op>(leaf.order, {out, 0, 1, p.count, false}, fetch);
  }
}

}  // namespace weft::detail::cpu
