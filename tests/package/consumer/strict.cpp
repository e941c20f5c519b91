// A user's program that takes every warning as an error, in weft's headers too.
#include <vector>

#include <weft/block.hpp>
#include <weft/interop/cuda_mdspan.hpp>
#include <weft/interop/eigen.hpp>
#include <weft/interop/iterator.hpp>
#include <weft/interop/mdspan.hpp>
#include <weft/interop/span.hpp>
#include <weft/interop/thrust.hpp>
#include <weft/interop/vector.hpp>
#include <weft/linalg.hpp>
#include <weft/network.hpp>
#include <weft/npy.hpp>
#include <weft/weft.hpp>

#if __has_include(<dlpack/dlpack.h>)
#include <weft/interop/dlpack.hpp>
#endif

int main() {
  std::vector<float> field{1, 2, 3, 4};
  const auto u = weft::wrap(field, {2, 2});
  u += weft::sqrt(weft::transpose(u * u));
  float total = 0;
  for (const float each : weft::elements(u - 1)) total += each;
  const float expected = weft::item(weft::sum(u)) - 4;
  return total == expected && weft::as_eigen(u)(0, 1) == 5 && weft::as_span(u)[3] == 8 ? 0 : 1;
}
