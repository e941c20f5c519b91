// Poisson's equation by conjugate gradients, in batches of iterations that are replayed as a graph.
#include <cinttypes>
#include <cstdio>
#include <string>

#include <weft/weft.hpp>

#include "support/poisson.hpp"
#include "support/replay.hpp"
#include "support/run.hpp"

namespace {

using namespace weft;

template <class Space>
void cg(const example::options& given) {
  const int size = given.number("--size", 1, 32768);
  example::poisson<Space> solver(size, given.number("--tolerance", 1e-15, 1.0));

  const graph replay = example::capture_steps(solver, given.number("--batch", 1, 10000));
  while (solver.is_running()) replay.launch();
  std::printf("%d x %d points: %" PRId64 " iterations, max u = %.12f\n", size, size,
              solver.iterations(), item(max(solver.solution())));
}

}  // namespace

int main(int argc, char** argv) {
  const example::description program{
      "cg",
      "Solves -laplacian(u) = 1 on the unit square, with u = 0 on its edge.",
      {{"--size", "128", "inner points along each side"},
       {"--tolerance", "1e-8", "the residual's norm at which to stop, relative to the first"},
       {"--batch", std::to_string(example::steps_a_replay),
        "iterations between the host's looks at the residual"}}};
  return example::run(argc, argv, program,
                      [](auto space, const auto& given) { cg<decltype(space)>(given); });
}
