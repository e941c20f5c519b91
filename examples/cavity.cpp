// Flow in a square cavity under a sliding lid, as stream function and vorticity. The steps, each a
// run of small kernels, are replayed as a graph.
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string>

#include <weft/npy.hpp>
#include <weft/weft.hpp>

#include "support/cavity.hpp"
#include "support/progress.hpp"
#include "support/run.hpp"

namespace {

using namespace weft;

template <class Space>
void cavity(const example::options& given) {
  const int size = given.number("--size", 3, 32768);
  const int steps = given.number("--steps", 0);
  const std::string output = given.text("--output");
  example::cavity<Space> model(size, given.number("--reynolds", 0.001, 10000.0));

  const auto& psi = model.stream_function();
  example::run_steps(model, steps, psi);
  const double vortex = item(min(psi));
  if (!std::isfinite(vortex)) throw std::runtime_error("the flow blew up; try a larger --size");
  std::printf("%d x %d points, time %.3f\n", size, size, steps * model.time_step());
  std::printf("Stream function at the vortex: %.6f\n", vortex);
  if (output.empty()) return;
  save_npy(output, psi);
  std::printf("Wrote %s\n", output.c_str());
}

}  // namespace

int main(int argc, char** argv) {
  const example::description program{
      "cavity",
      "Steps the flow in a unit square whose lid slides at speed 1, from rest.",
      {{"--size", "65", "points along each side, walls included"},
       {"--reynolds", "100", "the Reynolds number"},
       {"--steps", "6000", "time steps"},
       {"--output", "", "a .npy file for the stream function"}}};
  return example::run(argc, argv, program,
                      [](auto space, const auto& given) { cavity<decltype(space)>(given); });
}
