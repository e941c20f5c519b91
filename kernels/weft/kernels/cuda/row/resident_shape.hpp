// Whether a job's rows fit on the chip, and how many threads and blocks share each. The choices
// depend on shapes and strides alone.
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

inline int power_of_two_above(int64_t count) {
  return static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(count)));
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

/// A job with few rows takes as long as one thread does, so more of them share a row.
inline int spread_members(const row_job& job, int members, int64_t most, int64_t wanted) {
  while (members < most && job.rows.count() * members < wanted) members *= 2;
  return members;
}

/// The threads of a block, and those that share a row in their registers: a power of two, or all.
struct register_shape {
  int threads;
  int members;
};

inline int64_t blocks_of(const row_job& job, const register_shape& shape) {
  return divide_up(job.rows.extent(0), shape.threads / shape.members);
}

/// For packs of `lanes` elements.
WEFT_BOOKKEEPING inline std::optional<register_shape> shape_registers(const row_job& job,
                                                                      int lanes) {
  using rows = tuning::rows;
  const int64_t packs = job.along.extent(0) / lanes;
  if (job.rows.rank() > 1 || job.rows.extent(0) > launch_limit - rows::most_threads ||
      job.along.extent(0) % lanes != 0 || packs > int64_t{rows::most_threads} * rows::most_packs) {
    return {};
  }
  int members = power_of_two_above(divide_up(packs, rows::usual_packs));
  // Too few neighbours would leave much of each sector of the cache to their next access.
  members = std::max(members, packs > 2 * rows::most_packs ? 8 : packs > rows::usual_packs ? 4 : 2);
  const int spread = spread_members(job, members, std::min<int64_t>(packs, rows::most_threads),
                                    rows::fewest_threads);
  if (spread > members) return register_shape{std::max(spread, rows::threads), spread};
  if (members <= rows::threads) return register_shape{rows::threads, members};
  // A block to each row may have any number of warps.
  const auto threads = static_cast<int>(divide_up(packs, warp_size * rows::most_packs) * warp_size);
  return register_shape{threads, threads};
}

inline int64_t blocks_of(const row_job& job, const resident_shape& shape) {
  return divide_up(job.rows.extent(0), shape.rows) * (job.rows.count() / job.rows.extent(0)) *
         shape.cluster;
}

/// Shapes the tiles in shared memory. The job's rows have `resident_rank` axes.
class tile_shaper {
  using rows = tuning::rows;

 public:
  WEFT_BOOKKEEPING explicit tile_shaper(const row_job& job)
      : job_(job), length_(job.along.extent(0)) {
    for (int track = 1; track < job.rows.tracks(); ++track) {
      if (!job.source(track).is_memory() || across(track) == 0) continue;
      bool is_new = true;
      for (int earlier = 1; earlier < track; ++earlier) {
        is_new = is_new && !job.coincide(earlier, track);
      }
      if (down(track) == 0 && job.rows.extent(0) > 1) {
        has_vectors_ = true;
      } else if (is_new) {
        bytes_ += job.source(track).size;
      } else {
        reads_twice_ = true;
      }
    }
    bytes_ = std::max<int64_t>(bytes_, sizeof(float));
  }

  WEFT_BOOKKEEPING std::optional<resident_shape> shaped(int most_cluster) const {
    if (length_ > most_cluster * rows::most_tile_bytes / bytes_) return {};
    const int lead = job_.leading_track;
    const bool is_small = job_.rows.count() * length_ <= rows::small_job;
    std::optional<resident_shape> shape = down(lead) != 0 && down(lead) < across(lead)
                                              ? side_by_side(most_cluster, is_small)
                                              : one_after_another(most_cluster);
    if (!shape) return {};
    shape->rows = static_cast<int>(std::min<int64_t>(shape->rows, job_.rows.extent(0)));
    shape->holds_vectors = shape->rows >= rows::rows_a_vector;
    shape->holds_out = shape->holds_out && job_.fills_rows;
    const bool is_sparse = !is_small && shape->rows * length_ < rows::fewest_tile_elements;
    if (is_sparse || blocks_of(job_, *shape) > launch_limit) return {};
    return shape;
  }

 private:
  int64_t down(int track) const { return std::abs(job_.rows.strides(0)[track]); }
  int64_t across(int track) const { return std::abs(job_.along.strides(0)[track]); }

  /// The blocks that share a tile of `count` rows. Each has some columns.
  int cluster_for(int64_t count, int most) const {
    int blocks = 1;
    while (blocks < most && count * length_ * bytes_ > blocks * rows::tile_bytes &&
           length_ >= 4 * blocks * blocks) {
      blocks *= 2;
    }
    return blocks;
  }

  /// Rows that are contiguous, or nearly so.
  resident_shape one_after_another(int most_cluster) const {
    const int cluster = cluster_for(1, most_cluster);
    const int64_t part = divide_up(length_, cluster);
    // A vector that is not held makes a thread wait for each load, so more threads take turns.
    const bool waits = has_vectors_ && part * bytes_ * rows::rows_a_vector > rows::tile_bytes / 2;
    const int64_t wanted = divide_up(part * bytes_, rows::bytes_a_thread / (waits ? 2 : 1));
    const int fewest = std::min(power_of_two_above(wanted), rows::most_threads);
    const int members =
        spread_members(job_, fewest, std::min<int64_t>(part / rows::items, rows::most_threads),
                       rows::fewest_tile_threads);
    // A few members of each of several rows would meet in the same banks, unless rows are padded.
    const bool crowds =
        members > 2 && members < warp_size / 2 && length_ * bytes_ % chunk_bytes != 0;
    const int adjacent = crowds ? int{warp_size} : 1;
    // A warp that has a tile to itself waits for no other.
    const bool is_alone = members >= warp_size / 2 && members <= warp_size && !has_vectors_;
    const int threads = std::max(members * adjacent, is_alone ? int{warp_size} : rows::threads);
    const bool has_many_rows = job_.rows.count() * members >= rows::threads_to_spare;
    const auto turns = has_many_rows ? rows::bytes_a_thread * members / 2 / (part * bytes_) + 1 : 1;
    return {
        threads,  members,
        adjacent, threads / members * static_cast<int>(std::min<int64_t>(turns, rows::most_turns)),
        cluster,  members < warp_size || across(0) > 1,
        false};
  }

  /// Rows that lie as columns do. A tile is a strip of them, and neighbouring threads take
  /// neighbouring rows.
  std::optional<resident_shape> side_by_side(int most_cluster, bool is_small) const {
    // A pass of its own reads whole rows of memory, which is faster than any strip.
    if (!reads_twice_ && !is_small) return {};
    const int64_t size = job_.source(job_.leading_track).size;
    const int64_t room = (is_small ? rows::small_tile_bytes : rows::tile_bytes) / bytes_ / length_;
    int width = std::max(power_of_two_above(room + 1) / 2,
                         static_cast<int>((is_small ? rows::narrow_strip : rows::strip) / size));
    width = std::min(width, power_of_two_above(job_.rows.extent(0)));
    const bool is_aligned = across(job_.leading_track) * size % rows::narrow_strip == 0;
    const int64_t narrowest = is_aligned || is_small ? rows::narrow_strip : rows::strip / 2;
    for (; width * length_ * bytes_ > most_cluster * rows::most_tile_bytes; width /= 2) {
      if (width * size <= narrowest) return {};
    }
    const int adjacent = std::min(width, block_threads);
    return resident_shape{block_threads, block_threads / adjacent,         adjacent,
                          width,         cluster_for(width, most_cluster), down(0) > 1,
                          false};
  }

  const row_job& job_;
  int64_t length_;
  /// For each element of a tile: the bytes of all different operands that vary both ways.
  int64_t bytes_ = 0;
  bool reads_twice_ = false;
  /// Some operand is the same for every row.
  bool has_vectors_ = false;
};

}  // namespace weft::detail
