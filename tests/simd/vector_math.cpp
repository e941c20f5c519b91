// The host's vector maths against libm in long double: accuracy, edge values and position.
#include "weft/detail/simd/vector_math.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numbers>
#include <random>
#include <string>
#include <type_traits>
#include <vector>

namespace vector_math_tests {
namespace {

namespace vector_math = weft::detail::vector_math;

// Whole packets and a tail at every register width.
constexpr std::size_t run_length = 67;

template <class T>
struct function {
  std::string name;
  void (*run)(const T*, T*, std::int64_t);
  long double (*reference)(long double);
  bool exact;

  std::vector<T> operator()(const std::vector<T>& in) const {
    std::vector<T> out(in.size());
    run(in.data(), out.data(), std::ssize(in));
    return out;
  }
};

template <class T>
std::vector<function<T>> functions() {
  return {{"exp", vector_math::exp<T>, expl, false},
          {"log", vector_math::log<T>, logl, false},
          {"sin", vector_math::sin<T>, sinl, false},
          {"cos", vector_math::cos<T>, cosl, false},
          {"tanh", vector_math::tanh<T>, tanhl, false},
          // Rounding a long double root again could miss the nearest T.
          {"sqrt", vector_math::sqrt<T>,
           [](long double x) -> long double { return std::sqrt(static_cast<T>(x)); }, true},
          {"floor", vector_math::floor<T>, floorl, true},
          {"ceil", vector_math::ceil<T>, ceill, true},
          {"trunc", vector_math::trunc<T>, truncl, true},
          {"round", vector_math::round<T>, rintl, true}};
}

template <class T>
using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0;
}

template <class T>
bool is_right(const function<T>& f, T x, T result) {
  using limits = std::numeric_limits<T>;
  constexpr int allowed_ulp = 4;
  const long double truth = f.reference(x);
  const T nearest = static_cast<T>(truth);
  if (std::isnan(nearest)) return std::isnan(result);
  if (f.exact || nearest == 0 || std::isinf(nearest)) return same_bits<T>({result}, {nearest});
  const int exponent = std::max(std::ilogb(truth), limits::min_exponent - 1);
  return std::abs(result - truth) <= allowed_ulp * std::ldexp(1.0L * limits::epsilon(), exponent);
}

template <class T>
void check_all(const function<T>& f, const std::vector<T>& in) {
  const std::vector<T> out = f(in);
  for (std::size_t i = 0; i < in.size(); ++i) {
    if (!is_right(f, in[i], out[i])) FAIL(f.name, "(", in[i], ") gave ", out[i]);
  }
}

template <class T>
std::vector<T> edge_values() {
  using limits = std::numeric_limits<T>;
  const T all_integers = 1 / limits::epsilon();
  std::vector<T> values{0,
                        limits::denorm_min(),
                        limits::min() / 3,
                        limits::min(),
                        limits::epsilon(),
                        0.5,
                        std::nextafter(T{0.5}, T{0}),
                        1,
                        1.5,
                        2.5,
                        std::numbers::pi_v<T> / 2,
                        std::numbers::pi_v<T>,
                        20,
                        all_integers - T{0.5},
                        all_integers + 1,
                        T{1e22f},
                        limits::max(),
                        limits::infinity(),
                        limits::quiet_NaN()};
  // Where exp overflows, turns subnormal and underflows.
  for (const T threshold : {limits::max(), limits::min(), limits::denorm_min()}) {
    values.push_back(std::abs(std::log(threshold)));
  }
  for (const T value : std::vector<T>(values)) values.push_back(-value);
  return values;
}

template <class T>
std::vector<T> with_neighbours(const std::vector<T>& values) {
  constexpr T infinity = std::numeric_limits<T>::infinity();
  std::vector<T> all;
  for (const T x : values)
    all.insert(all.end(), {std::nextafter(x, -infinity), x, std::nextafter(x, infinity)});
  return all;
}

// Every exponent, and then more of the magnitudes that programs use.
template <class T>
std::vector<T> random_values() {
  std::mt19937_64 engine(1);
  std::vector<T> values;
  for (int i = 0; i < 1500; ++i) {
    values.push_back(std::bit_cast<T>(static_cast<word<T>>(engine())));
    for (const int exponent : {1, i % 12, i % 48}) {
      const auto fraction = static_cast<T>(static_cast<std::int64_t>(engine())) / T{0x1p63};
      values.push_back(std::ldexp(fraction, exponent));
    }
  }
  return values;
}

}  // namespace

TEST_CASE_TEMPLATE("vector maths agrees with libm over the whole range", T, float, double) {
  for (const auto& f : functions<T>()) {
    check_all(f, random_values<T>());
    check_all(f, with_neighbours(edge_values<T>()));
  }
}

TEST_CASE_TEMPLATE("exp and log keep their digits at the ends of the range", T, float, double) {
  using limits = std::numeric_limits<T>;
  std::vector<T> exponents, subnormals;
  for (int step = 0; step < 1000; ++step) {
    const T fraction = static_cast<T>(step) / 999;
    const T below = 1 + (limits::digits * fraction) * std::numbers::ln2_v<T>;
    exponents.push_back(std::log(limits::max()) + 1 - 4 * fraction);
    exponents.push_back(std::log(limits::min()) + 2 - below);
    subnormals.push_back(limits::min() * std::exp(1 - below));
  }
  for (const auto& f : functions<T>()) {
    if (f.name == "exp") check_all(f, exponents);
    if (f.name == "log") check_all(f, subnormals);
  }
}

TEST_CASE_TEMPLATE("sin and cos keep their digits next to their zeros", T, float, double) {
  std::vector<T> zeros;
  for (std::int64_t k = 1; k < std::int64_t{1} << 44; k += 1 + k / 100) {
    zeros.push_back(
        static_cast<T>(static_cast<long double>(k) * std::numbers::pi_v<long double> / 2));
  }
  for (const auto& f : functions<T>()) {
    if (f.name == "sin" || f.name == "cos") check_all(f, with_neighbours(zeros));
  }
}

TEST_CASE_TEMPLATE("results that should be 1 are exactly 1", T, float, double) {
  const auto at = [](void (*run)(const T*, T*, std::int64_t), T x) {
    run(&x, &x, 1);
    return x;
  };
  CHECK(at(vector_math::exp<T>, 0) == 1);
  CHECK(at(vector_math::cos<T>, 0) == 1);
  CHECK(at(vector_math::cos<T>, std::numbers::pi_v<T>) == -1);
  CHECK(at(vector_math::sin<T>, std::numbers::pi_v<T> / 2) == 1);
  CHECK(at(vector_math::tanh<T>, 20) == 1);
  CHECK(at(vector_math::tanh<T>, -std::numeric_limits<T>::infinity()) == -1);
}

TEST_CASE_TEMPLATE("an edge value gives the same bits in every position and disturbs no other", T,
                   float, double) {
  std::vector<T> background(run_length);
  for (std::size_t i = 0; i < run_length; ++i) background[i] = static_cast<T>(i + 1) / 7;
  for (const auto& f : functions<T>()) {
    const std::vector<T> undisturbed = f(background);
    for (const T edge : edge_values<T>()) {
      const T alone = f({edge})[0];
      for (std::size_t position = 0; position < run_length; ++position) {
        std::vector<T> in = background, expected = undisturbed;
        in[position] = edge;
        expected[position] = alone;
        if (!same_bits(f(in), expected)) FAIL(f.name, "(", edge, ") at ", position);
      }
    }
  }
}

TEST_CASE_TEMPLATE("a run in place, of any length and alignment, writes only itself", T, float,
                   double) {
  std::vector<T> in = random_values<T>();
  in.resize(2 * run_length);
  for (const auto& f : functions<T>()) {
    const std::vector<T> out = f(in);
    f.run(nullptr, nullptr, 0);
    for (std::int64_t count = 0; count <= std::int64_t{run_length}; ++count) {
      const std::int64_t offset = count % 17;
      std::vector<T> data = in, expected = in;
      std::copy_n(out.begin() + offset, count, expected.begin() + offset);
      f.run(data.data() + offset, data.data() + offset, count);
      if (!same_bits(data, expected)) FAIL(f.name, " of ", count, " elements");
    }
  }
}

}  // namespace vector_math_tests
