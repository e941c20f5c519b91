// Reading a leaf at scattered points, a chunk at a time, where a block has no runs to follow.
// Each kind of leaf overloads `pick`, as it does `gather`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <weft/kernels/host/stage/linear.hpp>

namespace weft::detail::cpu {

/// The elements that are read at once. Each level of a nested leaf keeps as many on the stack.
inline constexpr int64_t chunk = 128;

/// The tracks of up to a `chunk` of elements, each `pitch` after those of the one before.
struct points {
  const int64_t* at;
  int64_t pitch;
  int64_t count;

  const int64_t* operator[](int64_t i) const { return at + i * pitch; }
};

/// Room for the points of a `Leaf`.
template <class Leaf>
struct point_list {
  int64_t at[chunk][room_for(Leaf::tracks)];

  /// GCC 13 warns of a list that is passed on with no points and nothing set.
  point_list() { at[0][0] = 0; }

  points first(int64_t count) const {
    return {reinterpret_cast<const int64_t*>(at), Leaf::tracks, count};
  }
};

/// Room for a chunk of `T`s, which an array of complex numbers would spend time clearing.
template <class T, int64_t Chunk = chunk>
struct chunk_of {
  alignas(line_bytes) std::byte bytes[std::size_t{Chunk} * sizeof(T)];

  T* data() { return reinterpret_cast<T*>(bytes); }
};

/// The tracks of a `Leaf` at one element of a block.
template <class Leaf>
struct place {
  int64_t at[room_for(Leaf::tracks)];

  place(const block& b, int64_t row, int64_t column) {
    for (int t = 0; t < Leaf::tracks; ++t) at[t] = b.at[t] + row * b.down[t] + column * b.across[t];
  }

  /// The part of `b` that starts here.
  block part_of(const block& b, int64_t columns, int64_t rows) const {
    return {at, b.across, b.down, columns, rows};
  }
};

/// Calls `visit(part, offset)` on parts of `b` of up to a chunk. `offset` is the part's place in a
/// tile whose rows are `pitch` apart.
template <class Leaf, int64_t Chunk = chunk, class Visit>
void for_each_chunk(const block& b, int64_t pitch, const Visit& visit) {
  const int64_t rows = std::max<int64_t>(Chunk / b.columns, 1);
  for (int64_t r = 0; r < b.rows; r += rows) {
    for (int64_t c = 0; c < b.columns; c += Chunk) {
      visit(place<Leaf>(b, r, c).part_of(b, std::min(Chunk, b.columns - c),
                                         std::min(rows, b.rows - r)),
            r * pitch + c);
    }
  }
}

/// Writes the leaf's values at the points to `out`.
template <class T>
void pick(const memory_leaf<T>& leaf, const points& p, T* out) {
  const T* const data = leaf.data;
  const points from = p;
  for (int64_t i = 0; i < from.count; ++i) copy_element(out + i, data + *from[i]);
}

inline void pick(const counter_leaf& leaf, const points& p, int64_t* out) {
  for (int64_t i = 0; i < p.count; ++i) out[i] = leaf.first + *p[i];
}

/// Picks `inner` at the tracks that `map(i, result)` gives for each `i` below `count`.
template <class Inner, class Map>
void pick_mapped(const Inner& inner, int64_t count, typename Inner::value_type* out,
                 const Map& map) {
  point_list<Inner> list;
  for (int64_t i = 0; i < count; ++i) map(i, list.at[i]);
  pick(inner, list.first(count), out);
}

/// The same where `map` returns whether it has tracks for `i`. Other elements are left alone.
template <class Inner, class Map>
void pick_some(const Inner& inner, int64_t count, typename Inner::value_type* out, const Map& map) {
  point_list<Inner> list;
  int64_t owners[chunk];
  int64_t found = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (map(i, list.at[found])) owners[found++] = i;
  }
  if (found == 0) return;
  chunk_of<typename Inner::value_type> values;
  pick(inner, list.first(found), values.data());
  for (int64_t i = 0; i < found; ++i) copy_element(out + owners[i], values.data() + i);
}

/// A `gather` for any leaf that can be picked.
template <class Leaf, class T>
[[gnu::noinline]] void gather_by_points(const Leaf& leaf, const block& b, T* tile, int64_t pitch) {
  for_each_chunk<Leaf>(b, pitch, [&](const block& part, int64_t offset) {
    point_list<Leaf> list;
    const int64_t columns = part.columns;
    for (int64_t r = 0; r < part.rows; ++r) {
      for (int t = 0; t < Leaf::tracks; ++t) {
        const int64_t first = part.at[t] + r * part.down[t];
        const int64_t step = part.across[t];
        for (int64_t c = 0; c < columns; ++c) list.at[r * columns + c][t] = first + c * step;
      }
    }
    if (part.rows == 1 || pitch == columns) {
      pick(leaf, list.first(part.rows * columns), tile + offset);
    } else {
      chunk_of<T> values;
      pick(leaf, list.first(part.rows * columns), values.data());
      const int64_t steps[] = {0, 1, columns};
      gather(memory_leaf<T>{values.data()}, block{steps, steps + 1, steps + 2, columns, part.rows},
             tile + offset, pitch);
    }
  });
}

}  // namespace weft::detail::cpu
