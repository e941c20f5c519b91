// `lanczos`: known spectra, restarts, and invariant subspaces.
#include <cmath>
#include <cstddef>
#include <limits>
#include <numbers>
#include <utility>

#include <weft/linalg/krylov/lanczos.hpp>

#include "linalg/operators.hpp"
#include "support/numpy.hpp"

namespace lanczos_tests {
namespace {

using namespace testing;
using namespace testing::operators;
using namespace weft;
using std::numbers::pi;

/// The sum of S.S along an open chain with an axis for each spin.
array_of<double> heisenberg(const array_of<double>& x) {
  const auto in = values(x);
  list<double> out(in.size());
  for (int bond = 0; bond < x.rank() - 1; ++bond) {
    for (std::size_t state = 0; state < in.size(); ++state) {
      const bool differ = (((state >> bond) ^ (state >> (bond + 1))) & 1) != 0;
      out[state] +=
          differ ? in[state ^ (std::size_t{3} << bond)] / 2 - in[state] / 4 : in[state] / 4;
    }
  }
  return from_values(out, x.shape());
}

/// Checks that the pairs are orthonormal, and that no residual is understated.
template <class T>
void check_pairs(const plain_matrices& a, const lanczos_result<array_of<T>>& found) {
  REQUIRE(found.values.size() == found.vectors.size());
  for (std::size_t j = 0; j < found.values.size(); ++j) {
    const auto v = plain(found.vectors[j]);
    CHECK(length(a * v + -found.values[j] * v) <= 1.5 * found.residuals[j]);
    for (std::size_t i = 0; i <= j; ++i) {
      const wide overlap = (adjoints(plain(found.vectors[i])) * v)(0, 0, 0);
      CHECK(std::abs(overlap - (i == j ? 1.0 : 0.0)) < 100 * epsilon<T>);
    }
  }
}

TEST_CASE("lanczos finds the lowest values of the Poisson operator and the Heisenberg chain") {
  const auto mode = lanczos(action<double>(poisson), square_of(24, 1));
  CHECK(mode.converged);
  CHECK(std::abs(mode.values[0] - 8 * std::pow(std::sin(pi / 50), 2)) < 1e-14);

  const auto ground = lanczos(action<double>(heisenberg), seeded<double>(extents(12, 2), 1),
                              {.tolerance = 1e-8, .basis_size = 8});
  CHECK(ground.converged);
  CHECK(ground.vectors[0].rank() == 12);
  CHECK(std::abs(ground.values[0] + 5.142090632841) < 1e-12);
}

TEST_CASE_TEMPLATE_DEFINE("lanczos restarts, at any scale and at zero", T, lanczos_pairs) {
  const auto a = with_eigenvalues<T>(40, 3, [](double i) { return i - 1; });
  const auto start = random_matrices<T>({40, 1}, 4);
  const double huge = std::pow(std::numeric_limits<detail::real_t<T>>::max(), 0.8);
  for (const auto& [scale, size] : {std::pair(1.0, 6), {1.0, 100}, {huge, 12}, {1 / huge, 12}}) {
    CAPTURE(scale);
    CAPTURE(size);
    auto found = lanczos(times<T>(scale * a), stored<T>(1 / scale * start),
                         {.count = 3, .basis_size = size});
    REQUIRE(found.converged);
    for (std::size_t j = 0; j < 3; ++j) {
      found.values[j] /= scale;
      found.residuals[j] /= scale;
      CHECK(std::abs(found.values[j] + 1 - static_cast<double>(j)) < 400 * epsilon<T>);
      CHECK(found.residuals[j] < 40 * std::pow(epsilon<T>, 2.0 / 3));
    }
    check_pairs(a, found);
  }

  const auto stuck = lanczos(times<T>(a), stored<T>(start), {.tolerance = 0});
  CHECK_FALSE(stuck.converged);
  CHECK(stuck.iterations < 200);
  check_pairs(a, stuck);

  const auto cut = lanczos(times<T>(a), stored<T>(start), {.count = 2, .max_iterations = 5});
  CHECK((!cut.converged && cut.iterations == 5));
  const auto v = plain(cut.vectors[1]);
  CHECK(cut.residuals[1] == doctest::Approx(length(a * v + -cut.values[1] * v)));
}
TEST_CASE_TEMPLATE_APPLY(lanczos_pairs, scalars);

TEST_CASE("lanczos ends in an invariant subspace with the pairs that it holds") {
  const auto check = [](const list<double>& entries, const list<double>& start, int count,
                        const list<double>& expected) {
    CAPTURE(start);
    const auto found = lanczos(diagonal_of(entries), vector_of(start), {.count = count});
    CHECK(found.converged == (std::ssize(expected) == count));
    REQUIRE(found.values.size() == expected.size());
    CHECK(relative_error(as_column(found.values), as_column(expected)) < 1e-14);
    check_pairs(diagonals(from_values(entries)), found);
  };
  check({7}, {-2}, 1, {7});
  check({3, 1, 2}, {1, 1, 1}, 3, {1, 2, 3});
  check({3, 1, 2}, {1, 1, 1}, 5, {1, 2, 3});
  check({3, 1, 2}, {5, 0, 0}, 1, {3});
  check({3, 1, 2}, {5, 0, 1}, 3, {2, 3});
  check({1, 1, 2, 2}, {1, 1, 1, 1}, 2, {1, 2});
  check({0, 0}, {1, 2}, 1, {0});

  // A start whose image is only rounding.
  const auto a = with_eigenvalues<double>(12, 5, [](double i) { return i; });
  const auto q = orthonormal_matrices<double>({12, 12}, 5);
  const auto null = tabulated({12, 1}, [&](auto, auto i, auto) { return q(0, i, 0); });
  const auto found = lanczos(times<double>(a), stored<double>(null));
  CHECK((found.converged && found.iterations <= 2));
  CHECK(std::abs(found.values[0]) < 1e-14);
}

TEST_CASE("lanczos does not converge on an operator that is not Hermitian") {
  const auto a = with_eigenvalues<double>(10, 6, [](double i) { return i; }) +
                 1e-4 * random_matrices<double>({10, 10}, 7);
  const auto found = lanczos(times<double>(a), stored<double>(random_matrices<double>({10, 1}, 8)));
  CHECK_FALSE(found.converged);
  check_pairs(a, found);
}

TEST_CASE("lanczos is not satisfied by a residual that is small only beside a far value") {
  list<double> entries(100, 1e12);
  for (std::size_t i = 0; i < 99; ++i) entries[i] = static_cast<double>(i + 1);
  const auto found = lanczos(diagonal_of(entries), vector_of(list<double>(100, 1)));
  CHECK(found.converged);
  CHECK(std::abs(found.values[0] - 1) < 1e-3);
}

}  // namespace
}  // namespace lanczos_tests
