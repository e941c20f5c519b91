// Choosing the depth and the tiles of the sweeps, by an estimate of their time.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>

#include <weft/kernels/cuda/steps/grid.hpp>

namespace weft::detail {

struct sweep_plan {
  /// An even number, so that the last ends in the caller's copy. They share the steps evenly.
  int64_t passes = 0;
  int groups = 1;
  /// The blocks along the planes.
  int segments = 1;
  /// Which of the job's shapes.
  int shape = 0;
  double time = 0;
};

/// Sets the `axes` of a pass of `depth` steps, after `done`, and returns its count of blocks.
template <class Shape>
int64_t lay_tiles(const sweep_grid& grid, const sweep_plan& plan, int64_t done, int depth,
                  sweep_axis* axes) {
  int64_t blocks = 1;
  for (int along = 0; along < sweep_axes; ++along) {
    if (!Shape::has(along)) continue;
    const sweep_grid::axis& from = grid.axes[Shape::grid_axis(along)];
    sweep_axis& to = axes[along];
    to = {from.extent, from.wraps ? from.extent : 0, 0, 0, {}, 0, 0, 1, 1, from.mirrors, from.pads};
    int margins[2] = {};
    for (int side = 0; side < 2; ++side) {
      to.recedes[side] = from.is_open[side] ? from.radius : 0;
      margins[side] =
          from.is_open[side] ? static_cast<int>(done + depth - 1) * from.radius : -from.rims[side];
    }
    to.first = from.wraps ? -highest<int> : static_cast<int>(done * to.recedes[0]);
    to.last = from.wraps ? highest<int> : from.extent - static_cast<int>(done * to.recedes[1]);
    to.first_written = margins[0];
    to.last_written = from.extent - margins[1];
    const int count = to.last_written - to.first_written;
    const int64_t widest = along == along_planes
                               ? divide_up(count, plan.segments)
                               : Shape::tile_extent(along, plan.groups) - 2 * depth * from.radius;
    // Even tiles, whose rows start at whole sectors of memory where there is room for that.
    constexpr int64_t sector = 8;
    const int64_t even = divide_up(count, divide_up(count, widest));
    const int64_t aligned = divide_up(even, sector) * sector;
    to.core = static_cast<int>(along == along_columns && aligned <= widest ? aligned : even);
    to.tiles = static_cast<int>(divide_up(count, to.core));
    blocks *= to.tiles;
  }
  return blocks;
}

/// What a multiprocessor can hold, and how many there are.
struct gpu_limits {
  int multiprocessors = 0;
  int threads = 0;
  int registers = 0;
  int shared_bytes = 0;
  int shared_bytes_a_block = 0;
  int cache_bytes = 0;
  /// Bytes a nanosecond, by its data sheet.
  double memory_rate = 0;
  /// How many times slower arithmetic is in doubles than in floats.
  int double_cost = 0;
};

/// The doubles of the state at one point.
template <class Fields>
inline constexpr int double_count = 0;
template <class Indices, class... Fields>
inline constexpr int double_count<slots<Indices, Fields...>> =
    (... + (std::same_as<real_t<typename Fields::value_type>, double> ? Fields::bytes / 8 : 0));

/// The estimates for one job on one GPU.
template <class Job>
class sweep_planner {
  using policy = tuning::sweeps;

 public:
  sweep_planner(const sweep_grid& grid, const gpu_limits& gpu) : grid_(grid), gpu_(gpu) {
    double radii = 0;
    for (int axis = 0; axis < Job::static_rank; ++axis) {
      points_ *= grid.axes[axis].extent;
      radii += grid.axes[axis].radius;
    }
    const double held = points_ * (2 * Job::bytes + grid.operand_bytes);
    const double memory_rate = policy::copy_share * gpu.memory_rate;
    const double cache_rate = std::max(memory_rate, policy::cache_rate * gpu.multiprocessors);
    traffic_ = held / (2 * held <= gpu.cache_bytes ? cache_rate : memory_rate);
    // A star's sum, which is all that a small card has time for in doubles.
    const double arithmetic = double_count<typename Job::fields_type> * gpu.double_cost *
                              (2 * radii + 1) * policy::operation;
    point_ = std::max(policy::point + policy::shared_byte * held_bytes<Job> * (1 + radii / 2),
                      arithmetic);
    const double plain = std::max(
        traffic_, points_ * std::max(arithmetic, policy::plain_point) / gpu.multiprocessors);
    best_.time =
        policy::worthwhile * static_cast<double>(grid.steps) * (policy::plain_launch + plain);
  }

  /// Has no passes if one step a pass is as good.
  const sweep_plan& best() const { return best_; }

  /// Tries each depth and count of groups for a kernel of so many `registers`, which is number
  /// `shape`.
  template <class Shape>
  void consider(int shape, int registers) {
    if (!Shape::has(along_planes) && !grid_.is_narrow) return;
    const int most = !Shape::has(along_planes) ? policy::most_depth
                     : Shape::has(along_rows)  ? policy::most_cube_depth
                                               : policy::most_moving_depth;
    const int most_groups = Shape::has(along_rows) ? Shape::most_threads / Shape::lanes : 1;
    for (int depth = 2; depth <= most; ++depth) {
      const int64_t passes = 2 * ((grid_.steps - 1) / (2 * depth) + 1);
      if ((grid_.steps - 1) / passes + 1 != depth) continue;
      for (int groups = most_groups; groups > 0; groups -= 2) {
        const int resident = resident_blocks<Shape>(groups, depth, registers);
        if (resident > 0 && has_room<Shape>(groups, depth)) {
          try_segments<Shape>({passes, groups, 1, shape}, depth, resident);
        }
      }
    }
  }

 private:
  template <class Shape>
  int resident_blocks(int groups, int depth, int registers) const {
    constexpr int register_unit = 8;
    const int threads = Shape::lanes * groups;
    const int shared = Shape::shared_bytes(groups, depth);
    const int reserved = gpu_.shared_bytes - gpu_.shared_bytes_a_block;
    const auto held = static_cast<int>(divide_up(registers, register_unit)) * register_unit;
    return std::min({gpu_.threads / threads, gpu_.registers / (held * threads),
                     gpu_.shared_bytes / (shared + reserved)});
  }

  /// Whether a tile keeps some points after `depth` steps, and goes round an axis at most once.
  template <class Shape>
  bool has_room(int groups, int depth) const {
    for (int along = 0; along < sweep_axes; ++along) {
      if (!Shape::has(along)) continue;
      const sweep_grid::axis& axis = grid_.axes[Shape::grid_axis(along)];
      if (axis.wraps && depth * axis.radius > axis.extent) return false;
      if (along != along_planes && 2 * depth * axis.radius >= Shape::tile_extent(along, groups)) {
        return false;
      }
    }
    return true;
  }

  /// Tries the counts of segments that give each multiprocessor one block, two, and so on.
  template <class Shape>
  void try_segments(sweep_plan plan, int depth, int resident) {
    constexpr int most_waves = 8;
    sweep_axis axes[sweep_axes];
    const int64_t across = lay_tiles<Shape>(grid_, plan, 0, depth, axes);
    const int64_t planes = axes[along_planes].core;
    for (int share = 1; share <= most_waves * resident; share += share < resident ? 1 : resident) {
      const int64_t wanted =
          std::clamp<int64_t>(int64_t{share} * gpu_.multiprocessors / across, 1, planes);
      if (share > 1 && wanted == plan.segments) continue;
      plan.segments = static_cast<int>(wanted);
      const int64_t core = divide_up(planes, wanted);
      const int64_t blocks = across * divide_up(planes, core);
      const int64_t chunks = divide_up(core + int64_t{depth} * Shape::carried, Shape::planes);
      plan.time = static_cast<double>(plan.passes) *
                  pass_time<Shape>(plan.groups, depth, blocks, chunks, resident);
      if (plan.time < best_.time && blocks <= highest<int>) best_ = plan;
    }
  }

  template <class Shape>
  double pass_time(int groups, int depth, int64_t blocks, int64_t chunks, int resident) const {
    constexpr int patch = Shape::planes * Shape::rows * Shape::columns;
    const int64_t threads = int64_t{Shape::lanes} * groups;
    const int64_t share = divide_up(blocks, gpu_.multiprocessors);
    const int64_t in_turn = share * threads + divide_up(share, resident) * policy::idle_threads;
    const double steps = static_cast<double>(chunks) * (depth + policy::steps_a_chunk) + 1;
    const double computing =
        static_cast<double>(in_turn) * steps * (policy::patch + patch * point_);
    const double loaded = static_cast<double>(blocks * threads * chunks * patch) / points_;
    return policy::launch + std::hypot(computing, traffic_ * (1 + policy::reloads * (loaded - 1)));
  }

  sweep_grid grid_;
  gpu_limits gpu_;
  double points_ = 1;
  /// The time to read and write everything once, and that of one step of one point.
  double traffic_;
  double point_;
  sweep_plan best_;
};

}  // namespace weft::detail
