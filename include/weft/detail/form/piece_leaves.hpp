// The leaves of `pad` and `concatenate`, which are linear piece by piece.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <weft/detail/form/nested_leaf.hpp>

namespace weft {

/// What `pad` puts beyond the ends of `1 2 3`.
enum class pad_mode {
  /// `0 0 | 1 2 3 | 0 0`, or another value.
  constant,
  /// `1 1 | 1 2 3 | 3 3`
  edge,
  /// `2 3 | 1 2 3 | 1 2`
  wrap,
  /// `3 2 | 1 2 3 | 2 1`
  reflect
};

namespace detail {

/// The remainder, from 0 up, of `index` by a positive `period`.
WEFT_HD inline int64_t phase_of(int64_t index, int64_t period) {
  // Most padding is narrower than its axis, and needs no division.
  if (index < -period || index - period >= period) index %= period;
  return index < 0 ? index + period : index >= period ? index - period : index;
}

/// An axis of `extent` elements with `before` more in front. The index on the padded axis is a bit
/// field of a track, so that one track serves any number of axes and is never divided.
struct padded_axis {
  static constexpr int field_count = 4;

  int shift;
  int64_t mask;
  int64_t before;
  int64_t extent;

  /// The index on the operand's axis, which it may lie outside.
  WEFT_HD int64_t index_in(int64_t fields) const { return (fields >> shift & mask) - before; }

  WEFT_HD bool holds(int64_t index) const {
    return static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(extent);
  }

  /// The element that stands for an `index` outside.
  WEFT_HD int64_t folded(int64_t index, pad_mode mode) const {
    if (mode == pad_mode::edge || extent == 1) return index < 0 ? 0 : extent - 1;
    const int64_t period = mode == pad_mode::wrap ? extent : 2 * (extent - 1);
    const int64_t phase = phase_of(index, period);
    return phase < extent ? phase : period - phase;
  }
};

/// `Inner` with up to `Axes` axes padded. Track 0 holds the indices on those, and `Inner`'s follow.
template <class Inner, int Axes>
struct padded_leaf {
  using value_type = typename Inner::value_type;
  static constexpr int tracks = 1 + Inner::tracks;
  static constexpr unsigned needs = Inner::needs | needs_for_table<Axes>;
  static constexpr int field_count = 7;

  steered<Inner> source;
  value_type fill;
  pad_mode mode;
  int count;
  int64_t first;
  padded_axis axes[room_for(Axes)];
  int64_t strides[room_for(Axes)][room_for(Inner::tracks)];

  void advance(const int64_t* by) {
    first += by[0];
    source.advance(by + 1);
  }
  static void each_inner(auto& self, const auto& visit) {
    visit(self.source.leaf, self.source.offsets);
  }

  /// False where the element is `fill`.
  template <class Index>
  WEFT_HD WEFT_INLINE bool inner_tracks(const Index* at, int64_t* result) const {
    source.tracks_at(at + 1, 0, result);
    for (int a = 0; a < Axes; ++a) {
      if (a == count) break;
      int64_t index = axes[a].index_in(first + at[0]);
      if (!axes[a].holds(index)) {
        if (mode == pad_mode::constant) return false;
        index = axes[a].folded(index, mode);
      }
      for (int track = 0; track < Inner::tracks; ++track)
        result[track] += index * strides[a][track];
    }
    return true;
  }
};

/// `Parts` end to end along an axis. Track 0 is the index on that axis, and each part's follow.
/// Only the part that holds an element is read for it.
template <class T, class Parts>
struct joined_leaf;

template <class T, std::size_t... Is, class... Parts>
struct joined_leaf<T, slots<std::index_sequence<Is...>, Parts...>> {
  using value_type = T;
  static constexpr int tracks = (1 + ... + Parts::tracks);
  static constexpr unsigned needs = (... | Parts::needs);
  static constexpr int field_count = 2;
  static constexpr std::size_t count = sizeof...(Parts);
  template <std::size_t I>
  static constexpr int track_of = 1 + start_of<I, Parts::tracks...>;

  tuple<steered<Parts>...> parts;
  /// The value of track 0 at which each part starts, and at which the last ends.
  int64_t seams[count + 1];

  void advance(const int64_t* by) {
    for (int64_t& seam : seams) seam -= by[0];
    (item_at<Is>(parts).advance(by + track_of<Is>), ...);
  }
  static void each_inner(auto& self, const auto& visit) {
    (visit(item_at<Is>(self.parts).leaf, item_at<Is>(self.parts).offsets), ...);
  }

  template <std::size_t I, class Index>
  WEFT_HD void part_tracks(const Index* at, int64_t* result) const {
    item_at<I>(parts).tracks_at(at + track_of<I>, at[0] - seams[I], result);
  }
};

}  // namespace detail
}  // namespace weft
