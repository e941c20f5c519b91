// The plans of the GPU's sweeps, on large and small cards. None of it needs a GPU.
#include <weft/kernels/cuda/steps/plan.hpp>

#include "support/scrambler.hpp"

namespace sweep_plan_tests {
namespace {

using namespace testing;
using namespace weft::detail;

template <class Value, int... Radii>
using field = state_field<window_leaf<memory_leaf<member_t<Value>>, Value, false, Radii...>,
                          int{sizeof...(Radii)}>;
template <class Value, int... Radii>
using job = steps_job<int, tuple<field<Value, Radii...>>, tuple<>, int{sizeof...(Radii)}>;

constexpr int kib = 1024;
constexpr int mib = kib * kib;
constexpr gpu_limits h100{132, 2048, 64 * kib, 228 * kib, 227 * kib, 50 * mib, 3352, 2};
constexpr gpu_limits a10{72, 1536, 64 * kib, 100 * kib, 99 * kib, 6 * mib, 600, 64};
constexpr gpu_limits t4{40, 1024, 64 * kib, 64 * kib, 64 * kib, 4 * mib, 320, 32};

template <class Job>
sweep_grid periodic_grid(const indices& shape, std::int64_t steps) {
  sweep_grid grid{{}, steps, 0};
  for (int axis = 0; axis < Job::static_rank; ++axis) {
    grid.axes[axis] = {static_cast<int>(shape.at(static_cast<std::size_t>(axis))),
                       Job::radius(axis), true};
  }
  return grid;
}

/// The plan for shape `I` of the job, after checking that the card can run it and that its tiles
/// cover the grid.
template <class Job, std::size_t I = 0>
sweep_plan checked_plan(const sweep_grid& grid, const gpu_limits& gpu) {
  using shape = sweep_shape<Job, sizes_of_sweeps<Job>[I]>;
  sweep_planner<Job> planner(grid, gpu);
  planner.template consider<shape>(0, 64 * kib / shape::most_threads / shape::blocks / 8 * 8);
  const sweep_plan plan = planner.best();
  if (plan.passes == 0) return plan;
  CHECK(plan.passes % 2 == 0);
  CHECK(plan.passes <= grid.steps);
  const auto depth = static_cast<int>((grid.steps - 1) / plan.passes + 1);
  CHECK(shape::shared_bytes(plan.groups, depth) <= gpu.shared_bytes_a_block);
  CHECK(shape::lanes * plan.groups <= shape::most_threads);
  sweep_axis axes[sweep_axes];
  lay_tiles<shape>(grid, plan, 0, depth, axes);
  for (int along = 0; along < sweep_axes; ++along) {
    const sweep_axis& axis = axes[along];
    const int reach = depth * shape::radius(along);
    CHECK(axis.core * axis.tiles >= axis.extent);
    CHECK(axis.core * (axis.tiles - 1) < axis.extent);
    CHECK(reach <= axis.extent);
    if (along != along_planes)
      CHECK(axis.core + 2 * reach <= shape::tile_extent(along, plan.groups));
  }
  return plan;
}

TEST_CASE("a sweep fits its card, and its tiles cover the grid") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    scrambler random(seed);
    const gpu_limits gpu = seed % 3 == 0 ? h100 : seed % 3 == 1 ? a10 : t4;
    const auto check = [&]<class Job, std::size_t I = 0>(std::type_identity<Job>,
                                                         std::index_sequence<I> = {}) {
      const indices shape = random.shape(Job::static_rank, 1 << random.between(4, 28));
      checked_plan<Job, I>(periodic_grid<Job>(shape, random.between(1, 200)), gpu);
    };
    check(std::type_identity<job<double, 3>>{});
    check(std::type_identity<job<double, 1, 1>>{});
    check(std::type_identity<job<weft::bundle<float, 3>, 2, 4>>{}, std::index_sequence<1>{});
    check(std::type_identity<job<float, 1, 1, 1>>{});
    check(std::type_identity<job<double, 1, 2, 1>>{});
  }
}

TEST_CASE("large grids take several steps a pass, on small cards too") {
  using flat = job<float, 1, 1>;
  using cube = job<float, 1, 1, 1>;
  for (const gpu_limits& gpu : {h100, a10, t4}) {
    CAPTURE(gpu.shared_bytes);
    const auto passes = checked_plan<flat>(periodic_grid<flat>({4096, 4096}, 96), gpu).passes;
    CHECK((passes > 0 && passes <= 48));
    CHECK(checked_plan<cube>(periodic_grid<cube>({512, 512, 512}, 96), gpu).passes > 0);
  }
  using bytes = job<std::uint8_t, 1, 1>;
  CHECK(checked_plan<bytes>(periodic_grid<bytes>({66'001, 65'537}, 96), h100).passes > 0);
  const auto endless = periodic_grid<flat>({4096, 4096}, highest<std::int64_t>);
  CHECK(checked_plan<flat>(endless, h100).passes > 0);
}

TEST_CASE("one step a pass is left where depth cannot pay") {
  using flat = job<double, 1, 1>;
  CHECK(checked_plan<flat>(periodic_grid<flat>({4096, 4096}, 2), h100).passes == 0);
  CHECK(checked_plan<flat>(periodic_grid<flat>({1 << 22, 3}, 96), h100).passes == 0);
  using cube = job<double, 1, 1, 1>;
  CHECK(checked_plan<cube>(periodic_grid<cube>({512, 512, 512}, 96), a10).passes == 0);
  static_assert(sizes_of_sweeps<job<weft::bundle<double, 9>, 1, 1>>[0].lanes == 0);
  static_assert(sizes_of_sweeps<job<float, 4, 4, 4>>[0].lanes == 0);
}

}  // namespace
}  // namespace sweep_plan_tests
