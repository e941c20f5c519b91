// Point functions with several results, and bundles as values, operands and destinations.
#include "support/against_model.hpp"

namespace results_tests {

using namespace testing;
using namespace weft;

TEST_CASE("bundles add, subtract and scale, and integers wrap") {
  bundle<double, 3> a{1, 2, 3};
  a += 2 * a - bundle{1.0, 1.0, 1.0};
  a /= 2;
  const auto [x, y, z] = -a;
  CHECK(list<double>{x, y, z} == list<double>{-1, -2.5, -4});
  const bundle<int, 2> large{std::numeric_limits<int>::max(), 1};
  CHECK((large + large)[0] == -2);
  CHECK((bundle{std::complex<float>{1, 2}} * 2.0)[0] == std::complex<float>{2, 4});
}

struct mix {
  WEFT_HD auto operator()(int a, bundle<int, 2> b, std::int8_t c) const {
    return outputs{a + b[0], bundle<int, 2>{b[1] * c, a - b[0]}, a > b[1]};
  }
};

TEST_CASE("several results go to destinations of any types and strides") {
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    scrambler random(seed);
    const indices shape = random.shape(random.between(1, 5), seed % 10 == 0 ? 900'000 : 3000);
    const auto order = random.order(shape.size());
    const auto axis = static_cast<std::int64_t>(random.axis_of(shape) + seed % 2);
    indices with_members = shape;
    with_members.insert(with_members.begin() + axis, 2);
    indices turned(shape.size());
    for (std::size_t k = 0; k < shape.size(); ++k) turned[order[k]] = shape[k];
    const auto stored = array_from<int>(positions(seed % 4 == 0 ? shape : turned));
    const auto a = seed % 4 == 0 ? view(stored) : transpose(stored, order);
    const auto b = array_from<int>(positions(with_members));
    const auto member = [&](const auto& whole, int k) {
      return eval(take(whole, full<int, space>({}, k), axis));
    };
    auto first = zeros<double, space>(shape);
    auto second = zeros<std::int64_t, space>(with_members);
    auto third = zeros<bool, space>(turned);
    map(mix{}, a, bundled<2>(b, axis), std::int8_t{3},
        into(first, bundled<2>(second, axis), transpose(third, order)));
    REQUIRE(item(all(first == a + member(b, 0))));
    REQUIRE(item(all(member(second, 0) == member(b, 1) * 3)));
    REQUIRE(item(all(member(second, 1) == a - member(b, 0))));
    REQUIRE(item(all(transpose(third, order) == (a > member(b, 1)))));
  }
}

struct rotate {
  WEFT_HD auto operator()(int a, int b) const { return outputs{b, a + b}; }
};

struct doubled {
  template <class T>
  WEFT_HD auto operator()(T x) const {
    return x + x;
  }
};

TEST_CASE("every result is computed from the old values") {
  auto a = from_values(list<int>{1, 2, 3});
  auto b = from_values(list<int>{10, 20, 30});
  map(rotate{}, a, b, into(a, b));
  CHECK(values(a) == list<int>{10, 20, 30});
  CHECK(values(b) == list<int>{11, 22, 33});
  map(rotate{}, flip(a, 0), b(slice(1)), into(a, b));
  CHECK(values(a) == list<int>{11, 11, 11});
  CHECK(values(b) == list<int>{41, 31, 21});

  auto c = zeros_like(a);
  auto total = zeros<int, space>({});
  fuse(store(into(a, b), map(rotate{}, a, b)), store(c, a - b), store_sum(total, b));
  CHECK(values(a) == list<int>{41, 31, 21});
  CHECK(values(b) == list<int>{52, 42, 32});
  CHECK(values(c) == list<int>{-30, -20, -10});
  CHECK(item(total) == 93);
  fuse(store(c, b), store(into(b, a), map(rotate{}, c, a)));
  CHECK(values(a) == list<int>{11, 11, 11});
  CHECK(values(b) == list<int>{41, 31, 21});
  CHECK(values(c) == list<int>{52, 42, 32});
}

TEST_CASE("a bundle passes from one map to the next, complex too, and is replayed") {
  using complex = std::complex<float>;
  auto z = from_values(list<complex>{{1, 2}, {3, 4}, {5, 6}, {7, 8}}, shape_t<2>{2, 2});
  const graph step = capture<space>(
      [&] { map(doubled{}, map(doubled{}, bundled<2>(z)), into(bundled<2>(z, 1))); });
  step.launch();
  CHECK(values(z) == list<complex>{{4, 8}, {20, 24}, {12, 16}, {28, 32}});
  step.launch();
  CHECK(values(z) == list<complex>{{16, 32}, {48, 64}, {80, 96}, {112, 128}});
}

TEST_CASE("one bundle serves every point") {
  auto a = zeros<double, space>({2, 3});
  map(doubled{}, bundle{1, 2}, into(bundled<2>(a)));
  CHECK(values(a) == list<double>{2, 2, 2, 4, 4, 4});
  fuse(store(bundled<3>(a, 1), bundle{7, 8, 9}));
  CHECK(values(a) == list<double>{7, 8, 9, 7, 8, 9});
}

TEST_CASE("destinations that do not fit are refused before anything is written") {
  auto a = from_values(list<int>{1, 2, 3});
  auto shorter = zeros<int, space>(2);
  auto rows = zeros<int, space>({2, 3});
  CHECK_THROWS_WITH_AS(map(rotate{}, a, 5, into(a, shorter)),
                       "map: one pass cannot cover both shape (3,) and shape (2,)", shape_error);
  CHECK_THROWS_WITH_AS(map(rotate{}, a, 5, into(a, flip(a, 0))), "map: two destinations overlap",
                       value_error);
  CHECK_THROWS_WITH_AS(map(rotate{}, shorter, 5, into(a, rows(0))),
                       "map: shape (2,) does not broadcast to the destination's (3,)", shape_error);
  CHECK_THROWS_WITH_AS(static_cast<void>(bundled<3>(rows)),
                       "bundled: axis 0 of shape (2, 3) does not have 3 elements", shape_error);
  CHECK_THROWS_AS(static_cast<void>(bundled<3>(rows, 2)), index_error);
  CHECK(values(a) == list<int>{1, 2, 3});
  map(rotate{}, a(slice(0)), 5, into(shorter(slice(0)), rows(0, slice(0))));
  map(rotate{}, 4, 5, into(a, rows(1)));
  CHECK(values(a) == list<int>{5, 5, 5});
  CHECK(values(rows) == list<int>{0, 0, 0, 9, 9, 9});
}

TEST_CASE("a long contiguous assignment is right in place, at any alignment") {
  constexpr std::int64_t count = (1 << 22) + 77;
  array_of<int, 1> a = arange<int>(count + 1);
  array_of<std::int8_t, 1> b = cast<std::int8_t>(a % 5);
  a(slice(1, _)) += b(slice(-1));
  const list<int> found = values(a);
  std::int64_t wrong = 0;
  for (int i = 1; i <= count; ++i)
    wrong += int{found[static_cast<std::size_t>(i)] != i + (i - 1) % 5};
  CHECK(wrong == 0);
  CHECK(found[0] == 0);
}

}  // namespace results_tests
