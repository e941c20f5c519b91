// The GPU rows of factorisations. peers/gpu_linalg_peer.py runs the same ones in PyTorch.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

#include <weft/linalg/eigh.hpp>
#include <weft/linalg/matmul.hpp>
#include <weft/linalg/qr.hpp>
#include <weft/linalg/solve.hpp>
#include <weft/linalg/svd.hpp>

#include "gpu/measure.cuh"

namespace bench {
namespace {

using matrix = weft::array<double, 2, device>;

/// Uniform in [-1, 1].
matrix centred(std::int64_t rows, std::int64_t columns) {
  return 2.0 * random<double>(rows, columns) - 3.0;
}

/// With singular values that fall evenly in their logarithm from 1 to 1e-15.
matrix graded(std::int64_t n) {
  const auto values = weft::exp(weft::linspace(0.0, std::log(1e-15), n));
  return weft::matmul(weft::qr(centred(n, n)).q * values, weft::qr(centred(n, n)).q);
}

double length(const matrix& a) { return weft::item(weft::norm(a)); }

double relative_error(const matrix& got, const matrix& want) {
  return length(got - want) / length(want);
}

double departure_from_orthogonal(const matrix& q) {
  return relative_error(weft::matmul(weft::transpose(q), q), weft::eye<double>(q.shape(1)));
}

/// Checks the `errors` of a result, then times `call` with the wait for it.
void measure_factorisation(std::string_view name, const std::vector<double>& errors,
                           const kernel& call) {
  constexpr double largest_error = 1e-12, seconds_a_row = 0.25;
  constexpr int fewest_rounds = 5;
  std::vector<contender> ours{{"weft", call}};
  if (!std::ranges::all_of(errors, [](double error) { return error < largest_error; })) {
    return report_wrong("linalg", name, ours[0]);
  }
  std::cout << R"({"table": "linalg", "row": ")" << name << R"(", "residual": {"weft": )"
            << std::ranges::max(errors) << "}}\n";
  for (double spent = 0; spent < seconds_a_row || ours[0].seconds.size() < fewest_rounds;) {
    spent +=
        ours[0].seconds.emplace_back(wall_seconds(call, 1, [] { check(cudaDeviceSynchronize()); }));
  }
  report_times("linalg", name, ours);
}

/// A row's name ends in its size.
std::int64_t size_in(std::string_view name) {
  return std::stoll(std::string(name.substr(name.rfind('_') + 1)));
}

void measure_svd(std::string_view name, const matrix& a) {
  const auto [u, s, vh] = weft::svd(a);
  measure_factorisation(name,
                        {relative_error(weft::matmul(u * s, vh), a), departure_from_orthogonal(u),
                         departure_from_orthogonal(vh)},
                        [&] { static_cast<void>(weft::svd(a)); });
}

void svd(std::string_view name) { measure_svd(name, centred(size_in(name), size_in(name))); }

void svd_graded(std::string_view name) { measure_svd(name, graded(size_in(name))); }

void qr(std::string_view name) {
  const matrix a = centred(size_in(name), size_in(name));
  const auto [q, r] = weft::qr(a);
  measure_factorisation(name, {relative_error(weft::matmul(q, r), a), departure_from_orthogonal(q)},
                        [&] { static_cast<void>(weft::qr(a)); });
}

void eigh(std::string_view name) {
  const matrix half = centred(size_in(name), size_in(name)), a = half + weft::transpose(half);
  const auto [values, vectors] = weft::eigh(a);
  measure_factorisation(name,
                        {relative_error(weft::matmul(a, vectors), vectors * values),
                         departure_from_orthogonal(vectors)},
                        [&] { static_cast<void>(weft::eigh(a)); });
}

void solve(std::string_view name) {
  const matrix a = centred(size_in(name), size_in(name)), b = centred(size_in(name), 1);
  const matrix x = weft::solve(a, b);
  measure_factorisation(name, {length(weft::matmul(a, x) - b) / (length(a) * length(x))},
                        [&] { static_cast<void>(weft::solve(a, b)); });
}

}  // namespace

std::vector<row> linalg_rows() {
  return {{"svd_64", svd},
          {"svd_256", svd},
          {"svd_1024", svd},
          {"svd_2048", svd},
          {"qr_64", qr},
          {"qr_256", qr},
          {"qr_1024", qr},
          {"qr_2048", qr},
          {"eigh_64", eigh},
          {"eigh_256", eigh},
          {"eigh_1024", eigh},
          {"eigh_2048", eigh},
          {"solve_64", solve},
          {"solve_256", solve},
          {"solve_1024", solve},
          {"solve_2048", solve},
          {"svd_graded_256", svd_graded},
          {"svd_graded_1024", svd_graded}};
}

}  // namespace bench
