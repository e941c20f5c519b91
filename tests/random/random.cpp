// Draws: their bits against an independent implementation, their statistics, and the generator.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <numbers>
#include <string>
#include <vector>

#include "support/numpy.hpp"

namespace random_tests {

using namespace weft;
using namespace testing;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;
using c64 = std::complex<float>;
using c128 = std::complex<double>;

// All four words differ, and none is zero.
constexpr uint64_t seed = 0xfedcba9876543210;
constexpr uint64_t first_counter = 0x89abcdef01234567;

/// A draw has no space of its own, so `to<space>` would compute it on the host.
template <class E>
auto computed(const E& e) {
  return array_of<value_t<E>>(e);
}

/// The Python for `function(seed, counter, arguments)` of mapping.py.
std::string python(const std::string& function, uint64_t counter, const std::string& arguments) {
  return "(lambda m: m['" + function + "'](" + std::to_string(seed) + ", " +
         std::to_string(counter) + ", " + arguments +
         "))(__import__('runpy').run_path('" WEFT_TESTS_DIR "/random/mapping.py'))";
}

struct philox_word {
  detail::sampling::position at;
  uint64_t block;
  WEFT_HD uint32_t operator()(int word) const {
    return detail::sampling::philox(at, block).words[word];
  }
};

TEST_CASE("Philox4x32-10 gives the known answers that Random123 publishes") {
  const auto words = from_values<int>({0, 1, 2, 3});
  constexpr uint64_t all_set = ~uint64_t{0};
  CHECK(values(map(philox_word{{0, 0}, 0}, words)) ==
        list<uint32_t>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(values(map(philox_word{{all_set, all_set}, all_set}, words)) ==
        list<uint32_t>{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd});
  CHECK(values(map(philox_word{{0x299f31d0'a4093822, 0x03707344'13198a2e}, 0x85a308d3'243f6a88},
                   words)) == list<uint32_t>{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

/// Compares parts of one draw of 2^63 - 1 elements with Python's `function(..., arguments)`.
template <class E>
void expect_draw(numpy_check& numpy, const E& draw, const std::string& function, uint64_t counter,
                 const std::string& arguments, double ulps = 0) {
  struct part {
    int64_t start, count, step;
  };
  constexpr int64_t carry = int64_t{1} << 34;  // where the block's number needs a second word
  for (const auto [start, count, step] :
       {part{0, 400, 1}, part{3, 1, 1}, part{5, 131, 1}, part{1, 140, 2}, part{700, 20, -3},
        part{carry - 9, 20, 1}, part{1, 40, carry + 1}, part{draw.size() - 7, 7, 1}}) {
    const std::string indices = std::to_string(start) + " + " + std::to_string(step) +
                                " * np.arange(" + std::to_string(count) + "), '" +
                                detail::type_name<value_t<E>>() + "', ";
    numpy.expect(python(function, counter, indices + arguments),
                 computed(draw(slice(start, start + count * step, step))), ulps);
  }
}

constexpr int64_t longest = std::numeric_limits<int64_t>::max();

template <class T>
void expect_continuous(numpy_check& numpy) {
  random_generator rng(seed, first_counter);
  expect_draw(numpy, rng.uniform<T>(longest), "uniform", first_counter, "");
  expect_draw(numpy, rng.uniform<T>(-0.3, 7.1, longest), "uniform", first_counter + 1, "-0.3, 7.1");
  const auto standard = rng.normal<T>(longest);
  expect_draw(numpy, standard, "normal", first_counter + 2, "");
  expect_draw(numpy, standard, "normal", first_counter + 2, "polar=m['polar_by_library']", 2);
  expect_draw(numpy, rng.normal<T>(0.7, 1.3, longest), "normal", first_counter + 3, "0.7, 1.3");
  if constexpr (detail::complex_number<T>) {
    expect_draw(numpy, rng.normal<T>(c128(1, -2), 3, longest), "normal", first_counter + 4,
                "1 - 2j, 3");
  }
}

TEST_CASE("uniform and normal numbers have the documented bits") {
  numpy_check numpy;
  expect_continuous<float>(numpy);
  expect_continuous<double>(numpy);
  expect_continuous<c64>(numpy);
  expect_continuous<c128>(numpy);
  CHECK(numpy.agrees());
}

template <class T>
void expect_integers(numpy_check& numpy) {
  random_generator rng(seed, first_counter);
  constexpr T least = std::numeric_limits<T>::min();
  constexpr T most = std::numeric_limits<T>::max();
  const auto bounds = [](auto low, auto high) {
    return std::to_string(low) + ", " + std::to_string(high);
  };
  expect_draw(numpy, rng.integers<T>(least, most, longest, true), "integers", first_counter,
              bounds(least, most) + " + 1");
  expect_draw(numpy, rng.integers<T>(least / 3, most, longest), "integers", first_counter + 1,
              bounds(least / 3, most));
}

TEST_CASE("integers have the documented bits, up to the type's whole range") {
  numpy_check numpy;
  expect_integers<bool>(numpy);
  expect_integers<std::int8_t>(numpy);
  expect_integers<uint32_t>(numpy);
  expect_integers<int64_t>(numpy);
#ifndef __CUDACC__
  expect_integers<unsigned short>(numpy);
  expect_integers<int>(numpy);
  expect_integers<unsigned long long>(numpy);
#endif
  CHECK(numpy.agrees());
}

TEST_CASE("a value depends on the row-major index alone, however the draw is walked") {
  numpy_check numpy;
  const auto draw = [](const list<int64_t>& shape) {
    return random_generator(seed).normal<float>(shape);
  };
  for (const list<int64_t>& shape :
       list<list<int64_t>>{{5, 3}, {70, 131}, {600, 512}, {2, 3, 4, 5, 3, 2}, {1, 1}, {0, 4}}) {
    const auto e = draw(shape);
    numpy.let("flat", eval(draw({e.size()})));
    const std::string a = "flat.reshape" + python_tuple(shape);
    numpy.expect(a, computed(e));
    numpy.expect(a + ".T", computed(transpose(e)));
    numpy.expect(a + "[::-1, 1::2]", computed(e(slice(_, _, -1), slice(1, _, 2))));
    numpy.expect("np.roll(" + a + ", 2, 1)", computed(roll(e, 2, 1)));
    numpy.expect(a + ".T.ravel()", computed(reshape(transpose(e), {-1})));
    numpy.expect("np.broadcast_to(flat[:3, None], (len(flat[:3]), 200))",
                 computed(broadcast_to(draw({e.size()})(slice(_, 3), newaxis),
                                       list<int64_t>{std::min<int64_t>(e.size(), 3), 200})));
  }
  numpy.expect(python("normal", 0, "0, 'float32'"), computed(draw({})));
  CHECK(numpy.agrees());
}

TEST_CASE("draws join the other operands' space, and keep their values") {
  random_generator rng(seed);
  const auto x = seeded<double>({37, 300}, 1);
  const auto u = rng.uniform({37, 300});
  const auto z = rng.normal<c128>(300);
  const auto mixed = x + sqrt(u) * real(z) - u;
  static_assert(std::same_as<space_t<decltype(mixed)>, space>);
  static_assert(static_rank_v<decltype(u)> == 2 && static_rank_v<decltype(rng.normal({}))> == 0);
  static_assert(std::same_as<value_t<decltype(rng.integers(0, 2, {1}))>, int64_t>);
  rng = random_generator(0);

  numpy_check numpy;
  numpy.let("x", x);
  numpy.let("u", eval(u));
  numpy.let("z", eval(z));
  numpy.expect("x + np.sqrt(u) * z.real - u", mixed);
  CHECK(numpy.agrees());
  CHECK(u(36, 299) == eval(u)(36, 299));
}

TEST_CASE("a fused store and sum read a draw as an assignment does") {
  random_generator rng(seed);
  const auto u = rng.uniform({301, 67});
  auto stored = empty<double, space>(u.shape());
  auto total = zeros<double, space>({});
  fuse(store(stored, u), store_sum(total, u));

  numpy_check numpy;
  numpy.let("u", eval(u));
  numpy.expect("u", stored);
  numpy.expect("u.sum()", total, 8);
  CHECK(numpy.agrees());
}

TEST_CASE("uniform never reaches its upper bound") {
  random_generator rng(seed);
  // Floats are 2 apart here, so half of these sums round up to the bound.
  constexpr float low = 0x1p24F;
  CHECK(values(computed(rng.uniform<float>(low, low + 2, 100))) == list<float>(100, low));
  CHECK(values(computed(rng.uniform<float>(3, 3, 100))) == list<float>(100, 3));
}

TEST_CASE_TEMPLATE("normal numbers are right for the extreme words", T, float, double) {
  const auto radius = [](uint32_t word) {
    const uint32_t words[] = {word, word, word, word};
    T pair[2];
    detail::sampling::normal<T>(0, 1)(words, pair, {});
    return std::hypot(pair[0], pair[1]);
  };
  constexpr int used = std::same_as<T, float> ? 31 : 53;
  CHECK(radius(0) == doctest::Approx(std::sqrt(2 * used * std::numbers::ln2)).epsilon(1e-6));
  CHECK(radius(~0U) == doctest::Approx(std::same_as<T, float> ? 0 : 0x1p-26).scale(1e-9));
}

TEST_CASE("each draw advances the counter by one, and a checkpoint repeats it") {
  random_generator rng(7);
  CHECK(rng.counter() == 0);
  const auto first = values(rng.uniform(9));
  static_cast<void>(rng.normal({0, 3}));
  static_cast<void>(rng.integers(0, 5, {}));
  CHECK(rng.seed() == 7);
  CHECK(rng.counter() == 3);

  random_generator copy = rng;
  const auto fourth = values(rng.uniform(9));
  CHECK(fourth != first);
  CHECK(copy.counter() == 3);
  CHECK(values(copy.uniform(9)) == fourth);
  CHECK(values(random_generator(7, 3).uniform(9)) == fourth);
  rng.set_counter(0);
  CHECK(values(rng.uniform(9)) == first);
  rng.set_counter(0);
  rng.set_seed(8);
  CHECK(values(rng.uniform(9)) != first);
}

TEST_CASE("bad arguments throw, and leave the counter alone") {
  random_generator rng(1);
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  CHECK_THROWS_WITH_AS((void)rng.uniform(2, 1, 3),
                       "uniform: from 2 to 1 is not a finite, rising range of float64",
                       value_error);
  CHECK_THROWS_AS((void)rng.uniform(nan, 1, 3), value_error);
  CHECK_THROWS_AS((void)rng.uniform(-1e308, 1e308, 3), value_error);
  CHECK_THROWS_AS((void)rng.uniform<float>(0, 1e39, 3), value_error);
  CHECK_THROWS_AS((void)rng.normal(0, -1, 3), value_error);
  CHECK_THROWS_AS((void)rng.normal(0, nan, 3), value_error);
  CHECK_THROWS_AS((void)rng.normal<c64>(c128(0, 1e39), 1, 3), value_error);
  CHECK_THROWS_WITH_AS((void)rng.integers(3, 3, 1), "integers: [3, 3) is empty", value_error);
  CHECK_THROWS_WITH_AS((void)rng.integers<std::uint8_t>(0, 256, 1, true),
                       "integers: [0, 256] does not fit uint8", value_error);
  CHECK_THROWS_AS((void)rng.integers<uint64_t>(-1, 1, 1), value_error);
  CHECK_THROWS_AS((void)rng.integers(0, ~uint64_t{0}, 1), value_error);
  CHECK_THROWS_AS((void)rng.integers<bool>(0, 3, 1), value_error);
  CHECK_THROWS_WITH_AS((void)rng.normal({2, -1}), "normal: shape (2, -1) has a negative extent",
                       shape_error);
  CHECK_THROWS_AS((void)rng.uniform({longest, 2}), shape_error);
  CHECK(rng.counter() == 0);
  CHECK(item(rng.integers<std::uint8_t>(255, 256, {})) == 255);
}

// The seeds are fixed, and each bound fails a true sample about once in 10,000 times.
constexpr int samples = 1 << 17;
constexpr double sigmas = 4;

template <class E>
list<double> sample_of(const E& draw) {
  const auto drawn = values(computed(draw));
  return {drawn.begin(), drawn.end()};
}

/// The mean of `f(i)` over the samples must be `expected`, for terms of this `variance`.
void check_mean(double expected, double variance, const auto& f) {
  double total = 0;
  for (std::size_t i = 0; i < samples; ++i) total += f(i);
  CHECK(std::abs(total / samples - expected) < sigmas * std::sqrt(variance / samples));
}

/// Kolmogorov and Smirnov's test against the cumulative distribution `below`.
void check_distribution(list<double> x, const auto& below) {
  constexpr double bound = 2.2;
  std::sort(x.begin(), x.end());
  const auto count = static_cast<double>(x.size());
  double rank = 0.5;
  double widest = 0;
  for (const double value : x) widest = std::max(widest, std::abs(below(value) - rank++ / count));
  CHECK(widest * std::sqrt(count) < bound);
}

/// Pearson's test that `cell(i)` is spread evenly over `cells` values.
void check_even(std::size_t cells, const auto& cell) {
  list<double> counts(cells);
  for (std::size_t i = 0; i < samples; ++i) ++counts.at(static_cast<std::size_t>(cell(i)));
  const double expected = samples / static_cast<double>(cells);
  double chi_square = 0;
  for (const double count : counts) chi_square += std::pow(count - expected, 2) / expected;
  const auto freedom = static_cast<double>(cells - 1);
  CHECK(std::abs(chi_square - freedom) < sigmas * std::sqrt(2 * freedom));
}

TEST_CASE_TEMPLATE("uniform numbers are even, and independent of their neighbours", T, float,
                   double) {
  random_generator rng(1);
  const auto x = sample_of(rng.uniform<T>(samples + 4));
  const auto next_draw = sample_of(rng.uniform<T>(samples));
  const auto next_seed = sample_of(random_generator(2).uniform<T>(samples));
  check_distribution(x, [](double value) { return value; });
  check_mean(0.5, 1.0 / 12, [&](std::size_t i) { return x[i]; });
  constexpr std::size_t side = 32;
  for (const double* y : {&x[1], &x[2], &x[4], next_draw.data(), next_seed.data()}) {
    check_even(side * side,
               [&](std::size_t i) { return std::floor(x[i] * side) * side + y[i] * side; });
  }
}

TEST_CASE_TEMPLATE("normal numbers have Gauss's distribution, and are independent", T, float,
                   double) {
  random_generator rng(3);
  const auto x = sample_of(rng.normal<T>(samples + 1));
  const auto next_draw = sample_of(rng.normal<T>(samples));
  check_distribution(x, [](double value) { return std::erfc(-value / std::numbers::sqrt2) / 2; });
  // The moments of the standard normal distribution, from the 0th to the 8th.
  constexpr double moments[] = {1, 0, 1, 0, 3, 0, 15, 0, 105};
  for (std::size_t k = 1; k <= 4; ++k) {
    check_mean(moments[k], moments[2 * k] - moments[k] * moments[k],
               [&](std::size_t i) { return std::pow(x[i], k); });
  }
  for (const double* y : {&x[1], next_draw.data()}) {
    check_mean(0, 1, [&](std::size_t i) { return x[i] * y[i]; });
    check_mean(0, 4, [&](std::size_t i) { return (x[i] * x[i] - 1) * (y[i] * y[i] - 1); });
  }
}

TEST_CASE("complex normal numbers have variance 1 and no favoured direction") {
  const auto z = values(computed(random_generator(4).normal<c128>(samples)));
  check_mean(1, 1, [&](std::size_t i) { return std::norm(z[i]); });
  constexpr std::size_t sectors = 256;
  check_even(sectors,
             [&](std::size_t i) { return (std::arg(z[i]) / std::numbers::pi + 1) / 2 * sectors; });
}

TEST_CASE("integers are even, also where a remainder or one word would be biased") {
  random_generator rng(5);
  const auto small = values(computed(rng.integers<std::int8_t>(-100, 101, samples)));
  check_even(201, [&](std::size_t i) { return small[i] + 100; });
  const auto coins = values(computed(rng.integers<bool>(0, 2, samples)));
  check_mean(0.5, 0.25, [&](std::size_t i) { return coins[i]; });
  // Three quarters of the type's range: one word would favour multiples of 3, or the first third.
  const auto wide = values(computed(rng.integers<uint32_t>(0, 3U << 30, samples)));
  check_even(99, [&](std::size_t i) { return wide[i] % 33 * 3 + (wide[i] >> 30); });
}

}  // namespace random_tests
