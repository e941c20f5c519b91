// std::vector and std::span share their elements with views.
#include <array>
#include <complex>
#include <span>
#include <vector>

#include <weft/interop/span.hpp>
#include <weft/interop/vector.hpp>

#include "support/scrambler.hpp"

namespace containers {

using namespace testing;
using namespace weft;

TEST_CASE("a vector is read and written where it lies") {
  std::vector<double> x{1, 2, 3, 4, 5, 6};
  const std::vector<double> y{10, 20, 30};
  static_assert(std::same_as<decltype(wrap(x)), view<double, 1>>);
  static_assert(std::same_as<decltype(wrap(y)), view<const double, 1>>);
  static_assert(std::same_as<decltype(wrap(x, std::vector{2, 3})), view<double, dyn>>);
  CHECK(wrap(x).data() == x.data());
  wrap(x, {2, 3}) += wrap(y);
  CHECK(x == list<double>{11, 22, 33, 14, 25, 36});

  std::vector<std::complex<float>> none;
  CHECK(wrap(none).shape() == indices{0});
  CHECK(wrap(none, {3, 0}).shape() == indices{3, 0});
}

TEST_CASE("a shape must use all of a vector") {
  std::vector<int> x(6);
  CHECK_THROWS_WITH_AS((void)wrap(x, {2, 4}), "wrap: 6 elements do not have shape (2, 4)",
                       shape_error);
  CHECK_THROWS_AS((void)wrap(x, 5), shape_error);
  CHECK_THROWS_AS((void)wrap(x, {}), shape_error);
  CHECK_THROWS_WITH_AS((void)wrap(x, {-2, -3}), "wrap: shape (-2, -3) has a negative extent",
                       shape_error);
}

TEST_CASE("a span may be a temporary, and keeps the constness of its elements") {
  std::array x{1, 2, 3, 4};
  wrap(std::span(x).subspan(1, 2)) = 0;
  CHECK(x == std::array{1, 0, 0, 4});
  const std::span<int, 4> fixed(x);
  wrap(fixed, {2, 2})(1, 0) = 7;
  CHECK(x[2] == 7);
  static_assert(std::same_as<decltype(wrap(std::span<const int>(x))), view<const int, 1>>);
}

TEST_CASE("as_span takes exactly the views whose elements are adjacent and in order") {
  int taken = 0;
  int refused = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    scrambler random(seed);
    model m = positions(random.shape(random.between(1, 4), 60));
    array<std::int64_t> a = from_values(m.elements, m.shape);
    view<std::int64_t> v = a;
    random.scramble(v, m);
    const auto is_gap = [](std::int64_t before, std::int64_t next) { return next != before + 1; };
    if (std::ranges::adjacent_find(m.elements, is_gap) == m.elements.end()) {
      CHECK(std::ranges::equal(as_span(v), m.elements));
      CHECK(as_span(v).data() == v.data());
      ++taken;
    } else {
      CHECK_THROWS_AS((void)as_span(v), shape_error);
      ++refused;
    }
  }
  CHECK(std::min(taken, refused) > 30);

  const array<int, 2> a{{1, 2}, {3, 4}};
  static_assert(std::same_as<decltype(as_span(a)), std::span<const int>>);
  CHECK_THROWS_WITH((void)as_span(a(_, 0)),
                    "as_span: shape (2,) with strides (2,) is not row-major without gaps");
}

}  // namespace containers
