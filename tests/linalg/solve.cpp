// solve, solve_triangular and inv.
#include <cmath>
#include <complex>
#include <cstdint>
#include <utility>

#include <weft/linalg/solve.hpp>

#include "linalg/matrices.hpp"
#include "support/numpy.hpp"

namespace solving {

using namespace testing;
using namespace weft;

using matrix = array_of<double>;

matrix filled(const list<double>& elements, const extents& shape) {
  return from_values(elements, shape);
}

/// The residual of `a x = b`, over the size of the terms in it.
double backward_error(const plain_matrices& a, const plain_matrices& x, const plain_matrices& b) {
  return largest(a * x + -1 * b) / largest(a) / largest(x) / static_cast<double>(a.rows());
}

template <class T>
void check_solves(const plain_matrices& exact, std::int64_t sides, double scale_of_sides = 1) {
  const auto a = stored<T>(exact);
  const auto b =
      stored<T>(scale_of_sides * random_matrices<T>(exact.shape_with(exact.rows(), sides), 7));
  const plain_matrices before = plain(a);
  CHECK(backward_error(before, plain(solve(a, b)), plain(b)) < 4 * epsilon<T>);
  CHECK(plain(a).elements == before.elements);
}

TEST_CASE_TEMPLATE("systems and inverses have small residuals", T, float, double,
                   std::complex<float>, std::complex<double>) {
  for (const extents& shape :
       list<extents>{{1, 1}, {2, 2}, {9, 9}, {37, 37}, {2, 3, 5, 5}, {40, 17, 17}}) {
    CAPTURE(shape);
    const plain_matrices a = random_matrices<T>(shape, 1);
    for (const std::int64_t sides : {1, 6}) check_solves<T>(a, sides);
    CHECK(backward_error(a, plain(inv(stored<T>(a))), identities(shape)) < 4 * epsilon<T>);
  }
  for (const std::int64_t sides : {1, 2})
    check_solves<T>(random_matrices<T>({2, 190, 190}, 2), sides);

  const bool is_single = epsilon<T> > epsilon<double>;
  check_solves<T>(graded_matrices<T>({3, 20, 20}, is_single ? 1e-5 : 1e-12, 3), 2);
  const double huge = is_single ? 1e30 : 1e200;
  for (const double scale : {huge, 1 / huge}) {
    for (const extents& shape : list<extents>{{20, 20}, {6, 20, 20}}) {
      CAPTURE(scale);
      CAPTURE(shape);
      for (const std::int64_t sides : {1, 3})
        check_solves<T>(scale * random_matrices<T>(shape, 4), sides, scale);
    }
  }
}

TEST_CASE_TEMPLATE("a triangular solve reads only its triangle, however that is stored", T, float,
                   double, std::complex<float>, std::complex<double>) {
  for (const extents& shape : list<extents>{{1, 1}, {19, 19}, {7, 6, 6}}) {
    for (unsigned choice = 0; choice < 16; ++choice) {
      CAPTURE(shape);
      CAPTURE(choice);
      const bool is_lower = (choice & 1) != 0;
      const bool is_unit = (choice & 2) != 0;
      const bool is_turned = (choice & 4) != 0;
      const plain_matrices whole = random_matrices<T>(shape, 5) + 3 * identities(shape);
      const auto element = [&](auto index, auto i, auto j, double unread, double unit) {
        return i == j && is_unit               ? unit
               : i != j && (j < i) != is_lower ? unread
                                               : whole(index, i, j);
      };
      const auto meant =
          tabulated(shape, [&](auto index, auto i, auto j) { return element(index, i, j, 0, 1); });
      const auto given = stored<T>(tabulated(shape, [&](auto index, auto i, auto j) {
        return element(index, is_turned ? j : i, is_turned ? i : j, NAN, NAN);
      }));
      const auto a = is_turned ? matrix_transpose(given) : view<const T, dyn, space>(given);
      const auto b =
          stored<T>(random_matrices<T>(whole.shape_with(whole.rows(), choice < 8 ? 1 : 4), 6));
      const triangle half = is_lower ? triangle::lower : triangle::upper;
      const auto x =
          is_unit ? solve_triangular(a, b, half, unit_diagonal) : solve_triangular(a, b, half);
      CHECK(backward_error(meant, plain(x), plain(b)) < 4 * epsilon<T>);
    }
  }
}

TEST_CASE("shapes of systems follow NumPy") {
  numpy_check numpy;
  for (const auto& [left, right] : list<std::pair<extents, extents>>{{{3, 3}, {3}},
                                                                     {{3, 3, 3}, {3}},
                                                                     {{3, 3, 3}, {3, 3}},
                                                                     {{3, 3}, {4, 3, 2}},
                                                                     {{2, 1, 3, 3}, {4, 3, 1}},
                                                                     {{4, 3, 3}, {2, 1, 3, 2}},
                                                                     {{140, 140}, {2, 140, 1}},
                                                                     {{0, 0}, {0}},
                                                                     {{0, 0}, {0, 2}},
                                                                     {{3, 3}, {3, 0}},
                                                                     {{0, 3, 3}, {3}},
                                                                     {{3, 3}, {0, 3, 1}}}) {
    const auto a = stored<double>(random_matrices<double>(left, 8) + 20 * identities(left));
    const auto b = seeded<double>(right, 9);
    numpy.let("a", a);
    numpy.let("b", b);
    numpy.expect("np.linalg.solve(a, b)", solve(a, b), 16);
    numpy.expect("np.linalg.solve(np.triu(a), b)", solve_triangular(a, b, triangle::upper), 16);
    numpy.expect("np.linalg.inv(a)", inv(a), 16);
  }
  CHECK(numpy.agrees());
}

TEST_CASE("a system takes integers, views and generators, and keeps a static rank") {
  const array_of<int, 2> a{{0, 2}, {4, 1}};
  const auto x = solve(a, arange<int>(2, 6, 3));
  static_assert(std::same_as<decltype(x), const array_of<double, 1>>);
  CHECK(values(x) == list<double>{1, 1});
  const auto y = solve_triangular(flip(a, 0), a(newaxis), triangle::upper);
  static_assert(std::same_as<decltype(y), const array_of<double, 3>>);
  CHECK(values(y) == list<double>{-0.5, 0.375, 2, 0.5});
  CHECK(values(solve_triangular(2 * eye<double>(2), x, triangle::lower)) == list<double>{0.5, 0.5});
}

TEST_CASE_TEMPLATE("textbook singular matrices are refused, at any scale", T, float, double,
                   std::complex<float>, std::complex<double>) {
  list<plain_matrices> singular{
      plain(filled({0}, {1, 1})),
      plain(filled({0.1, 0.3, 0.2, 0.6}, {2, 2})),
      plain(filled({1, 2, 3, 4, 5, 6, 7, 8, 9}, {3, 3})),
      plain(filled({3, 7, 1, 5, 2, 9, 3, 7, 1}, {3, 3})),
      plain(filled({1, 2, 5, 2, 4, 1, 4, 8, 3}, {3, 3})),
      plain(filled({3, 0, 1, 5, 0, 9, 2, 0, 7}, {3, 3})),
      plain(filled({2, -1, -1, -1, 2, -1, -1, -1, 2}, {3, 3})),
      plain(filled({16, 2, 3, 13, 5, 11, 10, 8, 9, 7, 6, 12, 4, 14, 15, 1}, {4, 4})),
      rank_deficient_matrices<T>({30, 30}, 25, 10)};
  for (const std::int64_t n : {4, 5, 50}) {
    singular.push_back(tabulated(
        {n, n}, [&](auto, auto i, auto j) { return static_cast<double>(i * n + j + 1); }));
  }
  for (const plain_matrices& a : singular) {
    for (const double scale : {1.0, 0.1, 1e-20, 1e20}) {
      CAPTURE(a.shape);
      CAPTURE(scale);
      CHECK_THROWS_WITH_AS((void)inv(stored<T>(scale * a)), "inv: the matrix is singular",
                           singular_error);
      const auto batch = tabulated({2, 3, a.rows(), a.rows()}, [&](auto index, auto i, auto j) {
        return index >= 4 ? scale * a(0, i, j) : i == j ? 1.0 : 0.0;
      });
      CHECK_THROWS_WITH_AS((void)inv(stored<T>(batch)),
                           "inv: matrix (1, 1) of the batch is singular", singular_error);
    }
  }
}

TEST_CASE("bad conditioning and bad scaling are not singularity") {
  check_solves<double>(
      tabulated({11, 11}, [](auto, auto i, auto j) { return 1 / static_cast<double>(i + j + 1); }),
      1);
  const plain_matrices z = random_matrices<wide>({6, 6}, 11);
  const auto scales = diagonals(filled({1, 1e-30, 1e100, 1e-200, 1e5, 1e-5}, {6}));
  CHECK(relative_error(scales * plain(inv(stored<wide>(z * scales))) * z, identities(z.shape)) <
        1e-13);
  CHECK(relative_error(plain(solve(stored<wide>(scales * z), stored<wide>(scales * z))),
                       identities(z.shape)) < 1e-12);
}

TEST_CASE("a large random matrix in single precision is not singular" *
          doctest::test_suite("huge")) {
  const std::int64_t n = on_device ? 2048 : 300;
  check_solves<float>(random_matrices<float>({n, n}, 12), 1);
}

TEST_CASE("a batch may be longer than a grid" * doctest::test_suite("huge")) {
  const extents shape{on_device ? 70000 : 7000, 2, 2};
  for (const std::int64_t sides : {1, 2})
    check_solves<double>(random_matrices<double>(shape, 14) + 3 * identities(shape), sides);
}

TEST_CASE("a bad system is named") {
  const matrix good = filled({2, 1, 1, 2}, {2, 2});
  const matrix b = filled({1, 2}, {2});
  const auto shaped = [](const extents& shape) { return zeros<double, space>(shape); };
  CHECK_THROWS_WITH_AS((void)solve(b, b),
                       "solve: shape (2,) is not that of a matrix or a batch of them", shape_error);
  CHECK_THROWS_WITH_AS((void)inv(shaped({2, 3})), "inv: shape (2, 3) is not square", shape_error);
  CHECK_THROWS_WITH_AS((void)solve(good, shaped({})),
                       "solve: a right side of shape () does not fit shape (2, 2)", shape_error);
  CHECK_THROWS_WITH_AS((void)solve(shaped({3, 2, 2}), shaped({3, 2})),
                       "solve: a right side of shape (3, 2) does not fit shape (3, 2, 2)",
                       shape_error);
  CHECK_THROWS_WITH_AS((void)solve(shaped({3, 2, 2}), shaped({4, 2, 1})),
                       "solve: shapes (3, 2, 2) and (4, 2, 1) do not broadcast on axis 0",
                       shape_error);

  for (const double bad : {std::nan(""), HUGE_VAL, -HUGE_VAL}) {
    const matrix spoilt = filled({0, 0, 0, 0, 1, 0, bad, 1}, {2, 2, 2});
    CHECK_THROWS_WITH_AS((void)solve(spoilt, b),
                         "solve: matrix (1,) of the batch has a NaN or an infinity",
                         non_finite_error);
    CHECK_THROWS_WITH_AS((void)solve_triangular(spoilt, b, triangle::lower),
                         "solve_triangular: matrix (1,) of the batch has a NaN or an infinity",
                         non_finite_error);
    CHECK_THROWS_WITH_AS((void)solve(good, filled({1, bad}, {2})),
                         "solve: the right side has a NaN or an infinity", non_finite_error);
    CHECK_THROWS_WITH_AS((void)solve(good, spoilt),
                         "solve: matrix (1,) of the batch of right sides has a NaN or an infinity",
                         non_finite_error);
    for (const extents& shape : list<extents>{{70, 70}, {9, 70, 70}}) {
      CHECK_THROWS_AS((void)inv(stored<double>(bad * random_matrices<double>(shape, 13))),
                      non_finite_error);
    }
  }
  CHECK_THROWS_WITH_AS((void)solve_triangular(filled({1, 2, 3, 0}, {2, 2}), b, triangle::upper),
                       "solve_triangular: the matrix is singular", singular_error);
  for (const matrix& extreme :
       {filled({1e308, 1e308, -1e308, 1e308}, {2, 2}), filled({1, 0, 0, 1e-320}, {2, 2})}) {
    CHECK_THROWS_WITH_AS((void)solve(extreme, b),
                         "solve: the matrix is too large or too small to work on in float64",
                         linalg_error);
  }
  if constexpr (on_device) {
    CHECK_THROWS_WITH((void)capture<space>([&] { (void)solve(good, b); }),
                      doctest::Contains("waits for the device (solve)"));
  }
  CHECK(values(solve(good, b)) == list<double>{0, 1});
}

}  // namespace solving
