// Poisson's equation by conjugate gradients, as one graph that repeats until it has converged.
#include <cinttypes>
#include <cstdio>
#include <stdexcept>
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

  // A graph holds addresses, so the steps come in pairs, whose swaps cancel out.
  const int pairs = (given.number("--batch", 1, 10000) + 1) / 2;
  const auto batch = [&] {
    for (int i = 0; i < 2 * pairs; ++i) solver.step();
  };
  // The smallest tolerance takes about 3 iterations for each point along a side.
  const int most_batches = 10 * size / pairs + 2;
  const auto solve = capture_until<Space>(batch, solver.has_converged(), most_batches);
  solve.launch();
  if (!item(solve.is_done())) throw std::runtime_error("the iteration has not converged");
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
        "iterations between the tests of the residual, rounded up to an even number"}}};
  return example::run(argc, argv, program,
                      [](auto space, const auto& given) { cg<decltype(space)>(given); });
}
