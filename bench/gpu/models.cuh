// Times one form of a scientific model, and reports the checksum that run.py compares.
#pragma once

#include <exception>
#include <iomanip>
#include <iostream>
#include <limits>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "../../examples/support/replay.hpp"
#include "gpu/measure.cuh"
#include "harness/model_states.hpp"

namespace bench::models {

// peers/gpu_models_peers.py has the same schedule. The steps are even, so that swaps cancel out.
inline constexpr int steps_a_run = 20, rounds = 5;
/// At the small size, so many runs hide the latency of the first launch and of the wait.
inline constexpr int small_runs_a_round = 16;

inline constexpr std::string_view table = "models";

/// The value is quoted, since JSON has no NaN.
inline void report_checksum(std::string_view name, std::string_view form, double value) {
  std::ostringstream digits;
  digits << std::setprecision(std::numeric_limits<double>::max_digits10) << value;
  std::cout << R"({"table": ")" << table << R"(", "row": ")" << name << R"(", "checksum": {")"
            << form << R"(": ")" << digits.str() << "\"}}\n";
}

/// A row's name ends in its size. The checksum is that of the first run. A form that throws is
/// wrong, and the other rows go on.
template <template <class> class Model>
void time_model(std::string_view name, const char* form, int runs_a_round) {
  weft::graph steps;
  std::vector<contender> contenders{{form, [&] { steps.launch(); }}};
  try {
    Model<device> model(std::stoll(std::string(name.substr(name.rfind('_') + 1))));
    steps = weft::capture([&] { example::advance(model, steps_a_run); });
    steps.launch();
    report_checksum(name, form, checksum(model.result()));
    const auto wait = [] { weft::synchronize(); };
    // The GPU has idled during the checksum.
    wall_seconds(contenders[0].run, runs_a_round, wait);
    interleave(contenders, rounds, [&](const contender& each) {
      return wall_seconds(each.run, runs_a_round, wait) / steps_a_run;
    });
    report_times(table, name, contenders);
  } catch (const std::exception& failure) {
    std::cerr << name << ", " << form << ": " << failure.what() << '\n';
    report_wrong(table, name, contenders[0]);
  }
}

}  // namespace bench::models
