// The host's tiles for `iterate`: any plan gives the bits of one step a pass, and the planner keeps
// its bounds.
#include <array>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <tuple>
#include <vector>

#include "support/numpy.hpp"
#include "support/scrambler.hpp"
#include "support/stirred.hpp"

namespace host_steps_tests {

using namespace testing;
using namespace weft;
using namespace weft::detail::cpu;
using word = std::uint32_t;
using planner = std::optional<tile_plan>(const steps_grid&);

/// `iterate` plans with `other` for as long as this lives.
struct planning {
  explicit planning(planner* other) { tile_planner = other; }
  planning(const planning&) = delete;
  planning& operator=(const planning&) = delete;
  ~planning() { tile_planner = nullptr; }
};

std::optional<tile_plan> no_plan(const steps_grid& /*grid*/) { return std::nullopt; }

unsigned plans_drawn = 0;

/// Any plan that fits, however slow.
std::optional<tile_plan> any_plan(const steps_grid& grid) {
  scrambler random(plans_drawn);
  for (int tries = 0; tries < 50; ++tries) {
    const tile_plan plan{random.between(1, 7),
                         {random.between(1, 3), random.between(1, 3), random.between(1, 3)},
                         grid.rank == 2 ? random.between(1, 6) : 1,
                         random.between(0, 9),
                         random.between(1, 4)};
    if (!plan.fits(grid)) continue;
    ++plans_drawn;
    return plan;
  }
  return std::nullopt;
}

/// A window of pairs, a narrower window of another type, a bare field, and what is only read.
struct mixing {
  auto operator()(auto pairs, auto longs, std::uint8_t bare, std::int64_t step,
                  auto... read) const {
    const bundle<word, 2> pair = stirred(pairs);
    const std::uint64_t single = stirred(longs) + (word{0} + ... + stirred(read));
    return outputs{bundle{pair[1] + static_cast<word>(single >> 3), pair[0] + bare},
                   single + static_cast<std::uint64_t>(step), pair[0] >> 5};
  }
};

enum class reading { nothing, expression, window };

/// A seeded grid, whose axes may be periodic and whose ends may be open.
template <int... Radii>
class trial {
  static constexpr int rank = sizeof...(Radii);
  static constexpr std::array<std::int64_t, sizeof...(Radii)> radii{Radii...};

 public:
  explicit trial(unsigned seed) : random_(seed) {
    steps_ = {random_.between(0, 5), random_.between(1, 12), 0};
    for (std::size_t axis = 0; axis < rank; ++axis) {
      is_periodic_.push_back(random_.between(0, 2) == 0);
      std::int64_t left_out[2] = {};
      for (std::size_t side = 0; side < 2; ++side) {
        if (is_periodic_[axis] || random_.between(0, 4) > 0) continue;
        steps_.open_ends |= std::uint64_t{1} << (2 * axis + side);
        left_out[side] = (steps_.count - 1) * radii[axis];
      }
      const std::int64_t extent = random_.between(3, rank == 3 ? 14 : 40);
      shape_.push_back(left_out[0] + extent + left_out[1]);
      defined_.emplace_back(left_out[0], left_out[0] + extent);
    }
  }

  /// The points that have a value after the steps.
  template <reading Reads, std::size_t... Axes>
  auto run(std::index_sequence<Axes...> /*axes*/) {
    const rules wide = draw(0), narrow = draw(1), fixed = draw(0);
    indices pair_shape = wide.shape;
    const int members = steps_.open_ends != 0 || random_.between(0, 1) == 0 ? 0 : rank;
    pair_shape.insert(pair_shape.begin() + members, 2);
    array<word, rank + 1> pairs = seeded<word>(pair_shape, 1, 0, 99);
    array<std::uint64_t, rank> longs = seeded<std::uint64_t>(narrow.shape, 2, 0, 99);
    array<std::uint8_t, rank> room = seeded<std::uint8_t>(shape_, 3, 0, 99);
    const std::array<std::int64_t, sizeof...(Radii)> ways{
        (random_.between(0, int{Axes} + 1) == 0 ? -1 : 1)...};
    const auto bare = room(slice(_, _, ways[Axes])...);
    const array<word, rank> gain = seeded<word>(shape_, 4, 0, 99);
    const array<word, rank> padded = seeded<word>(fixed.shape, 5, 0, 99);
    const auto take_steps = [&](const auto&... read) {
      mixing function;
      detail::iterate_over(
          steps_, function, window<Radii...>(bundled<2>(pairs, members), wide.axes[Axes]...),
          window<(Radii - 1)...>(longs, narrow.axes[Axes]...), bare, step_number, read...);
    };
    if constexpr (Reads == reading::nothing) take_steps();
    if constexpr (Reads == reading::expression) take_steps(gain + roll(gain, 1, 0));
    if constexpr (Reads == reading::window)
      take_steps(window<Radii...>(padded, fixed.axes[Axes]...));
    if (steps_.open_ends == 0) return std::tuple{values(pairs), values(longs), values(bare)};
    return std::tuple{values(pairs(_, wide.inner[Axes]...)(_, defined_[Axes]...)),
                      values(longs(narrow.inner[Axes]...)(defined_[Axes]...)),
                      values(bare(defined_[Axes]...))};
  }

 private:
  /// The rules of one field, and where its computed points lie.
  struct rules {
    std::vector<boundary::sides<word, word>> axes;
    indices shape;
    std::vector<slice> inner;
  };

  /// For a window whose radii are `less` than the widest.
  rules draw(std::int64_t less) {
    rules result{{}, shape_, {}};
    for (std::size_t axis = 0; axis < rank; ++axis) {
      std::int64_t rims[2] = {};
      const auto end = [&](int side) -> boundary::rule<word> {
        if (is_periodic_[axis]) return boundary::wrap;
        const std::array others{boundary::edge, boundary::reflect, boundary::symmetric};
        const bool is_open = steps_.is_open(static_cast<int>(axis), side);
        const std::int64_t choice = is_open ? 4 : random_.between(0, 4);
        if (choice < 3) return others[static_cast<std::size_t>(choice)];
        if (choice == 3) return boundary::constant(static_cast<word>(random_.between(0, 99)));
        rims[side] = radii[axis] - less;
        return boundary::valid;
      };
      const auto low = end(0);
      result.axes.emplace_back(low, end(1));
      result.shape[axis] += rims[0] + rims[1];
      result.inner.emplace_back(rims[0], rims[0] + shape_[axis]);
    }
    return result;
  }

  scrambler random_;
  detail::step_span steps_;
  indices shape_;
  std::vector<bool> is_periodic_;
  std::vector<slice> defined_;
};

template <reading Reads, int... Radii>
void compare_plans(unsigned seeds) {
  const unsigned before = plans_drawn;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    const auto result_with = [&](planner* plan) {
      const planning scope(plan);
      return trial<Radii...>(seed).template run<Reads>(detail::indices_below<sizeof...(Radii)>{});
    };
    CHECK(result_with(any_plan) == result_with(no_plan));
  }
  CHECK(plans_drawn - before > seeds / 2);
}

TEST_CASE("any plan of tiles gives the bits of one step a pass") {
  compare_plans<reading::expression, 3>(100);
  compare_plans<reading::nothing, 2, 2>(150);
  compare_plans<reading::expression, 2, 2>(80);
  compare_plans<reading::window, 2, 2>(80);
  compare_plans<reading::window, 1, 2, 1>(60);
}

/// `clock` holds the count of steps so far, or -1 beyond the grid. It fails at step `last`.
struct ticking {
  std::int64_t last;
  int offset;

  int operator()(window_view<int, 1, 1> clock, std::int64_t step) const {
    for (int k = 0; k < 9; ++k) {
      const int seen = clock(k / 3 - 1, k % 3 - 1);
      if (seen != step && (seen != -1 || k == 4)) throw std::logic_error("a stale value");
    }
    if (step == last && offset == 0) throw std::runtime_error("the last step");
    return clock(step == last ? offset : 0, 0) + 1;
  }
};

TEST_CASE("tiles show the function no stale value, and pass its errors on") {
  const planning scope(any_plan);
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    const auto rule = [](unsigned choice) {
      return std::array<boundary::rule<int>, 3>{boundary::wrap, boundary::reflect,
                                                boundary::constant(-1)}[choice % 3];
    };
    const auto ticks = [&](ticking function) {
      auto clock = zeros<int>({31, 37});
      iterate(11, function, window<1>(clock, rule(seed), rule(seed / 3)), step_number);
      return values(clock);
    };
    CHECK(ticks({-1, 0}) == list<int>(std::size_t{31} * 37, 11));
    CHECK_THROWS_WITH_AS(ticks({seed % 11, 0}), "the last step", std::runtime_error);
    CHECK_THROWS_AS(ticks({seed % 11, 2}), index_error);
  }
}

TEST_CASE("without a window, the parts of a strided block take all their steps") {
  const auto function = [](word a, std::uint64_t b, word gain, std::int64_t step) {
    return outputs{a * gain + static_cast<word>(b), b * 3 + a + static_cast<word>(step)};
  };
  for (const indices& shape : {indices{3, 9001}, {7001, 5}, {2, 3, 40, 2, 50}}) {
    auto a = seeded<word>(shape, 1, 0, 99), expected_a = a;
    auto b = seeded<std::uint64_t>(shape, 2, 0, 99), expected_b = b;
    const auto gain = seeded<word>({shape.back()}, 3, 1, 99);
    iterate(9, function, a, flip(b), gain + 1U, step_number);
    for (std::int64_t step = 0; step < 9; ++step) {
      map(function, expected_a, flip(expected_b), gain + 1U, step,
          into(expected_a, flip(expected_b)));
    }
    CHECK(values(a) == values(expected_a));
    CHECK(values(b) == values(expected_b));
  }
}

steps_grid square(std::int64_t side, std::int64_t steps) {
  return {2, {side, 1, side}, {1, 0, 1}, {}, {}, steps, sizeof(double), 0, false};
}

TEST_CASE("the planner goes deep past the caches, and leaves small work to the plain loop") {
  for (const std::int64_t threads : {1, 6, 16}) {
    const steps_machine machine{1 << 20, 32 << 20, threads};
    CHECK(plan_tiles(square(4096, 100), machine).value_or(tile_plan{}).depth >= 8);
    CHECK_FALSE(plan_tiles(square(32, 100), machine).has_value());
    CHECK_FALSE(plan_tiles(square(200, 2), machine).has_value());
  }
}

TEST_CASE("a plan fits its grid, shares evenly, and bounds its memory and its repeated calls") {
  int planned = 0;
  for (unsigned seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    scrambler random(seed);
    steps_grid grid =
        square(1, seed % 9 == 0 ? detail::highest<std::int64_t> : random.between(1, 99));
    grid.rank = static_cast<int>(random.between(1, 3));
    grid.bytes = random.between(1, 100);
    grid.radius = {};
    std::size_t axis = 2;
    for (const std::int64_t extent : random.shape(grid.rank, 1LL << random.between(10, 34))) {
      grid.shape[axis] = extent;
      grid.radius[axis] = random.between(0, 4);
      grid.is_periodic[axis] = random.between(0, 1) == 0;
      axis = (axis + 1) % 3;
    }
    const steps_machine machine{1 << random.between(12, 21), 1 << 25, random.between(1, 24)};
    const std::optional<tile_plan> plan = plan_tiles(grid, machine);
    if (!plan) continue;
    ++planned;
    CHECK(plan->fits(grid));
    CHECK(plan->tile_count() % machine.threads == 0);
    CHECK(repeated_share(grid, *plan) < 0.05);
    CHECK(plan->tile_count() * plan->margin_points(grid) < grid.points(0).count());
    CHECK((plan->live_planes(grid) + plan->slack) * plan->read_extent(grid, 1) *
              plan->read_extent(grid, 2) * grid.bytes <=
          machine.shared_cache);
  }
  CHECK(planned > 125);
}

}  // namespace host_steps_tests
