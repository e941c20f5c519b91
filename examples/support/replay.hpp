// Many steps of a model as one graph.
#pragma once

#include <weft/weft.hpp>

namespace example {

/// Enough steps to hide the graph's own launch. It is even, since a graph holds addresses, so its
/// swaps must cancel out.
inline constexpr int steps_a_replay = 32;

/// A model takes many steps by `advance(steps)`, or one by `step()`.
template <class Model>
void advance(Model& model, int steps) {
  if constexpr (requires { model.advance(steps); }) {
    model.advance(steps);
  } else {
    for (int i = 0; i < steps; ++i) model.step();
  }
}

/// A graph of `steps` steps of `model`.
template <class Space, template <class> class Model>
weft::graph capture_steps(Model<Space>& model, int steps = steps_a_replay) {
  return weft::capture<Space>([&model, steps] { example::advance(model, steps); });
}

}  // namespace example
