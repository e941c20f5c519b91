// nonzero, selection and assignment by masks, and unique.
#include <cmath>
#include <complex>

#include "support/numpy.hpp"

namespace mask_tests {

using namespace testing;
using namespace weft;
using extents = list<std::int64_t>;

TEST_CASE("nonzero and flatnonzero agree with NumPy") {
  numpy_check numpy;
  for (const extents& shape : {extents{0}, {1}, {31}, {32}, {33}, {2, 0}, {5, 1, 7}, {300, 1001}}) {
    for (const int high : {0, 1, 50}) {
      const auto a = seeded<std::int32_t>(shape, 1, 0, high);
      numpy.let("a", a);
      numpy.expect("np.flatnonzero(a)", flatnonzero(a));
      const auto indices = nonzero(a);
      REQUIRE(indices.size() == shape.size());
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        numpy.expect("np.nonzero(a)[" + std::to_string(axis) + "]", indices[axis]);
      }
    }
  }
  CHECK(numpy.agrees());
}

TEST_CASE("nonzero binds to one name for each axis, of which there must be one") {
  const array_of<bool, 2> a{{false, true, true}, {true, false, false}};
  const auto [rows, columns] = nonzero(transpose(a));
  CHECK(values(rows) == extents{0, 1, 2});
  CHECK(values(columns) == extents{1, 0, 0});
  const auto [only] = nonzero(a(0, _));
  CHECK(values(only) == extents{1, 2});
  CHECK(values(flatnonzero(array_of<bool, 0>(true))) == extents{0});
  CHECK_THROWS_AS((void)nonzero(array_of<bool, 0>(true)), shape_error);
}

TEST_CASE("a mask of any leading axes selects and assigns as in NumPy") {
  numpy_check numpy;
  for (const extents& shape : {extents{}, {0}, {9}, {3, 0}, {4, 5, 3}, {300, 250}}) {
    const auto a = seeded<std::int32_t>(shape, 2);
    numpy.let("a", a);
    for (auto end = shape.begin();; ++end) {
      const auto mask = seeded<bool>(extents(shape.begin(), end), 3);
      numpy.let("m", mask);
      const auto picked = masked_select(a, mask);
      numpy.expect("a[m]", picked);
      const auto expect_assigned = [&](const std::string& name, const auto& x) {
        auto b = a;
        masked_assign(b, mask, x);
        numpy.expect("[b := a.copy(), b.__setitem__(m, " + name + ")][0]", b);
      };
      expect_assigned("77", 77);
      const extents picked_shape(picked.shape().begin(), picked.shape().end());
      for (const auto first : {picked_shape.begin(), picked_shape.begin() + 1}) {
        const auto x = seeded<std::int32_t>(extents(first, picked_shape.end()), 4, 100, 999);
        numpy.let("x", x);
        expect_assigned("x", x);
      }
      if (end == shape.end()) break;
    }
  }
  CHECK(numpy.agrees());
}

TEST_CASE("masks work on views, at static ranks, and where the source is the destination") {
  array_of<std::int32_t, 2> a{{1, 2, 3}, {4, 5, 6}};
  const array_of<bool, 1> ends{true, false, true};
  const auto picked = masked_select(transpose(a), ends);
  static_assert(static_rank_v<decltype(picked)> == 2);
  CHECK(values(picked) == list<std::int32_t>{1, 4, 3, 6});
  masked_assign(flip(transpose(a), 0), ends, a(_, slice(_, 2)));
  CHECK(values(a) == list<std::int32_t>{4, 2, 1, 5, 5, 2});
  copyto(a, flip(a), ends);
  CHECK(values(a) == list<std::int32_t>{2, 2, 5, 1, 5, 4});

  const array_of<std::complex<float>, 1> z{{1, 2}, {3, 4}, {5, 6}};
  CHECK(values(masked_select(z, ends)) == list<std::complex<float>>{{1, 2}, {5, 6}});
}

TEST_CASE("copyto leaves the other elements exactly as they were") {
  constexpr std::int64_t odd = (std::int64_t{1} << 60) + 1;
  array_of<std::int64_t, 1> a{odd, odd};
  copyto(a, array_of<std::uint64_t, 1>{7}, array_of<bool, 1>{false, true});
  CHECK(values(a) == extents{odd, 7});
}

TEST_CASE("a mask or values of the wrong shape are refused, and nothing is written") {
  array_of<std::int32_t, 1> a{1, 2, 3};
  const array_of<bool, 1> ends{true, false, true};
  CHECK_THROWS_WITH_AS(
      (void)masked_select(a, ends(slice(1, _))),
      "masked_select: a mask of shape (2,) does not match the leading axes of shape (3,)",
      shape_error);
  CHECK_THROWS_WITH_AS(masked_assign(a, ends, a),
                       "masked_assign: shape (3,) does not broadcast to the destination's (2,)",
                       shape_error);
  CHECK_THROWS_AS(masked_assign(a, ends, 1LL << 40), value_error);
  CHECK_THROWS_AS(copyto(a, 0, ends(slice(1, _))), shape_error);
  CHECK(values(a) == list<std::int32_t>{1, 2, 3});
}

TEST_CASE("unique and its kin agree with NumPy, on NaN too") {
  numpy_check numpy;
  const auto whole = [](const extents& shape, int most) {
    return to<space>(cast<float>(to<host>(seeded<std::int32_t>(shape, 5, -most, most))));
  };
  for (const auto& a : {whole({}, 3), whole({2, 0}, 3), whole({7, 9}, 3), whole({70'000}, 20'000),
                        array_of<float>{NAN, 0.F, 2, -NAN, -0.F, INFINITY, 2, NAN}}) {
    numpy.let("a", a);
    numpy.expect("np.unique(a)", unique(a));
    const auto [distinct, counts] = unique_counts(a);
    numpy.expect("np.unique_counts(a).values", distinct);
    numpy.expect("np.unique_counts(a).counts", counts);
    const auto found = unique_inverse(a);
    numpy.expect("np.unique_inverse(a).values", found.values);
    // Without return_index NumPy's sort is not stable, and the NaNs come in any order.
    numpy.expect("np.unique_all(a).inverse_indices", found.inverse_indices);
  }
  CHECK(numpy.agrees());
}

}  // namespace mask_tests
