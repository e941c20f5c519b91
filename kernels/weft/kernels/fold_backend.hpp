// What a pass with sinks asks of a space.
#pragma once

#include <weft/detail/form/sinks.hpp>
#include <weft/kernels/backend.hpp>

namespace weft::detail {

/// A fold that can also write what its result lost by rounding, `rest(total)`. That goes
/// `rest_offset` elements after the result, unless the offset is 0.
template <class Fold>
concept leaves_rest = requires(Fold fold) { fold.rest_offset; };

/// `run(space, sinks, leaves, is_empty)` feeds every sink in one pass over an iteration that is in
/// reading order. Each index is read by all sinks before any stores it, and a fold's result is
/// written after all that it combines has been read. With `is_empty` nothing is read, and each
/// result is that of no values.
template <class Space>
struct fold_backend {
  static_assert(never<Space>,
                "weft: evaluating a device expression needs nvcc; move this code to a .cu file");
};

/// The planner's `track_bytes` for a pass. The results of folds do not count.
template <class Sinks, class Leaves>
inline constexpr auto bytes_of_pass = nullptr;

template <class SinkIndices, class... Sinks, class LeafIndices, class... Leaves>
inline constexpr auto bytes_of_pass<slots<SinkIndices, Sinks...>, slots<LeafIndices, Leaves...>> =
    [] {
      constexpr int sources = (1 + ... + Leaves::tracks);
      track_table<(sources + ... + Sinks::tracks)> table{};
      int track = 1;
      for (; track < sources; ++track) table.of[track] = bytes_of_tracks<bool, Leaves...>.of[track];
      const auto append = [&](int tracks, int bytes) {
        for (; tracks > 0; --tracks) table.of[track++] = bytes;
      };
      (append(Sinks::tracks, Sinks::bytes_written), ...);
      return table;
    }();

}  // namespace weft::detail
