// Moving one block between a leaf or the destination and a contiguous tile.
//
// Each kind of leaf overloads `gather`, and may overload `staged`. They call each other in any
// order, so calls are unqualified and found through `block`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include <weft/detail/form/leaves.hpp>
#include <weft/kernels/host/run.hpp>
#include <weft/kernels/loop_hints.hpp>

namespace weft::detail::cpu {

/// A leaf's tracks at the first element of a block, and their steps along and between its rows.
struct block {
  const int64_t* at;
  const int64_t* across;
  const int64_t* down;
  int64_t columns;
  int64_t rows;
};

struct rectangle {
  int64_t columns;
  int64_t rows;
};

/// How the loop reads a block.
struct staging {
  void* tile;
  /// The rows must follow each other.
  bool as_one_run;
  /// The copies that stand for a row of one value.
  int repeats;
};

template <class T>
input_rows rows_at(const T* data, int64_t step, int64_t pitch) {
  constexpr int64_t size = sizeof(T);
  return {{reinterpret_cast<const std::byte*>(data), step * size}, pitch * size};
}

/// Copies the bytes of an element: its type's own copy is slower for complex numbers.
template <class T>
WEFT_INLINE void copy_element(T* to, const T* from) {
  std::memcpy(static_cast<void*>(to), from, sizeof(T));
}

template <class T>
void splat(T* to, const T* from, int64_t count) {
  // A fixed number at a time, since GCC at -O2 vectorises only such loops.
  constexpr int64_t group = 64 / sizeof(T);
  const T value = *from;
  int64_t i = 0;
  for (; i + group <= count; i += group) {
    WEFT_UNROLL(64)
    for (int64_t j = 0; j < group; ++j) to[i + j] = value;
  }
  for (; i < count; ++i) to[i] = value;
}

/// Reads down a few columns at a time, which uses up each line of the source before the next.
template <class T>
void gather_by_columns(const T* from, const block& b, T* tile, int64_t pitch) {
  constexpr int64_t group = 4;
  constexpr int64_t columns_ahead = 16;
  constexpr int64_t a_line = 64 / sizeof(T);
  const int64_t across = b.across[0];
  const int64_t down = b.down[0];
  const int64_t rows = b.rows;
  const int64_t columns = b.columns;
  int64_t c = 0;
  for (; c + group <= columns; c += group) {
    for (int64_t j = c + columns_ahead; j < std::min(c + columns_ahead + group, columns); ++j) {
      for (int64_t r = 0; r < rows; r += a_line) __builtin_prefetch(from + j * across + r * down);
    }
    for (int64_t r = 0; r < rows; ++r) {
      WEFT_UNROLL(4)
      for (int64_t j = 0; j < group; ++j) {
        copy_element(tile + r * pitch + c + j, from + (c + j) * across + r * down);
      }
    }
  }
  for (; c < columns; ++c) {
    for (int64_t r = 0; r < rows; ++r)
      copy_element(tile + r * pitch + c, from + c * across + r * down);
  }
}

/// Writes the block's values to `tile`, in rows `pitch` apart.
template <class T>
void gather(const memory_leaf<T>& leaf, const block& b, T* tile, int64_t pitch) {
  constexpr int64_t narrow = 8;
  const T* from = leaf.data + b.at[0];
  const int64_t across = b.across[0];
  const int64_t down = b.down[0];
  const int64_t columns = b.columns;
  if (b.rows > 1 && (columns < narrow || std::abs(across) > std::max<int64_t>(std::abs(down), 1))) {
    gather_by_columns(from, b, tile, pitch);
    return;
  }
  for (int64_t r = 0; r < b.rows; ++r) {
    T* to = tile + r * pitch;
    const T* row = from + r * down;
    if (across == 0) {
      splat(to, row, columns);
    } else if (across == 1) {
      std::memcpy(static_cast<void*>(to), row, static_cast<std::size_t>(columns) * sizeof(T));
    } else {
      for (int64_t c = 0; c < columns; ++c) copy_element(to + c, row + c * across);
    }
  }
}

inline void gather(const counter_leaf& leaf, const block& b, int64_t* tile, int64_t pitch) {
  const int64_t across = b.across[0];
  const int64_t columns = b.columns;
  for (int64_t r = 0; r < b.rows; ++r) {
    const int64_t first = leaf.first + b.at[0] + r * b.down[0];
    for (int64_t c = 0; c < columns; ++c) tile[r * pitch + c] = first + c * across;
  }
}

template <class Leaf>
input_rows staged_in_tile(const Leaf& leaf, const block& b, const staging& how) {
  auto* const tile = static_cast<typename Leaf::value_type*>(how.tile);
  gather(leaf, b, tile, b.columns);
  return rows_at(tile, 1, b.columns);
}

/// The block's values as rows for the loop: where they are if they lie so, and otherwise in a tile.
template <linear_leaf Leaf>
input_rows staged(const Leaf& leaf, const block& b, const staging& how) {
  auto* const tile = static_cast<typename Leaf::value_type*>(how.tile);
  if constexpr (is_memory_leaf<Leaf>) {
    if (b.across[0] == 1 && (!how.as_one_run || b.down[0] == b.columns)) {
      return rows_at(leaf.data + b.at[0], 1, b.down[0]);
    }
  }
  if (how.as_one_run) return cpu::staged_in_tile(leaf, b, how);
  // An axis along which the leaf is constant is staged once.
  const int64_t columns = b.across[0] == 0 ? std::min<int64_t>(how.repeats, b.columns) : b.columns;
  gather(leaf, block{b.at, b.across, b.down, columns, b.down[0] == 0 ? 1 : b.rows}, tile, columns);
  return rows_at(tile, b.across[0] == 0 ? 0 : 1, b.down[0] == 0 ? 0 : columns);
}

/// The same for a leaf that has no better way than its `gather`.
template <class Leaf>
input_rows staged(const Leaf& leaf, const block& b, const staging& how) {
  return cpu::staged_in_tile(leaf, b, how);
}

/// `staged` under one signature for every leaf.
template <class Leaf>
input_rows stage(const void* erased, const block& b, const staging& how) {
  return staged(*static_cast<const Leaf*>(erased), b, how);
}

/// Writes the rows of `tile`, which follow each other, to a strided destination.
template <class T>
void scatter(const void* tile, void* destination, const block& b) {
  const T* from = static_cast<const T*>(tile);
  const int64_t across = b.across[0];
  const int64_t columns = b.columns;
  for (int64_t r = 0; r < b.rows; ++r) {
    T* row = static_cast<T*>(destination) + r * b.down[0];
    for (int64_t c = 0; c < columns; ++c) copy_element(row + c * across, from++);
  }
}

}  // namespace weft::detail::cpu
