// `expm_multiply`, against SciPy and closed forms.
#include <cmath>
#include <cstddef>
#include <numbers>
#include <tuple>
#include <utility>

#include <weft/linalg/krylov/expm_multiply.hpp>

#include "linalg/operators.hpp"
#include "support/numpy.hpp"

namespace expm_multiply_tests {
namespace {

using namespace testing;
using namespace testing::operators;
using namespace weft;
using std::numbers::pi;

template <class T>
void expect_exponentials(numpy_check& numpy) {
  const auto general = random_matrices<T>({24, 24}, 9);
  const auto v = stored<T>(random_matrices<T>({24, 1}, 10));
  numpy.let("v", v);
  for (const bool hermitian : {false, true}) {
    const auto a = stored<T>(hermitian ? 0.5 * (general + adjoints(general)) : general);
    numpy.let("a", a);
    for (const auto& [t, size] : {std::pair(wide(0.01), 30), {{-2, 0.5}, 10}, {{0.5, -3}, 30}}) {
      const auto time =
          values(stored<T>(tabulated({1, 1}, [given = t](auto...) { return given; })))[0];
      const auto found =
          expm_multiply(times<T>(plain(a)), v, time, {.hermitian = hermitian, .basis_size = size});
      CHECK(found.converged);
      if (size == 10) CHECK(found.iterations > size);
      if (t == 0.01) CHECK(found.iterations < 10);
      numpy.let("t", from_values(list<T>{time}));
      numpy.expect("(scipy.linalg.expm(t * (a * np.float64(1))) @ v).astype(v.dtype)", found.x,
                   3 * found.error / epsilon<T> + 200);
    }
  }
}

TEST_CASE("expm_multiply agrees with SciPy") {
  numpy_check numpy;
  std::apply([&]<class... Ts>(Ts...) { (expect_exponentials<Ts>(numpy), ...); }, scalars{});
  CHECK(numpy.agrees());
}

TEST_CASE("expm_multiply follows closed forms through stiffness and extreme scales") {
  const auto error_of = [](const list<double>& entries, double v, double t,
                           const expm_multiply_options& options) {
    const auto found =
        expm_multiply(diagonal_of(entries), vector_of(list<double>(entries.size(), v)), t, options);
    list<double> exact;
    exact.reserve(entries.size());
    for (const double entry : entries) exact.push_back(std::exp(t * entry + std::log(v)));
    return std::pair(found, relative_error(plain(found.x), as_column(exact)));
  };
  list<double> stiff(40);
  for (std::size_t i = 0; i < stiff.size(); ++i) stiff[i] = -static_cast<double>(i * i);
  for (const bool hermitian : {false, true}) {
    for (const auto& [entries, v, t] : {std::tuple(stiff, 1.0, 1.0),
                                        {stiff, 1e-300, -0.5},
                                        {{-1000, -1001}, 1e300, 1},
                                        {{-1e6, 0}, 1, 1},
                                        {{-1e9, -2e9}, 1, 1},
                                        {{1e200, 2e200}, 1, 1e-200},
                                        {{0, 0}, 3, 1e300}}) {
      CAPTURE(entries);
      const auto [found, error] =
          error_of(entries, v, t, {.hermitian = hermitian, .basis_size = 16});
      CHECK(found.converged);
      CHECK(error < 1e-9);
    }
  }

  const auto [cut, error] = error_of(stiff, 1, 0.005, {.max_iterations = 8});
  CHECK((!cut.converged && cut.iterations == 8));
  CHECK((error < cut.error && cut.error < 100 * error));

  const auto v = vector_of({0.1, 0.7});
  CHECK(values(expm_multiply(diagonal_of({1, 2}), v, 0).x) == values(v));
  const auto zero = expm_multiply(diagonal_of({1, 2}), vector_of({0, 0}), 1);
  CHECK((zero.converged && zero.iterations == 0 && values(zero.x) == list<double>{0, 0}));
}

TEST_CASE(
    "expm_multiply sees a small part that outlasts the rest, and a residual between samples") {
  const auto late = expm_multiply(diagonal_of({-40, 0}), vector_of({1, 1e-13}), 1);
  CHECK(relative_error(plain(late.x), as_column({std::exp(-40.0), 1e-13})) < 1e-9);

  // In a basis of two the residual goes as the sine of the time, which is 0 at all 32 samples.
  constexpr double weak = 0.01;
  const auto a = plain(array<double, 2>{{0, -1, 0}, {1, 0, -weak}, {0, weak, 0}});
  const double rate = std::hypot(1, weak);
  for (const int most : {2, 100}) {
    const auto turned = expm_multiply(times<double>(a), vector_of({1, 0, 0}), 32 * pi,
                                      {.tolerance = 1e-4, .max_iterations = most, .basis_size = 2});
    const double off = std::abs(values(turned.x)[1] - std::sin(32 * pi * rate) / rate);
    CHECK(off > 1e-4);
    CHECK(turned.error > off);
    CHECK(!turned.converged);
  }

  const auto highest = vector_of(list<double>(4, 1e308));
  CHECK(relative_error(plain(expm_multiply(diagonal_of({0, 0, 0, 0}), highest, 1).x),
                       plain(highest)) < 1e-14);
  CHECK_THROWS_AS((void)expm_multiply(diagonal_of({0, 0, 0, 1}), highest, 1), non_finite_error);
}

}  // namespace
}  // namespace expm_multiply_tests
