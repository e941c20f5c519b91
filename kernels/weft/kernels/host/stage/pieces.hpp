// Staging the leaves of `roll`, `reshape`, `pad` and `concatenate`. A block is cut into rectangles,
// in each of which the leaf is a strided block of an inner leaf.
//
// `each_coordinate` names integers that follow from track 0, each with the range around a given
// value in which the leaf is linear. `with_piece` hands over the inner leaf and its block.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include <weft/detail/form/piece_leaves.hpp>
#include <weft/kernels/host/stage/points.hpp>

namespace weft::detail::cpu {

/// Calls `visit(inner, its block)`, for a `map` from tracks to the inner's that is linear in `b`.
template <class Leaf, class Inner, class Map, class Visit>
auto with_mapped(const Inner& inner, const block& b, const Map& map, const Visit& visit) {
  int64_t at[room_for(Inner::tracks)];
  int64_t across[room_for(Inner::tracks)];
  int64_t down[room_for(Inner::tracks)];
  map(b.at, at);
  map(place<Leaf>(b, 0, b.columns > 1 ? 1 : 0).at, across);
  map(place<Leaf>(b, b.rows > 1 ? 1 : 0, 0).at, down);
  for (int t = 0; t < Inner::tracks; ++t) {
    across[t] -= at[t];
    down[t] -= at[t];
  }
  return visit(inner, block{at, across, down, b.columns, b.rows});
}

/// A rolled or a remapped leaf.
template <class Leaf>
concept redirecting = requires(const Leaf& leaf) { leaf.inner; };

/// A roll only shifts the inner tracks, so their steps need not be worked out.
template <class Inner, class Visit>
auto with_piece(const rolled_leaf<Inner>& leaf, const block& b, const Visit& visit) {
  int64_t at[room_for(Inner::tracks)];
  leaf.inner_tracks(b.at, at);
  return visit(leaf.inner, block{at, b.across + 1, b.down + 1, b.columns, b.rows});
}

template <class Inner, int Digits, class Visit>
auto with_piece(const remapped_leaf<Inner, Digits>& leaf, const block& b, const Visit& visit) {
  return cpu::with_mapped<remapped_leaf<Inner, Digits>>(
      leaf.inner, b, [&](const int64_t* at, int64_t* to) { leaf.inner_tracks(at, to); }, visit);
}

template <redirecting Leaf, class T>
void pick(const Leaf& leaf, const points& p, T* out) {
  cpu::pick_mapped(leaf.inner, p.count, out,
                   [&](int64_t i, int64_t* to) { leaf.inner_tracks(p[i], to); });
}

inline constexpr auto track_itself = [](int64_t track) { return track; };

template <class Inner, class Visit>
WEFT_INLINE void each_coordinate(const rolled_leaf<Inner>& leaf, const block& b,
                                 const Visit& visit) {
  reach all{b.at[0], b.at[0]};
  all.extend(b.columns, b.across[0]);
  all.extend(b.rows, b.down[0]);
  visit(track_itself,
        b.at[0] < leaf.seam ? reach{all.low, leaf.seam - 1} : reach{leaf.seam, all.high});
}

/// A digit is linear while nothing carries into it or out of it.
template <class Inner, int Digits, class Visit>
void each_coordinate(const remapped_leaf<Inner, Digits>& leaf, const block&, const Visit& visit) {
  for (int d = 0; d < leaf.count; ++d) {
    const auto [divisor, extent] = leaf.digits[d];
    for (const int64_t boundary : {divisor, divisor * extent}) {
      if (boundary == 1) continue;
      visit([&](int64_t track) { return (leaf.first + track) % boundary; }, reach{0, boundary - 1});
    }
  }
}

inline reach cell_around(const padded_axis& axis, int64_t index, pad_mode mode) {
  if (axis.holds(index)) return {0, axis.extent - 1};
  const reach field{-axis.before, axis.mask - axis.before};
  if (mode == pad_mode::constant || mode == pad_mode::edge || axis.extent == 1) {
    return index < 0 ? reach{field.low, -1} : reach{axis.extent, field.high};
  }
  const int64_t low = index - phase_of(index, axis.extent - (mode == pad_mode::wrap ? 0 : 1));
  return {std::max(low, field.low), std::min(low + axis.extent - 1, field.high)};
}

template <class Inner, int Axes, class Visit>
void each_coordinate(const padded_leaf<Inner, Axes>& leaf, const block& b, const Visit& visit) {
  for (int a = 0; a < leaf.count; ++a) {
    const auto index = [&](int64_t track) { return leaf.axes[a].index_in(leaf.first + track); };
    visit(index, cell_around(leaf.axes[a], index(b.at[0]), leaf.mode));
  }
}

template <class Inner, int Axes, class Visit>
auto with_piece(const padded_leaf<Inner, Axes>& leaf, const block& b, const Visit& visit) {
  const auto map = [&](const int64_t* at, int64_t* to) { return leaf.inner_tracks(at, to); };
  int64_t unused[room_for(Inner::tracks)];
  if (map(b.at, unused)) {
    return cpu::with_mapped<padded_leaf<Inner, Axes>>(leaf.source.leaf, b, map, visit);
  }
  const int64_t still = 0;
  return visit(memory_leaf<typename Inner::value_type>{&leaf.fill},
               block{&still, &still, &still, b.columns, b.rows});
}

template <class Inner, int Axes, class T>
void pick(const padded_leaf<Inner, Axes>& leaf, const points& p, T* out) {
  splat(out, &leaf.fill, p.count);
  cpu::pick_some(leaf.source.leaf, p.count, out,
                 [&](int64_t i, int64_t* to) { return leaf.inner_tracks(p[i], to); });
}

template <class T, class Parts, class Visit>
void each_coordinate(const joined_leaf<T, Parts>& leaf, const block& b, const Visit& visit) {
  const int64_t* end = std::upper_bound(leaf.seams + 1, leaf.seams + leaf.count, b.at[0]);
  visit(track_itself, reach{end[-1], end[0] - 1});
}

template <std::size_t I = 0, class T, class Parts, class Visit>
auto with_piece(const joined_leaf<T, Parts>& leaf, const block& b, const Visit& visit) {
  if constexpr (I + 1 < joined_leaf<T, Parts>::count) {
    if (b.at[0] >= leaf.seams[I + 1]) return cpu::with_piece<I + 1>(leaf, b, visit);
  }
  return cpu::with_mapped<joined_leaf<T, Parts>>(
      item_at<I>(leaf.parts).leaf, b,
      [&](const int64_t* at, int64_t* to) { leaf.template part_tracks<I>(at, to); }, visit);
}

template <std::size_t I = 0, class T, class Parts>
void pick(const joined_leaf<T, Parts>& leaf, const points& p, T* out) {
  cpu::pick_some(item_at<I>(leaf.parts).leaf, p.count, out, [&](int64_t i, int64_t* to) {
    const bool holds = *p[i] >= leaf.seams[I] && *p[i] < leaf.seams[I + 1];
    if (holds) leaf.template part_tracks<I>(p[i], to);
    return holds;
  });
  if constexpr (I + 1 < joined_leaf<T, Parts>::count) cpu::pick<I + 1>(leaf, p, out);
}

template <class Leaf>
concept piecewise =
    requires(const Leaf& leaf, const block& b) { cpu::each_coordinate(leaf, b, 0); };

/// How many of `count` steps from `index` stay in `cell`.
inline int64_t steps_within(reach cell, int64_t index, int64_t step, int64_t count) {
  if (step == 0) return count;
  const int64_t room = step > 0 ? cell.high - index : index - cell.low;
  // Most steps are single, and a division costs as much as copying a short row.
  return std::min(count - 1, std::abs(step) > 1 ? room / std::abs(step) : room) + 1;
}

/// A rectangle at the start of `b` in which the leaf is linear: all four corners are in each cell.
template <class Leaf>
WEFT_INLINE rectangle first_piece(const Leaf& leaf, const block& b) {
  rectangle piece{b.columns, b.rows};
  cpu::each_coordinate(leaf, b, [&](const auto& coordinate, reach cell) {
    const int64_t first = coordinate(b.at[0]);
    const int64_t across = piece.columns > 1 ? coordinate(b.at[0] + b.across[0]) - first : 0;
    const int64_t down = piece.rows > 1 ? coordinate(b.at[0] + b.down[0]) - first : 0;
    piece.columns = steps_within(cell, first, across, piece.columns);
    if (down == 0) return;
    piece.rows = steps_within(cell, first, down, piece.rows);
    piece.rows = steps_within(cell, first + (piece.columns - 1) * across, down, piece.rows);
  });
  return piece;
}

/// Out of line, or compilers would copy each leaf's code into all the leaves around it.
template <piecewise Leaf, class T>
[[gnu::noinline]] void gather(const Leaf& leaf, const block& b, T* tile, int64_t pitch) {
  // Finding a piece takes as long as picking this many elements. The corners of a padded block are
  // small, so the first few pieces are free.
  constexpr int64_t piece_cost = 16;
  constexpr int64_t free_pieces = 8;
  int64_t credit = free_pieces * piece_cost;
  for (int64_t r = 0, band = 0; r < b.rows; r += band) {
    band = b.rows - r;
    for (int64_t c = 0; c < b.columns;) {
      const place<Leaf> corner(b, r, c);
      T* const to = tile + r * pitch + c;
      if (credit < 0) {
        cpu::gather_by_points(leaf, corner.part_of(b, b.columns - c, band), to, pitch);
        break;
      }
      const rectangle piece = cpu::first_piece(leaf, corner.part_of(b, b.columns - c, band));
      cpu::with_piece(
          leaf, corner.part_of(b, piece.columns, piece.rows),
          [&](const auto& inner, const block& inside) { gather(inner, inside, to, pitch); });
      if (c == 0) band = piece.rows;
      if (piece.rows < band) {
        gather(leaf, place<Leaf>(b, r + piece.rows, c).part_of(b, piece.columns, band - piece.rows),
               to + piece.rows * pitch, pitch);
      }
      credit += piece.columns * piece.rows - piece_cost;
      c += piece.columns;
    }
  }
}

/// A block that is one piece may be read where it lies.
template <piecewise Leaf>
input_rows staged(const Leaf& leaf, const block& b, const staging& how) {
  const rectangle piece = cpu::first_piece(leaf, b);
  if (piece.columns == b.columns && piece.rows == b.rows) {
    return cpu::with_piece(leaf, b, [&](const auto& inner, const block& inside) {
      return staged(inner, inside, how);
    });
  }
  return cpu::staged_in_tile(leaf, b, how);
}

}  // namespace weft::detail::cpu
