// Leaves: where an expression's values come from.
//
// A leaf follows `tracks` integers, each a linear function of the element's index that is given by
// one stride an axis. Slicing, transposing and broadcasting therefore edit strides and `advance`
// the leaf, whatever kind it is. Memory and counters turn their track into a value. Every other
// leaf turns its tracks into those of inner leaves, which `each_inner` visits with their reach.
#pragma once

#include <cstdint>

#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/tuple.hpp>

namespace weft::detail {

/// Bits that say what a leaf, or any leaf inside it, asks of an evaluation.
inline constexpr unsigned needs_memory = 1;
inline constexpr unsigned needs_index_check = 2;
inline constexpr unsigned needs_table = 4;

/// The loop over a short table is unrolled. A longer one is indexed at run time, which on a GPU is
/// fast only in a kernel that reads its parameters where they lie.
template <int Entries>
inline constexpr unsigned needs_for_table = Entries > 4 ? needs_table : 0;

/// Elements in memory.
template <class T>
struct memory_leaf {
  using value_type = T;
  static constexpr int tracks = 1;
  static constexpr unsigned needs = needs_memory;

  const T* data;

  void advance(const int64_t* by) { data += by[0]; }
};

/// The track's own value: what `arange` and `eye` compute from.
struct counter_leaf {
  using value_type = int64_t;
  static constexpr int tracks = 1;
  static constexpr unsigned needs = 0;

  int64_t first;

  void advance(const int64_t* by) { first += by[0]; }
};

/// `Inner` rotated along an axis. Track 0 is the index on that axis, and the side of the seam on
/// which it lies picks the shift for `Inner`'s tracks, which follow.
template <class Inner>
struct rolled_leaf {
  using value_type = typename Inner::value_type;
  static constexpr int tracks = 1 + Inner::tracks;
  static constexpr int field_count = 5;
  static constexpr unsigned needs = Inner::needs;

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
  static void each_inner(auto& self, const auto& visit) { visit(self.inner, self.offsets); }
  template <class Index>
  WEFT_HD void inner_tracks(const Index* at, int64_t* result) const {
    const bool wrapped = at[0] < seam;
    for (int track = 0; track < Inner::tracks; ++track) {
      result[track] = at[1 + track] + (wrapped ? before[track] : after[track]);
    }
  }
};

/// One axis of an operand as a digit of a row-major position: `position / divisor % extent`.
struct digit {
  int64_t divisor;
  int64_t extent;
};

/// `Inner` under another shape, for `reshape` and `kron`. The track is the row-major position in
/// that shape. Dividing it is always right; `detail/plan/unfold.hpp` avoids that where it can.
template <class Inner, int Digits>
struct remapped_leaf {
  using value_type = typename Inner::value_type;
  static constexpr int tracks = 1;
  static constexpr unsigned needs = Inner::needs | needs_for_table<Digits>;
  static constexpr int field_count = 6;

  Inner inner;
  reach offsets;
  int64_t first;
  int count;
  digit digits[room_for(Digits)];
  int64_t strides[room_for(Digits)][room_for(Inner::tracks)];

  void advance(const int64_t* by) { first += by[0]; }
  static void each_inner(auto& self, const auto& visit) { visit(self.inner, self.offsets); }
  template <class Index>
  WEFT_HD void inner_tracks(const Index* at, int64_t* result) const {
    const int64_t position = first + at[0];
    for (int track = 0; track < Inner::tracks; ++track) result[track] = 0;
    for (int d = 0; d < Digits; ++d) {
      if (d == count) break;
      const int64_t index = position / digits[d].divisor % digits[d].extent;
      for (int track = 0; track < Inner::tracks; ++track)
        result[track] += index * strides[d][track];
    }
  }
};

template <class Leaf>
inline constexpr bool is_memory_leaf = false;
template <class T>
inline constexpr bool is_memory_leaf<memory_leaf<T>> = true;

template <class Leaf>
inline constexpr bool plain_or_rolled_memory = is_memory_leaf<Leaf>;
template <class Inner>
inline constexpr bool plain_or_rolled_memory<rolled_leaf<Inner>> = plain_or_rolled_memory<Inner>;

template <class Leaf>
concept rolled_memory = plain_or_rolled_memory<Leaf> && !is_memory_leaf<Leaf>;

/// The leaf's one track is its offset.
template <class Leaf>
concept linear_leaf = is_memory_leaf<Leaf> || std::same_as<Leaf, counter_leaf>;

template <class Leaf>
concept reads_memory = (Leaf::needs & needs_memory) != 0;

/// The bytes of memory that a leaf reads for each element.
template <class Leaf>
inline constexpr int bytes_read = reads_memory<Leaf> ? int{sizeof(typename Leaf::value_type)} : 0;

template <class Leaves>
inline constexpr int track_count = 0;
template <class Indices, class... Leaves>
inline constexpr int track_count<slots<Indices, Leaves...>> = (0 + ... + Leaves::tracks);

template <class Leaves>
inline constexpr unsigned needs_of = 0;
template <class Indices, class... Leaves>
inline constexpr unsigned needs_of<slots<Indices, Leaves...>> = (0U | ... | Leaves::needs);

/// Moves every leaf by its share of `by`, which has one entry a track.
template <std::size_t... Is, class... Leaves>
void advance_all([[maybe_unused]] slots<std::index_sequence<Is...>, Leaves...>& leaves,
                 [[maybe_unused]] const int64_t* by) {
  (item_at<Is>(leaves).advance(by + start_of<Is, Leaves::tracks...>), ...);
}

}  // namespace weft::detail
