// What a CPU row needs from the code that checks and times it.
#pragma once

#include <span>
#include <string_view>

#include "peers/cpu_peers.hpp"

namespace bench {

/// Fills `values` from a seeded generator, uniformly in [-2, 2).
void randomise(std::span<float> values);
void randomise(std::span<double> values);

/// Checks and times `ours` and the peers, which all write `out`: on one thread, then on all.
void measure(std::string_view name, std::span<float> out, const workload& job, const kernel& ours);
void measure(std::string_view name, std::span<double> out, const workload& job, const kernel& ours);

/// The same for a row of sums, whose `expected` values no plain loop is accurate enough to give.
void measure_sums(std::string_view name, std::span<float> out, std::span<const float> expected,
                  const workload& job, const kernel& ours);

/// Checks `ours`, which reads `in` and writes `out`, and times it beside a `memcpy` of `in`.
void measure_beside_copy(std::string_view name, std::span<float> out,
                         std::span<const float> expected, std::span<const float> in,
                         const kernel& ours);
void measure_beside_copy(std::string_view name, std::span<double> out,
                         std::span<const double> expected, std::span<const double> in,
                         const kernel& ours);

/// Checks `ours` and a plain `loop`, which both write `out`, and times them on one thread.
void measure_beside_loop(std::string_view name, std::span<float> out,
                         std::span<const float> expected, const kernel& ours, const kernel& loop);
void measure_beside_loop(std::string_view name, std::span<double> out,
                         std::span<const double> expected, const kernel& ours, const kernel& loop);

/// Checks `ours` against a plain loop, and times them: on one thread, then on all.
void measure_beside_loops(std::string_view name, std::span<float> out, const kernel& ours,
                          const kernel& loop, const kernel& threaded_loop);
void measure_beside_loops(std::string_view name, std::span<double> out, const kernel& ours,
                          const kernel& loop, const kernel& threaded_loop);

/// Checks and times `ours` beside a rival, on one thread and then on all. Each advances `state`.
void measure_steps(std::string_view name, std::span<float> state, const kernel& ours,
                   const contender& serial, const contender& threaded);
void measure_steps(std::string_view name, std::span<double> state, const kernel& ours,
                   const contender& serial, const contender& threaded);

/// Names the compiler, the peers and the number of threads.
void report_setup();

}  // namespace bench
