// Leaves: where an expression's values come from.
//
// A leaf follows `tracks` integers, each a linear function of the element's index that is given by
// one stride an axis. `locate` turns their values into an offset from the leaf's `origin`, which is
// memory or a counter. Slicing, transposing and broadcasting therefore edit strides and `advance`
// the leaf, whatever kind it is.
#pragma once

#include <cstdint>

#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/tuple.hpp>

namespace weft::detail {

/// Elements in memory.
template <class T>
struct memory_leaf {
  using value_type = T;
  static constexpr int tracks = 1;

  const T* data;

  void advance(const int64_t* by) { data += by[0]; }
  WEFT_HD const memory_leaf& origin() const { return *this; }
  template <class Index>
  WEFT_HD Index locate(const Index* at) const {
    return at[0];
  }
};

/// The track's own value: what `arange` and `eye` compute from.
struct counter_leaf {
  using value_type = int64_t;
  static constexpr int tracks = 1;

  int64_t first;

  void advance(const int64_t* by) { first += by[0]; }
  WEFT_HD const counter_leaf& origin() const { return *this; }
  template <class Index>
  WEFT_HD Index locate(const Index* at) const {
    return at[0];
  }
};

/// `Inner` rotated along an axis. Track 0 is the index on that axis, and the side of the seam on
/// which it lies picks the shift for `Inner`'s tracks, which follow.
template <class Inner>
struct rolled_leaf {
  using value_type = typename Inner::value_type;
  static constexpr int tracks = 1 + Inner::tracks;

  Inner inner;
  reach offsets;
  int64_t seam;
  int64_t before[room_for(Inner::tracks)];
  int64_t after[room_for(Inner::tracks)];

  void advance(const int64_t* by) {
    seam -= by[0];
    for (int track = 0; track < Inner::tracks; ++track) {
      before[track] += by[1 + track];
      after[track] += by[1 + track];
    }
  }
  WEFT_HD const auto& origin() const { return inner.origin(); }
  template <class Index>
  WEFT_HD void inner_tracks(const Index* at, int64_t* result) const {
    const bool wrapped = at[0] < seam;
    for (int track = 0; track < Inner::tracks; ++track) {
      result[track] = at[1 + track] + (wrapped ? before[track] : after[track]);
    }
  }
  template <class Index>
  WEFT_HD int64_t locate(const Index* at) const {
    int64_t inside[room_for(Inner::tracks)];
    inner_tracks(at, inside);
    return inner.locate(inside);
  }
};

/// One axis of an operand as a digit of a row-major position: `position / divisor % extent`.
struct digit {
  int64_t divisor;
  int64_t extent;
};

/// `Inner` under another shape, for `reshape` and `kron`. The track is the row-major position in
/// that shape. Dividing it is always right; `plan/unfold.hpp` avoids that where it can.
template <class Inner, int Digits>
struct remapped_leaf {
  using value_type = typename Inner::value_type;
  static constexpr int tracks = 1;

  Inner inner;
  reach offsets;
  int64_t first;
  int count;
  digit digits[room_for(Digits)];
  int64_t strides[room_for(Digits)][room_for(Inner::tracks)];

  void advance(const int64_t* by) { first += by[0]; }
  WEFT_HD const auto& origin() const { return inner.origin(); }
  template <class Index>
  WEFT_HD int64_t locate(const Index* at) const {
    const int64_t position = first + at[0];
    int64_t inside[room_for(Inner::tracks)] = {};
    for (int d = 0; d < count; ++d) {
      const int64_t index = position / digits[d].divisor % digits[d].extent;
      for (int track = 0; track < Inner::tracks; ++track)
        inside[track] += index * strides[d][track];
    }
    return inner.locate(inside);
  }
};

template <class Leaf>
inline constexpr bool is_memory_leaf = false;
template <class T>
inline constexpr bool is_memory_leaf<memory_leaf<T>> = true;

/// The leaf's one track is its offset.
template <class Leaf>
concept linear_leaf = is_memory_leaf<Leaf> || std::same_as<Leaf, counter_leaf>;

template <class Leaf>
concept reads_memory = requires(const Leaf& leaf) { leaf.origin().data; };

/// The bytes of memory that a leaf reads for each element.
template <class Leaf>
inline constexpr int bytes_read = reads_memory<Leaf> ? int{sizeof(typename Leaf::value_type)} : 0;

template <class Leaves>
inline constexpr int track_count = 0;
template <class Indices, class... Leaves>
inline constexpr int track_count<slots<Indices, Leaves...>> = (0 + ... + Leaves::tracks);

/// Moves every leaf by its share of `by`, which has one entry a track.
template <std::size_t... Is, class... Leaves>
void advance_all([[maybe_unused]] slots<std::index_sequence<Is...>, Leaves...>& leaves,
                 [[maybe_unused]] const int64_t* by) {
  (item_at<Is>(leaves).advance(by + start_of<Is, Leaves::tracks...>), ...);
}

}  // namespace weft::detail
