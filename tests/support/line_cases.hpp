// Shapes and layouts for the tests of recurrences, and a plain walk along their lines.
#pragma once

#include "support/scrambler.hpp"

namespace testing {

struct line_case {
  indices shape;
  std::size_t axis;

  std::int64_t length() const { return shape[axis]; }

  /// The row-major positions of each line.
  std::vector<std::vector<std::size_t>> lines() const {
    std::int64_t inner = 1;
    for (std::size_t a = axis + 1; a < shape.size(); ++a) inner *= shape[a];
    std::vector<std::vector<std::size_t>> all(static_cast<std::size_t>(product(shape) / length()));
    for (std::int64_t i = 0; i < product(shape); ++i) {
      all[static_cast<std::size_t>(i / inner / length() * inner + i % inner)].push_back(
          static_cast<std::size_t>(i));
    }
    return all;
  }
};

/// Short lines, lines of many tiles, enough to fill a GPU's widest tiles, and `count` random cases.
inline std::vector<line_case> line_cases(scrambler& random, int count) {
  std::vector<line_case> cases{{{1}, 0},       {{2}, 0},       {{40, 3}, 1},   {{4, 33}, 0},
                               {{5, 1}, 1},    {{3001}, 0},    {{3, 1100}, 1}, {{1100, 3}, 0},
                               {{37, 530}, 1}, {{70, 600}, 0}, {{9, 70, 2}, 1}};
  if (on_device) cases.insert(cases.end(), {{{8500, 70}, 1}, {{11, 35'000}, 0}});
  for (; count > 0; --count) {
    const indices shape = random.shape(random.between(1, 4), 3000);
    cases.push_back({shape, random.axis_of(shape)});
  }
  return cases;
}

/// Elements in an array of their own: row-major, or with the axes in any order, flipped and apart.
template <class T>
struct laid_out {
  laid_out(scrambler& random, const std::vector<T>& elements, const indices& shape, bool scrambles)
      : memory(from_values(elements, shape)), view(memory) {
    if (!scrambles) return;
    const auto order = random.order(shape.size());
    indices stored(shape.size());
    for (std::size_t a = 0; a < shape.size(); ++a) stored[order[a]] = shape[a];
    const std::int64_t every = random.between(0, 3) == 0 ? 2 : 1;
    stored[0] *= every;
    const array_of<T> dense = memory;
    memory = weft::zeros<T, space>(stored);
    view.rebind(weft::transpose(memory(weft::slice(0, stored[0], every)), order));
    for (std::size_t a = 0; a < shape.size(); ++a) {
      if (random.between(0, 2) == 0) view.rebind(weft::flip(view, a));
    }
    weft::assign(view, dense);
  }

  array_of<T> memory;
  weft::view<T, weft::dyn, space> view;
};

}  // namespace testing
