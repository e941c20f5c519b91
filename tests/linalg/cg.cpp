// Conjugate gradients: known iterations, scales, starts and preconditioners.
#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include <weft/linalg/krylov/cg.hpp>

#include "linalg/operators.hpp"

namespace cg_tests {
namespace {

using namespace testing;
using namespace testing::operators;
using namespace weft;

TEST_CASE("cg takes the known iterations on Poisson's equation") {
  for (const auto& [n, iterations, peak] :
       {std::tuple(64, 119, 0.073628039792), std::tuple(128, 239, 0.073660354105)}) {
    const auto found =
        cg(action<double>(poisson), square_of(n, 1.0 / ((n + 1) * (n + 1))), {.tolerance = 1e-8});
    CHECK(found.converged);
    CHECK(found.iterations == iterations);
    CHECK(std::abs(std::ranges::max(values(found.x)) - peak) < 1e-10);
  }
}

TEST_CASE_TEMPLATE_DEFINE("cg solves Hermitian systems at any scale", T, cg_scales) {
  const auto a = with_eigenvalues<T>(20, 1, [](double i) { return 1 + i * i / 8; });
  const auto b = random_matrices<T>({20, 1}, 2);
  const double most = std::numeric_limits<detail::real_t<T>>::max() / 2;
  const auto usual = cg(times<T>(a), stored<T>(b));
  for (const double scale : {1.0, most, 1 / std::sqrt(most), 1000 / most}) {
    CAPTURE(scale);
    const auto found = cg(times<T>(a), stored<T>(scale * b));
    const double residual = length(a * (1 / scale * plain(found.x)) + -1 * b) / length(b);
    CHECK(found.converged);
    CHECK(std::abs(found.iterations - usual.iterations) <= 1);
    CHECK(found.residual <= std::sqrt(epsilon<T>));
    CHECK(std::abs(residual - found.residual) < 50 * epsilon<T>);
    CHECK(cg(times<T>(a), stored<T>(scale * b), {.tolerance = 1e-3, .start = found.x}).iterations ==
          0);
  }

  // The updated residual would pass any tolerance. The true one does not.
  for (const double tolerance : {0.0, epsilon<T> / 100}) {
    const auto stuck = cg(times<T>(a), stored<T>(b), {.tolerance = tolerance});
    CHECK_FALSE(stuck.converged);
    CHECK(stuck.iterations < 200);
    CHECK(stuck.residual < 50 * epsilon<T>);
  }
}
TEST_CASE_TEMPLATE_APPLY(cg_scales, scalars);

TEST_CASE("cg takes a start and a preconditioner, and says when it ran out") {
  const auto a = diagonal_of({1, 10, 100, 1000});
  const auto b = vector_of({1, 10, 100, 1000});
  CHECK(cg(a, b).iterations == 4);
  CHECK(cg(a, b, {.start = vector_of({1, 1, 1, 5})}).iterations == 1);
  CHECK(cg(a, b, {.preconditioner = diagonal_of({1, 0.1, 0.01, 0.001})}).iterations == 1);
  const auto rough = diagonal_of({1, 0.1, 0.02, 0.002});
  const auto helped = cg(a, b, {.preconditioner = [&](const auto& r, auto& z) { z = rough(r); }});
  CHECK(helped.iterations == 2);
  CHECK(relative_error(plain(helped.x), as_column({1, 1, 1, 1})) < 1e-12);

  // The first round loses the solution in the start's rounding.
  const auto far = cg(a, b, {.start = vector_of({1e13, -3e13, 7e13, 1e13})});
  CHECK(far.converged);
  CHECK(relative_error(plain(far.x), as_column({1, 1, 1, 1})) < 1e-5);

  for (const int most : {0, 2}) {
    const auto cut = cg(a, b, {.max_iterations = most});
    CHECK_FALSE(cut.converged);
    CHECK(cut.iterations == most);
    CHECK(cut.residual ==
          doctest::Approx(length(plain(a(cut.x)) + -1 * plain(b)) / length(plain(b))));
  }

  const auto nothing = cg(a, vector_of({0, 0, 0, 0}), {.start = b});
  CHECK((nothing.converged && nothing.iterations == 0 && nothing.residual == 0));
  CHECK(values(nothing.x) == list<double>{0, 0, 0, 0});
  CHECK(cg(a, vector_of({})).converged);
  CHECK(values(b) == list<double>{1, 10, 100, 1000});
}

TEST_CASE("cg at the low end of the range drops a hopeless start, and owns up to underflow") {
  const auto tiny = vector_of({1e-300, 2e-300});
  const auto warm = cg(diagonal_of({1, 2}), tiny, {.start = vector_of({1e20, 1})});
  CHECK(relative_error(plain(warm.x), as_column({1e-300, 1e-300})) < 1e-14);
  const auto lost = cg(diagonal_of({1e30, 2e30}), tiny);
  CHECK_FALSE(lost.converged);
  CHECK(lost.residual == doctest::Approx(1));
}

}  // namespace
}  // namespace cg_tests
