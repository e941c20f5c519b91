// The GPU rows of awkward shapes and stencils, each beside a CUB loop over the output's index.
#include <string_view>
#include <vector>

#include "gpu/measure.cuh"
#include "harness/awkward.hpp"

namespace bench {

struct gpu_program {
  using space = device;
  static constexpr unsigned side = bench::side, cube = 512;

  template <class T, class... Extents>
  static auto random(Extents... extents) {
    return bench::random<T>(extents...);
  }

  template <class Out, class Element>
  static void measure(std::string_view name, long long bytes, Out& out, const kernel& ours,
                      const Element& element) {
    bench::measure(name, bytes, out, ours, tabulate(out, element));
  }

  template <class Out, class Element>
  static void measure_permutation(const permutation& /*job*/, std::string_view name,
                                  long long bytes, Out& out, const kernel& ours,
                                  const Element& element) {
    check_and_time(name, bytes, out, tabulate(out, element), {{"weft", ours}});
  }
};

std::vector<row> awkward_rows() { return awkward<gpu_program>::rows(); }

}  // namespace bench
