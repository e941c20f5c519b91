// Thrust's vectors share their elements with views, and its algorithms share weft's stream.
#include <weft/interop/iterator.hpp>
#include <weft/interop/thrust.hpp>

#include "support/support.hpp"

#if WEFT_HAS_CUDA
#include <thrust/sequence.h>

namespace thrust_vectors {

using namespace testing;
using namespace weft;

#ifdef __CUDACC__
using vector = thrust::device_vector<int>;
#else
using vector = thrust::host_vector<int>;
#endif

TEST_CASE("a Thrust vector is read and written where it lies") {
  vector x(6);
  thrust::sequence(x.begin(), x.end());
  static_assert(std::same_as<decltype(wrap(x)), view<int, 1, space>>);
  static_assert(std::same_as<decltype(wrap(std::as_const(x))), view<const int, 1, space>>);
  wrap(x, {2, 3})(_, 1) = -1;
  const thrust::host_vector<int> result = x;
  CHECK(list<int>(result.begin(), result.end()) == list<int>{0, -1, 2, 3, -1, 5});
  CHECK_THROWS_AS((void)wrap(x, {4, 2}), shape_error);
  x.clear();
  CHECK(wrap(x).size() == 0);
}

#ifdef __CUDACC__
TEST_CASE("thrust_policy follows the current stream, so a graph records Thrust's work") {
  auto a = zeros<int, device>({2, 2});
  graph step = capture<device>([&] {
    const auto column = elements(a(_, 1));
    thrust::sequence(thrust_policy(), column.begin(), column.end(), 5);
    a += 1;
  });
  CHECK(values(a) == list<int>{0, 0, 0, 0});
  step.launch();
  CHECK(values(a) == list<int>{1, 6, 1, 7});
}
#endif

}  // namespace thrust_vectors
#endif
