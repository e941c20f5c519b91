// Eigen's matrices, maps and blocks share their elements with views.
#include <complex>

#include <weft/interop/eigen.hpp>

#include "support/scrambler.hpp"

namespace eigen_maps {

using namespace testing;
using namespace weft;

/// The view must find each element at the address that Eigen does.
template <class M>
void check_addresses(M&& m) {
  const auto v = wrap(m);
  REQUIRE(v.size() == m.size());
  for (Eigen::Index i = 0; i < m.rows(); ++i) {
    for (Eigen::Index j = 0; j < m.cols(); ++j) {
      if constexpr (static_rank_v<decltype(v)> == 1) {
        CHECK(&v(i + j) == &m(i, j));
      } else {
        CHECK(&v(i, j) == &m(i, j));
      }
    }
  }
}

TEST_CASE_TEMPLATE("every part of an Eigen matrix is viewed where it lies", Matrix, Eigen::MatrixXd,
                   Eigen::Array<std::complex<float>, 6, 7, Eigen::RowMajor>) {
  Matrix m = Matrix::Zero(6, 7);
  check_addresses(m);
  check_addresses(m.transpose());
  check_addresses(m.matrix().diagonal(1));
  for (unsigned seed = 0; seed < 50; ++seed) {
    scrambler random(seed);
    const std::int64_t i = random.between(0, 5);
    const std::int64_t j = random.between(0, 6);
    auto block = m.block(i, j, random.between(1, 6 - i), random.between(1, 7 - j));
    check_addresses(block);
    check_addresses(block.row(0));
    check_addresses(block.col(0));
  }
}

TEST_CASE("wrap writes through Eigen's maps and references, and keeps constness") {
  list<double> memory(12);
  using strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  wrap(Eigen::Map<Eigen::MatrixXd, 0, strides>(memory.data(), 2, 2, strides(6, 2))) =
      array<double, 2>{{1, 2}, {3, 4}};
  CHECK(memory == list<double>{1, 0, 3, 0, 0, 0, 2, 0, 4, 0, 0, 0});

  Eigen::Vector3d x(1, 2, 3);
  wrap(Eigen::Ref<Eigen::VectorXd>(x.tail(2))) *= 2;
  CHECK(x == Eigen::Vector3d(1, 4, 6));
  const Eigen::MatrixXd none(0, 3);
  CHECK(wrap(none).shape() == indices{0, 3});
  static_assert(std::same_as<decltype(wrap(none)), view<const double, 2>>);
  static_assert(std::same_as<decltype(wrap(none.col(0))), view<const double, 1>>);
}

TEST_CASE("Eigen multiplies arrays in place") {
  const array<double, 2> a{{1, 2, 3}, {4, 5, 6}};
  const array<double, 1> x{1, 0, -2};
  array<double, 1> y{0, 0};
  as_eigen(y) = as_eigen(a) * as_eigen(x);
  CHECK(values(y) == list<double>{-5, -8});
  static_assert(std::same_as<decltype(as_eigen(x)), Eigen::Map<const Eigen::VectorXd>>);
}

TEST_CASE("Eigen computes on any strides, negative ones too") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    scrambler random(seed);
    model m = positions({20, 24});
    array<double> a = cast<double>(from_values(m.elements, m.shape));
    view<double> whole = a;
    random.carve(whole, m, {random.between(1, 10), random.between(1, 12)});
    const std::vector order = random.order(2);
    m = permuted(m, order);
    const view<double, 2> v = transpose(whole, order);

    const Eigen::VectorXd product = as_eigen(v) * as_eigen(v(0));
    for (std::int64_t i = 0; i < m.shape[0]; ++i) {
      std::int64_t expected = 0;
      for (std::int64_t j = 0; j < m.shape[1]; ++j) expected += m.at({i, j}) * m.at({0, j});
      CHECK(product(i) == static_cast<double>(expected));
    }
    check_addresses(as_eigen(v));
    CHECK(wrap(as_eigen(v)).data() == v.data());
  }
}

TEST_CASE("as_eigen refuses a broadcast, but not a new axis") {
  array<double, 1> x{1, 2};
  CHECK_THROWS_WITH_AS(
      (void)as_eigen(broadcast_to(x, {3, 2})),
      "as_eigen: shape (3, 2) with strides (0, 1) repeats elements, which Eigen cannot describe",
      shape_error);
  CHECK(as_eigen(x(_, newaxis))(1, 0) == 2);
}

}  // namespace eigen_maps
