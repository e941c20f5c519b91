// lu, det, slogdet and cholesky.
#include <cmath>
#include <complex>
#include <cstdint>
#include <string>

#include <weft/linalg/cholesky.hpp>
#include <weft/linalg/det.hpp>

#include "linalg/matrices.hpp"
#include "support/numpy.hpp"

namespace factors {

using namespace testing;
using namespace weft;

array_of<double> square(const list<double>& elements) {
  const std::int64_t n = std::lround(std::sqrt(elements.size()));
  return from_values(elements, extents{n, n});
}

plain_matrices lower_part(const plain_matrices& a, double above = 0) {
  return tabulated(a.shape,
                   [&](auto index, auto i, auto j) { return j <= i ? a(index, i, j) : above; });
}

template <class T>
void check_lu(const plain_matrices& a) {
  CAPTURE(a.shape);
  const auto [p, l, u] = lu(stored<T>(a));
  CHECK(relative_error(plain(p) * (plain(l) * plain(u)), a) < 40 * epsilon<T>);
  CHECK(orthogonality_error(plain(p)) == 0);
  CHECK(largest(plain(l)) < 1.5);
  CHECK(plain(l).elements == lower_part(plain(l)).elements);
  CHECK(adjoints(plain(u)).elements == lower_part(adjoints(plain(u))).elements);
}

TEST_CASE_TEMPLATE("LU factors multiply back, at any shape, rank and scale", T, float, double,
                   std::complex<float>, std::complex<double>) {
  const double huge = epsilon<T> > epsilon<double> ? 1e30 : 1e200;
  for (const extents& shape : list<extents>{{1, 1},
                                            {1, 4},
                                            {4, 1},
                                            {21, 21},
                                            {30, 13},
                                            {13, 30},
                                            {2, 3, 5, 5},
                                            {7, 5, 3},
                                            {7, 3, 5},
                                            {2, 45, 38}}) {
    const plain_matrices a = random_matrices<T>(shape, 1);
    for (const double scale : {1.0, 0.0, huge, 1 / huge}) check_lu<T>(scale * a);
    check_lu<T>(rank_deficient_matrices<T>(shape, 2, 2));
    check_lu<T>(
        tabulated(shape, [&](auto index, auto i, auto j) { return j == 1 ? 0 : a(index, i, j); }));
  }
}

TEST_CASE_TEMPLATE("factors and determinants are SciPy's", T, float, double, std::complex<double>) {
  numpy_check numpy;
  for (const extents& shape : list<extents>{
           {6, 6}, {2, 3, 4, 4}, {11, 11}, {5, 3}, {4, 3, 5}, {0, 0}, {2, 0, 0}, {0, 3, 3}}) {
    const auto a = stored<T>(random_matrices<T>(shape, 3));
    numpy.let("a", a);
    if (const auto [p, l, u] = lu(a); a.size() > 0) {
      numpy.expect("scipy.linalg.lu(a)[0]", p);
      numpy.expect("scipy.linalg.lu(a)[1]", l, 50);
      numpy.expect("scipy.linalg.lu(a)[2]", u, 50);
    }
    if (a.shape(-1) != a.shape(-2)) continue;
    numpy.expect("np.linalg.det(a)", det(a), 200);
    const auto [sign, logabsdet] = slogdet(a);
    numpy.expect("np.linalg.slogdet(a).sign", sign, 50);
    numpy.expect("np.linalg.slogdet(a).logabsdet", logabsdet, 500);
    const auto definite = stored<T>(random_matrices<T>(shape, 4) + 9 * identities(shape));
    numpy.let("h", definite);
    numpy.expect("np.linalg.cholesky(h)", cholesky(definite), 8);
  }
  CHECK(numpy.agrees());
}

TEST_CASE("the host divides by a subnormal complex pivot") {
  const auto [p, l, u] = lu(array<wide, 2>{{{0, 0x1p-1060}, 1}, {0x1p-1061, 1}});
  CHECK(l(1, 0) == wide(0, -0.5));
}

TEST_CASE("the factors of a matrix without columns have their shapes") {
  const auto [p, l, u] = lu(zeros<double, space>(extents{2, 0}));
  CHECK(values(p) == list<double>{1, 0, 0, 1});
  CHECK(l.shape() == extents{2, 0});
  CHECK(u.shape() == extents{0, 0});
}

TEST_CASE("a determinant overflows only if its value does") {
  const auto diagonal = [](const list<double>& elements) {
    return stored<double>(diagonals(from_values(elements)));
  };
  CHECK(item(det(diagonal({0x1p900, -0x1p900, 0x1p-900, 0x1p-890}))) == -1024);
  CHECK(item(det(diagonal({0x1p-900, 0x1p-900, 0x1p900, 0x1p-150}))) == 0x1p-1050);
  CHECK(item(det(diagonal({-1e300, 1e300}))) == -HUGE_VAL);
  const auto [sign, logabsdet] = slogdet(diagonal(list<double>(41, -1e300)));
  CHECK(item(sign) == -1);
  CHECK(item(logabsdet) == doctest::Approx(41 * std::log(1e300)).epsilon(1e-14));
}

TEST_CASE("a determinant is 0 for a zero pivot, and keeps one that solve would refuse") {
  for (const auto& a : {square({1, 2, 2, 4}), square({0, 1, 0, 2}), square({0})}) {
    CHECK(item(det(a)) == 0);
    const auto [sign, logabsdet] = slogdet(a);
    CHECK(item(sign) == 0);
    CHECK(item(logabsdet) == -HUGE_VAL);
  }
  CHECK(item(det(square({1, 1, 1, 1 + 0x1p-52}))) == 0x1p-52);
  const auto determinants = det(array_of<int, 3>{{{0, 1}, {0, 2}}, {{0, 2}, {3, 0}}});
  static_assert(std::same_as<decltype(determinants), const array_of<double, 1>>);
  CHECK(values(determinants) == list<double>{0, -6});
}

TEST_CASE_TEMPLATE("a Cholesky factor multiplies back, and comes from the lower triangle", T, float,
                   double, std::complex<float>, std::complex<double>) {
  const bool is_single = epsilon<T> > epsilon<double>;
  for (const extents& shape : list<extents>{{1, 1}, {9, 9}, {40, 40}, {2, 3, 5, 5}, {4, 20, 20}}) {
    const plain_matrices root = graded_matrices<T>(shape, is_single ? 1e-2 : 1e-6, 5);
    for (const double scale : {1.0, is_single ? 1e30 : 1e250, is_single ? 1e-25 : 1e-250}) {
      CAPTURE(shape);
      CAPTURE(scale);
      const plain_matrices a = scale * (root * adjoints(root));
      const plain_matrices l = plain(cholesky(stored<T>(lower_part(a, NAN))));
      CHECK(relative_error(l * adjoints(l), a) < 16 * epsilon<T>);
      CHECK(l.elements == lower_part(l).elements);
    }
  }
}

TEST_CASE("a batch of Cholesky factors may be longer than a grid" * doctest::test_suite("huge")) {
  const extents shape{70000, 2, 2};
  CHECK(plain(cholesky(stored<double>(4 * identities(shape)))).elements ==
        (2 * identities(shape)).elements);
}

TEST_CASE("an indefinite matrix is refused with its first bad minor") {
  for (const std::int64_t count : {1, 2, 6}) {
    for (const std::int64_t order : {1, 30, 150}) {
      const extents shape{count, 150, 150};
      const plain_matrices noise = random_matrices<double>(shape, 6);
      const auto a = stored<double>(tabulated(shape, [&](auto index, auto i, auto j) {
        return i != j ? noise(index, i, j) : index == count - 1 && i + 1 >= order ? -1 : 50;
      }));
      const std::string message =
          "cholesky: matrix (" + std::to_string(count - 1) +
          ",) of the batch is not positive definite: its leading minor of order " +
          std::to_string(order) + " is not positive";
      CHECK_THROWS_WITH_AS((void)cholesky(a), message.c_str(), indefinite_error);
    }
  }
  for (const double x : {1.0, 2.0, 3.0, 7.0, 0.1}) {
    CHECK_THROWS_WITH_AS((void)cholesky(square({x, x, x, x})),
                         "cholesky: the matrix is not positive definite: its leading minor of "
                         "order 2 is not positive",
                         indefinite_error);
  }
}

TEST_CASE("a matrix that cannot be factorised is named") {
  const auto spoilt = square({1, 0, NAN, 1});
  CHECK_THROWS_WITH_AS((void)lu(spoilt), "lu: the matrix has a NaN or an infinity",
                       non_finite_error);
  CHECK_THROWS_WITH_AS((void)det(spoilt), "det: the matrix has a NaN or an infinity",
                       non_finite_error);
  CHECK_THROWS_WITH_AS((void)cholesky(spoilt), "cholesky: the matrix has a NaN or an infinity",
                       non_finite_error);
  const auto extreme = square({1e308, 1e308, -1e308, 1e308});
  CHECK_THROWS_WITH_AS((void)lu(extreme),
                       "lu: the matrix is too large or too small to work on in float64",
                       linalg_error);
  CHECK_THROWS_WITH_AS((void)slogdet(extreme),
                       "slogdet: the matrix is too large or too small to work on in float64",
                       linalg_error);
  const auto oblong = zeros<double, space>(extents{2, 3});
  CHECK_THROWS_WITH_AS((void)det(oblong), "det: shape (2, 3) is not square", shape_error);
  CHECK_THROWS_WITH_AS((void)cholesky(oblong), "cholesky: shape (2, 3) is not square", shape_error);
  CHECK_THROWS_AS((void)lu(zeros<double, space>(extents{2})), shape_error);
}

}  // namespace factors
