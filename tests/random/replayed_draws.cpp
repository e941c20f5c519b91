// Draws in a graph: each replay must draw what the plain loop would have drawn.
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include "support/support.hpp"

namespace replayed_draws_tests {

using namespace weft;
using namespace testing;

constexpr int count = 5000;

auto draw(random_generator& rng) { return rng.uniform<float>({count}); }

/// Draw `counter` of `seed`, from the host.
list<float> expected(std::uint64_t seed, std::uint64_t counter) {
  random_generator rng(seed, counter);
  return values(draw(rng));
}

auto blank() { return zeros<float, space>({count}); }

TEST_CASE("each replay advances the generators, and follows what happens to them in between") {
  random_generator rng(1, 10);
  random_generator other(2);
  auto a = blank(), b = blank(), c = blank();
  auto step = capture<space>([&] {
    a = draw(rng);
    b = draw(other);
    c = draw(rng);
  });
  CHECK(rng.counter() == 10);

  std::uint64_t replays = 0;
  const auto check_replay = [&](std::uint64_t seed, std::uint64_t counter) {
    step.launch();
    CHECK(values(a) == expected(seed, counter));
    CHECK(values(b) == expected(2, replays++));
    CHECK(values(c) == expected(seed, counter + 1));
    CHECK(rng.counter() == counter + 2);
  };
  check_replay(1, 10);
  check_replay(1, 12);
  CHECK(values(draw(rng)) == expected(1, 14));
  check_replay(1, 15);
  const random_generator checkpoint = rng;
  rng.set_counter(3);
  check_replay(1, 3);
  rng.set_seed(4);
  check_replay(4, 5);
  rng = checkpoint;
  check_replay(1, 17);
  CHECK(checkpoint.counter() == 17);
  rng = random_generator(6, ~std::uint64_t{0});
  check_replay(6, ~std::uint64_t{0});
  // Its graph has ended, so it has none to bring along.
  random_generator warm(7);
  capture<space>([&] { a = draw(warm); }).launch();
  rng = std::move(warm);
  check_replay(7, 1);
}

TEST_CASE("two graphs share a generator, however far the host runs ahead") {
  const auto run = [](bool replays) {
    random_generator rng(1);
    auto total = blank();
    const auto step = [&] { total += draw(rng); };
    auto one = capture<space>(step);
    auto two = capture<space>([&] {
      step();
      step();
    });
    for (int i = 0; i < 200; ++i) {
      const bool twice = i % 5 < 2;
      if (replays) {
        (twice ? two : one).launch();
      } else {
        for (int j = 0; j <= int{twice}; ++j) step();
      }
    }
    return values(total);
  };
  CHECK(run(true) == run(false));
}

TEST_CASE("an earlier draw, and a generator that the step makes, are the same in every replay") {
  random_generator rng(1);
  const auto earlier = draw(rng);
  auto a = blank(), b = blank(), c = blank();
  auto step = capture<space>([&] {
    a = earlier;
    b = draw(rng);
    random_generator own(2);
    own.set_counter(own.counter() + 7);
    random_generator copy = own;
    c = draw(copy);
  });
  for (std::uint64_t replay = 1; replay < 4; ++replay) {
    a = 0;
    c = 0;
    step.launch();
    CHECK(values(a) == expected(1, 0));
    CHECK(values(b) == expected(1, replay));
    CHECK(values(c) == expected(2, 7));
  }
}

// On the host a replay calls the step, which needs its variables and may do anything.
#ifdef __CUDACC__

TEST_CASE("a graph follows a generator that moves, and outlives it") {
  std::optional rng = random_generator(1);
  auto a = blank();
  auto step = capture<device>([&] { a = draw(*rng); });
  {
    random_generator moved = std::move(*rng);
    rng.reset();
    step.launch();
    CHECK(moved.counter() == 1);
    random_generator assigned(2);
    assigned = std::move(moved);
    assigned.set_counter(20);
    step.launch();
    CHECK(values(a) == expected(1, 20));
    CHECK(assigned.counter() == 21);
  }
  step.launch();
  CHECK(values(a) == expected(1, 21));
}

TEST_CASE("what a replay could not repeat throws, and leaves the generator as it was") {
  random_generator rng(1, 5);
  auto a = blank();
  std::optional<random_generator> made;
  std::optional<decltype(draw(rng))> kept;
  const std::pair<const char*, std::function<void()>> misuses[] = {
      {"(counter)", [&] { static_cast<void>(rng.counter()); }},
      {"(set_counter)", [&] { rng.set_counter(0); }},
      {"(set_seed)", [&] { rng.set_seed(0); }},
      {"(copy)", [&] { made.emplace(rng); }},
      {"(assignment)", [&] { rng = random_generator(2); }},
      {"computes on host", [&] { a = item(rng.uniform<float>({})); }},
      {"outlives it", [&] { made.emplace(2U); }},
      {"outlives it", [&] { static_cast<void>(kept.emplace(draw(rng))); }}};
  for (const auto& misuse : misuses) {
    const auto step = [&] {
      a = draw(rng);
      misuse.second();
    };
    CHECK_THROWS_WITH_AS((void)capture<device>(step), doctest::Contains(misuse.first),
                         device_error);
  }
  capture<device>([&] { a = draw(rng); }).launch();
  CHECK(values(a) == expected(1, 5));
}

#endif

}  // namespace replayed_draws_tests
