// Checks a CPU row against the plain loop, and times it beside the peers.
#include "cpu_measure.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace bench {
namespace {

#ifdef _OPENMP
const int all_threads = omp_get_max_threads();
void use_threads(int count) { omp_set_num_threads(count); }
#else
constexpr int all_threads = 1;
void use_threads(int /*count*/) {}
#endif

/// Up to this many elements a call is too short for the clock, and too short to share out.
constexpr std::size_t small_size = 4096;

struct schedule {
  int rounds, calls;
};
constexpr schedule small_schedule{301, 2000}, large_schedule{15, 1};

template <class Real>
void fill(std::span<Real> values) {
  static std::mt19937_64 engine;
  std::uniform_real_distribution<Real> uniform(-2, 2);
  for (Real& value : values) value = uniform(engine);
}

template <class Real>
void compete(std::string_view table, std::string_view name, std::span<Real> out,
             const std::vector<Real>& expected, std::vector<contender> contenders) {
  const auto close = [](Real got, Real want) {
    return std::abs(got - want) <= tolerance<Real> * (1 + std::abs(want));
  };
  // The check is the warm-up too.
  for (const contender& each : contenders) {
    std::memset(out.data(), poison, out.size_bytes());
    use_threads(each.threads);
    each.run();
    if (!std::ranges::equal(out, expected, close)) return report_wrong(table, name, each);
  }
  const schedule plan = out.size() <= small_size ? small_schedule : large_schedule;
  interleave(contenders, plan.rounds, [&](const contender& each) {
    use_threads(each.threads);
    return wall_seconds(each.run, plan.calls, [] {});
  });
  report_times(table, name, contenders);
}

template <class Real>
void measure_row(std::string_view name, std::span<Real> out, const workload& job,
                 const kernel& ours) {
  const kernel loop = loop_kernel(job, false);
  std::memset(out.data(), poison, out.size_bytes());
  loop();
  const std::vector<Real> expected(out.begin(), out.end());

  std::vector<contender> serial{{"weft", ours}, {"loop", loop}, {"Eigen", eigen_kernel(job)}};
#ifdef WEFT_BENCH_XTENSOR
  serial.push_back({"xtensor", xtensor_kernel(job)});
#endif
  compete("serial", name, out, expected, serial);

  if (all_threads == 1) return;
  const contender rival = out.size() <= small_size
                              ? contender{"1 thread", ours}
                              : contender{"OpenMP", loop_kernel(job, true), all_threads};
  compete("threaded", name, out, expected, {{"weft", ours, all_threads}, rival});
}

}  // namespace

void randomise(std::span<float> values) { fill(values); }
void randomise(std::span<double> values) { fill(values); }

void measure(std::string_view name, std::span<float> out, const workload& job, const kernel& ours) {
  measure_row(name, out, job, ours);
}
void measure(std::string_view name, std::span<double> out, const workload& job,
             const kernel& ours) {
  measure_row(name, out, job, ours);
}

void report_setup() {
  report_fact("compiler", WEFT_BENCH_COMPILER);
  report_fact("threads", std::to_string(all_threads));
  report_fact("Eigen", eigen_version());
#ifdef WEFT_BENCH_XTENSOR
  report_fact("xtensor", xtensor_version());
#endif
}

}  // namespace bench
