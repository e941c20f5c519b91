// The CPU program and its elementwise rows, as a user of weft writes them. Arguments name the rows.
#include <complex>
#include <iterator>
#include <string_view>
#include <vector>

#include "cpu/arrays.hpp"

namespace bench {
namespace {

using weft::_;

template <int64_t N, int Rank>
void triad(std::string_view name) {
  const weft::array<double, Rank> b = random<double>(N), c = random<double>(N);
  auto out = weft::empty_like(b);
  measure(name, reals(out), work::triad{out.data(), b.data(), c.data(), N},
          [&] { out = b + 0.4 * c; });
}

void math(std::string_view name) {
  const auto a = random<float>(length), b = random<float>(length);
  auto out = weft::empty_like(a);
  measure(name, reals(out), work::math{out.data(), a.data(), b.data(), length},
          [&] { out = exp(-a) * sin(b); });
}

void mixed(std::string_view name) {
  const auto z = random<std::complex<float>>(length);
  const auto r = random<double>(length);
  auto out = weft::empty_like<std::complex<double>>(z);
  measure(name, reals(out), work::mixed{out.data(), z.data(), r.data(), length},
          [&] { out = z * r + z; });
}

void broadcast(std::string_view name) {
  const auto a = random<float>(side, side), column = random<float>(side, 1);
  const auto row = random<float>(side);
  auto out = weft::empty_like(a);
  measure(name, reals(out), work::broadcast{out.data(), a.data(), row.data(), column.data(), side},
          [&] { out = a * row + column; });
}

void transpose(std::string_view name) {
  const auto a = random<float>(side, side), b = random<float>(side, side);
  auto out = weft::empty_like(a);
  measure(name, reals(out), work::transpose{out.data(), a.data(), b.data(), side},
          [&] { out = a + weft::transpose(b); });
}

void kron(std::string_view name) {
  constexpr int64_t n = 64;
  const auto a = random<double>(n, n), b = random<double>(n, n);
  const auto c = random<double>(n, n), d = random<double>(n, n);
  auto out = weft::empty<double>({n * n, n * n});
  measure(name, reals(out), work::kron{out.data(), a.data(), b.data(), c.data(), d.data(), n},
          [&] { out = weft::kron(a, b) + weft::kron(c, d); });
}

void stencil(std::string_view name) {
  constexpr int64_t n = 256;
  const auto u = random<double>(n, n, n);
  auto out = weft::empty<double>({n - 2, n - 2, n - 2});
  const weft::slice mid(1, -1), lo(_, -2), hi(2, _);
  measure(name, reals(out), work::stencil{out.data(), u.data(), n}, [&] {
    out = u(lo, mid, mid) + u(hi, mid, mid) + u(mid, lo, mid) + u(mid, hi, mid) + u(mid, mid, lo) +
          u(mid, mid, hi) - 6 * u(mid, mid, mid);
  });
}

constexpr row elementwise_rows[] = {
    {"triad", triad<length, 1>},
    {"math", math},
    {"mixed", mixed},
    {"broadcast", broadcast},
    {"transpose", transpose},
    {"kron", kron},
    {"stencil", stencil},
    {"small", triad<1024, 1>},
    {"small_dyn", triad<1024, weft::dyn>},
};

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  bench::report_setup();
  std::vector<bench::row> rows = bench::sum_rows();
  rows.insert(rows.begin(), std::begin(bench::elementwise_rows), std::end(bench::elementwise_rows));
  for (const bench::row& each : bench::awkward_rows()) rows.push_back(each);
  for (const bench::row& each : bench::particle_rows()) rows.push_back(each);
  for (const bench::row& each : bench::point_rows()) rows.push_back(each);
  for (const bench::row& each : bench::line_rows()) rows.push_back(each);
  for (const bench::row& each : bench::time_step_rows()) rows.push_back(each);
  return bench::run_rows(rows, argc, argv);
}
