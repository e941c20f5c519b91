// `lanczos`: known spectra, restarts, invariant subspaces and degenerate values.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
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

/// Hopping round a ring, whose values are 2 cos(2 pi k / n): all but the outer two are double.
plain_matrices ring(std::int64_t n) {
  return tabulated({n, n}, [&](auto, auto i, auto j) {
    return (i + 1) % n == j || (j + 1) % n == i ? 1.0 : 0.0;
  });
}

TEST_CASE_TEMPLATE_DEFINE("lanczos finds what its start has no share of", T, lanczos_beyond) {
  const auto a = ring(20);
  const auto ones = as_column(list<double>(20, 1));
  list<double> exact;
  for (int k = 0; k < 20; ++k) exact.push_back(2 * std::cos(pi * k / 10));
  std::ranges::sort(exact);
  for (const auto& start : {ones, random_matrices<T>({20, 1}, 1)}) {
    for (const auto& [count, size] : {std::pair(1, 22), {2, 5}, {3, 26}, {5, 9}, {20, 21}}) {
      CAPTURE(count);
      const lanczos_options options{.count = count, .basis_size = size};
      const auto found = lanczos(times<T>(a), stored<T>(start), options);
      REQUIRE(found.converged);
      for (std::size_t j = 0; std::cmp_less(j, count); ++j) {
        CHECK(std::abs(found.values[j] - exact[j]) < 400 * epsilon<T>);
      }
      check_pairs(a, found);
      CHECK(values(lanczos(times<T>(a), stored<T>(start), options).vectors.back()) ==
            values(found.vectors.back()));
    }
  }

  // Wherever it is cut short, it has the right values or does not claim to.
  const auto needed = lanczos(times<T>(a), stored<T>(ones), {.count = 3}).iterations;
  for (std::int64_t most = 1; most < needed; ++most) {
    const auto cut = lanczos(times<T>(a), stored<T>(ones), {.count = 3, .max_iterations = most});
    CHECK((!cut.converged && cut.iterations == most));
  }
}
TEST_CASE_TEMPLATE_APPLY(lanczos_beyond, scalars);

TEST_CASE("lanczos rules out a lower value without resolving a dense spectrum") {
  list<double> entries(2000), start(2000);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    entries[i] = 2 - std::cos(pi * static_cast<double>(i) / 2000);
  }
  entries[7] = 0.5;
  start[7] = 1;
  const auto lowest = lanczos(diagonal_of(entries), vector_of(start), {.basis_size = 6});
  CHECK((lowest.converged && lowest.values[0] == 0.5));
  CHECK(lowest.iterations < 40);

  // A random start is within this tolerance of being an eigenvector, of the wrong value.
  std::ranges::fill(entries, 5);
  entries[100] = 4.5;
  const auto hidden = lanczos(diagonal_of(entries), vector_of(start), {.tolerance = 0.01});
  CHECK(hidden.converged);
  CHECK(hidden.values[0] == doctest::Approx(4.5));
}

TEST_CASE("lanczos leaves an invariant subspace, unless it trusts its start") {
  const auto check = [](const list<double>& entries, const list<double>& start, int count,
                        const list<double>& lowest, const list<double>& reached) {
    CAPTURE(start);
    for (const bool trusts : {false, true}) {
      const list<double>& expected = trusts ? reached : lowest;
      const auto found =
          lanczos(diagonal_of(entries), vector_of(start), {.count = count, .trusts_start = trusts});
      CHECK(found.converged == (std::ssize(expected) == count));
      REQUIRE(found.values.size() == expected.size());
      CHECK(relative_error(as_column(found.values), as_column(expected)) < 1e-14);
      check_pairs(diagonals(from_values(entries)), found);
    }
  };
  check({7}, {-2}, 1, {7}, {7});
  check({3, 1, 2}, {1, 1, 1}, 3, {1, 2, 3}, {1, 2, 3});
  check({3, 1, 2}, {1, 1, 1}, 5, {1, 2, 3}, {1, 2, 3});
  check({3, 1, 2}, {5, 0, 0}, 1, {1}, {3});
  check({3, 1, 2}, {5, 0, 1}, 3, {1, 2, 3}, {2, 3});
  check({1, 1, 2, 2}, {1, 1, 1, 1}, 2, {1, 1}, {1, 2});
  check({4, 4, 4, 4, 4}, {1, 0, 0, 0, 0}, 4, {4, 4, 4, 4}, {4});
  check({0, 0}, {1, 2}, 1, {0}, {0});

  // A start whose image is only rounding.
  const auto a = with_eigenvalues<double>(12, 5, [](double i) { return i; });
  const auto q = orthonormal_matrices<double>({12, 12}, 5);
  const auto null = tabulated({12, 1}, [&](auto, auto i, auto) { return q(0, i, 0); });
  const auto found = lanczos(times<double>(a), stored<double>(null), {.trusts_start = true});
  CHECK((found.converged && found.iterations <= 2));
  CHECK(std::abs(found.values[0]) < 1e-14);
  const auto searched = lanczos(times<double>(a), stored<double>(null));
  CHECK((searched.converged && std::abs(searched.values[0]) < 1e-14));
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
