// Finding the neighbourhoods of a block in memory: the operand's own, or a padded copy of a box.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include <weft/detail/form/window_leaf.hpp>
#include <weft/detail/plan/iteration.hpp>
#include <weft/kernels/host/stage/points.hpp>

namespace weft::detail::cpu {

/// The columns and rows of a block from `first` up to `last`.
struct patch {
  rectangle first;
  rectangle last;

  int64_t columns() const { return last.columns - first.columns; }
  int64_t rows() const { return last.rows - first.rows; }
};

/// Narrows the steps from `first` up to `last` to those at which `index + steps * step` is
/// `within`.
inline void keep_within(reach within, int64_t index, int64_t step, int64_t& first, int64_t& last) {
  const int64_t to_near = step > 0 ? within.low - index : index - within.high;
  const int64_t to_far = step > 0 ? within.high - index : index - within.low;
  if (step == 0) {
    if (index < within.low || index > within.high) last = first;
    return;
  }
  step = std::abs(step);
  first = std::min(last, std::max(first, to_near > 0 ? divide_up(to_near, step) : 0));
  last = std::clamp(to_far < 0 ? 0 : to_far / step + 1, first, last);
}

/// Narrows `inner` to the points of `b` whose windows need no rule. That only decides where a block
/// is cut, so an axis that moves both ways may be judged by its first row.
template <class Leaf>
void keep_interior([[maybe_unused]] const Leaf& leaf, [[maybe_unused]] const block& b,
                   [[maybe_unused]] patch& inner) {
  if constexpr (is_window_leaf<Leaf>) {
    for (int axis = 0; axis < Leaf::rank; ++axis) {
      const reach within{Leaf::radius(axis), leaf.extents[axis] - 1 - Leaf::radius(axis)};
      const int64_t index = leaf.first[axis] + b.at[axis];
      if (b.across[axis] != 0) {
        keep_within(within, index, b.across[axis], inner.first.columns, inner.last.columns);
      } else {
        keep_within(within, index, b.down[axis], inner.first.rows, inner.last.rows);
      }
    }
  }
}

/// Where the windows of a block lie: the first one's centre, the steps to the others, and the
/// strides within one.
template <class T, int Rank>
struct window_rows {
  const T* centre;
  int64_t across;
  int64_t down;
  int64_t between;
  int64_t strides[room_for(Rank)];
};

/// The indices on each axis that the windows of a block see.
template <class Leaf>
class window_box {
  using T = typename Leaf::value_type;
  using source_type = decltype(Leaf::source.leaf);
  static constexpr int rank = Leaf::rank;
  static constexpr int tracks = source_type::tracks;

 public:
  window_box(const Leaf& leaf, const block& b) : leaf_(leaf), block_(b) {
    for (int axis = rank - 1; axis >= 0; --axis) {
      reach& seen = seen_[axis];
      seen = {centre(axis) - Leaf::radius(axis), centre(axis) + Leaf::radius(axis)};
      seen.extend(b.columns, b.across[axis]);
      seen.extend(b.rows, b.down[axis]);
      is_in_place_ = is_in_place_ && seen.low >= 0 && seen.high < leaf.extents[axis];
      strides_[axis] = count_;
      count_ *= seen.high - seen.low + 1;
    }
  }

  /// The room that `stage` needs, in whole lines.
  int64_t bytes() const {
    return is_in_place_
               ? 0
               : divide_up(count_ * Leaf::members * int64_t{sizeof(T)}, line_bytes) * line_bytes;
  }

  window_rows<T, rank> stage(std::byte* room) const {
    int64_t at[room_for(tracks)];
    leaf_.source.tracks_at(block_.at + rank, 0, at);
    if constexpr (is_memory_leaf<source_type>) {
      if (is_in_place_) {
        window_rows<T, rank> rows{leaf_.source.leaf.data + at[0],
                                  block_.across[rank],
                                  block_.down[rank],
                                  leaf_.source.step[0],
                                  {}};
        for (int axis = 0; axis < rank; ++axis) rows.strides[axis] = leaf_.strides[axis][0];
        return rows;
      }
    }
    auto* const copy = reinterpret_cast<T*>(room);
    for (int member = 0; member < Leaf::members; ++member) {
      leaf_.source.tracks_at(block_.at + rank, member, at);
      copy_from(0, at, {member, nullptr, 1, still_}, copy + member * count_);
    }
    window_rows<T, rank> rows{copy, 0, 0, count_, {}};
    for (int axis = 0; axis < rank; ++axis) {
      rows.strides[axis] = strides_[axis];
      rows.centre += (centre(axis) - seen_[axis].low) * strides_[axis];
      rows.across += block_.across[axis] * strides_[axis];
      rows.down += block_.down[axis] * strides_[axis];
    }
    return rows;
  }

 private:
  /// What the outer axes have settled for a part of the box.
  struct settled {
    int member;
    /// Unless null, the value of the whole part, if no later axis has its own.
    const plain_t<T>* fill;
    int64_t rows;
    const int64_t* down;
  };

  int64_t centre(int axis) const { return leaf_.first[axis] + block_.at[axis]; }

  /// Copies `axis` and those after it. The last two are copied in rectangles, each of one index
  /// beyond an end or of all those inside.
  [[gnu::noinline]] void copy_from(int axis, const int64_t* at, settled outer, T* to) const {
    const int64_t extent = leaf_.extents[axis];
    const int64_t* const step = leaf_.strides[axis];
    for (int64_t index = seen_[axis].low, count = 1; index <= seen_[axis].high;
         index += count, to += count * strides_[axis]) {
      settled part = outer;
      const int64_t* detour = still_;
      count = 1;
      if (index < 0 || index >= extent) {
        const int side = index < 0 ? 0 : 1;
        detour =
            leaf_.detours[Leaf::entry_of(axis, side) + (index < 0 ? -1 - index : index - extent)];
        if (leaf_.ends[axis][side].is_filled) part.fill = leaf_.ends[axis][side].fill + part.member;
      } else if (axis + 2 >= rank) {
        count = std::min(seen_[axis].high + 1, extent) - index;
      }
      int64_t here[room_for(tracks)];
      for (int t = 0; t < tracks; ++t)
        here[t] = at[t] + (index - centre(axis)) * step[t] + detour[t];
      const int64_t pitch = strides_[std::max(rank - 2, 0)];
      if (axis + 1 < rank) {
        copy_from(axis + 1, here, {part.member, part.fill, count, step}, to);
      } else if (part.fill != nullptr) {
        const T fill = from_plain<T>(*part.fill);
        gather(memory_leaf<T>{&fill}, block{still_, still_, still_, count, part.rows}, to, pitch);
      } else {
        gather(leaf_.source.leaf, block{here, step, part.down, count, part.rows}, to, pitch);
      }
    }
  }

  static constexpr int64_t still_[room_for(tracks)] = {};

  const Leaf& leaf_;
  block block_;
  reach seen_[room_for(rank)];
  int64_t strides_[room_for(rank)];
  int64_t count_ = 1;
  bool is_in_place_ = is_memory_leaf<source_type>;
};

}  // namespace weft::detail::cpu
