// Sinks: where the values of a pass go. A reduction has one, and `fuse` one for each of its items.
//
// The tracks of a pass are: the offset of the folds' results, which is constant along each reduced
// axis; those of the leaves; then those of the sinks. Each sink's functor takes the next leaves.
#pragma once

#include <cstdint>

#include <weft/core/element.hpp>
#include <weft/detail/form/leaves.hpp>
#include <weft/detail/form/nodes.hpp>

namespace weft::detail {

/// Writes every value. Its track is the offset from `out`.
template <class T, class Node>
struct store_sink {
  static constexpr bool folds = false;
  static constexpr int inputs = Node::inputs;
  static constexpr int tracks = 1;
  static constexpr int bytes_written = sizeof(T);

  Node node;
  T* out;
  /// A leaf reads these elements, or their cache lines.
  bool is_read;
  /// A later store reads these very elements.
  bool is_read_later;
};

/// Combines the values along the reduced axes. A `Fold` has a `value_type` that it takes, a `state`
/// with an `identity` and an associative and commutative `op`, and `finish` for the last state.
/// A `positional` one is told each value's place among those it combines, which is the sink's
/// track.
template <class T, class Fold, class Node>
struct fold_sink {
  static constexpr bool folds = true;
  static constexpr int inputs = Node::inputs;
  static constexpr int tracks = Fold::positional ? 1 : 0;
  static constexpr int bytes_written = 0;

  Node node;
  Fold fold;
  T* out;
};

/// The state of a positional fold.
template <class T>
struct located {
  T value;
  int64_t position;
};

/// The first track of sink `I`.
template <std::size_t I, class Leaves, class... Sinks>
inline constexpr int sink_track = 1 + track_count<Leaves> + start_of<I, Sinks::tracks...>;

}  // namespace weft::detail
