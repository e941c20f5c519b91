// `scan` with a user's function, against plain loops.
#include <complex>
#include <cstdint>

#include "support/line_cases.hpp"

#ifdef __CUDACC__
#include "support/graph_nodes.hpp"
#endif

namespace recurrence_tests {

using namespace testing;
using namespace weft;
using std::int64_t;
using std::uint32_t;

/// Its result depends on every value before, and on their order.
struct hash {
  WEFT_HD uint32_t operator()(uint32_t carry, uint32_t x, uint32_t y) const {
    return carry * 31 + x + 7 * y;
  }
};

struct plus {
  template <class T>
  WEFT_HD T operator()(T carry, T x) const {
    return carry + x;
  }
};

list<uint32_t> drawn(scrambler& random, const indices& shape) {
  list<uint32_t> elements(static_cast<std::size_t>(product(shape)));
  for (uint32_t& each : elements) each = static_cast<uint32_t>(random.between(0, 1000));
  return elements;
}

TEST_CASE("scan agrees with a loop on any axis and layout, from one initial value a line") {
  scrambler random(1);
  for (const line_case& c : line_cases(random, 40)) {
    for (const bool scrambles : {false, true}) {
      CAPTURE(c.shape);
      CAPTURE(c.axis);
      indices without = c.shape;
      without.erase(without.begin() + static_cast<std::ptrdiff_t>(c.axis));
      const auto x = drawn(random, c.shape), first = drawn(random, without);
      // The second operand is an expression, and has one element on some axes.
      model y = positions(c.shape);
      for (int64_t& extent : y.shape) extent = random.between(0, 3) == 0 ? 1 : extent;
      const auto spread = tabulate(c.shape, [&](const indices& index) { return y.at(index); });
      const auto few = drawn(random, y.shape);
      list<uint32_t> expected(x.size());
      const uint32_t* start = first.data();
      for (const auto& line : c.lines()) {
        uint32_t carry = *start++;
        for (const std::size_t i : line) {
          expected[i] = carry =
              hash{}(carry, x[i], 3 * few[static_cast<std::size_t>(spread.elements[i])]);
        }
      }
      const laid_out<uint32_t> a(random, x, c.shape, scrambles), b(random, few, y.shape, scrambles),
          out(random, x, c.shape, scrambles);
      const auto initial = from_values(first, without);
      scan(hash{}, initial, c.axis, a.view, 3 * b.view, into(out.view));
      REQUIRE(values(out.view) == expected);
      scan(hash{}, expand_dims(initial, c.axis), c.axis, a.view, 3 * b.view, into(a.view));
      REQUIRE(values(a.view) == expected);
    }
  }
}

TEST_CASE("scan's carry has the function's type, and flipped operands run backwards") {
  const array_of<float> x = array_of<float, 2>{{1, 2, 3}, {4, 5, 6.5F}};
  static_assert(std::same_as<decltype(scan(plus{}, 0, -1, x)), array_of<float>>);
  CHECK(values(scan(plus{}, 0, -1, x)) == list<float>{1, 3, 6, 4, 9, 15.5});
  CHECK(values(scan(plus{}, 10, 0, x)) == list<float>{11, 12, 13, 15, 17, 19.5});
  auto out = zeros_like(x);
  scan(plus{}, 0, 1, flip(x, 1), into(flip(out, 1)));
  CHECK(values(out) == list<float>{6, 5, 3, 15.5, 11.5, 6.5});
}

TEST_CASE("a scan reads the old values of what it overwrites") {
  array_of<float> x{1, 2, 3, 4};
  scan(plus{}, 0, 0, flip(x, 0), into(x));
  CHECK(values(x) == list<float>{4, 7, 9, 10});
  auto wide = ones<float, space>(indices{3000, 40});
  scan(plus{}, wide(-1, _), 1, transpose(wide)(_, slice(1, _)),
       into(transpose(wide)(_, slice(_, -1))));
  CHECK(values(wide(2998, _)) == list<float>(40, 3000));
}

/// A point that turns by a complex factor, a sum of pairs, and a count.
struct several {
#ifdef __CUDACC__
  using complex = cuda::std::complex<float>;
#else
  using complex = std::complex<float>;
#endif
  using carry = outputs<complex, bundle<double, 2>, std::int8_t>;

  WEFT_HD carry operator()(carry before, complex turn, bundle<double, 2> pair, bool counts) const {
    const auto [z, total, count] = before;
    return {z * turn, total + pair, static_cast<std::int8_t>(count + (counts ? 1 : 0))};
  }
};

TEST_CASE("carries and operands may be bundles, and outputs of any types") {
  using complex = std::complex<float>;
  const auto pairs =
      from_values(list<double>{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, indices{2, 3, 2});
  const array_of<bool> counts{true, false, true};
  auto z = zeros<complex, space>(indices{2, 3});
  auto totals = zeros<double, space>(indices{2, 2, 3});
  auto count = zeros<int, space>(indices{2, 3});
  scan(several{}, outputs{complex(2), bundle{0.0, 100.0}, std::int8_t{5}}, 1, complex(0, 1),
       bundled<2>(pairs, -1), counts, into(z, bundled<2>(totals), count));
  CHECK(values(z) == list<complex>{{0, 2}, {-2, 0}, {0, -2}, {0, 2}, {-2, 0}, {0, -2}});
  CHECK(values(totals) == list<double>{1, 4, 9, 7, 16, 27, 102, 106, 112, 108, 118, 130});
  CHECK(values(count) == list<int>{6, 6, 7, 6, 6, 7});
  CHECK_THROWS_AS(
      scan(several{}, outputs{complex(2), bundle{0.0, 100.0}, std::int8_t{5}}, 1, complex(0, 1),
           bundled<2>(pairs, -1), counts, into(z, bundled<2>(totals), count(_, slice(1, _)))),
      shape_error);
}

struct fibonacci {
  WEFT_HD bundle<int, 2> operator()(bundle<int, 2> f) const { return {f[1], f[0] + f[1]}; }
};

TEST_CASE("a scan without operands takes its shape from the destination") {
  const array_of<int, 2> starts{{0, 2}, {1, 1}};
  auto out = zeros<int, space>(indices{2, 2, 5});
  scan(fibonacci{}, bundled<2>(starts), 1, into(bundled<2>(out)));
  CHECK(values(out(0, _)) == list<int>{1, 1, 2, 3, 5, 1, 3, 4, 7, 11});
}

struct rise {
  WEFT_HD uint32_t operator()(window_view<uint32_t, 0, 1> w) const { return w(0, 1) - w(0, -1); }
};

TEST_CASE("the operands of a scan may hold windows and lookups") {
  const array_of<uint32_t, 2> x{{1, 4, 9, 16}, {0, 10, 20, 30}};
  const auto run = [&](int last) {
    const array_of<int, 1> picks{3, 2, 1, last};
    return values(
        scan(hash{}, 0, 0, map(rise{}, window<0, 1>(x, boundary::edge)), take(x, picks, 1)));
  };
  CHECK(run(0) == list<uint32_t>{115, 71, 40, 14, 3785, 2361, 1330, 444});
  CHECK_THROWS_AS(run(4), index_error);
}

template <int Times>
auto summed(const array_of<uint32_t, 1>& x) {
  if constexpr (Times == 0) {
    return x + x;
  } else {
    return summed<Times - 1>(x) + summed<Times - 1>(x);
  }
}

TEST_CASE("a scan takes operands that together are too much for one kernel") {
  array_of<uint32_t, 1> x{1, 2};
  scan(hash{}, 0, 0, summed<5>(x), summed<5>(x), into(x));
  CHECK(values(x) == list<uint32_t>{512, 512 * 31 + 1024});
}

TEST_CASE("scan names a bad axis or shape, and gives nothing for empty lines") {
  array_of<float> x = array_of<float, 2>{{1, 2, 3}, {4, 5, 6}};
  CHECK_THROWS_WITH_AS((void)scan(plus{}, 0, 2, x), doctest::Contains("scan: axis 2"), index_error);
  CHECK_THROWS_AS((void)scan(plus{}, 0, 0, zeros<float, space>(indices{})), index_error);
  CHECK_THROWS_WITH_AS((void)scan(plus{}, x(0, _), 1, x),
                       "scan: the initial value, of shape (3,), does not broadcast to the lines "
                       "along axis 1 of shape (2, 3)",
                       shape_error);
  CHECK_THROWS_AS(scan(plus{}, 0, 0, x, into(x(_, slice(1, _)))), shape_error);
  CHECK(values(x) == list<float>{1, 2, 3, 4, 5, 6});
  for (const int axis : {0, 1}) {
    CHECK(scan(plus{}, 0, axis, zeros<float, space>(indices{4, 0})).shape() == shape_t<>{4, 0});
  }
}

TEST_CASE("a graph repeats a scan") {
  array_of<float> x{1, 0, 0};
  const graph step = capture<space>([&] { scan(plus{}, 0, 0, x, into(x)); });
  for (int i = 0; i < 3; ++i) step.launch();
  CHECK(values(x) == list<float>{1, 3, 6});
#ifdef __CUDACC__
  auto wide = ones<float, space>(indices{300, 700});
  const auto own = own_capture([&] { scan(plus{}, 0, 1, wide, into(wide)); });
  CHECK(nodes_of(own, cudaGraphNodeTypeKernel).size() == 1);
#endif
}

#ifdef __CUDACC__
struct wrapping_sum {
  WEFT_HD std::uint8_t operator()(std::uint8_t carry, std::uint8_t x) const {
    return static_cast<std::uint8_t>(carry + x);
  }
};

TEST_CASE("a scan covers more than 2^32 elements, and lines" * doctest::test_suite("huge")) {
  for (const indices& shape : {indices{66'001, 65'537}, indices{(int64_t{1} << 31) + 5, 2}}) {
    auto x = ones<std::uint8_t, space>(shape);
    scan(wrapping_sum{}, 0, 1, x, into(x));
    for (const int row : {0, -1}) CHECK(item(x(row, -1)) == shape[1] % 256);
  }
}
#endif

}  // namespace recurrence_tests
