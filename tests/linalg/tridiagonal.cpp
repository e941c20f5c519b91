// `solve_tridiagonal`, judged by residuals from plain loops.
#include <weft/linalg/tridiagonal.hpp>

#include <array>
#include <cmath>
#include <complex>
#include <limits>

#include "support/line_cases.hpp"

#ifdef __CUDACC__
#include "support/graph_nodes.hpp"
#endif

namespace tridiagonal_tests {

using namespace testing;
using namespace weft;
using std::int64_t;
using wide = std::complex<double>;

/// The three diagonals and the right side.
template <class T>
using system_of = std::array<list<T>, 4>;

template <bool Cyclic, class... Arguments>
auto solved(const Arguments&... arguments) {
  if constexpr (Cyclic) {
    return solve_tridiagonal(arguments..., cyclic);
  } else {
    return solve_tridiagonal(arguments...);
  }
}

/// The largest residual of a line over the largest size of its terms, in roundings.
template <class T>
double backward_error(const system_of<T>& s, const list<T>& x, const line_case& c, bool is_cyclic) {
  double worst = 0;
  for (const auto& line : c.lines()) {
    const std::size_t n = line.size();
    double residual = 0, matrix = 0, solution = 0;
    for (std::size_t k = 0; k < n; ++k) {
      const std::size_t i = line[k];
      const wide lower = is_cyclic || k > 0 ? wide(s[0][i]) : 0;
      const wide upper = is_cyclic || k + 1 < n ? wide(s[2][i]) : 0;
      const double left =
          std::abs(lower * wide(x[line[(k + n - 1) % n]]) + wide(s[1][i]) * wide(x[i]) +
                   upper * wide(x[line[(k + 1) % n]]) - wide(s[3][i]));
      if (!std::isfinite(left)) return left;
      residual = std::max(residual, left);
      matrix = std::max(matrix, std::abs(lower) + std::abs(wide(s[1][i])) + std::abs(upper));
      solution = std::max(solution, std::abs(wide(x[i])));
    }
    worst = std::max(worst, residual / (matrix * solution));
  }
  return worst / std::numeric_limits<decltype(std::abs(T{}))>::epsilon();
}

/// Dominant diagonals need no exchange of rows. Elsewhere some pivots are tiny or 0, and in `late`
/// only near the end of a line.
enum class matrices { dominant, general, late };

template <class T>
system_of<T> drawn(scrambler& random, const line_case& c, matrices kind, bool is_cyclic) {
  using real = decltype(std::abs(T{}));
  const auto draw = [&] {
    const auto part = [&] {
      return static_cast<real>(random.between(1 << 18, 1 << 20) * (2 * random.between(0, 1) - 1)) /
             (1 << 20);
    };
    if constexpr (std::same_as<T, real>) {
      return part();
    } else {
      return T{part(), part()};
    }
  };
  system_of<T> s;
  for (list<T>& each : s) {
    each.resize(static_cast<std::size_t>(product(c.shape)));
    std::generate(each.begin(), each.end(), draw);
  }
  for (const auto& line : c.lines()) {
    const std::size_t n = line.size();
    for (std::size_t k = 0; k < n; ++k) {
      s[1][line[k]] += 5;
      // A pair of rows that is dominant once they are exchanged.
      if (kind == matrices::dominant || k % 2 == 0 || random.between(0, 2) == 0 ||
          (kind == matrices::late && 4 * k < 3 * n)) {
        continue;
      }
      s[2][line[k - 1]] += 5;
      s[0][line[k]] += 5;
      s[1][line[k - 1]] = static_cast<real>(random.between(0, 1)) * real{1e-20F};
      s[1][line[k]] = draw();
    }
    if (!is_cyclic) s[0][line[0]] = s[2][line[n - 1]] = std::numeric_limits<real>::quiet_NaN();
  }
  return s;
}

template <class T, bool Cyclic>
void check_systems(unsigned seed, int count) {
  scrambler random(seed);
  for (const line_case& c : line_cases(random, count)) {
    const bool is_large = product(c.shape) > 100'000;
    for (const matrices kind : {matrices::late, matrices::dominant, matrices::general}) {
      CAPTURE(c.shape);
      CAPTURE(c.axis);
      CAPTURE(kind);
      const auto s = drawn<T>(random, c, kind, Cyclic);
      const auto lay = [&](std::size_t k) {
        return laid_out<T>(random, s[k], c.shape, kind == matrices::general);
      };
      const auto lower = lay(0), diagonal = lay(1), upper = lay(2), b = lay(3);
      const auto x = values(solved<Cyclic>(lower.view, diagonal.view, upper.view, b.view, c.axis));
      REQUIRE(backward_error(s, x, c, Cyclic) < 8);
      if constexpr (Cyclic && std::same_as<T, double>) {
        REQUIRE(values(solved<true>(-lower.view, -diagonal.view, -upper.view, -b.view, c.axis)) ==
                x);
      }
      solved<Cyclic>(lower.view, diagonal.view, upper.view, b.view, into(b.view), c.axis);
      REQUIRE(values(b.view) == x);
      if (is_large) break;
    }
  }
}

TEST_CASE("tridiagonal systems are solved on any axis and layout, with pivoting and in place") {
  check_systems<double, false>(1, 30);
  check_systems<std::complex<float>, false>(2, 5);
}

TEST_CASE("cyclic systems are solved likewise, from one unknown on") {
  check_systems<double, true>(3, 30);
  check_systems<std::complex<float>, true>(4, 5);
}

/// Each of the lists is one line, or one value for all of it.
template <bool Cyclic>
list<double> solution(const list<double>& lower, const list<double>& diagonal,
                      const list<double>& upper, const list<double>& b) {
  const auto of = [](const list<double>& elements) {
    return from_values(elements, indices{std::ssize(elements)});
  };
  return values(solved<Cyclic>(of(lower), of(diagonal), of(upper), of(b)));
}

TEST_CASE("a cyclic system is accurate where a column of corners would grow") {
  // A long implicit step of advection. Its condition is below 3.
  const line_case c{{500}, 0};
  system_of<double> s{list<double>(500, -1), list<double>(500, -0.99), list<double>(500, 1.01), {}};
  for (int k = 0; k < 500; ++k) s[3].push_back(std::sin(k * k));
  CHECK(backward_error(s, solution<true>(s[0], s[1], s[2], s[3]), c, true) < 8);
  CHECK(solution<true>({1}, {2}, {5}, {4}) == list<double>{0.5});
  CHECK(solution<true>({1, 3}, {0}, {1}, {2, 8}) == list<double>{2, 1});
}

TEST_CASE("the scale of a tridiagonal system does not matter") {
  for (const double scale : {0x1p-1000, 0x1p1000}) {
    CHECK(solution<false>({scale}, {0, scale}, {2 * scale}, {4 * scale, 3 * scale}) ==
          list<double>{1, 2});
  }
  CHECK(solution<false>({0}, {1, 0x1p-900}, {0}, {1}) == list<double>{1, 0x1p900});
}

TEST_CASE("operands broadcast and promote, and integers are solved in double") {
  const array_of<int> b = array_of<int, 2>{{4, 8}, {-2, 3}};
  static_assert(std::same_as<decltype(solve_tridiagonal(0, 2, 1, b)), array_of<double>>);
  static_assert(std::same_as<decltype(solve_tridiagonal(0.5, 2, 1, array_of<float, 1>())),
                             array_of<float, 1>>);
  static_assert(std::same_as<decltype(solve_tridiagonal(wide(), 2, 1, array_of<float, 3>())),
                             array_of<std::complex<float>, 3>>);
  const array_of<float> diagonal{2, 4};
  CHECK(values(solve_tridiagonal(0, diagonal, 1, 2 * b)) == list<double>{2, 4, -2.75, 1.5});
  CHECK(values(solve_tridiagonal(0, diagonal, 1, 2 * b, 0)) == list<double>{5, 3.625, -2, 1.5});
}

TEST_CASE("a singular system, or one that is not finite, is reported") {
  const auto open = solution<false>, ring = solution<true>;
  CHECK_THROWS_WITH_AS(open({0}, {0}, {0}, {1}), "solve_tridiagonal: system 0 is singular",
                       singular_error);
  CHECK_THROWS_AS(open({49}, {49, 49}, {49}, {1}), singular_error);
  CHECK_THROWS_AS(open({1, 1, 0, 1}, {1, 1, 5, 5}, {1}, {1}), singular_error);
  CHECK_THROWS_AS(open({1}, {0, 0, 0}, {1}, {1}), singular_error);
  // Diffusion between two insulated ends, and round a ring.
  CHECK_THROWS_AS(open({0, -0.1, -0.7, -0.3}, {0.1, 0.8, 1, 0.3}, {-0.1, -0.7, -0.3, 0}, {1}),
                  singular_error);
  // The same with a cell beside it that stands alone.
  CHECK_THROWS_AS(open({0, -0.1, -0.2, 0}, {0.1, 0.1 + 0.2, 0.2, 1}, {-0.1, -0.2, 0, 0}, {1}),
                  singular_error);
  CHECK_THROWS_AS(
      open({0, -0.1, -0.2, 1, 1}, {0.1, 0.1 + 0.2, 0.2, 3, 3}, {-0.1, -0.2, 0, 1, 0}, {1}),
      singular_error);
  for (const std::size_t n : {1U, 2U, 3U, 7U, 64U, 1001U, 20'000U}) {
    CHECK_THROWS_AS(ring({-1}, list<double>(n, 2), {-1}, {1}), singular_error);
    CHECK(ring({-1}, list<double>(n, 2 + 0x1p-30), {-1}, {1})[0] == doctest::Approx(0x1p30));
  }
  CHECK_THROWS_WITH_AS(open({0}, {1e-310}, {0}, {1}), doctest::Contains("too small"), linalg_error);
  for (const double bad : {std::numeric_limits<double>::infinity(), std::nan("")}) {
    for (std::size_t k = 0; k < 12; ++k) {
      system_of<double> s{list<double>(5, 1), list<double>(5, 3), list<double>(5, 1),
                          list<double>(5, 1)};
      s[k % 4][1 + k / 4] = bad;
      CHECK_THROWS_AS(open(s[0], s[1], s[2], s[3]), non_finite_error);
      CHECK_THROWS_AS(ring(s[0], s[1], s[2], s[3]), non_finite_error);
    }
  }
}

TEST_CASE("in a graph a singular system is named and is NaN, and the others are solved") {
  auto diagonal = from_values(list<double>(40, 2), indices{4, 1, 10});
  const auto off = from_values(list<double>{0}, indices{});
  const auto b = from_values(list<double>(700, 1), indices{700, 1});
  auto x = zeros<double, space>(indices{4, 700, 10});
  const auto solve = [&] { solve_tridiagonal(off, diagonal, off, b, 1, into(x)); };
  const graph step = capture<space>(solve);
  const auto replay = [&] {
    step.launch();
    return values(x);
  };
  CHECK(replay() == list<double>(28'000, 0.5));
  diagonal(2, 0, slice(3, 4)) = 0;
  CHECK_THROWS_WITH_AS(replay(), "solve_tridiagonal: system 23 is singular", singular_error);
  CHECK(std::ranges::all_of(values(x(2, _, 3)), [](double each) { return std::isnan(each); }));
  CHECK(std::ranges::count(values(x), 0.5) == 28'000 - 700);
#ifdef __CUDACC__
  CHECK(nodes_of(own_capture(solve), cudaGraphNodeTypeKernel).size() == 1);
#endif
}

TEST_CASE("the other systems are solved also where the right side is a shift of the solution") {
  const auto diagonal = from_values(list<double>{4, 4, 4, 0, 0, 0}, indices{2, 3});
  auto x = from_values(list<double>{4, 8, 12, 1, 1, 1}, indices{2, 3});
  const auto solve = [&] {
    solve_tridiagonal(0, diagonal, 0, flip(x, 1), into(x));
    return values(x);
  };
  CHECK_THROWS_AS(solve(), singular_error);
  CHECK(values(x(0, _)) == list<double>{3, 2, 1});
}

TEST_CASE("solve_tridiagonal names a bad axis or shape, and gives nothing for empty lines") {
  auto a = zeros<double, space>(indices{2, 3});
  CHECK_THROWS_WITH_AS(solve_tridiagonal(a, a, a, a, -3), doctest::Contains("axis -3"),
                       index_error);
  CHECK_THROWS_WITH_AS(solve_tridiagonal(a(_, slice(1, _)), a, a, a),
                       doctest::Contains("do not broadcast"), shape_error);
  CHECK_THROWS_AS(solve_tridiagonal(a, a, a, a, into(a(0, _))), shape_error);
  const auto none = zeros<double, space>(indices{2, 0});
  CHECK(solve_tridiagonal(none, none, none, none).shape() == none.shape());
  CHECK(solve_tridiagonal(none, none, none, none, 0, cyclic).size() == 0);
}

#ifdef __CUDACC__
TEST_CASE("blocks take several groups of lines, to bound their scratch" *
          doctest::test_suite("huge")) {
  const auto line = from_values(list<double>{-1, 3, -1}, indices{3, 1});
  for (const int axis : {0, 1}) {
    const int64_t lines = 50'001, n = 601;
    const indices shape = axis == 0 ? indices{n, lines} : indices{lines, n};
    // Each line has its own constant for a solution.
    array_of<double> wanted =
        reshape(arange<double>(lines), axis == 0 ? indices{1, -1} : indices{-1, 1});
    array_of<double> x = broadcast_to(wanted, shape);
    solve_tridiagonal(line(0, _), line(1, _), line(2, _), x, axis, cyclic, into(x));
    CHECK(item(max(abs(x - wanted))) < 1e-10);
  }
}
#endif

}  // namespace tridiagonal_tests
