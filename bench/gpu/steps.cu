// The GPU rows that are a step of a simulation: replayed, launched, and written by hand with CUB.
#include <cstdint>
#include <string_view>
#include <vector>

#include <weft/linalg/krylov/cg.hpp>

#include "../../examples/support/poisson.hpp"
#include "../../examples/support/replay.hpp"
#include "peers/gpu_cub_sums.cuh"

namespace bench {
namespace {

constexpr unsigned cg_side = 8192, cg_cells = cg_side * cg_side;

struct new_direction {
  double* p;
  const double *r, *rr, *previous_rr;
  __device__ void operator()(unsigned at) const { p[at] = r[at] + *rr / *previous_rr * p[at]; }
};

/// Writes `q = A p`, and gives a term of their inner product.
struct apply_operator {
  double* q;
  const double* p;

  __host__ __device__ double operator()(unsigned at) const {
    constexpr unsigned n = cg_side;
    const unsigned i = at / n, j = at % n;
    const double ap = 4 * p[at] - (i > 0 ? p[at - n] : 0) - (i + 1 < n ? p[at + n] : 0) -
                      (j > 0 ? p[at - 1] : 0) - (j + 1 < n ? p[at + 1] : 0);
    q[at] = ap;
    return p[at] * ap;
  }
};

/// Updates `x` and `r`, and gives a term of the residual's squared norm.
struct move_along {
  double *x, *r;
  const double *p, *q, *rr, *pq;

  __host__ __device__ double operator()(unsigned at) const {
    const double alpha = *rr / *pq, next_r = r[at] - alpha * q[at];
    x[at] += alpha * p[at];
    r[at] = next_r;
    return next_r * next_r;
  }
};

/// The same problem as `example::poisson`, in the usual three passes, which store `q`.
struct cub_poisson {
  static constexpr double source = 1 / ((cg_side + 1.0) * (cg_side + 1.0));

  weft::array<double, 2, device> x = weft::zeros<double, device>({cg_side, cg_side}), p = x, q = x;
  weft::array<double, 2, device> r = weft::full<double, device>({cg_side, cg_side}, source);
  weft::array<double, 0, device> rr = weft::full<double, device>({}, source* source* cg_cells);
  weft::array<double, 0, device> previous_rr = rr, pq = rr;
  cub_scratch scratch;

  void iterate() {
    for_each_index(cg_cells, new_direction{p.data(), r.data(), rr.data(), previous_rr.data()});
    scratch.sum(pq.data(), cg_cells, apply_operator{q.data(), p.data()});
    swap(rr, previous_rr);
    scratch.sum(rr.data(), cg_cells,
                move_along{x.data(), r.data(), p.data(), q.data(), previous_rr.data(), pq.data()});
  }
};

void cg(std::string_view name) {
  constexpr long long words_a_cell = 11;
  // The example's swaps cancel out in two steps.
  constexpr int steps_a_call = 2, checked_calls = 2;
  // With no tolerance it never stops.
  example::poisson<device> solver(cg_side, 0);
  const auto iterations = example::capture_steps(solver, steps_a_call);
  cub_poisson peer;
  const auto repeated = [](auto step) {
    return [step] {
      for (int i = 0; i < steps_a_call; ++i) step();
    };
  };
  std::vector<contender> contenders{{"weft", [&] { iterations.launch(); }},
                                    {"launched", repeated([&] { solver.step(); })},
                                    {"CUB", repeated([&] { peer.iterate(); })}};
  for (const contender& each : {contenders[0], contenders[1]}) {
    for (int i = 0; i < checked_calls; ++i) {
      each.run();
      contenders[2].run();
    }
    if (!agree(solver.solution(), peer.x)) return report_wrong("gpu", name, each);
  }
  time_row(name, words_a_cell * sizeof(double) * cg_cells, contenders, steps_a_call);
}

struct minus_laplacian {
  WEFT_HD double operator()(weft::window_view<double, 1, 1> w) const {
    return 4 * w(0, 0) - w(-1, 0) - w(1, 0) - w(0, -1) - w(0, 1);
  }
};

/// An iteration of the library's `cg` is a whole call, with its set-up and its capture, divided by
/// its iterations. That of the example is a step of its graph.
void library_cg(std::string_view name) {
  constexpr std::int64_t n = 128;
  constexpr double cg_tolerance = 1e-8;
  constexpr int rounds = 21, calls = 4;
  example::poisson<device> solver(n, cg_tolerance);
  const weft::graph steps = example::capture_steps(solver);
  while (item(!solver.has_converged())) steps.launch();
  const std::int64_t iterations = solver.iterations();

  const auto b = weft::full<double, device>({n, n}, 1 / ((n + 1.0) * (n + 1.0)));
  const auto apply = [](const auto& x) {
    return map(minus_laplacian{}, weft::window<1>(x, weft::boundary::constant(0.0)));
  };
  const auto solve = [&](bool capturable) {
    return weft::cg(apply, b, {.tolerance = cg_tolerance, .capturable = capturable});
  };
  const std::int64_t replays = (iterations + example::steps_a_replay - 1) / example::steps_a_replay;
  std::vector<contender> contenders{{"weft", [&] { solve(true); }},
                                    {"launched", [&] { solve(false); }},
                                    {"example", [&] {
                                       for (std::int64_t i = 0; i < replays; ++i) steps.launch();
                                     }}};
  for (const bool capturable : {true, false}) {
    const auto found = solve(capturable);
    if (found.iterations != iterations || !allclose(found.x, solver.solution(), cg_tolerance, 0)) {
      return report_wrong("gpu", name, contenders[capturable ? 0 : 1]);
    }
  }
  interleave(contenders, rounds, [&](const contender& each) {
    const std::int64_t count =
        each.name == "example" ? replays * example::steps_a_replay : iterations;
    return wall_seconds(each.run, calls, [] { weft::synchronize(); }) / static_cast<double>(count);
  });
  report_times("gpu", name, contenders);
}

struct triad_at {
  double* out;
  const double *b, *c;
  __device__ void operator()(unsigned i) const { out[i] = b[i] + 0.4 * c[i]; }
};

void replay(std::string_view name) {
  constexpr int n = 1024, kernels = 10;
  const auto b = random<double>(n), c = random<double>(n);
  auto out = weft::empty_like(b);
  const auto step = [&] {
    out = b + 0.4 * c;
    for (int i = 1; i < kernels; ++i) out = b + 0.4 * out;
  };
  const auto peer = [&](double* result) {
    for (int i = 0; i < kernels; ++i) {
      for_each_index(n, triad_at{result, b.data(), i == 0 ? c.data() : result});
    }
  };
  const auto recorded = weft::capture(step);
  measure(name, 0, out, [&] { recorded.launch(); }, peer, {{"launched", step}});
}

}  // namespace

std::vector<row> step_rows() {
  return {{"cg", cg}, {"library_cg_128", library_cg}, {"replay", replay}};
}

}  // namespace bench
