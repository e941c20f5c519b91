// Built with -ffast-math, or --use_fast_math: NaN, infinities and accuracy are as without it.
//
// This file's own tests of floats would be dropped too, so special values are compared as text.
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <string>

#include <weft/linalg/cholesky.hpp>
#include <weft/linalg/qr.hpp>
#include <weft/linalg/solve.hpp>

#include "support/support.hpp"

namespace fast_math_tests {
namespace {

using namespace testing;
using namespace weft;

template <class T>
using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T>
constexpr auto infinite_bits =
    static_cast<word<T>>(sizeof(T) == 4 ? 0xffULL << 23 : 0x7ffULL << 52);

/// Enough copies of a row for vector code, and for the scalar code at its end.
constexpr std::size_t copies = 37;

/// The elements that `text` spells: a digit, `n` for NaN, and `+` or `-` for an infinity.
template <class T>
array_of<T, 1> spelled(const std::string& text, std::size_t times = copies) {
  auto staged = empty<T>({text.size() * times});
  for (std::size_t i = 0; i < text.size() * times; ++i) {
    const char letter = text[i % text.size()];
    const word<T> bits = letter == 'n'   ? ~word<T>{0} >> 1
                         : letter == '+' ? infinite_bits<T>
                         : letter == '-' ? infinite_bits<T> | ~(~word<T>{0} >> 1)
                                         : std::bit_cast<word<T>>(static_cast<T>(letter - '0'));
    std::memcpy(staged.data() + i, &bits, sizeof bits);
  }
  return to<space>(staged);
}

template <class E>
std::string spelling(const E& e) {
  using T = value_t<E>;
  std::string text;
  for (const T x : values(eval(e))) {
    if constexpr (std::floating_point<T>) {
      const volatile auto bits = std::bit_cast<word<T>>(x);
      if (const word<T> size = bits << 1 >> 1; size >= infinite_bits<T>) {
        text += size > infinite_bits<T> ? 'n' : size == bits ? '+' : '-';
        continue;
      }
    }
    text += static_cast<char>('0' + static_cast<int>(x));
  }
  return text;
}

std::string repeated(const std::string& text) {
  std::string all;
  for (std::size_t i = 0; i < copies; ++i) all += text;
  return all;
}

TEST_CASE_TEMPLATE("elementwise operations see NaN and infinities", T, float, double) {
  const auto a = spelled<T>("n1n+-04");
  const auto b = spelled<T>("2nn+102");
  CHECK(spelling(isnan(a)) == repeated("1010000"));
  CHECK(spelling(isinf(a)) == repeated("0001100"));
  CHECK(spelling(isfinite(a)) == repeated("0100011"));
  CHECK(spelling(a == b) == repeated("0001010"));
  CHECK(spelling(a != b) == repeated("1110101"));
  CHECK(spelling(a < b) == repeated("0000100"));
  CHECK(spelling(a >= b) == repeated("0001011"));
  CHECK(spelling(cast<bool>(a)) == repeated("1111101"));
  CHECK(spelling(cast<int>(a) == 0) == repeated("1010010"));
  CHECK(spelling(minimum(a, b)) == repeated("nnn+-02"));
  CHECK(spelling(maximum(a, b)) == repeated("nnn+104"));
  CHECK(spelling(isclose(a, b)) == repeated("0001010"));
  CHECK(spelling(a / b) == repeated("nnnn-n2"));
  CHECK(spelling(4 / a) == repeated("n4n00+1"));
  CHECK(spelling(sqrt(a)) == repeated("n1n+n02"));
  CHECK(spelling(exp(-a)) == repeated("n0n0+10"));
  CHECK(spelling(log(a)) == repeated("n0n+n-1"));
  CHECK(spelling(cos(a * b)) == repeated("nnnnn10"));
  CHECK(spelling(tanh(abs(a))) == repeated("n0n1100"));
}

/// Calls `Op` on scalars, inside a point function.
template <class Op>
struct at_point {
  template <class T>
  WEFT_HD T operator()(T x) const {
    return Op{}(x);
  }
};

TEST_CASE_TEMPLATE("functions of scalars see NaN and infinities, and give the bits of arrays", T,
                   float, double) {
  const auto a = spelled<T>("n1+-04");
  CHECK(spelling(weft::map(at_point<op::exp>{}, -a)) == repeated("n00+10"));
  CHECK(spelling(weft::map(at_point<op::log>{}, a)) == repeated("n0+n-1"));
  CHECK(spelling(weft::map(at_point<op::rsqrt>{}, a)) == repeated("n10n+0"));
  CHECK(spelling(weft::map(at_point<op::tanh>{}, abs(a))) == repeated("n01100"));
  CHECK(spelling(weft::map(at_point<op::cos>{}, a)) == repeated("n0nn10"));
  CHECK(spelling(weft::map(at_point<op::floor>{}, a)) == repeated("n1+-04"));

  const array_of<T, 1> x = linspace<T>(0.01, 120, 999);
  const auto agrees = [&](auto op, const array_of<T, 1>& expected) {
    return values(eval(weft::map(at_point<decltype(op)>{}, x))) == values(expected);
  };
  CHECK(agrees(op::exp{}, exp(x)));
  CHECK(agrees(op::log{}, log(x)));
  CHECK(agrees(op::sqrt{}, sqrt(x)));
  CHECK(agrees(op::tanh{}, tanh(x)));
  CHECK(agrees(op::sin{}, sin(x)));
  CHECK(agrees(op::ceil{}, ceil(x)));
}

TEST_CASE_TEMPLATE("reductions, sorts and bins see NaN", T, float, double) {
  const auto nan = spelled<T>("n", 1);
  for (const int place : {0, 5, 70, 110}) {
    auto a = spelled<T>("132");
    a(slice(place, place + 1)) = nan;
    CAPTURE(place);
    CHECK(spelling(max(a)) + spelling(min(a)) + spelling(mean(a)) + spelling(norm(a)) == "nnnn");
    CHECK(item(argmax(a)) == place);
    CHECK(item(argmin(a)) == place);
    CHECK_FALSE(all(isfinite(a)));
    CHECK_FALSE(allclose(a, a));
    CHECK(allclose(a, a, 0, 0, true));
    CHECK(spelling(sort(a)).back() == 'n');
    CHECK(item(sum(histogram(a, 2, {0, 4}).counts)) == 110);
    CHECK_THROWS_AS((void)histogram(a), value_error);
  }
  const array_of<T, 2> rows = reshape(spelled<T>("n1-+2n-3", 1), {2, 4});
  CHECK(spelling(max(rows, 0)) == "nn-+");
  CHECK(spelling(argmax(rows, 0)) == "0100");
  CHECK(spelling(searchsorted(spelled<T>("12+n", 1), spelled<T>("n+2"))) == repeated("321"));
}

TEST_CASE("arithmetic is not rearranged") {
  const auto third = full<float, space>({100}, 0.3F);
  CHECK(spelling((third + 1e8F) - 1e8F == 0) == std::string(100, '1'));
  const auto level = full<double, space>({100'001}, 101325.1);
  CHECK(item(mean(level)) == 101325.1);
  CHECK(item(stddev(level)) == 0);
  for (const double unit : {0x1p700, 0x1p-700}) {
    CHECK(item(norm(from_values<double>({3 * unit, 4 * unit}))) == 5 * unit);
  }
  auto cell = full<float, space>({1}, 0x1p24F);
  scatter_add(cell, zeros<int, space>({1000}), 0.5F);
  CHECK(values(cell) == list<float>{0x1p24F + 500});
  CHECK(spelling(abs(array_of<double, 1>(linspace(-1e308, 1e308, 3))) > 1) == "101");
}

TEST_CASE("elementary functions reduce large arguments") {
  const array_of<float, 1> x = linspace<float>(1, 80, 999);
  const auto arguments = values(x);
  const auto sines = values(eval(sin(x * 1024)));
  const auto powers = values(eval(exp(x)));
  double worst = 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const double argument = arguments[i];
    worst = std::max({worst, std::abs(sines[i] / std::sin(argument * 1024) - 1),
                      std::abs(powers[i] / std::exp(argument) - 1)});
  }
  CHECK(worst < 4 * 0x1p-23);
}

TEST_CASE("linear algebra refuses NaN, infinities and failed pivots") {
  const auto matrix = [](const char* text) -> array_of<double, 2> {
    return reshape(spelled<double>(text, 1), {2, 2});
  };
  const auto side = spelled<double>("12", 1);
  for (const char* text : {"10n1", "+001"}) {
    CHECK_THROWS_AS((void)solve(matrix(text), side), non_finite_error);
    CHECK_THROWS_AS((void)cholesky(matrix(text)), non_finite_error);
    CHECK_THROWS_AS((void)qr(matrix(text)), non_finite_error);
  }
  CHECK_THROWS_AS((void)solve(matrix("1001"), spelled<double>("1n", 1)), non_finite_error);
  CHECK_THROWS_AS((void)solve(matrix("1224"), side), singular_error);
  CHECK_THROWS_AS((void)cholesky(matrix("1221")), indefinite_error);
}

}  // namespace
}  // namespace fast_math_tests
