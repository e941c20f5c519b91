// The half that g++ compiles of a program whose host linear algebra is in both. It needs no GPU.
#include "mixed/linalg.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/numpy.hpp"

namespace mixed_linalg_tests {

using namespace testing;

/// `round_trip(a, b)` must be `b`. The sizes are odd, to misalign whatever a thread is given.
template <class T>
void check_round_trip(const auto& round_trip) {
  for (const int n : {37, 101, 203}) {
    const host_matrix<T> b = seeded<T>({n, n}, 1, -1, 1);
    host_matrix<T> a = seeded<T>({n, n}, 2, -1, 1);
    for (int i = 0; i < n; ++i) a(i, i) += static_cast<T>(n);
    const host_matrix<T> again = round_trip(a, b);
    CHECK(std::ranges::equal(values(again), values(b), [](T got, T expected) {
      return std::abs(got - expected) < 64 * std::numeric_limits<T>::epsilon();
    }));
  }
}

TEST_CASE("both halves instantiate the same routines") {
  check_round_trip<float>([](auto& a, auto& b) { return matmul_in_cu(a, weft::solve(a, b)); });
  check_round_trip<float>([](auto& a, auto& b) { return weft::matmul(a, solve_in_cu(a, b)); });
}

TEST_CASE("each half instantiates another routine, and the linker merges what they share") {
  check_round_trip<double>([](auto& a, auto& b) { return matmul_in_cu(a, weft::solve(a, b)); });
}

}  // namespace mixed_linalg_tests
