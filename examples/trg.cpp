// The free energy of the two-dimensional Ising model, by Levin and Nave's tensor renormalisation.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <numbers>

#include <weft/linalg.hpp>

#include "support/run.hpp"

namespace {

using namespace weft;

/// A site's legs are left, up, right and down.
template <class Space>
using site = array<double, 4, Space>;

/// A bond's weight exp(beta s s') is the sum over its leg of w(s, leg) w(s', leg). Summing over a
/// site's spin leaves the terms with an even number of odd legs.
array<double, 4> ising_site(double beta) {
  const array<double, 1> w{std::sqrt(std::cosh(beta)), std::sqrt(std::sinh(beta))};
  const array<double, 1> flipped{w(0), -w(1)};
  const auto four = [](const array<double, 1>& leg) {
    const array<double, 2> two = outer(leg, leg);
    return eval(reshape(two, {2, 2, 1, 1}) * two);
  };
  return four(w) + four(flipped);
}

template <class Space>
struct halves {
  array<double, 3, Space> first, second;
};

/// t(a, b, c, d) as the sum of first(a, b, k) second(k, c, d) over at most `chi` values of k.
template <class Space>
halves<Space> split(const site<Space>& t, int chi) {
  const std::int64_t n = t.shape(0);
  const auto parts = truncated_svd(reshape(t, {n * n, n * n}), {.max_dim = chi});
  const array<double, 1, Space> roots = sqrt(parts.s);
  return {reshape(eval(parts.u * roots), {n, n, -1}),
          reshape(eval(parts.vh * roots(_, newaxis)), {-1, n, n})};
}

/// Sums over the last leg of `a` and the first of `b`.
template <class Space>
site<Space> join(const array<double, 3, Space>& a, const array<double, 3, Space>& b) {
  const std::int64_t n = b.shape(0);
  return reshape(matmul(reshape(a, {-1, n}), reshape(b, {n, -1})),
                 {a.shape(0), a.shape(1), b.shape(1), b.shape(2)});
}

/// Splits the sites along alternate diagonals, and joins the four halves around every other square.
/// That leaves half as many sites, on a lattice turned by 45 degrees.
template <class Space>
site<Space> coarsen(const site<Space>& t, int chi) {
  const auto [left_up, right_down] = split(t, chi);
  const auto [up_right, down_left] = split<Space>(transpose(t, {1, 2, 3, 0}), chi);
  const site<Space> top = transpose(
      join<Space>(transpose(right_down, {0, 2, 1}), transpose(down_left, {2, 0, 1})), {0, 2, 1, 3});
  const site<Space> bottom =
      transpose(join<Space>(transpose(up_right, {0, 2, 1}), left_up), {0, 2, 3, 1});
  const std::int64_t k = top.shape(0);
  return reshape(matmul(reshape(top, {k * k, -1}), reshape(bottom, {-1, k * k})), {k, k, k, k});
}

/// ln Z a site of the infinite lattice.
double onsager(double beta) {
  // The midpoint rule, whose error falls as the inverse square of this even at the critical point.
  constexpr int points = 1'000'000;
  const double k = 2 * std::tanh(2 * beta) / std::cosh(2 * beta);
  const auto angle = (arange<double>(points) + 0.5) * (std::numbers::pi / 2 / points);
  const auto root = sqrt(1 - square(std::fmin(k, 1) * sin(angle)));
  return std::log(2 * std::cosh(2 * beta)) + item(mean(log((1 + root) / 2))) / 2;
}

template <class Space>
void trg(const example::options& given) {
  const int chi = given.number("--chi", 1, 256);
  const int steps = given.number("--steps", 0, 60);
  const double beta = given.number("--beta", 0.0, 100.0);

  // The trace of a site is the partition function of a torus of the spins that it stands for.
  auto t = to<Space>(ising_site(beta));
  double log_z = 0;
  for (int step = 0;; ++step) {
    const double z = item(trace(reshape(t, {t.shape(0) * t.shape(1), -1})));
    log_z += std::ldexp(std::log(z), -step);
    if (step == steps) break;
    t /= z;
    t = coarsen(t, chi);
  }
  const double exact = onsager(beta);
  std::printf("2^%d spins at beta = %.12g, chi = %d\n", steps, beta, chi);
  std::printf("ln Z a site: %.12f (Onsager %.12f), off by %.1e\n", log_z, exact, log_z - exact);
}

}  // namespace

int main(int argc, char** argv) {
  const example::description program{
      "trg",
      "Computes ln Z a site of the Ising model by tensor renormalisation, beside Onsager's value.",
      {{"--chi", "16", "the most singular values that a bond keeps"},
       {"--steps", "24", "halvings of the number of sites"},
       {"--beta", "0.44068679350977151", "the inverse temperature; the default is critical"}}};
  return example::run(argc, argv, program,
                      [](auto space, const auto& given) { trg<decltype(space)>(given); });
}
