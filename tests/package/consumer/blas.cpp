// A user's program for WEFT_BLAS: a product for BLAS, and eigenvalues for LAPACK.
#include <cmath>

#include <weft/linalg.hpp>

#ifdef I
#error "LAPACKE's header has brought the macros of C's <complex.h>"
#endif

int main() {
  constexpr int n = 64;
  const weft::array<double, 2> ones = weft::ones<double>({n, n});
  const double largest = weft::eigvalsh(weft::matmul(ones, ones))(-1);
  return std::abs(largest - n * n) < 1e-9 ? 0 : 1;
}
