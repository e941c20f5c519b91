// Products in single precision whose inner axis is long.
#include <complex>

#include <weft/linalg.hpp>
#include <weft/network.hpp>

#include "support/numpy.hpp"

namespace long_products_tests {
namespace {

using namespace testing;
using namespace weft;

using c64 = std::complex<float>;

/// The largest relative error of the elements.
template <class E>
double error_of(const E& e, std::complex<double> expected) {
  double worst = 0;
  for (const auto x : values(e)) {
    const double error = std::abs(std::complex<double>(x) / expected - 1.0);
    if (!(error <= worst)) worst = std::isnan(error) ? 1 : error;
  }
  return worst;
}

TEST_CASE("20 million equal terms add up to within 1e-5") {
  constexpr std::int64_t count = 20'000'000;
  const auto tenths = full<float, space>({count}, 0.1F);
  const auto units = ones<float, space>({count});
  CHECK(error_of(matmul(tenths, units), 2e6) < 1e-5);
  CHECK(error_of(einsum("i,i", tenths, units), 2e6) < 1e-5);
  const auto wide = reshape(units, {4, -1});
  const auto tall = reshape(units, {-1, 4});
  const auto part = tenths(slice(count / 4));
  CHECK(error_of(matmul(wide, part), 5e5) < 1e-5);
  CHECK(error_of(matmul(part, tall), 5e5) < 1e-5);
  CHECK(error_of(einsum("ij,jk", reshape(tenths, {4, -1}), tall), 5e5) < 1e-5);
}

TEST_CASE("so do complex terms, and pieces that take turns") {
  const auto z = full<c64, space>({2, 300'001}, c64(0.1F, 0.3F));
  CHECK(error_of(matmul(conj(z), transpose(z)), 30'000.1) < 1e-5);
  CHECK(error_of(matmul(z, conj(z(0, _))), 30'000.1) < 1e-5);
  // The results of all the pieces would take too much room. Without optimisation the host is slow.
  if constexpr (on_device) {
    const auto a = full<float, space>({800, 9000}, 0.1F);
    CHECK(error_of(matmul(a, transpose(a)), 90) < 1e-5);
  }
}

template <class T>
void expect_long_products(numpy_check& numpy) {
  // Whole numbers, whose sums are exact in any order.
  const auto whole = [](const list<std::int64_t>& shape, unsigned seed) {
    list<T> elements;
    for (const int n : values(seeded<int>(shape, seed))) {
      elements.emplace_back(static_cast<float>(n));
      if constexpr (detail::complex_number<T>) elements.back().imag(static_cast<float>(n % 4));
    }
    return from_values(elements, shape);
  };
  const auto a = whole({2, 3, 4301}, 1);
  const auto b = whole({4301, 5}, 2);
  const auto c = whole({3, 1, 4301, 2}, 3);
  auto out = whole({2, 3, 10}, 4);
  numpy.let("a", a);
  numpy.let("b", b);
  numpy.let("c", c);
  numpy.let("out", out);
  numpy.expect("a @ b", matmul(a, b));
  numpy.expect("a[::-1] @ c", matmul(flip(a, 0), c));
  numpy.expect("a.conj() @ b[:, 1]", matmul(conj(a), b(_, 1)));
  numpy.expect("a[1, 2] @ c.conj()", matmul(a(1, 2, _), conj(c)));
  numpy.expect("a[1, 2].conj() @ b[:, 3]", matmul(conj(a(1, 2, _)), b(_, 3)));
  numpy.expect("b.T @ b.conj()", matmul(transpose(b), conj(b)));
  numpy.expect("2 * a @ b - 3 * out[..., :5]", matmul(a, b, into(out(_, _, slice(5))), 2, -3));
  numpy.expect("a @ b[:, 0] + out[..., 7]", matmul(a, b(_, 0), into(out(_, _, 7)), 1, 1));
}

TEST_CASE("long products follow batches, strides, conjugates and scales") {
  numpy_check numpy;
  expect_long_products<float>(numpy);
  expect_long_products<c64>(numpy);
  CHECK(numpy.agrees());
}

TEST_CASE("a long product replays on new values") {
  auto a = zeros<float, space>({2, 5000});
  auto square = zeros<float, space>({2, 2});
  auto column = zeros<float, space>({2});
  const graph step = capture<space>([&] {
    matmul(a, transpose(a), into(square));
    matmul(a, a(0, _), into(column));
  });
  for (const float value : {1.F, 3.F}) {
    a = value;
    step.launch();
    CHECK(values(square) == list<float>(4, 5000 * value * value));
    CHECK(values(column) == list<float>(2, 5000 * value * value));
  }
}

}  // namespace
}  // namespace long_products_tests
