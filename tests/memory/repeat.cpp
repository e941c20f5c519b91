// Loops that repeat a captured step until a condition holds.
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <thread>
#include <utility>

#include "support/support.hpp"

namespace repeat_tests {
namespace {

using namespace testing;
using namespace weft;
using std::int64_t;
using number = array_of<int64_t, 0>;

std::pair<int64_t, bool> outcome(const loop_graph<space>& loop) {
  return {item(loop.steps()), item(loop.is_done())};
}

TEST_SUITE_BEGIN("conditional");

TEST_CASE("a loop stops at its condition or its bound, as a plain one does") {
  number n;
  const auto collatz = [&] { n = where((n & 1) == 0, n >> 1, 3 * n + 1); };
  for (const int64_t bound : {int64_t{0}, int64_t{1}, int64_t{7}, int64_t{8}, int64_t{9},
                              std::numeric_limits<int64_t>::max()}) {
    const auto loop = capture_until<space>(collatz, n == 1, bound);
    CHECK(outcome(loop) == std::pair(int64_t{0}, false));
    // From 6 it takes 8 steps. A step after 1 would give 4.
    for (const int64_t start : {6, 1, 27, 2}) {
      CAPTURE(bound);
      CAPTURE(start);
      int64_t expected = start;
      int64_t steps = 0;
      for (; expected != 1 && steps < bound; ++steps) {
        expected = expected % 2 == 0 ? expected / 2 : 3 * expected + 1;
      }
      n = start;
      loop.launch();
      CHECK(outcome(loop) == std::pair(steps, expected == 1));
      CHECK(item(n) == expected);
    }
  }
}

TEST_CASE("a condition is an array, an expression, or a function that reduces") {
  auto u = zeros<int64_t, space>({30'000});
  number total;
  array_of<bool, 0> is_full;
  const auto step = [&] {
    u = eval(u + 1);
    total = sum(u);
    is_full = eval(total >= 90'000);
  };
  const auto check = [&](const loop_graph<space>& loop) {
    u = 0;
    total = 0;
    is_full = false;
    loop.launch();
    CHECK(outcome(loop) == std::pair(int64_t{3}, true));
    CHECK(values(u) == list<int64_t>(30'000, 3));
  };
  check(capture_until<space>(step, is_full, 10));
  const number goal(90'000);
  check(capture_until<space>(step, total >= goal, 10));
  CHECK_THROWS_WITH_AS((void)capture_until<space>(step, sum(u) >= goal, 10),
                       doctest::Contains("would never change"), value_error);
  CHECK_THROWS_AS((void)capture_until<space>(step, all(u > 2), 10), value_error);
  check(capture_until<space>(step, [&] { return u(7) >= 3; }, 10));
  check(capture_until<space>(step, [&] { return sum(u) >= 90'000; }, 10));
}

TEST_CASE("a loop moves, also into a plain graph, and later work uses its results") {
  number n;
  auto loop = capture_until<space>([&, only_moves = std::make_unique<int>()] { n += 1; }, n < 0, 5);
  loop_graph<space> moved;
  CHECK_THROWS_WITH_AS((void)moved.steps(), "steps: the graph is empty, or was moved from",
                       value_error);
  CHECK_THROWS_AS(moved.launch(), value_error);
  moved = std::move(loop);
  moved();
  n += 100 * moved.steps();
  graph plain = std::move(moved);
  moved = {};
  plain.launch();
  CHECK(item(n) == 510);
}

TEST_CASE(
    "a loop's draws are those of a plain loop, and its generator ends where that one's does") {
  random_generator drawn(7);
  random_generator expected(7);
  auto total = zeros<int64_t, space>({4});
  auto plain_total = zeros<int64_t>({4});
  number left;
  const auto loop = capture_until<space>(
      [&] {
        total = 3 * total + drawn.integers<int64_t>(0, 1000, {4});
        left -= 1;
      },
      left == 0, 100);
  for (const int steps : {3, 0, 1, 4}) {
    left = steps;
    loop.launch();
    for (int i = 0; i < steps; ++i) {
      plain_total = 3 * plain_total + expected.integers<int64_t>(0, 1000, {4});
    }
    CHECK(values(total) == values(plain_total));
    if (steps != 1) continue;
    total += drawn.integers<int64_t>(0, 1000, {4});
    plain_total += expected.integers<int64_t>(0, 1000, {4});
  }
}

TEST_CASE("a loop refuses a negative bound, and a condition of many values") {
  number n;
  const auto step = [&] { n += 1; };
  CHECK_THROWS_WITH_AS((void)capture_until<space>(step, n > 0, -1),
                       "capture_until: at_most is -1, and must be at least 0", value_error);
  const array_of<bool> many = zeros<bool, space>({2});
  CHECK_THROWS_WITH_AS(capture_until<space>(step, many, 1).launch(),
                       "capture_until: the condition has shape (2,), and must have rank 0",
                       shape_error);
  CHECK(item(n) == 0);
}

#ifdef __CUDACC__
TEST_CASE("a loop has the checks of capture, in its step and in its condition") {
  const std::size_t in_use = pool_statistics().in_use;
  {
    number n(1);
    number other(2);
    random_generator generator(1);
    const auto step = [&] { n += 1; };
    const auto refuses = [&](const std::function<void()>& bad) {
      CHECK_THROWS_AS((void)capture_until([&] { step(), bad(); }, n > 5, 3), device_error);
      CHECK_THROWS_AS((void)capture_until(step, [&] { return bad(), n > 5; }, 3), device_error);
      CHECK((item(n) == 1 && item(other) == 2));
    };
    refuses([&] { (void)item(n); });
    refuses([&] { (void)capture(step); });
    refuses([&] { (void)capture_until(step, n > 5, 1); });
    refuses([&] { const number taken = std::move(other); });
    CHECK_THROWS_AS((void)capture_until([&] { swap(n, other); }, n > 5, 3), device_error);
    CHECK_THROWS_AS(
        (void)capture_until(step, [&] { return swap(n, other), n > 5; }, 3), device_error);
    CHECK_THROWS_WITH_AS(
        (void)capture_until(
            step, [&] { return generator.integers<int64_t>(0, 9, {}) > n; }, 3),
        "capture: the step draws random numbers in its condition, which a replay cannot repeat",
        device_error);

    const auto loop = capture_until(step, n > other, 3);
    swap(n, other);
    CHECK_THROWS_AS(loop.launch(), value_error);
    swap(n, other);
    loop.launch();
    CHECK(item(n) == 3);
  }
  CHECK(pool_statistics().in_use == in_use);
}

TEST_CASE("a loop survives a call that CUDA cannot capture") {
  number n;
  const auto bad = [] { (void)cudaStreamSynchronize(current_stream().handle()); };
  CHECK_THROWS_AS((void)capture_until(bad, n > 0, 3), device_error);
  capture_until([&] { n += 1; }, n > 1, 3).launch();
  CHECK(item(n) == 2);
}

TEST_CASE("a loop's body may clear, copy, and report a bad index") {
  auto a = ones<int64_t, device>({4});
  auto seen = empty_pinned<int64_t>({4});
  auto at = zeros<int64_t, device>({1});
  number n;
  const auto loop = capture_until(
      [&] {
        const auto copy = a;
        a = copy + zeros<int64_t, device>({4}) + take(copy, at, 0);
        copy_async(seen, a);
        n += 1;
      },
      n >= 3, 10);
  loop.launch();
  CHECK(values(seen) == list<int64_t>(4, 8));
  n = 0;
  at = 4;
  loop.launch();
  CHECK_THROWS_AS(synchronize(), index_error);
}

TEST_CASE("launches of a loop from several threads and streams follow each other") {
  number n;
  const auto loop = capture_until([&] { n += 1; }, n < 0, 10);
  const auto launch_some = [&] {
    const stream_scope scope{stream()};
    for (int i = 0; i < 10; ++i) loop.launch();
  };
  std::thread other(launch_some);
  launch_some();
  other.join();
  CHECK(item(n) == 200);
}
#endif

TEST_SUITE_END();

}  // namespace
}  // namespace repeat_tests
