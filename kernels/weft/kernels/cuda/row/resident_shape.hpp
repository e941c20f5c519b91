// Whether a job's rows fit on the chip, and how many threads and blocks share each.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <optional>

#include <weft/kernels/cuda/row/resident_plan.hpp>

namespace weft::detail {

/// The oldest architecture with clusters, as `cudaFuncAttributes::ptxVersion` counts.
inline constexpr int first_with_clusters = 90;

inline int64_t blocks_of(const row_job& job, const resident_shape& shape) {
  return divide_up(job.rows.extent(0), shape.rows) * (job.rows.count() / job.rows.extent(0)) *
         shape.cluster;
}

/// Whether a kernel can follow the job's axes, with steps of 31 bits within a tile.
WEFT_BOOKKEEPING inline bool has_plain_rows(const row_job& job) {
  if (job.along.rank() > 1 || job.rows.rank() > resident_rank) return false;
  for (int track = 0; track < job.rows.tracks(); ++track) {
    const int64_t step =
        std::max(std::abs(job.rows.strides(0)[track]), std::abs(job.along.strides(0)[track]));
    if (step > launch_limit / std::max(job.source(track).size, 1)) return false;
  }
  return true;
}

/// The bytes for each element of a tile: those of all different operands that vary both ways.
WEFT_BOOKKEEPING inline int64_t bytes_to_hold(const row_job& job) {
  int64_t bytes = 0;
  for (int track = 1; track < job.rows.tracks(); ++track) {
    bool counts = job.source(track).is_memory() && job.along.strides(0)[track] != 0 &&
                  (job.rows.strides(0)[track] != 0 || job.rows.extent(0) == 1);
    for (int earlier = 1; earlier < track; ++earlier)
      counts = counts && !job.coincide(earlier, track);
    if (counts) bytes += job.source(track).size;
  }
  return bytes;
}

template <class HasClusters>
WEFT_BOOKKEEPING std::optional<resident_shape> shape_tiles(const row_job& job,
                                                           const HasClusters& has_clusters) {
  if (!has_plain_rows(job)) return {};
  job.rows.pad_to(resident_rank);
  const int64_t n = job.along.extent(0), bytes = std::max<int64_t>(bytes_to_hold(job), 4);
  const int64_t down = std::abs(job.rows.strides(0)[job.leading_track]);
  const bool across = down != 0 && down < std::abs(job.along.strides(0)[job.leading_track]);
  const int64_t fewest = across ? 16 : 1;
  resident_shape s{256, 1, 1, 1, 1, false, false};
  if (n > (512 << 10) / bytes / fewest) return {};
  while (n * bytes * fewest > s.cluster * (66 << 10)) s.cluster *= 2;
  if (s.cluster > 1 && !has_clusters()) return {};
  const int64_t part = divide_up(n, s.cluster);
  while (s.members < s.threads / fewest && part * bytes > s.members * 160) s.members *= 2;
  s.rows = s.threads / s.members * (part * bytes < 64 ? 2 : 1);
  s.adjacent = across ? s.threads / s.members : 1;
  s.holds_out = job.fills_rows && !across && s.members < 32;
  s.holds_vectors = s.rows >= 4;
  if (blocks_of(job, s) > launch_limit) return {};
  return s;
}

}  // namespace weft::detail
