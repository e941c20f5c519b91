// Scatters and counts on the host. Each element takes its values in the order of their indices.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

#include <weft/kernels/host/threads.hpp>
#include <weft/kernels/scatter_job.hpp>
#include <weft/math/complex.hpp>
#include <weft/memory/fault.hpp>

namespace weft::detail::cpu {

/// Counts negative indices from the end.
inline void check_keys(const char* operation, int64_t* keys, int64_t count, int64_t extent) {
  for (int64_t j = 0; j < count; ++j) {
    if (keys[j] < -extent || keys[j] >= extent) fail_index(operation, keys[j], extent);
    keys[j] += keys[j] < 0 ? extent : 0;
  }
}

template <bool Adds, class T>
void scatter_lines(const scatter_job<T>& job) {
  // Threads take different lines, in strips of whole cache lines.
  constexpr int64_t narrowest = 64;
  const line_extents lines = job.lines;
  const int64_t count = job.count;
  const int64_t width =
      std::max(narrowest, divide_up(lines.lines(), threads_for(lines.lines() * count)));
  const int64_t strips = divide_up(lines.inner, width);
  share(lines.outer * strips, lines.lines() * count, [&](int64_t first, int64_t last) {
    for (; first < last; ++first) {
      const int64_t outer = first / strips;
      const int64_t column = first % strips * width;
      const int64_t end = std::min(column + width, lines.inner);
      for (int64_t j = 0; j < count; ++j) {
        const int64_t key = job.keys[j];
        if (key == lines.length) continue;
        for (int64_t i = column; i < end; ++i) {
          T& element = *job.target.at((outer * lines.length + key) * lines.inner + i);
          const T value = *job.values.at((outer * count + j) * lines.inner + i);
          element = Adds ? from_plain<T>(math::add(to_plain(element), to_plain(value))) : value;
        }
      }
    }
  });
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
