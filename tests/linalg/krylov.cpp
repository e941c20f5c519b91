// The matrix-free methods, on arrays and on a user's own vector.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <numbers>
#include <set>
#include <span>
#include <tuple>
#include <vector>

#include <weft/linalg/krylov/cg.hpp>
#include <weft/linalg/krylov/expm_multiply.hpp>
#include <weft/linalg/krylov/lanczos.hpp>

#include "linalg/matrices.hpp"
#include "support/numpy.hpp"

namespace krylov_tests {

/// No array and no default constructor. It counts its copies.
struct own_vector {
  static inline int copies = 0;
  std::vector<double> elements;

  explicit own_vector(std::vector<double> given) : elements(std::move(given)) {}
  own_vector(const own_vector& other) : elements(other.elements) { ++copies; }
  own_vector(own_vector&&) = default;
  own_vector& operator=(const own_vector&) = default;
  own_vector& operator=(own_vector&&) = default;
  ~own_vector() = default;
};

/// An array whose inner product counts its second element four times.
struct weighted : weft::array<std::complex<double>, 1> {};

}  // namespace krylov_tests

template <>
struct weft::krylov_traits<krylov_tests::weighted> {
  using vector = krylov_tests::weighted;
  using scalar = std::complex<double>;
  static inline int grouped_calls = 0;

  static scalar inner(const vector& x, const vector& y) {
    return std::conj(x(0)) * y(0) + 4.0 * std::conj(x(1)) * y(1);
  }
  static void axpby(scalar a, const vector& x, scalar b, vector& y) {
    for (const int i : {0, 1}) y(i) = a * x(i) + b * y(i);
  }
  static void inner_each(std::span<const vector> xs, const vector& y, std::span<scalar> out) {
    ++grouped_calls;
    for (std::size_t i = 0; i < xs.size(); ++i) out[i] = inner(xs[i], y);
  }
  static void axpby_each(std::span<const scalar> a, std::span<const vector> xs, scalar b,
                         vector& y) {
    grouped_calls += 100;
    for (std::size_t i = 0; i < xs.size(); ++i) axpby(a[i], xs[i], i == 0 ? b : 1, y);
  }
};

template <>
struct weft::krylov_traits<krylov_tests::own_vector> {
  using vector = krylov_tests::own_vector;
  using scalar = double;

  static double inner(const vector& x, const vector& y) {
    double total = 0;
    for (std::size_t i = 0; i < x.elements.size(); ++i) total += x.elements[i] * y.elements[i];
    return total;
  }

  static void axpby(double a, const vector& x, double b, vector& y) {
    CHECK_FALSE((&x == &y && a != 0));
    for (double& element : y.elements) element *= b;
    for (std::size_t i = 0; i < x.elements.size(); ++i) y.elements[i] += a * x.elements[i];
  }
};

namespace krylov_tests {
namespace {

using namespace testing;
using namespace weft;
using std::int64_t;
using std::numbers::pi;

static_assert(krylov_vector<own_vector> && krylov_vector<array_of<std::complex<float>, 3>>);
static_assert(!krylov_vector<array_of<int>> && !krylov_vector<view<double, 1>> &&
              !krylov_vector<std::vector<double>>);

// Each type costs nvcc seven kernels, so the device takes one of each kind and precision.
using scalars =
    std::conditional_t<on_device, std::tuple<double, std::complex<float>>,
                       std::tuple<double, std::complex<float>, float, std::complex<double>>>;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double inf = std::numeric_limits<double>::infinity();

/// The operators here work on the host, and share one type, so that they compile no kernels.
template <class T>
using action = std::function<array_of<T>(const array_of<T>&)>;

template <class T>
action<T> times(const plain_matrices& a) {
  return [a](const array_of<T>& x) { return stored<T>(a * plain(x)); };
}

plain_matrices column(const list<double>& elements) {
  return tabulated({std::ssize(elements), 1},
                   [&](auto, auto i, auto) { return elements[static_cast<std::size_t>(i)]; });
}

action<double> diagonal_of(const list<double>& entries) {
  return [entries](const array_of<double>& x) {
    auto y = values(x);
    for (std::size_t i = 0; i < y.size(); ++i) y[i] *= entries[i];
    return array_of<double>(from_values(y, x.shape()));
  };
}

array_of<double> vector_of(const list<double>& elements) {
  return stored<double>(column(elements));
}

double length(const plain_matrices& x) { return std::sqrt((adjoints(x) * x)(0, 0, 0).real()); }

/// A Hermitian matrix with the eigenvalues `value(0)`, `value(1)` and so on.
template <class T, class Value>
plain_matrices with_eigenvalues(int64_t n, unsigned seed, Value value) {
  const plain_matrices q = orthonormal_matrices<T>({n, n}, seed);
  return tabulated({n, n}, [&](auto, auto i,
                               auto j) { return q(0, i, j) * value(static_cast<double>(j)); }) *
         adjoints(q);
}

/// The stencil (4, -1, -1, -1, -1) with zeros around the square.
array_of<double> poisson(const array_of<double>& x) {
  const int64_t n = x.shape(0);
  const auto in = values(x);
  auto out = in;
  const double* u = in.data();
  double* v = out.data();
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t j = 0; j < n; ++j, ++u) {
      *v++ = 4 * *u - (i > 0 ? u[-n] : 0) - (i < n - 1 ? u[n] : 0) - (j > 0 ? u[-1] : 0) -
             (j < n - 1 ? u[1] : 0);
    }
  }
  return from_values(out, x.shape());
}

array_of<double> square_of(int64_t n, double value) {
  return from_values(list<double>(static_cast<std::size_t>(n * n), value), extents{n, n});
}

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

/// The second difference with zeros beyond the ends.
void chain(const own_vector& x, own_vector& y) {
  const auto& u = x.elements;
  for (std::size_t i = 0; i < u.size(); ++i) {
    y.elements[i] = 2 * u[i] - (i > 0 ? u[i - 1] : 0) - (i + 1 < u.size() ? u[i + 1] : 0);
  }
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
  CHECK(relative_error(plain(helped.x), column({1, 1, 1, 1})) < 1e-12);

  // The first round loses the solution in the start's rounding.
  const auto far = cg(a, b, {.start = vector_of({1e13, -3e13, 7e13, 1e13})});
  CHECK(far.converged);
  CHECK(relative_error(plain(far.x), column({1, 1, 1, 1})) < 1e-5);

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

TEST_CASE("operands are any expression, and operators may be lazy") {
  const array_of<int, 2> n{{2, 4}, {6, 8}};
  const auto doubled = [](const auto& x) { return 2 * x; };
  const auto solved = cg(doubled, transpose(n));
  static_assert(std::same_as<decltype(solved.x), array_of<double, 2>>);
  CHECK(values(solved.x) == list<double>{1, 3, 2, 4});
  CHECK(item(cg(doubled, array_of<double, 0>(3)).x) == 1.5);
  CHECK(lanczos(doubled, transpose(n)).values[0] == doctest::Approx(2));

  const auto same = [](const auto& x) -> const auto& { return x; };
  const auto turned = expm_multiply(same, array_of<float, 1>{3}, wide(0, pi / 2));
  static_assert(std::same_as<decltype(turned.x), array_of<std::complex<float>, 1>>);
  CHECK(std::abs(wide(item(turned.x)) - wide(0, 3)) < 1e-6);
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
    CHECK(relative_error(column(found.values), column(expected)) < 1e-14);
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
    return std::pair(found, relative_error(plain(found.x), column(exact)));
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

TEST_CASE("a user's own vector serves every method, with few copies") {
  constexpr std::size_t n = 50;
  const own_vector ones(list<double>(n, 1));
  own_vector::copies = 0;
  const auto solved = cg(chain, ones, {.tolerance = 1e-12});
  CHECK(own_vector::copies == 5);
  CHECK(solved.x.elements[9] == doctest::Approx(10.0 * 41 / 2).epsilon(1e-11));

  const auto value = [](double k) { return 4 * std::pow(std::sin(k * pi / (2 * n + 2)), 2); };
  list<double> point(n);
  point[0] = 1;
  own_vector::copies = 0;
  const auto modes = lanczos(chain, own_vector(point), {.count = 2, .basis_size = 11});
  CHECK(own_vector::copies == 11 + 4);
  CHECK(modes.converged);
  CHECK(std::abs(modes.values[1] - value(2)) < 1e-14);

  own_vector both = modes.vectors[0];
  krylov_traits<own_vector>::axpby(1, modes.vectors[1], 1, both);
  const auto later = expm_multiply(chain, both, -100, {.hermitian = true}).x;
  CHECK(krylov_traits<own_vector>::inner(later, modes.vectors[1]) ==
        doctest::Approx(std::exp(-100 * value(2))).epsilon(1e-9));

  // A few steps make one product each, and no vector but the operator's.
  int products = 0;
  const auto counted = [&](const own_vector& x) {
    own_vector y{list<double>(n)};
    chain(x, y);
    ++products;
    return y;
  };
  own_vector::copies = 0;
  CHECK(lanczos(counted, own_vector(point), {.max_iterations = 4}).iterations == 4);
  CHECK((products == 4 && own_vector::copies == 0));
}

TEST_CASE("a class derived from an array keeps its own inner product and grouped calls") {
  // Hermitian under that product alone, with the values -2 and 2.
  const auto turn = [](const weighted& x) {
    return weighted{{wide(0, 4) * x(1), wide(0, -1) * x(0)}};
  };
  const auto pairs = lanczos(turn, weighted{{1, 0}}, {.count = 2});
  REQUIRE(pairs.converged);
  CHECK(std::abs(pairs.values[0] + 2) + std::abs(pairs.values[1] - 2) < 1e-14);
  CHECK(krylov_traits<weighted>::grouped_calls > 100);
  CHECK(krylov_traits<weighted>::grouped_calls % 100 > 0);
  const auto shifted = [&](const weighted& x) {
    weighted y = turn(x);
    krylov_traits<weighted>::axpby(3, x, 1, y);
    return y;
  };
  const auto solved = cg(shifted, weighted{{5, 0}});
  CHECK(solved.iterations == 2);
  CHECK(std::abs(solved.x(1) - wide(0, 1)) < 1e-14);
}

TEST_CASE("an operator's form is not mistaken") {
  const auto a = diagonal_of({1, 2});
  const auto b = vector_of({1, 2});
  // NOLINTNEXTLINE(modernize-avoid-bind)
  const auto bound = std::bind(a, std::placeholders::_1);
  CHECK(relative_error(plain(cg(bound, b).x), column({1, 1})) < 1e-14);
  CHECK(cg(a, b, {.preconditioner = action<double>()}).converged);
  const auto forgetful = [](const array_of<double>&, array_of<double>&) {};
  CHECK_THROWS_AS((void)cg(forgetful, b), non_finite_error);
  CHECK_THROWS_AS((void)cg(forgetful, b, {.start = b}), non_finite_error);
  CHECK_THROWS_AS((void)lanczos(forgetful, b), non_finite_error);
}

TEST_CASE("cg at the low end of the range drops a hopeless start, and owns up to underflow") {
  const auto tiny = vector_of({1e-300, 2e-300});
  const auto warm = cg(diagonal_of({1, 2}), tiny, {.start = vector_of({1e20, 1})});
  CHECK(relative_error(plain(warm.x), column({1e-300, 1e-300})) < 1e-14);
  const auto lost = cg(diagonal_of({1e30, 2e30}), tiny);
  CHECK_FALSE(lost.converged);
  CHECK(lost.residual == doctest::Approx(1));
}

TEST_CASE("lanczos is not satisfied by a residual that is small only beside a far value") {
  list<double> entries(100, 1e12);
  for (std::size_t i = 0; i < 99; ++i) entries[i] = static_cast<double>(i + 1);
  const auto found = lanczos(diagonal_of(entries), vector_of(list<double>(100, 1)));
  CHECK(found.converged);
  CHECK(std::abs(found.values[0] - 1) < 1e-3);
}

TEST_CASE(
    "expm_multiply sees a small part that outlasts the rest, and a residual between samples") {
  const auto late = expm_multiply(diagonal_of({-40, 0}), vector_of({1, 1e-13}), 1);
  CHECK(relative_error(plain(late.x), column({std::exp(-40.0), 1e-13})) < 1e-9);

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

TEST_CASE("an operator that writes its result sees the same few buffers") {
  std::set<const double*> seen;
  const auto writing = [&](const array_of<double>& x, array_of<double>& y) {
    seen.insert({x.data(), y.data()});
    copy_into(y, poisson(x));
  };
  CHECK(cg(writing, square_of(16, 1)).iterations > 20);
  CHECK(seen.size() == 4);
}

TEST_CASE("the matrix-free methods refuse bad input") {
  const auto a = diagonal_of({1, 2});
  const auto v = vector_of({1, 1});
  CHECK_THROWS_WITH_AS((void)cg(diagonal_of({1, -1}), v),
                       "cg: the operator is not positive definite: its quadratic form is 0 in "
                       "iteration 1",
                       indefinite_error);
  CHECK_THROWS_AS((void)cg(diagonal_of({2, -1}), v), indefinite_error);
  CHECK_THROWS_AS((void)cg(a, v, {.preconditioner = diagonal_of({1, -2})}), indefinite_error);

  for (const double bad : {nan, inf}) {
    const auto broken = diagonal_of({1, bad});
    const auto u = vector_of({1, bad});
    CHECK_THROWS_WITH_AS((void)cg(a, u), "cg: b is not finite", non_finite_error);
    CHECK_THROWS_AS((void)cg(broken, v), non_finite_error);
    CHECK_THROWS_AS((void)cg(a, v, {.start = u}), non_finite_error);
    CHECK_THROWS_AS((void)cg(a, v, {.preconditioner = broken}), non_finite_error);
    CHECK_THROWS_AS((void)lanczos(a, u), non_finite_error);
    CHECK_THROWS_WITH_AS((void)lanczos(broken, v), "lanczos: the operator's result is not finite",
                         non_finite_error);
    CHECK_THROWS_AS((void)expm_multiply(a, u, 0.0), non_finite_error);
    CHECK_THROWS_AS((void)expm_multiply(broken, v, 1.0), non_finite_error);
    CHECK_THROWS_AS((void)expm_multiply(a, v, bad), non_finite_error);
  }
  CHECK_THROWS_WITH_AS((void)cg(diagonal_of({1e-20}), vector_of({1e300})),
                       "cg: the solution is not finite", non_finite_error);
  CHECK_THROWS_WITH_AS((void)expm_multiply(a, v, 1e6),
                       "expm_multiply: the result overflows float64", non_finite_error);

  const action<double> longer = [](const auto&) { return vector_of({1, 2, 3}); };
  const auto overwriting = [&](const array_of<double>& x, array_of<double>& y) { y = longer(x); };
  CHECK_THROWS_WITH_AS((void)cg(longer, v),
                       "cg: the operator's result has shape (3, 1), not (2, 1)", shape_error);
  CHECK_THROWS_AS((void)cg(a, v, {.start = longer(v)}), shape_error);
  CHECK_THROWS_AS((void)cg(a, v, {.preconditioner = overwriting}), shape_error);
  CHECK_THROWS_AS((void)lanczos(overwriting, v), shape_error);
  CHECK_THROWS_AS((void)expm_multiply(longer, v, 1.0), shape_error);

  for (const double tolerance : {-1.0, nan, inf}) {
    CHECK_THROWS_AS((void)cg(a, v, {.tolerance = tolerance}), value_error);
    CHECK_THROWS_AS((void)lanczos(a, v, {.tolerance = tolerance}), value_error);
    CHECK_THROWS_AS((void)expm_multiply(a, v, 1.0, {.tolerance = tolerance}), value_error);
  }
  CHECK_THROWS_AS((void)cg(a, v, {.max_iterations = -1}), value_error);
  CHECK_THROWS_AS((void)lanczos(a, v, {.count = 0}), value_error);
  CHECK_THROWS_AS((void)lanczos(a, v, {.max_iterations = 0}), value_error);
  CHECK_THROWS_WITH_AS((void)lanczos(a, v, {.count = 2, .basis_size = 2}),
                       "lanczos: basis_size is 2, and must be at least 3", value_error);
  CHECK_THROWS_WITH_AS((void)lanczos(a, vector_of({0, 0})), "lanczos: the start is zero",
                       value_error);
  CHECK_THROWS_AS((void)lanczos(a, vector_of({})), value_error);
  CHECK_THROWS_AS((void)expm_multiply(a, v, 1.0, {.max_iterations = 0}), value_error);
  CHECK_THROWS_AS((void)expm_multiply(a, v, 1.0, {.basis_size = 1}), value_error);
}

}  // namespace
}  // namespace krylov_tests
