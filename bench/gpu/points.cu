// The GPU rows of windows and of several results, each beside a CUB loop over the output's index.
#include <string_view>
#include <vector>

#include "gpu/measure.cuh"
#include "harness/windows.hpp"

namespace bench {
namespace points {

struct program {
  using space = device;
  static constexpr int cube = 512;

  template <class T, class... Extents>
  static auto random(Extents... extents) {
    return bench::random<T>(extents...);
  }

  template <class Plain, bool Periodic, class T>
  static void measure(std::string_view name, const weft::array<T, 3, device>& u,
                      weft::array<T, 3, device>& out, const kernel& ours) {
    bench::measure(name, byte_count(u) + byte_count(out), out, ours,
                   tabulate(out, plain::element<Plain, T, Periodic, cube>{u.data()}));
  }
};

struct sum_and_difference_at {
  float* out;
  const float *a, *b;

  __device__ void operator()(unsigned i) const {
    const float x = a[i], y = b[i % side * side + i / side];
    out[i] = x + y;
    out[area + i] = x - y;
  }
};

void transpose_fused(std::string_view name) {
  const auto a = random<float>(side, side), b = random<float>(side, side);
  auto out = weft::empty<float, device>({2, side, side});
  const auto ours = [&] {
    weft::fuse(weft::store(out(0), a + weft::transpose(b)),
               weft::store(out(1), a - weft::transpose(b)));
  };
  const auto peer = [pa = a.data(), pb = b.data()](float* result) {
    bench::for_each_index(area, sum_and_difference_at{result, pa, pb});
  };
  measure(name, byte_count(a) + byte_count(b) + byte_count(out), out, ours, peer);
}

}  // namespace points

std::vector<row> point_rows() {
  std::vector<row> rows = windows<points::program>::rows();
  rows.push_back({"transpose_fused", points::transpose_fused});
  return rows;
}

}  // namespace bench
