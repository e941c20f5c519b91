// Counting elements in bins on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

#include <weft/core/ieee.hpp>
#include <weft/kernels/host/threads.hpp>
#include <weft/kernels/loop_hints.hpp>

namespace weft::detail::cpu {

/// Whether each of `bins + 1` computed edges is above the last, rounded as an assignment would.
template <class Edge, class EdgeAt>
WEFT_HOST_LOOP bool edges_rise(const EdgeAt& edge_at, int64_t bins) {
  for (int64_t k = 0; k < bins; ++k) {
    if (!math::is_less(static_cast<Edge>(edge_at(k)), static_cast<Edge>(edge_at(k + 1))))
      return false;
  }
  return true;
}

/// Adds 1 to the bin of each of `size` elements, unless that bin is `bins`.
template <class BinOf>
void count_bins(int64_t size, const BinOf& bin_of, int64_t* counts, int64_t bins) {
  const auto count_into = [&](int64_t* own, int64_t first, int64_t last) {
    for (const BinOf local = bin_of; first < last; ++first) {
      if (const int64_t bin = local(local.data[first]); bin != bins) ++own[bin];
    }
  };
  // Counters for each thread pay only if they are fewer than its elements.
  const int64_t threads = threads_for(size);
  if (threads == 1 || bins > size / threads) return count_into(counts, 0, size);
  std::mutex merging;
  share(size, size, [&](int64_t first, int64_t last) {
    std::vector<int64_t> own(static_cast<std::size_t>(bins));
    count_into(own.data(), first, last);
    const std::scoped_lock lock(merging);
    for (int64_t bin = 0; bin < bins; ++bin) counts[bin] += own.data()[bin];
  });
}

}  // namespace weft::detail::cpu
