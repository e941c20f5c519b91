// Choosing the tiles and the depth of `iterate` on the host, by estimating the time of each choice.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <weft/kernels/host/steps/plan.hpp>
#include <weft/kernels/host/threads.hpp>
#include <weft/runtime/host_pool.hpp>

#ifdef __linux__
#include <unistd.h>
#endif

namespace weft::detail::cpu {

/// The bytes of a core's second-level cache and of the last level, which the threads share.
struct steps_machine {
  int64_t own_cache = 1 << 20;
  int64_t shared_cache = 16 << 20;
  int64_t threads = 1;
};

inline steps_machine machine_for(int64_t points) {
  static const steps_machine caches = [] {
    steps_machine found;
#ifdef _SC_LEVEL3_CACHE_SIZE
    if (const int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0) found.own_cache = bytes;
    if (const int64_t bytes = sysconf(_SC_LEVEL3_CACHE_SIZE); bytes > 0) found.shared_cache = bytes;
#endif
    return found;
  }();
  // A server reports the cache of all its cores, most of which work for someone else.
  constexpr int64_t most_shared = 32 << 20;
  constexpr int64_t most_for_a_thread = 4 << 20;
  const int64_t threads = threads_for(points);
  return {caches.own_cache,
          std::min(caches.shared_cache, std::max(most_shared, threads * most_for_a_thread)),
          threads};
}

/// The share of its calls that the function repeats in margins.
inline double repeated_share(const steps_grid& grid, const tile_plan& plan) {
  double calls = 1;
  for (const std::size_t axis : grid_axes) {
    if (!plan.overlaps(grid, axis)) continue;
    const int64_t seams = plan.tiles[axis] - int{!grid.is_periodic[axis]};
    calls *= 1 + static_cast<double>(seams * (plan.depth - 1) * grid.radius[axis]) /
                     static_cast<double>(grid.shape[axis]);
  }
  return calls - 1;
}

/// Nothing tells the cost of the function. For a slow one only its calls count, so this is the most
/// that tiles cost it.
inline constexpr double most_repeated_share = 0.04;

/// Up to this size, one step a pass takes a second spare so as to end an odd count in the state.
inline constexpr int64_t most_bytes_with_two_spares = 8 << 20;

/// The time of a step. The unit is a step of a quick function, such as five points, in a core's own
/// cache.
class step_times {
 public:
  step_times(const steps_grid& grid, const steps_machine& machine)
      : grid_(grid), machine_(machine), bytes_(grid.points(0).count() * grid.bytes) {}

  /// One step a pass, through a new copy of the state.
  double plain() const {
    const int64_t row = row_points + (grid_.pads_rows ? border_points * grid_.radius[2] : 0);
    const int64_t plane = grid_.shape[grid_.rank == 3 ? 1 : 0] * grid_.shape[2];
    const double rows = (grid_.lies_in_rows ? share(row, grid_.shape[2]) : 0) +
                        (grid_.pads_rows ? share(plane_border_points, plane) : 0);
    const double step = stays_in(machine_.threads * machine_.own_cache) ? 1
                        : stays_in(machine_.shared_cache)               ? shared_step
                                                                        : 1 + pass() / 2;
    const bool copies_back =
        grid_.steps % 2 != 0 && (grid_.steps == 1 || bytes_ > most_bytes_with_two_spares);
    return step + rows + first_touch(bytes_) + share(int{copies_back}, grid_.steps) * pass();
  }

  double tiled(const tile_plan& plan) const {
    const int64_t columns = plan.own_extent(grid_, 2);
    const int64_t plane = plan.own_extent(grid_, 1) * columns;
    const int64_t margins = margin_bytes(plan);
    const double step = (is_in_own_cache(plan) ? 1 : shared_step) +
                        share(row_points + end_points * grid_.radius[2], columns) +
                        share(band_points, plan.band * plane) +
                        share(grid_.radius[0], plan.slack + plan.band);
    // Margins are read, saved and read again.
    const double copies = (grid_.lies_in_rows ? 1 : strided_copy) + 2 * share(margins, bytes_);
    return step * (1 + repeated_share(grid_, plan)) +
           pass() * copies * share(grid_.passes(plan.depth), grid_.steps) +
           first_touch(margins + 2 * plan.threads * live_bytes(plan));
  }

  /// The buffers are twice as large, with their slack.
  bool is_in_own_cache(const tile_plan& plan) const {
    return 2 * live_bytes(plan) <= machine_.own_cache;
  }

  /// Whether the buffers stay in a cache, and the margins are under half of the state.
  bool has_room(const tile_plan& plan) const {
    return (is_in_own_cache(plan) ||
            4 * plan.threads * live_bytes(plan) <= machine_.shared_cache) &&
           2 * margin_bytes(plan) <= bytes_;
  }

 private:
  /// A step in the shared cache. AMD's Zen 3 is as quick there as in its own, but not every design.
  static constexpr double shared_step = 1.15;
  /// Starting a row, and a band, takes as long as this many points.
  static constexpr int64_t row_points = 100;
  static constexpr int64_t band_points = 600;
  /// The ends of a row, for each unit of the radius: filled in a buffer, or computed as borders.
  static constexpr int64_t end_points = 10;
  static constexpr int64_t border_points = 80;
  /// Setting up the four borders of a plane.
  static constexpr int64_t plane_border_points = 1500;
  /// Copying element by element, over copying rows.
  static constexpr double strided_copy = 4;

  static double share(int64_t part, int64_t whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  }

  /// Whether the plain loop's two copies of the state stay in a cache of `bytes`.
  bool stays_in(int64_t bytes) const {
    return 2 * bytes_ + grid_.points(0).count() * grid_.read_bytes <= bytes;
  }

  int64_t margin_bytes(const tile_plan& plan) const {
    return plan.tile_count() * plan.margin_points(grid_) * grid_.bytes;
  }

  int64_t live_bytes(const tile_plan& plan) const {
    const int64_t read_planes = plan.depth * grid_.radius[0] + plan.band;
    return (plan.live_planes(grid_) * grid_.bytes + read_planes * grid_.read_bytes) *
           plan.read_extent(grid_, 1) * plan.read_extent(grid_, 2);
  }

  /// Reading and writing the state once. Memory does not keep pace with many threads.
  double pass() const {
    constexpr double in_cache = 1;
    constexpr double in_memory = 2;
    if (stays_in(machine_.shared_cache)) return in_cache;
    return in_memory * std::sqrt(static_cast<double>(machine_.threads));
  }

  /// Bringing other memory into the cache, or the page faults of more than the pool keeps, spread
  /// over the steps.
  double first_touch(int64_t bytes) const {
    constexpr double faults = 4;
    constexpr double misses = 1.5;
    const double cost = bytes <= int64_t{host_pool::usual_allowance} ? misses : faults;
    return std::max(cost, pass()) * share(bytes, bytes_) / static_cast<double>(grid_.steps);
  }

  const steps_grid& grid_;
  const steps_machine& machine_;
  int64_t bytes_;
};

/// Keeps the quickest of the plans that it is shown.
class plan_search {
 public:
  plan_search(const steps_grid& grid, const steps_machine& machine)
      : grid_(grid), times_(grid, machine), threads_(machine.threads) {}

  /// Tries `slabs` along the first axis, and ever more tiles along the others. Every thread gets as
  /// many. Rows are cut last, since long ones are quicker.
  void try_cuts(int64_t depth, int64_t slabs) {
    for (int64_t each = 1;; each += divide_up(each, 3)) {
      grid_index tiles{slabs, 1, 1};
      tiles[grid_.rank == 3 ? 1 : 2] = threads_ / slabs * each;
      if (!try_tiles(depth, tiles)) return;
      if (grid_.rank < 3) continue;
      do {
        tiles[2] *= 2;
      } while (try_tiles(depth, tiles));
    }
  }

  std::optional<tile_plan> best() const { return best_; }

 private:
  /// Returns whether smaller tiles could be better.
  bool try_tiles(int64_t depth, const grid_index& tiles) {
    tile_plan plan{depth, tiles, 1, 0, threads_};
    if (!plan.fits(grid_) || repeated_share(grid_, plan) > most_repeated_share) return false;
    // The smaller band may fit a cache that the larger does not.
    for (const int64_t band_points : {1 << 14, 1 << 12}) {
      if (grid_.rank == 2) {
        plan.band =
            std::min(divide_up(band_points, plan.own_extent(grid_, 2)), plan.own_extent(grid_, 0));
      }
      plan.slack = grid_.radius[0] > 0 ? plan.live_planes(grid_) : 0;
      if (const double time = times_.tiled(plan); time < best_time_ && times_.has_room(plan)) {
        best_ = plan;
        best_time_ = time;
      }
    }
    return !times_.is_in_own_cache(plan);
  }

  const steps_grid& grid_;
  step_times times_;
  int64_t threads_;
  std::optional<tile_plan> best_;
  double best_time_ = times_.plain();
};

/// The quickest plan, or none if one step a pass is as quick.
inline std::optional<tile_plan> plan_tiles(const steps_grid& grid, const steps_machine& machine) {
  // Planning takes microseconds, which would show beside fewer calls of the function than these.
  // The borders of one step a pass take as long.
  const int64_t fewest_calls = grid.pads_rows ? 1 << 10 : 1 << 17;
  if (grid.points(0).count() < fewest_calls / grid.steps) return std::nullopt;
  plan_search search(grid, machine);
  for (const int64_t most : {1, 2, 3, 4, 6, 8, 12, 16, 24, 32}) {
    // Passes share the steps evenly.
    const int64_t depth = (grid.steps - 1) / grid.passes(most) + 1;
    for (int64_t slabs = 1; slabs <= machine.threads; ++slabs) {
      if (machine.threads % slabs == 0) search.try_cuts(depth, slabs);
    }
    if (depth == grid.steps) break;
  }
  return search.best();
}

/// Tests put another planner here.
inline std::optional<tile_plan> (*tile_planner)(const steps_grid&) = nullptr;

}  // namespace weft::detail::cpu
