// Many steps of a model as one graph.
#pragma once

#include <weft/weft.hpp>

namespace example {

/// Enough steps to hide the graph's own launch. It is even, since a graph holds addresses, so its
/// swaps must cancel out.
inline constexpr int steps_a_replay = 32;

/// A graph of `steps` calls of `model.step()`.
template <class Space, template <class> class Model>
weft::graph capture_steps(Model<Space>& model, int steps = steps_a_replay) {
  return weft::capture<Space>([&model, steps] {
    for (int i = 0; i < steps; ++i) model.step();
  });
}

}  // namespace example
