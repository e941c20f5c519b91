// Each method behind the GPU's qr, svd and eigh, at sizes that choose it.
#include <algorithm>
#include <complex>
#include <cstdint>
#include <vector>

#include <weft/kernels/cuda/linalg/svd.cuh>
#include <weft/linalg/operands.hpp>

#include "linalg/matrices.hpp"
#include "support/numpy.hpp"

namespace device_methods_test {

using namespace testing;
using namespace weft;
using detail::real_t;
using detail::transposes_in;
using std::int64_t;
using single = std::complex<float>;

template <class T>
double tolerance(const plain_matrices& a) {
  return epsilon<T> * static_cast<double>(30 + 4 * std::max(a.rows(), a.columns()));
}

template <class T>
array_of<T> unwritten(const extents& shape) {
  return stored<T>(tabulated(shape, [](auto...) { return std::nan(""); }));
}

/// A batch in which each matrix is of another kind, so that they part ways inside a routine.
template <class T>
plain_matrices mixed_batch(int64_t count, int64_t rows, int64_t columns) {
  const extents shape{rows, columns};
  const std::vector kinds{graded_matrices<T>(shape, epsilon<T> / 10, 1),
                          random_matrices<T>(shape, 2),
                          // Cholesky succeeds on its square, but leaves a poor Q.
                          graded_matrices<T>(shape, 2e-8, 3),
                          tabulated(shape, [](auto...) { return 1.0; }), plain_matrices(shape)};
  return tabulated({count, rows, columns}, [&](int64_t matrix, int64_t i, int64_t j) {
    return kinds[static_cast<std::size_t>(matrix) % kinds.size()](0, i, j);
  });
}

template <class T>
void check_qr(const plain_matrices& given) {
  INFO("shape ", python_tuple(given.shape));
  const int64_t m = given.rows(), n = given.columns(), k = std::min(m, n);
  auto work = stored<T>(
      tabulated(given.shape_with(n, m), [&](auto at, auto j, auto i) { return given(at, i, j); }));
  auto q = unwritten<T>(given.shape_with(m, k)), r = unwritten<T>(given.shape_with(k, n));
  detail::qr_routine<device, T>::run(transposes_in(work), q.data(), r.data());
  const plain_matrices upper = plain(r);
  CHECK(relative_error(plain(q) * upper, given) <= tolerance<T>(given));
  CHECK(orthogonality_error(plain(q)) <= tolerance<T>(given));
  CHECK(largest(tabulated(upper.shape, [&](auto at, auto i, auto j) {
          const wide x = upper(at, i, j);
          return i > j ? x : i == j ? x - std::abs(x) : wide();
        })) == 0);
}

/// Returns the singular values, after checking them against the factors and without them.
template <class T>
std::vector<real_t<T>> checked_svd(const plain_matrices& given, int64_t largest_doubled) {
  INFO("shape ", python_tuple(given.shape), ", doubling up to ", largest_doubled);
  using routine = detail::svd_routine<device, T>;
  const int64_t m = given.rows(), n = given.columns(), k = std::min(m, n);
  auto work = stored<T>(given), again = stored<T>(given);
  auto u = unwritten<T>(given.shape_with(m, k)), vh = unwritten<T>(given.shape_with(k, n));
  auto s = unwritten<real_t<T>>({given.count(), k}),
       alone = unwritten<real_t<T>>({given.count(), k});
  CHECK(!routine::run(transposes_in(work), s.data(), vh.data(), u.data(), largest_doubled));
  CHECK(!routine::run(transposes_in(again), alone.data(), nullptr, nullptr, largest_doubled));
  plain_matrices middle = diagonals(s);
  CHECK(relative_error(diagonals(alone), middle) <= tolerance<T>(given));
  middle.shape = given.shape_with(k, k);
  CHECK(relative_error(plain(u) * middle * plain(vh), given) <= tolerance<T>(given));
  CHECK(orthogonality_error(plain(u)) <= tolerance<T>(given));
  CHECK(orthogonality_error(adjoints(plain(vh))) <= tolerance<T>(given));
  return values(s);
}

/// These choose the doubled eigenproblem and the QR iteration.
inline constexpr int64_t svd_methods[] = {detail::gpu::largest_doubled_order, 0};

TEST_CASE_TEMPLATE("qr holds by one block, by Cholesky and by Householder", T, float, double,
                   single, wide) {
  check_qr<T>(mixed_batch<T>(5, 40, 37));
  check_qr<T>(mixed_batch<T>(5, 3, 70));
  check_qr<T>(mixed_batch<T>(5, 1030, 20));
  check_qr<T>(mixed_batch<T>(5, 20, 1030));
  check_qr<T>(mixed_batch<T>(1, 70, 70));
  check_qr<T>(random_matrices<T>({70, 70}, 1));
}

TEST_CASE_TEMPLATE("both methods of svd hold at any shape and rank", T, float, double, single,
                   wide) {
  for (const int64_t method : svd_methods) {
    checked_svd<T>(mixed_batch<T>(5, 6, 5), method);
    checked_svd<T>(mixed_batch<T>(5, 9, 9), method);
    checked_svd<T>(random_matrices<T>({20, 20}, 1), method);
    checked_svd<T>(mixed_batch<T>(2, 12, 700), method);
    checked_svd<T>(mixed_batch<T>(2, 70, 66), method);
    CHECK(checked_svd<T>(plain_matrices({16, 4}), method) == list<real_t<T>>(4));
  }
}

TEST_CASE("both methods of svd take a wide complex matrix") {
  plain_matrices a({2, 3});
  a(0, 0, 0) = {0, 3};
  a(0, 1, 2) = 4;
  for (const int64_t method : svd_methods) {
    const auto s = checked_svd<wide>(a, method);
    CHECK(std::abs(s[0] - 4) + std::abs(s[1] - 3) <= 16 * epsilon<double>);
  }
}

TEST_CASE("svd keeps each small value to the rounding of the largest") {
  constexpr int64_t n = 140;
  constexpr double smallest = 1e-15;
  for (const int64_t method : svd_methods) {
    const auto s = checked_svd<double>(graded_matrices<double>({n, n}, smallest, 1), method);
    double worst = 0;
    for (int i = 0; const double value : s) {
      worst = std::max(worst, std::abs(value - std::pow(smallest, i++ / (n - 1.0))));
    }
    CHECK(worst <= 16 * epsilon<double>);
  }
}

TEST_CASE("a batch may be longer than one call or one grid takes") {
  checked_svd<double>(random_matrices<double>({600, 3, 2}, 1), svd_methods[0]);
  check_qr<float>(random_matrices<float>({70'000, 2, 1}, 1));
}

}  // namespace device_methods_test
