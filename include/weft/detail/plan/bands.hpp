// Visiting the parts of a `stack` side by side. They often read the same arrays, as the components
// of a vector field do, and one part after another would read those from memory again.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/detail/form/piece_leaves.hpp>
#include <weft/detail/plan/narrow.hpp>

namespace weft::detail {

/// Whether `Leaf` joins parts that are computed from several arrays.
template <class Leaf>
inline constexpr bool may_read_again = false;
template <class T, class Indices, class... Parts>
inline constexpr bool may_read_again<joined_leaf<T, slots<Indices, Parts...>>> =
    ((Parts::tracks > 1) || ...);

/// Calls `run(piece)` on pieces that cover `space`. If its outermost axis is short, and each index
/// of that has more elements than are `cached`, then about a `band` of each is visited in turn.
template <int Tracks, class Run>
WEFT_BOOKKEEPING void in_bands(iteration& space, int64_t band, int64_t cached, const Run& run) {
  constexpr int64_t most_parts = 32;
  const int cut = space.rank() - 2;
  if (cut < 0 || cut > 1 || space.extent(cut + 1) > most_parts ||
      space.count() / space.extent(cut + 1) <= cached) {
    return run(space);
  }
  const int64_t width = std::max<int64_t>(band / (cut == 0 ? 1 : space.extent(0)), 1);
  const int64_t whole = space.extent(cut) / width * width;
  for_each_part(space, cut, whole, [&](int part) {
    if (space.extent(cut) == 0) return;
    iteration_for<Tracks> piece(space.tracks());
    piece.copy_from(space);
    if (part == 0) piece.split(cut, width);
    piece.merge_axes();
    run(piece);
  });
}

}  // namespace weft::detail
