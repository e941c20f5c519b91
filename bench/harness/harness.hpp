// What the CPU and GPU programs share: choosing rows, interleaved timing, and JSON lines for
// run.py.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <limits>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

using kernel = std::function<void()>;

/// One way to compute a row. All of a row's contenders write the same buffer.
struct contender {
  std::string name;
  kernel run;
  int threads = 1;
  std::vector<double> seconds = {};
};

/// A workload: `run` makes its data, checks it and times it.
struct row {
  std::string_view name;
  void (*run)(std::string_view name);
};

/// Contenders may differ by this, relative to `1 + |x|`: they fuse and order operations
/// differently.
template <class Real>
inline constexpr Real tolerance = 64 * std::numeric_limits<Real>::epsilon();

/// Bytes that make a NaN of any floating type, to show elements that were never written.
inline constexpr int poison = 0xff;

inline bool any_wrong = false;

inline void report_fact(std::string_view name, std::string_view value) {
  std::cout << R"({"fact": ")" << name << R"(", "value": ")" << value << "\"}\n";
}

inline void report_wrong(std::string_view table, std::string_view name, const contender& which) {
  any_wrong = true;
  std::cout << R"({"table": ")" << table << R"(", "row": ")" << name << R"(", "wrong": ")"
            << which.name << "\"}\n";
}

/// Reports each contender's median. `bytes` is the least traffic, where the row is judged by it.
inline void report_times(std::string_view table, std::string_view name,
                         std::vector<contender>& contenders, long long bytes = 0) {
  std::cout << R"({"table": ")" << table << R"(", "row": ")" << name << R"(", "bytes": )" << bytes
            << R"(, "seconds": {)";
  const char* separator = "";
  for (contender& each : contenders) {
    std::ranges::sort(each.seconds);
    std::cout << separator << '"' << each.name << "\": " << each.seconds[each.seconds.size() / 2];
    separator = ", ";
  }
  std::cout << "}}\n" << std::flush;
}

/// Times everyone once a round, in a new order, so that drift and a predecessor's cache favour
/// none.
template <class Time>
void interleave(std::vector<contender>& contenders, int rounds, const Time& time) {
  std::vector<contender*> order;
  order.reserve(contenders.size());
  for (contender& each : contenders) order.push_back(&each);
  std::mt19937 engine;
  for (int round = 0; round < rounds; ++round) {
    std::ranges::shuffle(order, engine);
    for (contender* each : order) each->seconds.push_back(time(*each));
  }
}

/// Wall seconds a call, over `calls` calls and the `finish` that waits for them.
template <class Finish>
double wall_seconds(const kernel& run, int calls, const Finish& finish) {
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < calls; ++call) run();
  finish();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
}

/// Runs the rows that the command line names, or all. Returns the program's exit status.
inline int run_rows(std::span<const row> rows, int argc, char** argv) {
  const std::vector<std::string_view> chosen(argv + 1, argv + argc);
  for (const std::string_view name : chosen) {
    if (std::ranges::count(rows, name, &row::name) == 0) {
      std::cerr << "there is no row '" << name << "'; the rows are:";
      for (const row& each : rows) std::cerr << ' ' << each.name;
      std::cerr << '\n';
      return EXIT_FAILURE;
    }
  }
  for (const row& each : rows) {
    if (chosen.empty() || std::ranges::count(chosen, each.name) > 0) each.run(each.name);
  }
  return any_wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}

}  // namespace bench
