// Choosing the input that a block's loop prefetches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>

#include <weft/core/config.hpp>
#include <weft/detail/plan/host_lookahead.hpp>
#include <weft/detail/plan/overlap.hpp>
#include <weft/kernels/host/ports.hpp>
#include <weft/kernels/host/prefetch.hpp>

namespace weft::detail::cpu {

/// There is one if the loop reads a single large array in place: two keep the memory busy by
/// themselves. Of a stencil's slices, only the one at the highest address reads new lines.
class leading_input {
 public:
  WEFT_BOOKKEEPING leading_input(const iteration& space, const block_plan& plan,
                                 std::span<const input_port> ports)
      : space_(space), ports_(ports) {
    if (!repays_fetching(space, plan)) return;
    for (std::size_t k = 0; k < ports.size(); ++k) {
      const int track = ports[k].last_track();
      if (needs_tile(space, ports[k], false) || is_mostly_broadcast(space, track)) continue;
      large_[count_++] = static_cast<std::uint8_t>(k);
      array_bytes_ = space.span_of(track) * ports[k].size;
    }
  }

  /// What to fetch while a block of these `inputs` is computed.
  lookahead ahead_of(const input_rows* inputs, bool streams) const {
    if (count_ == 0) return {};
    std::size_t leader = large_[0];
    for (const std::size_t k : std::span(large_, count_)) {
      const int64_t gap = bytes_between(inputs[leader].first.data, inputs[k].first.data);
      if (std::abs(gap) > array_bytes_) return {};
      if (gap > 0) leader = k;
    }
    const input_rows& rows = inputs[leader];
    const input_port& port = ports_[leader];
    const int64_t offset = bytes_ahead(space_, port.last_track(), port.size, streams);
    if (offset == 0) return {};
    return lookahead::past(rows.first.data, offset, rows.first.step, rows.pitch);
  }

 private:
  static_assert(max_tracks - 1 <= highest<std::uint8_t>);

  const iteration& space_;
  std::span<const input_port> ports_;
  int64_t array_bytes_ = 0;
  std::size_t count_ = 0;
  /// The inputs that are read in place, and are not mostly broadcast.
  std::uint8_t large_[max_tracks];
};

}  // namespace weft::detail::cpu
