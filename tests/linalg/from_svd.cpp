// What stands on the SVD: truncation, least squares and the pseudo-inverse; and traces and norms.
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include <weft/linalg/lstsq.hpp>
#include <weft/linalg/norms.hpp>
#include <weft/linalg/truncated_svd.hpp>

#include "linalg/matrices.hpp"
#include "support/numpy.hpp"

namespace from_svd_test {

using namespace testing;
using namespace weft;
using std::int64_t;
using single = std::complex<float>;

inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();

TEST_CASE("the rule of truncation drops what the cutoff allows and max_dim demands") {
  const auto cut = [](const list<double>& values, const truncation& rule) {
    const auto [kept, discarded] = detail::truncate_values(values, rule);
    return list<double>{static_cast<double>(kept), discarded};
  };
  // Squares of 16, 4, 4, 4, 4 and 0, which are exact shares of their sum.
  const list<double> s{4, 2, 2, 2, 2, 0};
  CHECK(cut(s, {}) == list<double>{6, 0});
  CHECK(cut(s, {.cutoff = 0.124}) == list<double>{5, 0});
  CHECK(cut(s, {.cutoff = 0.25}) == list<double>{3, 0.25});
  CHECK(cut(s, {.cutoff = 1}) == list<double>{1, 0.5});
  CHECK(cut(s, {.max_dim = 2, .cutoff = 0.125}) == list<double>{2, 0.375});
  CHECK(cut(s, {.max_dim = 5, .cutoff = 0.125}) == list<double>{4, 0.125});
  CHECK(cut({1e308, 1e308}, {.max_dim = 1}) == list<double>{1, 0.5});
  CHECK(cut({1, 0x1p-300}, {.max_dim = 1}) == list<double>{1, 0x1p-600});
  CHECK(cut({0, 0, 0}, {.cutoff = 1e-12}) == list<double>{1, 0});
  CHECK(cut({}, {.max_dim = 3}) == list<double>{0, 0});
}

TEST_CASE_TEMPLATE("truncated_svd misses the matrix by the weight that it reports", T, double,
                   single) {
  const auto halving = [](int64_t i) { return std::ldexp(1.0, -static_cast<int>(i)); };
  for (const double scale : {1.0, 1e30}) {
    const plain_matrices a = with_singular_values<T>({20, 13}, 1, halving);
    for (const auto& [rule, kept] : {std::pair<truncation, int64_t>{{.max_dim = 4}, 4},
                                     {{.cutoff = 1e-3}, 5},
                                     {{.max_dim = 99}, 13}}) {
      const auto [u, s, vh, discarded] = truncated_svd(stored<T>(scale * a), rule);
      REQUIRE(u.shape() == extents{20, kept});
      REQUIRE(vh.shape() == extents{kept, 13});
      const double total = 1 - halving(26);
      CHECK(std::abs(discarded - (halving(2 * kept) - halving(26)) / total) <= 10 * epsilon<T>);
      double missed = 0;
      for (const wide z : (a + -1 / scale * (plain(u) * diagonals(s) * plain(vh))).elements)
        missed += std::norm(z);
      CHECK(std::abs(missed * 0.75 / total - discarded) <= 10 * epsilon<T>);
    }
  }
}

TEST_CASE("truncated_svd of zero and empty matrices, and what it refuses") {
  const array_of<double, 2> zero = stored<double>(plain_matrices({3, 2}));
  const auto [u, s, vh, discarded] = truncated_svd(zero, {.cutoff = 1e-12});
  static_assert(std::same_as<decltype(s), const array_of<double, 1>>);
  CHECK(values(s) == list<double>{0});
  CHECK(discarded == 0);
  CHECK(orthogonality_error(plain(u)) <= 1e-15);
  CHECK(truncated_svd(seeded<double>({3, 0}, 0)).u.shape() == extents{3, 0});
  CHECK_THROWS_WITH_AS(static_cast<void>(truncated_svd(zero, {.max_dim = 0})),
                       "truncated_svd: max_dim 0 is less than 1", value_error);
  for (const double cutoff : {-1e-9, 1.5, nan}) {
    CHECK_THROWS_AS(static_cast<void>(truncated_svd(zero, {.cutoff = cutoff})), value_error);
  }
  CHECK_THROWS_WITH_AS(static_cast<void>(truncated_svd(seeded<double>({2, 2, 2}, 0))),
                       "truncated_svd: shape (2, 2, 2) is not that of one matrix", shape_error);
}

TEST_CASE_TEMPLATE("lstsq and pinv are NumPy's, tall, wide, deficient and batched", T, double,
                   single) {
  numpy_check numpy;
  for (const extents& shape : {extents{9, 4}, {4, 9}, {1, 1}, {3, 0}, {0, 3}}) {
    const auto a = seeded<T>(shape, 2);
    numpy.let("a", a);
    numpy.expect("np.linalg.pinv(a)", pinv(a), 100);
    for (const extents& sides : {extents{shape[0]}, {shape[0], 3}, {shape[0], 0}}) {
      const auto b = seeded<T>(sides, 3);
      numpy.let("b", b);
      numpy.expect("np.linalg.lstsq(a, b)[0]", lstsq(a, b), 100);
    }
  }

  const auto deficient = stored<T>(rank_deficient_matrices<T>({2, 1, 24, 17}, 3, 4));
  numpy.let("a", deficient);
  numpy.expect("np.linalg.pinv(a, 1e-4)", pinv(deficient), 100);
  for (const extents& sides : {extents{24}, {24, 2}, {3, 24, 2}}) {
    const auto b = seeded<T>(sides, 5);
    numpy.let("b", b);
    numpy.expect("np.linalg.pinv(a, 1e-4) @ b", lstsq(deficient, b), 100);
  }

  // Values of 1, 0.1, 0.01 and 0.001, of which two count.
  const auto graded = stored<T>(graded_matrices<T>({6, 4}, 1e-3, 6));
  const auto b = seeded<T>({6}, 7);
  numpy.let("a", graded);
  numpy.let("b", b);
  numpy.expect("np.linalg.pinv(a, 0.05)", pinv(graded, 0.05), 300);
  numpy.expect("np.linalg.lstsq(a, b, 0.05)[0]", lstsq(graded, b, 0.05), 300);
  CHECK(numpy.agrees());
}

TEST_CASE("lstsq and pinv hold at the ends of the range") {
  const plain_matrices a =
      tabulated({4, 2}, [](auto, auto i, auto j) { return i * j % 2 == 0 ? 1.0 : -1.0; });
  const plain_matrices x =
      tabulated({2, 1}, [](auto, auto i, auto) { return i == 0 ? 0.25 : 0.5; });
  // At the first the singular values overflow, and at the second their reciprocals.
  for (const double scale : {0x1p1023, 0x1p-1060}) {
    CHECK(relative_error(plain(lstsq(stored<double>(scale * a), stored<double>(scale * (a * x)))),
                         x) <= 1e-14);
  }
  const auto highest = tabulated({4, 1}, [](auto...) { return 1e308; });
  CHECK(relative_error(plain(lstsq(stored<double>(a), stored<double>(highest))),
                       1e308 * identities({2, 1})) <= 1e-14);
  CHECK(relative_error(plain(pinv(stored<double>(1e-300 * a))), 0.25e300 * adjoints(a)) <= 1e-14);
  CHECK(largest(plain(pinv(stored<double>(0 * a)))) == 0);
}

TEST_CASE("pinv takes the rounding errors of a large matrix for zeros") {
  const auto level = tabulated({64, 64}, [](auto...) { return 1.0; });
  CHECK(relative_error(plain(pinv(stored<double>(level))), 0x1p-12 * level) <= 1e-13);
}

TEST_CASE("lstsq promotes, keeps static ranks, and names what it refuses") {
  const array_of<int, 2> line{{1, 0}, {1, 1}, {1, 2}};
  const auto fit = lstsq(line, array_of<double, 1>{1, 3, 5});
  static_assert(std::same_as<decltype(fit), const array_of<double, 1>>);
  CHECK(relative_error(diagonals(fit), diagonals(array<double, 1>{1, 2})) <= 1e-14);

  const auto a = seeded<double>({2, 3, 2}, 8);
  CHECK_THROWS_WITH_AS(static_cast<void>(lstsq(a, seeded<double>({2}, 0))),
                       "lstsq: a right side of shape (2,) does not fit shape (2, 3, 2)",
                       shape_error);
  CHECK_THROWS_AS(static_cast<void>(lstsq(a, seeded<double>({4, 3, 1}, 0))), shape_error);
  CHECK_THROWS_AS(static_cast<void>(lstsq(a, seeded<double>({}, 0))), shape_error);
  CHECK_THROWS_WITH_AS(static_cast<void>(lstsq(a, from_values<double>({1, nan, 1}, extents{3}))),
                       "lstsq: the right side has a NaN or an infinity", non_finite_error);
  CHECK_THROWS_WITH_AS(static_cast<void>(pinv(from_values<double>({1, nan}, extents{1, 2}))),
                       "pinv: the matrix has a NaN or an infinity", non_finite_error);
  CHECK_THROWS_WITH_AS(static_cast<void>(pinv(a, -1)), "pinv: rcond -1 is not 0 or more",
                       value_error);
}

TEST_CASE_TEMPLATE("traces and matrix norms are NumPy's", T, std::int8_t, single) {
  numpy_check numpy;
  // The most negative integer has no magnitude in its own type.
  const auto a = seeded<T>({2, 5, 7}, 9, -128, -120);
  numpy.let("a", a);
  for (const int offset : {0, 3, -1, 9}) {
    numpy.expect("np.linalg.trace(a, offset=" + std::to_string(offset) + ")", trace(a, offset), 4);
  }
  numpy.expect("np.linalg.matrix_norm(a)", matrix_norm(a), 8);
  numpy.expect("np.linalg.matrix_norm(a, ord='fro')", matrix_norm(a, norms::frobenius), 8);
  numpy.expect("np.linalg.matrix_norm(a, ord='nuc')", matrix_norm(a, norms::nuclear), 30);
  numpy.expect("np.linalg.matrix_norm(a, ord=1)", matrix_norm(a, norms::one), 8);
  numpy.expect("np.linalg.matrix_norm(a, ord=2)", matrix_norm(a, norms::two), 30);
  numpy.expect("np.linalg.matrix_norm(a, ord=np.inf)", matrix_norm(a, norms::inf), 8);
  CHECK(numpy.agrees());

  for (const extents& shape : {extents{0, 3}, {3, 0}}) {
    const auto none = seeded<T>(shape, 0);
    CHECK(item(matrix_norm(none, norms::nuclear)) == 0);
    CHECK(item(matrix_norm(none, norms::one)) == 0);
    CHECK(item(matrix_norm(none, norms::two)) == 0);
    CHECK(item(matrix_norm(none, norms::inf)) == 0);
  }
  CHECK_THROWS_AS(static_cast<void>(trace(seeded<T>({3}, 0))), shape_error);
  CHECK_THROWS_AS(static_cast<void>(matrix_norm(seeded<T>({3}, 0))), shape_error);
}

}  // namespace from_svd_test
