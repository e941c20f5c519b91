// `elements` under the standard algorithms on the host, and under Thrust and CUB on the device.
#include <algorithm>
#include <complex>
#include <iterator>
#include <numeric>
#include <ranges>

#ifdef __CUDACC__
#include <thrust/copy.h>
#include <thrust/reduce.h>
#include <thrust/reverse.h>

#include <cub/device/device_reduce.cuh>
#endif

#include <weft/interop/iterator.hpp>

#include "support/scrambler.hpp"

namespace iterators {

using namespace testing;
using namespace weft;

#ifdef __CUDACC__
namespace algorithms = ::thrust;
#else
namespace algorithms = ::std;
#endif

/// What the range gives to an algorithm that has no policy.
template <class T, class Range>
list<T> copied(const Range& range) {
  static_assert(std::ranges::random_access_range<Range> && std::ranges::sized_range<Range>);
#ifdef __CUDACC__
  static_assert(
      std::same_as<thrust::iterator_system_t<decltype(range.begin())>, thrust::device_system_tag>);
#endif
  auto out = empty<T, space>({range.size()});
  const auto to = elements(out);
  algorithms::copy(range.begin(), range.end(), to.begin());
  return values(out);
}

TEST_CASE("elements come in row-major order, whatever the strides") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    scrambler random(seed);
    model m = positions(random.shape(random.between(1, 5), 200));
    auto a = from_values(m.elements, m.shape);
    view<std::int64_t, dyn, space> v = a;
    random.scramble(v, m);
    CHECK(copied<std::int64_t>(elements(v)) == m.elements);

    // One operand is contiguous, so the axes may merge only where the other's do.
    const auto dense = from_values(m.elements, m.shape);
    const model turned = rolled(m, 1, 0);
    const model expected =
        tabulate(m.shape, [&](const indices& i) { return 1000 * m.at(i) + turned.at(i); });
    CHECK(copied<std::int64_t>(elements(1000 * dense + roll(v, 1, 0))) == expected.elements);
  }
}

TEST_CASE("an algorithm writes through a view, and nowhere else") {
  array_of<int, 2> a{{1, 2, 3}, {4, 5, 6}};
  const auto corners = elements(a(_, slice(_, _, 2)));
  algorithms::reverse(corners.begin(), corners.end());
  CHECK(values(a) == list<int>{6, 2, 4, 3, 5, 1});
  using read_only = decltype(elements(std::as_const(a)));
  static_assert(std::same_as<std::ranges::range_reference_t<read_only>, const int&>);
}

TEST_CASE("computed elements have the bits of an assignment") {
  const auto e = exp(random_generator(7).normal<float>({5, 9}));
  CHECK(copied<float>(elements<space>(e)) == values(array_of<float, 2>(e)));

  using complex = std::complex<double>;
  const array_of<complex, 0> z(complex(1, 2));
  CHECK(copied<complex>(elements(z * z)) == list<complex>{{-3, 4}});
}

TEST_CASE("a range owns temporaries, and places an expression without memory") {
  const auto kept = elements(array_of<int, 1>{1, 2, 3});
  const array_of<int, 1> likely_to_reuse_its_memory{0, 0, 0};
  CHECK(copied<int>(kept) == list<int>{1, 2, 3});
  CHECK(copied<int>(elements<space>(arange<int>(3))) == list<int>{0, 1, 2});
  CHECK(copied<int>(elements<space>(arange<int>(0))).empty());
}

TEST_CASE("an index out of range is an error") {
  const array_of<int, 1> a{10, 20, 30};
  array_of<int, 1> at{2, -3};
  CHECK(copied<int>(elements(take(a, at))) == list<int>{30, 10});
  at = {0, 3};
  CHECK_THROWS_WITH_AS(copied<int>(elements(take(a, at))),
                       "take: index 3 is out of range for extent 3", index_error);
}

TEST_CASE("iterators move and compare as pointers do") {
  const array_of<int, 1> a{1, 2, 3, 4};
  const auto range = elements(a);
  decltype(range.begin()) at;
  at = range.begin();
  CHECK(at++ - range.begin() == 0);
  CHECK(++at - range.begin() == 2);
  CHECK(at-- - range.end() == -2);
  CHECK((2 + at) - (range.end() - 3) == 2);
  const auto next = at + 1;
  CHECK((at < next && next > at && at <= at + 0 && at >= at + 0 && at != next && at + 1 == next));
  CHECK_FALSE((next < at || at > next || next <= at || at >= next || at == next));
}

#ifdef __CUDACC__
/// Like a lambda, it cannot be assigned.
struct scaled {
  const int factor;
  WEFT_HD int operator()(int x) const { return factor * x; }
};

TEST_CASE("Thrust and CUB reduce an expression") {
  const array_of<int, 2> a{{1, 2, 3}, {4, 5, 6}};
  const auto range = elements(map(scaled{10}, transpose(a)));
  CHECK(thrust::reduce(range.begin(), range.end()) == 210);

  array_of<int, 0> total;
  std::size_t bytes = 0;
  const auto sum_with = [&](void* scratch) {
    return cub::DeviceReduce::Sum(scratch, bytes, range.begin() + 1, total.data(), range.size() - 1,
                                  current_stream().handle());
  };
  REQUIRE(sum_with(nullptr) == cudaSuccess);
  auto scratch = empty<std::uint8_t, device>({bytes});
  REQUIRE(sum_with(scratch.data()) == cudaSuccess);
  CHECK(item(total) == 200);
}
#else
TEST_CASE("the standard algorithms sort a strided view, and search an expression") {
  array<int, 2> a{{9, 0, 7}, {8, 0, 1}};
  std::ranges::sort(elements(transpose(a(_, slice(_, _, 2)))));
  CHECK(values(a) == list<int>{1, 0, 8, 7, 0, 9});

  const list<std::int64_t> offset{1};
  const auto shifted = [offset](std::int64_t x) { return x + offset[0]; };
  const auto range = elements(map(shifted, arange<std::int64_t>(std::int64_t{1} << 40)));
  CHECK(std::ranges::lower_bound(range, 5'000'000'000) - range.begin() == 4'999'999'999);
  CHECK(range.begin()[41] == 42);
}
#endif

}  // namespace iterators
