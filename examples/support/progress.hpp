// Progress of a time loop, and its speed.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>

#include <unistd.h>

#include <weft/weft.hpp>

#include "replay.hpp"

namespace example {

/// What one step works through.
struct workload {
  workload(std::int64_t how_many, const char* what = "cells") : count(how_many), unit(what) {}

  std::int64_t count;
  const char* unit;
};

/// Takes `steps` steps through calls of `advance(count)`, all but the last with a multiple of
/// `steps_a_replay`. A terminal sees one line that updates, and a log a line each tenth. `wait`
/// must wait for the work so far, or the clock would time only its launch.
template <class Advance, class Wait>
void run_with_progress(int steps, workload work, const Advance& advance, const Wait& wait,
                       bool terminal = isatty(STDOUT_FILENO) != 0) {
  const int batch = steps_a_replay * (steps / steps_a_replay / (terminal ? 100 : 10) + 1);
  wait();
  const auto start = std::chrono::steady_clock::now();
  for (int done = 0; done < steps;) {
    const int count = std::min(batch, steps - done);
    advance(count);
    done += count;
    wait();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    const double updates = static_cast<double>(done) * static_cast<double>(work.count);
    std::printf("%3d%%  %7.2f s  %8.1f million %s a second%c",
                static_cast<int>(std::int64_t{100} * done / steps), elapsed.count(),
                updates / elapsed.count() / 1e6, work.unit, terminal && done < steps ? '\r' : '\n');
    std::fflush(stdout);
  }
}

/// The same for steps that write the two-dimensional field `cells`.
template <class Field, class Advance>
void run_with_progress(int steps, const Field& cells, const Advance& advance) {
  run_with_progress(steps, cells.size(), advance,
                    [&] { static_cast<void>(weft::item(cells(0, 0))); });
}

/// Calls `model.step()` `steps` times, mostly by replaying a graph, and shows the progress. The
/// steps write the two-dimensional `field`.
template <class Model, class Field>
void run_steps(Model& model, int steps, const Field& field, workload work) {
  const weft::graph replay = capture_steps(model);
  const auto advance = [&](int count) {
    for (int i = 0; i < count / steps_a_replay; ++i) replay.launch();
    for (int i = 0; i < count % steps_a_replay; ++i) model.step();
  };
  run_with_progress(steps, work, advance, [&] { static_cast<void>(weft::item(field(0, 0))); });
}

/// The same where the work is the field's cells.
template <class Model, class Field>
void run_steps(Model& model, int steps, const Field& cells) {
  run_steps(model, steps, cells, cells.size());
}

}  // namespace example
