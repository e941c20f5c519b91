// Checks a CPU row against its reference, and times it beside the peers.
#include "cpu/measure.hpp"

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
constexpr schedule small_schedule{301, 2000}, large_schedule{15, 1}, steps_schedule{7, 1};

template <class Real>
void fill(std::span<Real> values) {
  static std::mt19937_64 engine;
  std::uniform_real_distribution<Real> uniform(-2, 2);
  for (Real& value : values) value = uniform(engine);
}

/// What the contenders of a row must leave in `out`.
template <class Real>
struct answer {
  std::span<Real> out;
  std::span<const Real> expected;
  Real peer_tolerance = tolerance<Real>;
  /// What `out` holds before, where the contenders read it.
  std::span<const Real> start = {};

  /// This is the warm-up too.
  bool is_given_by(const contender& each) const {
    const Real allowed = each.name == "weft" ? tolerance<Real> : peer_tolerance;
    std::memset(out.data(), poison, out.size_bytes());
    std::ranges::copy(start, out.begin());
    use_threads(each.threads);
    each.run();
    return std::ranges::equal(out, expected, [&](Real got, Real want) {
      return std::abs(got - want) <= allowed * (1 + std::abs(want));
    });
  }
};

void time_all(std::vector<contender>& contenders, schedule plan) {
  interleave(contenders, plan.rounds, [&](const contender& each) {
    use_threads(each.threads);
    return wall_seconds(each.run, plan.calls, [] {});
  });
}

template <class Real>
void race(std::string_view table, std::string_view name, const answer<Real>& right, schedule plan,
          std::vector<contender> contenders) {
  for (const contender& each : contenders) {
    if (!right.is_given_by(each)) return report_wrong(table, name, each);
  }
  time_all(contenders, plan);
  report_times(table, name, contenders);
}

template <class Real>
void compete(std::string_view name, const answer<Real>& right, bool is_small, const workload& job,
             const kernel& ours) {
  const schedule plan = is_small ? small_schedule : large_schedule;
  std::vector<contender> serial{
      {"weft", ours}, {"loop", loop_kernel(job, false)}, {"Eigen", eigen_kernel(job)}};
#ifdef WEFT_BENCH_XTENSOR
  serial.push_back({"xtensor", xtensor_kernel(job)});
#endif
  race("serial", name, right, plan, serial);

  if (all_threads == 1) return;
  const contender rival = is_small ? contender{"1 thread", ours}
                                   : contender{"OpenMP", loop_kernel(job, true), all_threads};
  race("threaded", name, right, plan, {{"weft", ours, all_threads}, rival});
}

/// What `loop` leaves in `out`.
template <class Real>
std::vector<Real> result_of(const kernel& loop, std::span<Real> out) {
  std::memset(out.data(), poison, out.size_bytes());
  loop();
  return {out.begin(), out.end()};
}

template <class Real>
void compete_with_loops(std::string_view name, std::span<Real> out, const kernel& ours,
                        const kernel& loop, const kernel& threaded_loop) {
  const std::vector<Real> expected = result_of(loop, out);
  const answer<Real> right{out, expected};
  race("serial", name, right, large_schedule, {{"weft", ours}, {"loop", loop}});
  if (all_threads == 1) return;
  race("threaded", name, right, large_schedule,
       {{"weft", ours, all_threads}, {"OpenMP", threaded_loop, all_threads}});
}

template <class Real>
void compete_in_steps(std::string_view name, std::span<Real> state, const kernel& ours,
                      const contender& serial, const contender& threaded) {
  const std::vector<Real> start(state.begin(), state.end());
  serial.run();
  const std::vector<Real> expected(state.begin(), state.end());
  const answer<Real> right{state, expected, tolerance<Real>, start};
  race("serial steps", name, right, steps_schedule, {{"weft", ours}, serial});
  if (all_threads == 1) return;
  race("threaded steps", name, right, steps_schedule,
       {{"weft", ours, all_threads}, {threaded.name, threaded.run, all_threads}});
}

template <class Real>
void measure_row(std::string_view name, std::span<Real> out, const workload& job,
                 const kernel& ours) {
  const std::vector<Real> expected = result_of(loop_kernel(job, false), out);
  compete(name, answer<Real>{out, expected}, out.size() <= small_size, job, ours);
}

/// One `memcpy` a thread.
void copy_in_parts(std::byte* to, std::span<const std::byte> from, std::size_t parts) {
#ifdef _OPENMP
#pragma omp parallel for schedule(static)
#endif
  for (std::size_t part = 0; part < parts; ++part) {
    const std::size_t first = from.size() * part / parts, last = from.size() * (part + 1) / parts;
    std::memcpy(to + first, from.data() + first, last - first);
  }
}

template <class Real>
void compete_with_copy(std::string_view name, const answer<Real>& right, std::span<const Real> in,
                       const kernel& ours) {
  std::vector<std::byte> copy(in.size_bytes());
  const auto race_copy = [&](std::string_view table, int threads) {
    const kernel copy_in = [&] {
      copy_in_parts(copy.data(), std::as_bytes(in), static_cast<std::size_t>(threads));
    };
    std::vector<contender> contenders{{"weft", ours, threads}, {"memcpy", copy_in, threads}};
    if (!right.is_given_by(contenders[0])) return report_wrong(table, name, contenders[0]);
    time_all(contenders, large_schedule);
    // As if the copy, which reads and writes, had moved as many bytes as the row.
    const std::size_t bytes = in.size_bytes() + right.out.size_bytes();
    for (double& seconds : contenders[1].seconds) {
      seconds *= static_cast<double>(bytes) / static_cast<double>(2 * in.size_bytes());
    }
    report_times(table, name, contenders, static_cast<long long>(bytes));
  };
  race_copy("serial sums", 1);
  if (all_threads > 1) race_copy("threaded sums", all_threads);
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

void measure_sums(std::string_view name, std::span<float> out, std::span<const float> expected,
                  const workload& job, const kernel& ours) {
  // The peers add in order, which in float loses several percent of 2^24 terms.
  constexpr float peer_tolerance = 0.1F;
  compete(name, answer<float>{out, expected, peer_tolerance}, false, job, ours);
}

void measure_beside_copy(std::string_view name, std::span<float> out,
                         std::span<const float> expected, std::span<const float> in,
                         const kernel& ours) {
  compete_with_copy(name, answer<float>{out, expected}, in, ours);
}
void measure_beside_copy(std::string_view name, std::span<double> out,
                         std::span<const double> expected, std::span<const double> in,
                         const kernel& ours) {
  compete_with_copy(name, answer<double>{out, expected}, in, ours);
}

void measure_beside_loop(std::string_view name, std::span<float> out,
                         std::span<const float> expected, const kernel& ours, const kernel& loop) {
  race("awkward", name, answer<float>{out, expected}, large_schedule,
       {{"weft", ours}, {"loop", loop}});
}
void measure_beside_loop(std::string_view name, std::span<double> out,
                         std::span<const double> expected, const kernel& ours, const kernel& loop) {
  race("awkward", name, answer<double>{out, expected}, large_schedule,
       {{"weft", ours}, {"loop", loop}});
}

void measure_beside_loops(std::string_view name, std::span<float> out, const kernel& ours,
                          const kernel& loop, const kernel& threaded_loop) {
  compete_with_loops(name, out, ours, loop, threaded_loop);
}
void measure_beside_loops(std::string_view name, std::span<double> out, const kernel& ours,
                          const kernel& loop, const kernel& threaded_loop) {
  compete_with_loops(name, out, ours, loop, threaded_loop);
}

void measure_steps(std::string_view name, std::span<float> state, const kernel& ours,
                   const contender& serial, const contender& threaded) {
  compete_in_steps(name, state, ours, serial, threaded);
}
void measure_steps(std::string_view name, std::span<double> state, const kernel& ours,
                   const contender& serial, const contender& threaded) {
  compete_in_steps(name, state, ours, serial, threaded);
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
