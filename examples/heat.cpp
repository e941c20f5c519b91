// The heat equation on a periodic grid: one source for the CPU and the GPU.
#include <weft/npy.hpp>
#include <weft/weft.hpp>

#include "support/heat.hpp"
#include "support/run.hpp"

namespace {

using namespace weft;
using example::heat::rate;

template <class Space>
void diffuse(array<double, 2, Space>& u, int steps) {
  auto next = empty_like(u);
  for (int step = 0; step < steps; ++step) {
    // One pass over memory, with no temporary.
    next = u + rate * (roll(u, 1, 0) + roll(u, -1, 0) + roll(u, 1, 1) + roll(u, -1, 1) - 4 * u);
    swap(u, next);
  }
}

template <class Space>
void heat(const example::heat::request& asked) {
  const bool has_files = !asked.input.empty();
  auto u = has_files ? load_npy<double, 2, Space>(asked.input) : to<Space>(example::heat::wave());
  diffuse(u, asked.steps);
  if (!has_files) return example::heat::check_closed_form(to<host>(u), asked.steps);
  save_npy(asked.output, u);
  asked.report_written();
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(
      argc, argv, example::heat::program("heat", ""),
      [](auto space, const auto& given) { heat<decltype(space)>(example::heat::request(given)); });
}
