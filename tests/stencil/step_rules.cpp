// What `iterate` promises beside its stencils: no window, graphs, operands that read the state,
// errors.
#include <complex>
#include <cstdint>
#include <limits>

#include "support/numpy.hpp"

namespace step_rules_tests {

using namespace testing;
using namespace weft;

struct fibonacci {
  WEFT_HD auto operator()(std::int64_t a, std::int64_t b) const { return outputs{b, a + b}; }
};

struct rotate {
  WEFT_HD auto operator()(bundle<int, 2> v, std::int8_t sum, int gain, std::int64_t step) const {
    return outputs{bundle{-v[1], v[0]}, sum + gain * step};
  }
};

struct spread {
  WEFT_HD int operator()(window_view<int, 1> w) const { return w(-1) + w(1); }
};

struct adding_around {
  WEFT_HD int operator()(window_view<int, 1> a, window_view<int, 1> b) const {
    return a(0) + b(-1) + b(1);
  }
};

struct adding {
  WEFT_HD int operator()(int a, int b) const { return a + b; }
};

TEST_CASE("without a window, each point takes its own steps") {
  array_of<std::int64_t> a = zeros<std::int64_t, space>({3, 1000});
  auto b = ones_like(a);
  iterate(90, fibonacci{}, a, b);
  CHECK(values(a) == list<std::int64_t>(3000, 2'880'067'194'370'816'120));

  auto x = full<std::int64_t, space>({}, 2);
  auto y = full<std::int64_t, space>({}, 1);
  iterate(std::uint8_t{5}, fibonacci{}, x, y);
  CHECK(item(x) == 11);
}

TEST_CASE("each step's result takes the type of its operand") {
  auto v = from_values(list<int>{1, 2, 3, 4, 5, 6}, shape_t<2>{3, 2});
  auto sums = zeros<std::int8_t, space>({3});
  iterate(21, rotate{}, bundled<2>(v, 1), sums, cast<int>(arange(3)), step_number);
  CHECK(values(v) == list<int>{-2, 1, -4, 3, -6, 5});
  CHECK(values(sums) == list<std::int8_t>{0, 210 - 256, 420 - 512});
}

struct turning {
  template <class Window>
  WEFT_HD auto operator()(Window z, bool flag) const {
    return outputs{z(-1) * typename Window::value_type{0, 1}, !flag};
  }
};

TEST_CASE("the state may be complex, or bool") {
  using complex = std::complex<double>;
  array_of<complex, 1> z = from_values(list<complex>{{1, 2}, {3, 4}, {5, 6}});
  auto flags = from_values(list<bool>{true, false, true});
  iterate(13, turning{}, window<1>(z, boundary::wrap), flags);
  CHECK(values(z) == list<complex>{{-6, 5}, {-2, 1}, {-4, 3}});
  CHECK(values(flags) == list<bool>{false, true, false});
}

TEST_CASE("the state stays in the caller's buffer, and its rim keeps its values") {
  auto u = from_values(list<int>{1, 0, 0, 0, 0, 0, 2});
  const auto middle = u(slice(2, 5));
  iterate(3, spread{}, window<1>(u, boundary::valid));
  CHECK(values(u) == list<int>{1, 2, 1, 3, 2, 4, 2});
  CHECK(values(middle) == list<int>{1, 3, 2});
}

TEST_CASE("an operand that reads the state sees each step's values") {
  auto u = from_values(list<int>{1, 0, 0, 0, 0});
  iterate(3, adding{}, u, roll(u, 1));
  CHECK(values(u) == list<int>{1, 3, 3, 1, 0});
  iterate(2, adding{}, u, u(slice(1, 2)));
  CHECK(values(u) == list<int>{10, 12, 12, 10, 9});
  u = from_values(list<int>{0, 0, 1, 0, 0});
  iterate(2, adding{}, u, map(spread{}, window<1>(u, boundary::constant(0))));
  CHECK(values(u) == list<int>{1, 2, 3, 2, 1});

  auto both = from_values(list<int>{1, 10, 2, 20});
  iterate(4, adding{}, both(slice(_, _, 2)), both(slice(1, _, 2)));
  CHECK(values(both) == list<int>{41, 10, 82, 20});
}

/// It cannot be assigned, like a lambda that captures.
struct scaling {
  const int factor;
  WEFT_HD int operator()(int x) const { return factor * x; }
};

TEST_CASE("a later operand may hold any functor, and fields may lie between each other") {
  auto u = from_values(list<int>{1, 2, 3});
  const auto c = from_values(list<int>{1, 0, 0});
  iterate(3, adding_around{}, window<1>(u, boundary::wrap),
          window<1>(map(scaling{5}, c), boundary::wrap));
  CHECK(values(u) == list<int>{1, 17, 18});

  auto a = ones<std::int64_t, space>({6000, 20});
  iterate(2, fibonacci{}, a(slice(0, 4000, 2), slice(10)), a(slice(0, 6000, 3), slice(10, 20)));
  CHECK(item(sum(a)) == 120'000 + 20'000 * (1 + 2));
}

TEST_CASE("steps can be captured, and each replay goes on from the last") {
  for (const int steps : {1, 7, 8}) {
    auto u = eval(seeded<int>({3000}, 1)(_));
    array_of<int, 1> replayed = u;
    array_of<int, 1> direct = u;
    const graph some =
        capture<space>([&] { iterate(steps, spread{}, window<1>(replayed, boundary::reflect)); });
    for (int replay = 0; replay < 3; ++replay) some.launch();
    for (int step = 0; step < 3 * steps; ++step) {
      direct = map(spread{}, window<1>(direct, boundary::reflect));
    }
    CHECK(values(replayed) == values(direct));
  }
}

TEST_CASE("bad input to iterate is refused, and the state is untouched") {
  auto a = from_values(list<std::int64_t>{1, 2, 3, 4});
  auto b = from_values(list<std::int64_t>{5, 6, 7});
  CHECK_THROWS_WITH_AS(iterate(-1, fibonacci{}, a(slice(1, _)), b),
                       doctest::Contains("iterate: the count of steps is -1"), value_error);
  CHECK_THROWS_AS(
      iterate(std::numeric_limits<std::uint64_t>::max(), fibonacci{}, a(slice(1, _)), b),
      value_error);
  CHECK_THROWS_WITH_AS(iterate(0, fibonacci{}, a(slice(1, _)), a(slice(_, -1))),
                       "iterate: two operands of the state overlap", value_error);
  CHECK_THROWS_WITH_AS(iterate(2, fibonacci{}, a(_), b(slice(1))),
                       doctest::Contains("has (4,) points to compute, but operand 1 has (1,)"),
                       shape_error);
  CHECK_THROWS_WITH_AS(iterate(2, fibonacci{}, a, b), doctest::Contains("iterate: shapes"),
                       shape_error);
  CHECK(values(a) == list<std::int64_t>{1, 2, 3, 4});
  CHECK(values(b) == list<std::int64_t>{5, 6, 7});

  auto u = from_values(list<int>{1, 2, 3});
  CHECK_THROWS_AS(iterate(2, adding{}, u(slice(_, 1)), u), shape_error);
  const auto outlived = window<1>(u, boundary::wrap);
  u = zeros<int, space>({4});
  CHECK_THROWS_WITH_AS(iterate(2, spread{}, outlived), doctest::Contains("has ended"), value_error);
}

}  // namespace step_rules_tests
