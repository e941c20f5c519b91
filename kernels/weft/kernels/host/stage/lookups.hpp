// Staging the leaves of `take`, `searchsorted` and `diff`, and expressions inside a leaf. Those run
// through the loop of any other expression, so they have the same values.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/detail/form/lookup_leaves.hpp>
#include <weft/kernels/host/stage/pieces.hpp>
#include <weft/kernels/host/stage/points.hpp>
#include <weft/kernels/host/threads.hpp>

namespace weft::detail::cpu {

/// Rows under this length are too short for a loop or a call each.
inline constexpr int64_t shortest_inner_row = 16;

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
  tuple<chunk_of<typename Leaves::value_type>...> room;
  using whole = computed_leaf<Node, tuple<Leaves...>>;
  cpu::for_each_chunk<whole>(b, pitch, [&](const block& part, int64_t offset) {
    const output_rows out = rows_for(part, tile + offset, pitch);
    const auto from = [&](int t) {
      return block{part.at + t, part.across + t, part.down + t, part.columns, part.rows};
    };
    const input_rows inputs[] = {staged(
        item_at<Is>(leaf.leaves), from(start_of<Is, Leaves::tracks...>),
        staging{item_at<Is>(room).data(), out.rows < part.rows, repeats_needed<T, Node>})...};
    cpu::evaluate_rows<T, Node, Is...>(&leaf.node, inputs, out);
  });
}

template <class Node, std::size_t... Is, class... Leaves, class T>
void pick(const computed_leaf<Node, slots<std::index_sequence<Is...>, Leaves...>>& leaf,
          const points& p, T* out) {
  tuple<chunk_of<typename Leaves::value_type>...> room;
  (pick(item_at<Is>(leaf.leaves), points{p.at + start_of<Is, Leaves::tracks...>, p.pitch, p.count},
        item_at<Is>(room).data()),
   ...);
  const input_rows inputs[] = {rows_at(item_at<Is>(room).data(), 1, 0)...};
  cpu::evaluate_rows<T, Node, Is...>(&leaf.node, inputs, {out, 0, 1, p.count, false});
}

/// The `count` values, up to a chunk, of a row that starts at `at`: in place, or in `room`.
template <class Leaf, class T>
const T* run_of(const Leaf& leaf, const int64_t* at, const int64_t* step, int64_t count,
                chunk_of<T>& room) {
  const input_rows run =
      staged(leaf, block{at, step, step, count, 1}, staging{room.data(), false, chunk});
  return reinterpret_cast<const T*>(run.first.data);
}

/// Throws unless every index is in range.
template <class Source, class Indices, int Digits>
void check_indices(const gathered_leaf<Source, Indices, Digits>& leaf) {
  constexpr int64_t a_run = 8 * chunk;
  share(leaf.count / a_run + 1, leaf.count, [&](int64_t first, int64_t last) {
    typename Indices::value_type room[a_run];
    const int64_t step = 1;
    for (int64_t at = first * a_run; at < std::min(last * a_run, leaf.count); at += a_run) {
      const int64_t count = std::min(a_run, leaf.count - at);
      const input_rows run =
          staged(leaf.indices, block{&at, &step, &step, count, 1}, staging{room, false, a_run});
      const auto* indices = reinterpret_cast<const typename Indices::value_type*>(run.first.data);
      for (int64_t i = 0; i < count; ++i) {
        if (!leaf.holds(indices[i]))
          fail_index(leaf.operation, leaf.reported(indices[i]), leaf.extent);
      }
    }
  });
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

/// The `count` indices, up to a chunk, from `at` on.
template <class Source, class Indices, int Digits, class I>
const I* indices_from(const gathered_leaf<Source, Indices, Digits>& leaf, const int64_t* at,
                      const int64_t* step, int64_t count, chunk_of<I>& room) {
  int64_t inside[room_for(Indices::tracks)];
  leaf.index_tracks(at, inside);
  return cpu::run_of(leaf.indices.inner, inside, step, count, room);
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
        if constexpr (is_memory_leaf<Source>)
          __builtin_prefetch(leaf.source.leaf.data + *starts.at[r]);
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
