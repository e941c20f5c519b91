// The matrix exponential.
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>

#include <weft/linalg/expm.hpp>

#include "linalg/matrices.hpp"
#include "support/numpy.hpp"

namespace exponential {

using namespace testing;
using namespace weft;

/// Each element of the exponential of a 2 x 2 matrix is within `tolerance` of its own size.
void check_elements(const list<double>& a, const list<double>& expected, double tolerance) {
  const auto got = values(expm(from_values(a, extents{2, 2})));
  CAPTURE(a);
  for (std::size_t i = 0; i < got.size(); ++i) {
    CHECK(std::abs(got[i] - expected[i]) <= tolerance * std::abs(expected[i]));
  }
}

TEST_CASE_TEMPLATE("each exponential of a batch of very different norms is SciPy's", T, double,
                   std::complex<float>) {
  numpy_check numpy;
  const list<double> scales{0, 1e-9, 0.01, 0.3, 1, 8};
  for (const std::int64_t n : {1, 2, 5, 24}) {
    const extents shape{2, 3, n, n};
    const plain_matrices unscaled = random_matrices<T>(shape, 1);
    const auto a = stored<T>(tabulated(shape, [&](auto index, auto i, auto j) {
      return scales[static_cast<std::size_t>(index)] * unscaled(index, i, j);
    }));
    const auto result = to<host>(expm(a));
    numpy.let("a", a);
    for (int index = 0; index < 6; ++index) {
      numpy.expect("scipy.linalg.expm(a.astype(np.result_type(a, float)))[" +
                       python_tuple(list<int>{index / 3, index % 3}) + "].astype(a.dtype)",
                   result(index / 3, index % 3, _), index < 4 ? 8 : 300);
    }
  }
  CHECK(numpy.agrees());
}

TEST_CASE("a long rotation stays one") {
  const double c = std::cos(100.0);
  const double s = std::sin(100.0);
  check_elements({0, -100, 100, 0}, {c, -s, s, c}, 1e-13);
}

TEST_CASE("a large norm with small powers is not overscaled") {
  const double e = std::exp(1.0);
  for (const double b : {1e3, 1e8, 1e17, 1e150}) {
    check_elements({1, b, 0, -1}, {e, b * std::sinh(1.0), 0, 1 / e}, 2e-15);
    check_elements({0, b, 1 / b, 0},
                   {std::cosh(1.0), b * std::sinh(1.0), std::sinh(1.0) / b, std::cosh(1.0)}, 2e-15);
  }
}

TEST_CASE("powers that vanish only by cancellation are scaled all the same") {
  check_elements({1e3, 1e3, -1e3, -1e3}, {1001, 1e3, -1e3, -999}, 1e-8);
}

TEST_CASE("a stiff triangular matrix keeps its slow part, even where its powers overflow") {
  const double slow = std::exp(-1.0);
  for (const double rate : {1e10, 1e200}) {
    check_elements({-rate, 0, rate, -1}, {0, 0, slow * rate / (rate - 1), slow}, 1e-13);
    check_elements({-1, rate, 0, -rate}, {slow, slow * rate / (rate - 1), 0, 0}, 1e-13);
  }
}

TEST_CASE("a triangle with large elements has the same exponential either way up") {
  // The identity's multiple commutes with the rest, whose fourth power is zero.
  const plain_matrices rest = plain(from_values(
      list<double>{0, 0, 0, 0, 0, 0, 0, 0, 2e8, 2e8, 0, 0, 0, 1e8, 2e8, 0}, extents{4, 4}));
  const plain_matrices one = identities(rest.shape);
  const auto both_ways = [](const plain_matrices& a) {
    return tabulated({2, 4, 4}, [&](auto index, auto i, auto j) {
      return index == 0 ? a(0, i, j) : a(0, j, i);
    });
  };
  const plain_matrices got = plain(expm(stored<double>(both_ways(rest + -1 * one))));
  const plain_matrices expected = both_ways(std::exp(-1.0) * (one + rest + 0.5 * (rest * rest)));
  for (std::size_t i = 0; i < got.elements.size(); ++i) {
    CHECK(std::abs(got.elements[i] - expected.elements[i]) <=
          1e-14 * std::abs(expected.elements[i]));
  }
}

TEST_CASE("expm takes empty matrices, keeps a static rank, and names bad input") {
  for (const extents& shape : list<extents>{{0, 0}, {2, 0, 0}, {0, 3, 3}}) {
    CHECK(expm(zeros<double, space>(shape)).shape() == shape);
  }
  const auto shear = expm(array_of<int, 2>{{0, 4}, {0, 0}});
  static_assert(std::same_as<decltype(shear), const array_of<double, 2>>);
  CHECK(values(shear) == list<double>{1, 4, 0, 1});
  CHECK_THROWS_WITH_AS((void)expm(zeros<double, space>(extents{2, 3})),
                       "expm: shape (2, 3) is not square", shape_error);
  for (const double bad : {std::nan(""), -HUGE_VAL}) {
    CHECK_THROWS_WITH_AS((void)expm(from_values(list<double>{1, bad}, extents{2, 1, 1})),
                         "expm: matrix (1,) of the batch has a NaN or an infinity",
                         non_finite_error);
  }
}

}  // namespace exponential
