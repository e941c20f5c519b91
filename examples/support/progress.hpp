// Progress of a time loop, and its speed.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>

#include <unistd.h>

#include <weft/weft.hpp>

#include "replay.hpp"

namespace example {

/// Runs `step` `steps` times. A terminal sees one line that updates, and a log a line each tenth.
/// `wait` must wait for the work so far, or the clock would time only its launch.
template <class Step, class Wait>
void run_with_progress(int steps, std::int64_t cells, const Step& step, const Wait& wait) {
  const bool terminal = isatty(STDOUT_FILENO) != 0;
  const std::int64_t reports = terminal ? 100 : 10;
  wait();
  const auto start = std::chrono::steady_clock::now();
  for (std::int64_t done = 1; done <= steps; ++done) {
    step();
    if (done * reports / steps == (done - 1) * reports / steps) continue;
    wait();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    const double updates = static_cast<double>(done) * static_cast<double>(cells);
    std::printf("%3d%%  %7.2f s  %8.1f million cells a second%c",
                static_cast<int>(100 * done / steps), elapsed.count(),
                updates / elapsed.count() / 1e6, terminal && done < steps ? '\r' : '\n');
    std::fflush(stdout);
  }
}

/// Calls `model.step()` `steps` times, mostly by replaying a graph, and shows the progress. `cells`
/// is a two-dimensional field that the steps write.
template <class Model, class Field>
void run_steps(Model& model, int steps, const Field& cells) {
  const weft::graph replay = capture_steps(model);
  const auto wait = [&] { static_cast<void>(weft::item(cells(0, 0))); };
  run_with_progress(
      steps / steps_a_replay, steps_a_replay * cells.size(), [&] { replay.launch(); }, wait);
  for (int i = 0; i < steps % steps_a_replay; ++i) model.step();
}

}  // namespace example
