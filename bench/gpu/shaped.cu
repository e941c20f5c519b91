// The GPU rows that broadcast, rearrange or slice, each beside a CUB loop over the output's index.
#include <cstdint>
#include <string_view>
#include <vector>

#include "gpu/measure.cuh"

namespace bench {
namespace {

using weft::_;

void broadcast(std::string_view name) {
  const auto a = random<float>(side, side), column = random<float>(side, 1);
  const auto row = random<float>(side);
  auto out = weft::empty_like(a);
  const auto peer = [pa = a.data(), pr = row.data(), pc = column.data()]
      __device__(unsigned i) { return pa[i] * pr[i % side] + pc[i / side]; };
  measure(name, 8 * area, out, [&] { out = a * row + column; }, tabulate(out, peer));
}

void transpose(std::string_view name) {
  const auto a = random<float>(side, side), b = random<float>(side, side);
  auto out = weft::empty_like(a);
  const auto peer = [pa = a.data(), pb = b.data()]
      __device__(unsigned i) { return pa[i] + pb[i % side * side + i / side]; };
  measure(name, 12 * area, out, [&] { out = a + weft::transpose(b); }, tabulate(out, peer));
}

void permute(std::string_view name) {
  constexpr unsigned n = 128, last = 64;
  const auto a = random<double>(n, n, n, last);
  auto out = weft::empty<double, device>({last, n, n, n});
  const auto peer = [pa = a.data()] __device__(unsigned at) {
    const unsigned l = at / (n * n * n), j = at / (n * n) % n, i = at / n % n, k = at % n;
    return pa[((i * n + j) * n + k) * last + l];
  };
  measure(
      name, 16 * a.size(), out, [&] { out = weft::transpose(a, {3, 1, 0, 2}); },
      tabulate(out, peer));
}

/// Element `at` of the Kronecker product of `a` with an `N` by `N` matrix `b`.
template <unsigned N>
__device__ double kron_at(const double* a, const double* b, unsigned at) {
  const unsigned i = at / side, j = at % side;
  return a[i / N * (side / N) + j / N] * b[i % N * N + j % N];
}

void kron(std::string_view name) {
  constexpr unsigned n = 128;
  const auto a = random<double>(n, n), b = random<double>(n, n);
  const auto c = random<double>(n, n), d = random<double>(n, n);
  auto out = weft::empty<double, device>({side, side});
  const auto peer = [pa = a.data(), pb = b.data(), pc = c.data(), pd = d.data()]
      __device__(unsigned i) { return kron_at<n>(pa, pb, i) + kron_at<n>(pc, pd, i); };
  measure(
      name, 8 * area, out, [&] { out = weft::kron(a, b) + weft::kron(c, d); }, tabulate(out, peer));
}

void kron2(std::string_view name) {
  const auto a = random<double>(side / 2, side / 2), b = random<double>(2, 2);
  auto out = weft::empty<double, device>({side, side});
  const auto peer = [pa = a.data(), pb = b.data()]
      __device__(unsigned i) { return kron_at<2>(pa, pb, i); };
  measure(name, 10 * area, out, [&] { out = weft::kron(a, b); }, tabulate(out, peer));
}

void outer(std::string_view name) {
  const auto a = random<float>(side), b = random<float>(side);
  auto out = weft::empty<float, device>({side, side});
  const auto peer = [pa = a.data(), pb = b.data()]
      __device__(unsigned i) { return pa[i / side] * pb[i % side]; };
  measure(name, 4 * area, out, [&] { out = weft::outer(a, b); }, tabulate(out, peer));
}

void stencil(std::string_view name) {
  constexpr unsigned n = 512, m = n - 2;
  const auto u = random<double>(n, n, n);
  auto out = weft::empty<double, device>({m, m, m});
  const weft::slice mid(1, -1), lo(_, -2), hi(2, _);
  const auto ours = [&] {
    out = u(lo, mid, mid) + u(hi, mid, mid) + u(mid, lo, mid) + u(mid, hi, mid) + u(mid, mid, lo) +
          u(mid, mid, hi) - 6 * u(mid, mid, mid);
  };
  const auto peer = [p = u.data()] __device__(unsigned at) {
    const unsigned i = ((at / (m * m) + 1) * n + at / m % m + 1) * n + at % m + 1;
    return p[i - n * n] + p[i + n * n] + p[i - n] + p[i + n] + p[i - 1] + p[i + 1] - 6 * p[i];
  };
  measure(name, 8 * (u.size() + out.size()), out, ours, tabulate(out, peer));
}

}  // namespace

std::vector<row> shaped_rows() {
  return {{"broadcast", broadcast}, {"transpose", transpose}, {"permute", permute}, {"kron", kron},
          {"kron2", kron2},         {"outer", outer},         {"stencil", stencil}};
}

}  // namespace bench
