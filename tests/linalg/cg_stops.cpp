// Conjugate gradients stop at the first converged iteration, however far the host has queued.
#include <algorithm>
#include <cmath>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>
#include <stdexcept>
#include <string>

#include <weft/linalg/krylov/cg.hpp>

#include "support/support.hpp"

namespace cg_stops_tests {
namespace {

using namespace testing;
using namespace weft;
using std::int64_t;
using vector = array_of<double, 1>;

/// Several blocks of a GPU share each sum.
constexpr std::size_t size = 5000;

list<double> drawn(unsigned seed, double low, double high) {
  std::mt19937 random(seed);
  list<double> all(size);
  for (double& each : all) each = low + (high - low) * static_cast<double>(random()) * 0x1p-32;
  return all;
}

/// The textbook's iteration for the diagonals `a` and `m`, which ends at a direction that is not
/// positive too.
struct by_hand {
  list<double> x = list<double>(size);
  int64_t iterations = 0;

  by_hand(const list<double>& a, const list<double>& m, list<double> r, double tolerance,
          int64_t most = 1000) {
    const auto form = [](const list<double>& diagonal, const list<double>& v) {
      double total = 0;
      for (std::size_t i = 0; i < size; ++i) total += diagonal[i] * v[i] * v[i];
      return total;
    };
    const list<double> one(size, 1);
    const double goal = tolerance * tolerance * form(one, r);
    list<double> p(size);
    for (double last_rz = 1; form(one, r) > goal && iterations < most; ++iterations) {
      const double rz = form(m, r);
      for (std::size_t i = 0; i < size; ++i) p[i] = m[i] * r[i] + rz / last_rz * p[i];
      const double pq = form(a, p);
      if (rz <= 0 || pq <= 0) return;
      for (std::size_t i = 0; i < size; ++i) {
        x[i] += rz / pq * p[i];
        r[i] -= rz / pq * a[i] * p[i];
      }
      last_rz = rz;
    }
  }

  /// One iteration more or less would be far outside this.
  bool matches(const cg_result<vector>& found) const {
    const list<double> other = values(found.x);
    double worst = 0;
    for (std::size_t i = 0; i < size; ++i) worst = std::max(worst, std::abs(other[i] - x[i]));
    return found.iterations == iterations && worst < 1e-11;
  }
};

struct diagonal {
  vector entries;
  auto operator()(const vector& x) const { return entries * x; }
};

/// A matrix with few eigenvalues, on which the iteration ends without warning.
list<double> few_values(int count) {
  list<double> all(size);
  for (std::size_t i = 0; i < size; ++i) all[i] = 1 + static_cast<int>(i) % count;
  return all;
}

TEST_CASE("cg gives the iterate and the count of a loop that tests each iteration") {
  const list<double> a = drawn(1, 1, 100), b = drawn(2, -1, 1), m = drawn(3, 0.5, 1), one(size, 1);
  const diagonal lazy{from_values(a)};
  const auto writing = [&](const vector& x, vector& y) { y = lazy(x); };
  const vector right = from_values(b);
  for (const bool capturable : {false, true}) {
    for (const double tolerance : {0.5, 1e-2, 1e-4, 1e-6}) {
      for (const int64_t most : {1, 2, 21, 1000}) {
        INFO(capturable, " ", tolerance, " ", most);
        cg_options<vector> options{
            .tolerance = tolerance, .max_iterations = most, .capturable = capturable};
        const by_hand expected(a, one, b, tolerance, most);
        CHECK(expected.matches(cg(lazy, right, options)));
        CHECK(expected.matches(cg(writing, right, options)));
        options.preconditioner = diagonal{from_values(m)};
        CHECK(by_hand(a, m, b, tolerance, most).matches(cg(lazy, right, options)));
      }
    }
  }
}

TEST_CASE("cg names the iteration that met a direction which is not positive") {
  list<double> bad = drawn(1, 1, 100);
  const list<double> good = bad, b = drawn(2, -1, 1), one(size, 1);
  bad[0] = -0.1;
  const auto says = [&](const by_hand& expected) {
    REQUIRE(expected.iterations > 10);
    return doctest::Contains(("in iteration " + std::to_string(expected.iterations + 1)).c_str());
  };
  const vector right = from_values(b);
  for (const bool capturable : {false, true}) {
    CHECK_THROWS_WITH_AS((void)cg(diagonal{from_values(bad)}, right, {.capturable = capturable}),
                         says(by_hand(bad, one, b, 1e-8)), indefinite_error);
    list<double> m = one;
    m[0] = -1e-3;
    CHECK_THROWS_WITH_AS(
        (void)cg(diagonal{from_values(good)}, right,
                 {.preconditioner = diagonal{from_values(m)}, .capturable = capturable}),
        says(by_hand(good, m, b, 1e-8)), indefinite_error);
  }
}

TEST_CASE("what an operator does after the last iteration is no part of cg's answer") {
  const list<double> b = drawn(2, -1, 1), one(size, 1);
  const vector right = from_values(b);
  int64_t spare_calls = 0;
  for (int count = 8; count < 20; ++count) {
    CAPTURE(count);
    const diagonal a{from_values(few_values(count))};
    const by_hand expected(few_values(count), one, b, 1e-8);
    for (const bool throws : {false, true}) {
      int64_t calls = 0;
      const auto fickle = [&](const vector& r, vector& z) {
        z = r;
        if (++calls <= expected.iterations) return;
        if (throws) throw std::runtime_error("too many");
        z = std::numeric_limits<double>::quiet_NaN();
      };
      CHECK(expected.matches(cg(a, right, {.tolerance = 1e-8, .preconditioner = fickle})));
      CHECK(calls <= expected.iterations + expected.iterations / 4);
      spare_calls += calls - expected.iterations;
    }
  }
  CHECK((spare_calls > 0) == on_device);
}

TEST_CASE("cg runs an operator's host code for each product, unless it is promised otherwise") {
  const diagonal a{from_values(drawn(1, 1, 100))};
  const vector right = from_values(drawn(2, -1, 1));
  int64_t calls = 0;
  const auto waiting = [&](const vector& x) {
    if (++calls == 30) throw std::runtime_error("the 30th");
    (void)values(x);
    return a(x);
  };
  CHECK(cg(waiting, right, {.max_iterations = 25}).iterations == 25);
  CHECK(calls == 26);
  calls = 0;
  CHECK_THROWS_WITH((void)cg(waiting, right), "the 30th");
  if constexpr (on_device) {
    CHECK_THROWS_AS((void)cg(waiting, right, {.capturable = true}), device_error);
  }
}

}  // namespace
}  // namespace cg_stops_tests
