// Stable sorts.
#include <cmath>
#include <cstring>
#include <limits>

#include "support/numpy.hpp"

namespace sort_tests {

using namespace testing;
using namespace weft;
using extents = list<std::int64_t>;

/// Any bits at all, a third of them replaced by repeats of the type's edge values.
template <class T>
array_of<T> awkward(const extents& shape) {
  using limits = std::numeric_limits<T>;
  const T edges[] = {T{0},
                     static_cast<T>(-0.0),
                     T{1},
                     limits::max(),
                     limits::lowest(),
                     limits::denorm_min(),
                     limits::infinity(),
                     static_cast<T>(-limits::infinity()),
                     limits::quiet_NaN(),
                     static_cast<T>(-limits::quiet_NaN())};
  std::mt19937_64 random(1);
  auto staged = empty<T>(shape);
  for (T *next = staged.data(), *end = next + staged.size(); next != end; ++next) {
    const std::uint64_t bits = random() >> (std::same_as<T, bool> ? 63 : 0);
    std::memcpy(next, &bits, sizeof(T));
    if (random() % 3 == 0) *next = edges[random() % std::size(edges)];
  }
  return to<space>(staged);
}

template <class T>
void expect_sorts(numpy_check& numpy, const array_of<T>& a) {
  numpy.let("a", a);
  for (int axis = 0; axis < a.rank(); ++axis) {
    const std::string arguments = "(a, " + std::to_string(axis) + ", kind='stable')";
    // As bytes, since the sign of a zero or a NaN must move with it.
    numpy.let("sorted", sort(a, axis));
    numpy.expect(
        "sorted.shape == a.shape and sorted.tobytes() == np.sort" + arguments + ".tobytes()",
        array<bool, 0>(true));
    numpy.expect("np.argsort" + arguments, argsort(a, axis));
  }
}

template <class T>
void expect_type(numpy_check& numpy) {
  for (const extents& shape : {extents{37}, {1000}, {9000}}) expect_sorts(numpy, awkward<T>(shape));
}

TEST_CASE("sort and argsort agree with NumPy on rows of every length") {
  numpy_check numpy;
  for (const extents& shape : {extents{0},
                               {1},
                               {2, 0, 3},
                               {5, 1, 7},
                               {64, 65},
                               {3000, 3},
                               {2, 4096},
                               {on_device ? 128 : 33, 2049},
                               {4097, 2},
                               {3, 8192},
                               {140'001}}) {
    expect_sorts(numpy, awkward<float>(shape));
  }
  CHECK(numpy.agrees());
}

TEST_CASE("sort and argsort agree with NumPy on types of every size") {
  numpy_check numpy;
  expect_type<std::int8_t>(numpy);
  expect_type<double>(numpy);
  expect_type<std::uint64_t>(numpy);
#ifndef __CUDACC__
  expect_type<bool>(numpy);
  expect_type<std::uint16_t>(numpy);
  expect_type<std::int32_t>(numpy);
  expect_type<long long>(numpy);
#endif
  CHECK(numpy.agrees());
}

TEST_CASE("rows whose keys share digits, or are all equal, keep their order") {
  numpy_check numpy;
  expect_sorts(numpy, seeded<std::uint64_t>({2, 5000}, 1, 0, 70'000));
  expect_sorts(numpy, seeded<std::uint64_t>({2, 5000}, 1, 3, 3));
  CHECK(numpy.agrees());
}

TEST_CASE("a sort reads any view or expression, and writes over its own input") {
  numpy_check numpy;
  const auto a = seeded<float>({6, 5000}, 2);
  numpy.let("a", a);
  numpy.expect("np.argsort(-a[::2], kind='stable')", argsort(-a(slice(_, _, 2), _)));
  auto b = a;
  CHECK(sort(b, into(b)).data() == b.data());
  numpy.expect("np.sort(a)", b);
  b = a;
  sort(b(slice(1, _), _), 0, into(flip(b(slice(_, -1), _), 0)));
  numpy.expect("np.r_[np.sort(a[1:], 0)[::-1], a[-1:]]", b);
  argsort(a, into(b));
  numpy.expect("np.argsort(a, kind='stable').astype(np.float32)", b);
  CHECK(numpy.agrees());
}

TEST_CASE("a sort refuses a wrong axis or destination") {
  auto a = zeros<float, space>({2, 3});
  CHECK_THROWS_WITH_AS((void)argsort(a, -3), "argsort: axis -3 is out of range for rank 2",
                       index_error);
  CHECK_THROWS_AS((void)sort(array_of<float, 0>()), index_error);
  array_of<float, 0> one;
  CHECK_THROWS_AS(sort(a, into(one)), shape_error);
  CHECK_THROWS_AS(sort(a, into(transpose(a))), shape_error);
}

}  // namespace sort_tests
