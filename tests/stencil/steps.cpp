// `iterate` against a loop of `map`, bit for bit, on seeded random shapes, rules, layouts and
// counts.
#include <array>
#include <cstdint>
#include <numeric>
#include <tuple>

#include "support/numpy.hpp"
#include "support/scrambler.hpp"
#include "support/stirred.hpp"

namespace steps_tests {

using namespace testing;
using namespace weft;
using word = std::uint32_t;

template <bool Box>
struct one_field {
  template <class Window>
  WEFT_HD auto operator()(Window u, word gain, std::int64_t step) const {
    const auto total = stirred<Box>(u);
    return (total ^ total >> 7) * gain + static_cast<word>(step);
  }
};

/// A window of pairs, a window of another radius and type, a bare field, and a read-only window.
struct many_fields {
  template <class Pairs, class Words, class Fixed>
  WEFT_HD auto operator()(Pairs p, Words w, std::uint8_t bare, Fixed fixed) const {
    const bundle<word, 2> pair = stirred<true>(p);
    const auto single = static_cast<word>(stirred<false>(w));
    return outputs{bundle{pair[1] + single, pair[0] + bare}, single + stirred<false>(fixed),
                   pair[0] >> 5};
  }
};

/// `clock` holds the count of steps so far, or -1 where it is not computed. Any other value, which
/// no step of the loop could see, raises an error.
struct checks_clock {
  WEFT_HD int operator()(window_view<int, 1, 1> clock, std::int64_t step) const {
    bool is_right = clock(0, 0) == step;
    for (int k = 0; k < 9; ++k) {
      const int seen = clock(k / 3 - 1, k % 3 - 1);
      is_right = is_right && (seen == step || seen == -1);
    }
    return 1 + (is_right ? clock(0, 0) : clock(2, 0));
  }
};

/// A random grid: the points that are computed, and whether each axis is periodic.
template <int Rank>
class grid {
 public:
  using ends = boundary::sides<word, word>;

  /// The rules of one field, and where its computed points lie.
  struct rules {
    std::vector<ends> axes;
    indices shape;
    std::vector<slice> inner;
  };

  /// Most grids have about `size` points. Some are tiny, or thin.
  grid(unsigned seed, std::int64_t size) : random_(seed), seed_(seed) {
    const auto side = std::lround(std::pow(static_cast<double>(size), 1.0 / Rank));
    for (int axis = 0; axis < Rank; ++axis) {
      shape_.push_back(random_.between(side * 2 / 3, side * 4 / 3));
      is_periodic_.push_back(random_.between(0, 2) == 0);
    }
    if (seed % 4 == 1) shape_ = random_.shape(Rank, 200);
    if (seed % 8 == 3) shape_[random_.axis_of(shape_)] = random_.between(0, 3);
  }

  const indices& shape() const { return shape_; }
  std::int64_t steps() {
    return random_.between(0, 3) == 0 ? random_.between(0, 3) : random_.between(4, 21);
  }

  /// Now and then an end strays from its axis, which then wraps only in part.
  template <int... Radii>
  rules draw(word fill = 0) {
    const int radii[] = {Radii...};
    rules result{{}, shape_, {}};
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      std::int64_t rims[2] = {};
      const auto end = [&](int side) -> boundary::rule<word> {
        if (is_periodic_[axis] != (random_.between(0, 40) == 0)) return boundary::wrap;
        const std::array others{boundary::edge, boundary::reflect, boundary::symmetric};
        const std::int64_t choice = random_.between(0, 4);
        if (choice < 3) return others[static_cast<std::size_t>(choice)];
        if (choice == 3) return boundary::constant(fill > 0 ? fill : ++seed_);
        rims[side] = radii[axis];
        return boundary::valid;
      };
      const auto low = end(0);
      result.axes.emplace_back(low, end(1));
      result.shape[axis] += rims[0] + rims[1];
      result.inner.emplace_back(rims[0], rims[0] + shape_[axis]);
    }
    return result;
  }

  /// Random values in `room`, and a view of `shape` there: in order, in a wider array, or anyhow.
  template <class T, int ViewRank = Rank>
  view<T, ViewRank, space> field(array_of<T>& room, const indices& shape) {
    const std::int64_t choice = product(shape) == 0 ? 0 : random_.between(0, 5);
    auto order = random_.order(shape.size());
    if (choice < 5) std::ranges::sort(order);
    indices larger(shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      larger[order[axis]] = choice < 3 ? shape[axis] : shape[axis] * random_.between(1, 2) + 1;
    }
    room = seeded<T>(larger, ++seed_, 0, 99);
    if (choice < 3) return room;
    auto part = transpose(room, order);
    // Each axis in turn is the first.
    std::iota(order.begin(), order.end(), 1);
    order.back() = 0;
    for (const std::int64_t extent : shape) {
      const std::int64_t step = part.shape(0) > 2 * extent ? 2 : 1;
      part.rebind(part(slice(1, 2 + (extent - 1) * step, step)));
      if (random_.between(0, 4) == 0) part.rebind(flip(part, 0));
      part.rebind(transpose(part, order));
    }
    return part;
  }

 private:
  scrambler random_;
  word seed_;
  indices shape_;
  std::vector<bool> is_periodic_;
};

template <int... Radii, class E, class Rules>
auto window_on(E&& e, const Rules& rules) {
  return [&]<std::size_t... Axes>(std::index_sequence<Axes...>) {
    return window<Radii...>(std::forward<E>(e), rules.axes[Axes]...);
  }(std::make_index_sequence<sizeof...(Radii)>{});
}

/// The computed points of `a`, past its `leading` axes.
template <class Array, class Rules>
auto inner_of(Array& a, const Rules& rules, auto... leading) {
  return [&]<std::size_t... Axes>(std::index_sequence<Axes...>) {
    return a(leading..., rules.inner[Axes]...);
  }(std::make_index_sequence<std::size_t{Array::static_rank} - sizeof...(leading)>{});
}

/// An array with a view of it, and what the whole array must hold in the end.
template <class T, int Rank>
struct tracked {
  template <int GridRank>
  tracked(grid<GridRank>& on, const indices& shape)
      : part(on.template field<T, Rank>(room, shape)), expected(part) {}

  /// The rest of the array must be as it was, too.
  bool agrees(const array_of<T>& before) {
    const auto whole = values(room);
    room = before;
    part = expected;
    return whole == values(room);
  }

  array_of<T> room = zeros<T, space>(indices{0});
  view<T, Rank, space> part;
  array_of<T, Rank> expected;
};

template <bool Box, class T, int... Radii>
void compare_one_field(unsigned seeds, std::int64_t size) {
  constexpr int rank = sizeof...(Radii);
  for (unsigned seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    grid<rank> on(seed, size);
    const auto rules = on.template draw<Radii...>();
    tracked<T, rank> u(on, rules.shape);
    indices gain_shape = on.shape();
    if (seed % 3 == 0) gain_shape[seed % gain_shape.size()] = 1;
    const array_of<word, rank> gain = seeded<word>(gain_shape, seed, 1, 99);
    const std::int64_t steps = on.steps();
    const auto before = u.room;
    iterate(steps, one_field<Box>{}, window_on<Radii...>(u.part, rules), gain, step_number);
    for (std::int64_t step = 0; step < steps; ++step) {
      map(one_field<Box>{}, window_on<Radii...>(u.expected, rules), gain, step,
          into(inner_of(u.expected, rules)));
    }
    CHECK(u.agrees(before));
  }
}

template <int... Radii>
void compare_many_fields(unsigned seeds, std::int64_t size) {
  constexpr int rank = sizeof...(Radii);
  for (unsigned seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    grid<rank> on(seed, size);
    const auto pair_rules = on.template draw<Radii...>();
    const auto word_rules = on.template draw<(Radii - 1)...>();
    const auto fixed_rules = on.template draw<Radii...>();
    indices pair_shape = pair_rules.shape;
    pair_shape.insert(pair_shape.begin(), 2);
    tracked<word, rank + 1> p(on, pair_shape);
    tracked<word, rank> w(on, word_rules.shape);
    tracked<std::uint8_t, rank> bare(on, on.shape());
    const array_of<word, rank> fixed = seeded<word>(fixed_rules.shape, seed, 0, 99);
    const std::int64_t steps = on.steps();
    const std::tuple before{p.room, w.room, bare.room};
    iterate(steps, many_fields{}, window_on<Radii...>(bundled<2>(p.part), pair_rules),
            window_on<(Radii - 1)...>(w.part, word_rules), bare.part,
            window_on<Radii...>(fixed, fixed_rules));
    for (std::int64_t step = 0; step < steps; ++step) {
      map(many_fields{}, window_on<Radii...>(bundled<2>(p.expected), pair_rules),
          window_on<(Radii - 1)...>(w.expected, word_rules), bare.expected,
          window_on<Radii...>(fixed, fixed_rules),
          into(bundled<2>(inner_of(p.expected, pair_rules, _)), inner_of(w.expected, word_rules),
               bare.expected));
    }
    CHECK(p.agrees(std::get<0>(before)));
    CHECK(w.agrees(std::get<1>(before)));
    CHECK(bare.agrees(std::get<2>(before)));
  }
}

/// Past the caches, where both spaces stream through the grid.
constexpr std::int64_t large = 1 << 21;

/// The host needs few of those, since host_steps.cpp tries its tiles on small grids.
constexpr unsigned on_large(unsigned seeds) { return on_device ? seeds : 1; }

TEST_CASE("steps of one field are those of the loop, on small grids") {
  compare_one_field<true, word, 2>(32, 5000);
  compare_one_field<true, std::uint64_t, 1, 1>(48, 9000);
  compare_one_field<false, word, 2, 1>(32, 9000);
  compare_one_field<true, word, 1, 1, 1>(8, 30'000);
  compare_one_field<false, word, 1, 0, 0, 1>(8, 2000);
}

TEST_CASE("steps of one field are those of the loop, on large grids") {
  compare_one_field<true, word, 2>(on_large(3), large);
  compare_one_field<true, std::uint64_t, 1, 1>(on_large(5), large);
  compare_one_field<false, word, 2, 1>(on_large(3), large);
  compare_one_field<true, word, 1, 1, 1>(on_large(8), 2 * large);
}

TEST_CASE("steps of bundles, unlike windows and bare fields are those of the loop") {
  compare_many_fields<1, 2>(32, 9000);
  compare_many_fields<1, 2>(on_large(3), large);
}

TEST_CASE("the function sees only values that the loop would give it") {
  for (unsigned seed = 0; seed < 18; ++seed) {
    CAPTURE(seed);
    grid<2> on(seed, seed % 6 == 0 && seed / 6 < on_large(3) ? large : 9000);
    const auto rules = on.draw<1, 1>(1);
    array_of<int, 2> clock = full<int, space>(rules.shape, -1);
    inner_of(clock, rules) = 0;
    const auto ends = [&](std::size_t axis) {
      const auto signed_rule = [](boundary::rule<word> rule) {
        return boundary::rule<int>(rule.kind, -1);
      };
      return boundary::sides(signed_rule(rules.axes[axis].low), signed_rule(rules.axes[axis].high));
    };
    const std::int64_t steps = on.steps();
    iterate(steps, checks_clock{}, window<1>(clock, ends(0), ends(1)), step_number);
    CHECK(std::ranges::count(values(clock), steps) == product(on.shape()));
  }
}

#ifdef __CUDACC__
/// Moves each value one point up and to the left, and counts its calls at zeros.
struct shifting {
  view<std::int64_t, 0, device> calls;

  template <class Window>
  __device__ typename Window::value_type operator()(Window w) const {
    if (w(0, 0) == 0) atomic_add(calls.element(), 1);
    return w(1, 1);
  }
};

TEST_CASE("the GPU takes both sizes of grid in tiles, which overlap") {
  for (const std::int64_t side : {95, 6000}) {
    auto calls = zeros<std::int64_t, device>({});
    auto u = ones<std::uint8_t, device>({side, side});
    u(0) = 0;
    iterate(16, shifting{calls}, window<1>(u, boundary::wrap));
    CHECK(item(calls) > 16 * side);
  }
}

TEST_CASE("steps cover more than 2^32 elements, with one more copy" * doctest::test_suite("huge")) {
  constexpr std::int64_t rows = 66'001;
  constexpr std::int64_t columns = 65'537;
  const auto at = [&](int by) {
    return cast<std::uint8_t>(floor_mod(arange(rows)(_, newaxis) + by, rows) * 7 % 101 +
                              floor_mod(arange(columns) + by, columns) % 151 + 1);
  };
  auto calls = zeros<std::int64_t, device>({});
  auto u = empty<std::uint8_t, device>({rows, columns});
  u = at(0);
  trim_pool();
  iterate(13, shifting{calls}, window<1>(u, boundary::wrap));
  CHECK(pool_statistics().peak_in_use - pool_statistics().in_use < rows * (columns + 100));
  CHECK(item(count_nonzero(u != at(13))) == 0);

  // A strip of it is a small grid whose offsets pass 32 bits.
  const auto strip = u(_, slice(64));
  const auto expected = eval(roll(roll(strip, -100, 0), -100, 1));
  iterate(100, shifting{calls}, window<1>(strip, boundary::wrap));
  CHECK(array_equal(strip, expected));
}

TEST_CASE("steps that find no memory leave the state" * doctest::test_suite("huge")) {
  auto calls = zeros<std::int64_t, device>({});
  auto start = zeros<std::uint8_t, device>({1000});
  // Only the start of this state exists, so any step at all would fail the next wait.
  const auto u = wrap<device>(start.data(), {1 << 20, 1 << 20});
  CHECK_THROWS_AS(iterate(13, shifting{calls}, window<1>(u, boundary::wrap)), memory_error);
  CHECK(item(calls) == 0);
}
#endif

}  // namespace steps_tests
