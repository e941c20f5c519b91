// Gray-Scott reaction and diffusion on a periodic grid: one source for the CPU and the GPU.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string>

#include <weft/weft.hpp>

#include "support/gray_scott.hpp"
#include "support/picture.hpp"
#include "support/progress.hpp"
#include "support/replay.hpp"
#include "support/run.hpp"

namespace {

using namespace weft;

template <class Space>
void gray_scott(const example::options& given) {
  const int size = given.number("--size", 16, 32768);
  const int steps = given.number("--steps", 0);
  const std::string output = given.text("--output");
  std::printf("%d x %d cells, %d steps\n", size, size, steps);

  example::gray_scott<Space> model(size);
  const graph replay = example::capture_steps(model);
  const auto wait = [&] { static_cast<void>(item(model.v()(0, 0))); };
  example::run_with_progress(
      steps / example::steps_a_replay, example::steps_a_replay * model.v().size(),
      [&] { replay.launch(); }, wait);
  for (int i = 0; i < steps % example::steps_a_replay; ++i) model.step();

  const auto result = to<host>(model.v());
  const auto is_finite = [](float x) { return std::isfinite(x); };
  if (!std::all_of(result.data(), result.data() + result.size(), is_finite)) {
    throw std::runtime_error("the field is not finite");
  }
  example::save_picture(output, result);
  std::printf("Wrote %s\n", output.c_str());
}

}  // namespace

int main(int argc, char** argv) {
  const example::description program{
      "gray_scott",
      "Grows a reaction-diffusion pattern and writes a picture of it.",
      {{"--size", "512", "cells along each side"},
       {"--steps", "8000", "time steps"},
       {"--output", "gray_scott.png", "the PNG file to write"}}};
  return example::run(argc, argv, program,
                      [](auto space, const auto& given) { gray_scott<decltype(space)>(given); });
}
