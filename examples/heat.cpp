// The heat equation on a periodic grid: one source for the CPU and the GPU.
#include <weft/npy.hpp>
#include <weft/weft.hpp>

#include "support/heat.hpp"
#include "support/progress.hpp"
#include "support/run.hpp"

namespace {

using namespace weft;

template <class Space>
void heat(const example::heat::request& asked) {
  const bool has_files = !asked.input.empty();
  auto u = has_files ? load_npy<double, 2, Space>(asked.input) : to<Space>(example::heat::wave());
  if (u.size() > 0) {
    example::run_with_progress(asked.steps, u, [&](int count) {
      iterate(count, example::heat::cell{}, window<1>(u, boundary::wrap));
    });
  }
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
