// Gray-Scott reaction and diffusion on a periodic grid: one source for the CPU and the GPU.
#include <cstdio>
#include <string>

#include <weft/weft.hpp>

#include "support/gray_scott.hpp"
#include "support/picture.hpp"
#include "support/progress.hpp"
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
  example::run_with_progress(steps, model.v(), [&](int count) { model.advance(count); });
  example::save_picture(output, to<host>(model.v()));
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
