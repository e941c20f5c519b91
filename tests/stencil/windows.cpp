// Windows against `numpy.pad`: every rule, on any layout, and inside every other operation.
#include <array>
#include <string>

#include "support/numpy.hpp"
#include "support/scrambler.hpp"

namespace windows_tests {

using namespace testing;
using namespace weft;

/// Adds up the window, each value times one more than its row-major position there.
template <int... Radii>
struct weigh {
  static constexpr int count = (... * (2 * Radii + 1));

  template <std::size_t... Axes>
  static WEFT_HD int value_at(window_view<int, Radii...> w, int position,
                              std::index_sequence<Axes...>) {
    int below = count;
    const int offsets[] = {position / (below /= 2 * Radii + 1) % (2 * Radii + 1) - Radii...};
    return w(offsets[Axes]...);
  }

  WEFT_HD int operator()(window_view<int, Radii...> w) const {
    int total = 0;
    for (int k = 0; k < count; ++k) {
      total += (k + 1) * value_at(w, k, std::make_index_sequence<sizeof...(Radii)>{});
    }
    return total;
  }
};

/// Random rules, and the same for NumPy.
template <int... Radii>
struct trial {
  static constexpr std::size_t rank = sizeof...(Radii);
  using ends = boundary::sides<int, int>;

  std::vector<ends> rules;
  std::string python;

  trial(scrambler& random, bool may_be_valid) {
    const auto draw = [&]() -> boundary::rule<int> {
      const std::array<boundary::rule<>, 5> all{boundary::wrap, boundary::edge, boundary::reflect,
                                                boundary::symmetric, boundary::valid};
      const std::array names{"'wrap',", "'edge',", "'reflect',", "'symmetric',", "'valid',"};
      const std::int64_t choice = random.between(-2, may_be_valid ? 4 : 3);
      if (choice >= 0) {
        python += names[static_cast<std::size_t>(choice)];
        return all[static_cast<std::size_t>(choice)];
      }
      const auto fill = static_cast<int>(random.between(-99, 99));
      python += std::to_string(fill) + ",";
      return boundary::constant(fill);
    };
    for (std::size_t axis = 0; axis < rank; ++axis) {
      python += "[";
      const auto low = draw();
      rules.emplace_back(low, draw());
      python += "],";
    }
  }

  template <class E>
  auto of(const E& e) const {
    return [&]<std::size_t... Axes>(std::index_sequence<Axes...>) {
      return map(weigh<Radii...>{}, window<Radii...>(e, rules[Axes]...));
    }(std::make_index_sequence<rank>{});
  }

  std::string in_numpy(const std::string& operand) const {
    const std::string box = python_tuple(std::array{2 * Radii + 1 ...});
    return "np.tensordot(windows(" + operand + "," + python_tuple(std::array{Radii...}) + ",[" +
           python + "]), np.arange(1," + std::to_string(weigh<Radii...>::count + 1) +
           ",dtype='int32').reshape(" + box + ")," + std::to_string(rank) + ")";
  }
};

/// A view of `shape` in `room`, which this makes: in order, or with any order and steps.
template <int Rank>
view<int, Rank, space> view_in(array_of<int>& room, scrambler& random, const indices& shape,
                               unsigned seed) {
  if (random.between(0, 1) == 0 || product(shape) == 0) {
    room = seeded<int>(shape, seed);
    return room;
  }
  const auto order = random.order(shape.size());
  indices larger(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    larger[order[axis]] = shape[axis] * random.between(1, 2) + random.between(0, 1);
  }
  room = seeded<int>(larger, seed);
  model places = permuted(positions(larger), order);
  auto part = transpose(room, order);
  random.carve(part, places, shape);
  return part;
}

template <int... Radii>
void compare_with_pad(std::int64_t size) {
  constexpr int rank = sizeof...(Radii);
  numpy_check numpy;
  for (unsigned seed = 0; seed < 60; ++seed) {
    scrambler random(seed);
    indices shape = random.shape(rank, seed % 2 == 0 ? size : 60);
    if (seed % 3 == 0) shape[random.axis_of(shape)] = random.between(0, 3);
    array_of<int> from = zeros<int, space>(indices{0});
    array_of<int> to = from;
    const auto a = view_in<rank>(from, random, shape, seed);
    const trial<Radii...> each(random, true);
    const auto e = each.of(a);
    const auto out = view_in<rank>(to, random, indices(e.shape().begin(), e.shape().end()), seed);
    assign(out, e);
    numpy.let("a", a);
    numpy.expect(each.in_numpy("a"), out);
  }
  CHECK(numpy.agrees());
}

TEST_CASE("a window sees what numpy.pad gives, for any rules, extents and strides") {
  compare_with_pad<5>(3000);
  compare_with_pad<1, 3>(4000);
  compare_with_pad<2, 0, 1>(4000);
  compare_with_pad<1, 1, 0, 1>(3000);
  compare_with_pad<0, 1, 0, 0, 1>(1000);
}

TEST_CASE("a window may be larger than the room on the stack") {
  numpy_check numpy;
  scrambler random(1);
  const array_of<int, 2> a = seeded<int>({3, 4}, 1, -1, 1);
  const trial<max_radius, 40> each(random, false);
  numpy.let("a", a);
  numpy.expect(each.in_numpy("a"), each.of(a));
  CHECK(numpy.agrees());
}

TEST_CASE("a window takes any expression, and its map is one") {
  numpy_check numpy;
  for (unsigned seed = 0; seed < 8; ++seed) {
    scrambler random(seed);
    const std::int64_t n = random.between(3, 40);
    const array_of<int, 2> a = seeded<int>({n, 2 * n}, seed);
    const array_of<int, 1> row = seeded<int>({2 * n}, seed + 9);
    const trial<1, 1> each(random, false);
    const auto e = each.of(a);
    const std::string code = each.in_numpy("a");
    numpy.let("a", a);
    numpy.let("row", row);
    numpy.let("e", e);
    numpy.expect(code, e);
    numpy.expect(each.in_numpy("np.roll(a, 2, 1) * row"), each.of(roll(a, 2, 1) * row));
    numpy.expect(each.in_numpy("e % 7"), each.of(floor_mod(e, 7)));
    numpy.expect("e[::-2, 1::3].T", transpose(e(slice(_, _, -2), slice(1, _, 3))));
    numpy.expect("e[1] + e", e(1) + e);
    numpy.expect("np.diagonal(e, 1)", diagonal(e, 1));
    numpy.expect("np.roll(e, 3, 1)", roll(e, 3, 1));
    numpy.expect("e.reshape(-1, 2)", reshape(e, {n * n, 2}));
    numpy.expect("e.take(row % 3, 1)", take(e, floor_mod(row, 3), 1));
    numpy.expect("e.sum(0)", sum(e, 0));
    numpy.expect("e.sum()", sum(e));
    numpy.expect("e.argmax()", argmax(e));
    numpy.expect("e.cumsum(1)", cumsum(e, 1));
    numpy.expect("e[2, 1]", full<int, space>({}, item(e(2, 1))));
  }
  CHECK(numpy.agrees());
}

struct shifted {
  int by;
  template <class W>
  WEFT_HD auto operator()(W w) const {
    return w(by);
  }
};

TEST_CASE("a window of bundles takes a constant for each member, along either axis") {
  const auto a = from_values(list<int>{1, 2, 3, 4, 5, 6}, shape_t<2>{2, 3});
  const auto turned = eval(transpose(a));
  auto out = zeros_like(a);
  const auto rule = boundary::sides(boundary::constant(bundle{7, 8}), boundary::constant(9));
  map(shifted{-1}, window<1>(bundled<2>(a), rule), into(bundled<2>(out)));
  CHECK(values(out) == list<int>{7, 1, 2, 8, 4, 5});
  map(shifted{1}, window<1>(bundled<2>(turned, -1), rule), into(bundled<2>(out)));
  CHECK(values(out) == list<int>{2, 3, 9, 5, 6, 9});
  map(shifted{1}, window<1>(bundled<2>(a * 10), boundary::wrap), into(bundled<2>(out)));
  CHECK(values(out) == list<int>{20, 30, 10, 50, 60, 40});
}

TEST_CASE("a window may overlap its destination, and holds complex numbers") {
  using complex = std::complex<double>;
  auto z = from_values(list<complex>{{1, 2}, {3, 4}, {5, 6}});
  z = map(shifted{-1}, window<1>(z, boundary::constant(complex{7, 8})));
  CHECK(values(z) == list<complex>{{7, 8}, {1, 2}, {3, 4}});
  map(shifted{1}, window<1>(z, boundary::wrap), into(z));
  CHECK(values(z) == list<complex>{{1, 2}, {3, 4}, {7, 8}});
}

TEST_CASE("a window keeps a temporary array alive") {
  const auto make = [] {
    const auto local = from_values(list<int>{1, 2, 3});
    return map(shifted{1}, window<1>(local, boundary::edge)) +
           map(shifted{-1}, window<1>(from_values(list<int>{10, 20, 30}), boundary::edge));
  };
  CHECK(values(make()) == list<int>{12, 13, 23});
}

TEST_CASE("an offset beyond the radius is an error") {
  const auto a = from_values(list<int>{1, 2, 3, 4, 5, 6});
  CHECK_THROWS_WITH_AS(values(map(shifted{2}, window<1>(a, boundary::wrap))),
                       "window: offset 2 is beyond the radius 1", index_error);
  CHECK_THROWS_WITH_AS(values(sum(map(shifted{-1'000'000'000}, window<1>(a, boundary::valid)))),
                       "window: offset -1000000000 is beyond the radius 1", index_error);
  CHECK(values(map(shifted{1}, window<1>(a, boundary::valid))) == list<int>{3, 4, 5, 6});
  const boundary::rule<double> widened = boundary::constant(7);
  CHECK(item(map(shifted{1}, window<1>(cast<double>(a), widened))(5)) == 7);
  const auto bytes = zeros<std::int8_t, space>(3);
  CHECK_THROWS_AS(static_cast<void>(window<1>(bytes, boundary::constant(300))), value_error);
}

}  // namespace windows_tests
