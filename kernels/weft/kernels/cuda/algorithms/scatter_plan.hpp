// How the threads of a scatter in any order share its values.
//
// A thread stays on one line. So many threads walk a line `abreast` as fill a block, each taking
// every `abreast`th key for some `steps`. The keys that they cover together are a band. For rows of
// 3, threads 0 to 2 take keys 0, 171, 342 and so on, and threads 3 to 5 start from key 1.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/detail/plan/lines.hpp>
#include <weft/kernels/cuda/tuning.cuh>

namespace weft::detail::gpu {

struct scatter_plan {
  int64_t abreast;
  int64_t steps;
  /// The threads of one band of all the lines.
  int64_t band_threads;
  int64_t blocks;
  /// The elements of the target if a block keeps a table of them, or else 0. The table holds
  /// `1 << copy_bits` copies of each, side by side.
  int kept;
  int copy_bits;
};

/// For `count` keys. A table would have elements of `size` bytes, or is ruled out by 0. The GPU has
/// so many `multiprocessors`, and up to `shared_bytes` for a block.
inline scatter_plan plan_scatter(const line_extents& lines, int64_t count, int64_t size,
                                 int64_t multiprocessors, int64_t shared_bytes) {
  using scatters = tuning::scatters;
  scatter_plan plan{};
  plan.abreast =
      std::min(divide_up(scatters::threads, lines.inner), divide_up(count, scatters::items));
  plan.band_threads = plan.abreast * lines.lines();
  const auto steps_for = [&](int64_t threads) {
    const int64_t bands = std::max<int64_t>(threads / plan.band_threads, 1);
    return divide_up(count, bands * plan.abreast * scatters::items) * scatters::items;
  };
  plan.steps = std::min<int64_t>(steps_for(scatters::plenty), scatters::most_steps);

  const int64_t elements = lines.count();
  // One block alone on a multiprocessor is slow, and beats only atomics on single elements.
  if (size > 0 && elements <= shared_bytes / size / (lines.inner > 1 ? 2 : 1)) {
    const int64_t resident = 2 * elements * size <= shared_bytes ? 2 : 1;
    const int64_t steps = steps_for(resident * multiprocessors * scatters::threads);
    const int64_t repaid = steps * scatters::threads / scatters::values_an_element;
    if (elements <= repaid) {
      plan.steps = steps;
      plan.kept = static_cast<int>(elements);
      const int64_t room = std::min(repaid, scatters::repeated_bytes / size);
      const int64_t copies = std::min(room / elements, divide_up(warp_size, lines.inner));
      while (2 << plan.copy_bits <= copies) ++plan.copy_bits;
    }
  }
  plan.blocks =
      divide_up(divide_up(count, plan.steps * plan.abreast) * plan.band_threads, scatters::threads);
  return plan;
}

}  // namespace weft::detail::gpu
