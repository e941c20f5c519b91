// The CPU rows of awkward shapes and stencils, each beside a plain loop.
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "cpu/arrays.hpp"
#include "harness/awkward.hpp"
#include "peers/cpu_awkward_loops.hpp"

namespace bench {

struct cpu_program {
  using space = weft::host;
  static constexpr unsigned side = awkward_side, cube = awkward_cube;

  template <class T, class... Extents>
  static auto random(Extents... extents) {
    // A row may move the array, which leaves its elements where they are.
    auto made = bench::random<T>(extents...);
    operands.push_back(made.data());
    return made;
  }

  template <class Out, class Element>
  static void measure(std::string_view name, long long /*bytes*/, Out& out, const kernel& ours,
                      const Element& element) {
    race(name, out, ours, element, awkward_loop(name, out.data(), std::exchange(operands, {})));
  }

  template <class Out, class Element>
  static void measure_permutation(const permutation& job, std::string_view name,
                                  long long /*bytes*/, Out& out, const kernel& ours,
                                  const Element& element) {
    const auto* const in = static_cast<const weft::value_t<Out>*>(std::exchange(operands, {})[0]);
    const auto turned = transpose(weft::wrap(in, job.extents), job.order);
    race(name, out, ours, element,
         permuting_loop(out.data(), in, {turned.shape().begin(), turned.shape().end()},
                        {turned.strides().begin(), turned.strides().end()}));
  }

 private:
  template <class Out, class Element>
  static void race(std::string_view name, Out& out, const kernel& ours, const Element& element,
                   const kernel& loop) {
    std::vector<weft::value_t<Out>> expected(static_cast<std::size_t>(out.size()));
    for (unsigned i = 0; i < expected.size(); ++i) expected[i] = element(i);
    measure_beside_loop(name, reals(out), expected, ours, loop);
  }

  /// Those of the row that is being made.
  static inline std::vector<const void*> operands;
};

std::vector<row> awkward_rows() { return awkward<cpu_program>::rows(); }

}  // namespace bench
