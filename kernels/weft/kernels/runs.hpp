// Steps over lines. One with three arguments handles elements `first` to `last` of a line.
#pragma once

#include <cstdint>

#include <weft/core/element.hpp>

namespace weft::detail {

/// Gives such a step whole lines.
template <class Step>
struct by_lines {
  Step step;
  int64_t length;

  WEFT_HD void operator()(int64_t line) const { step(line, 0, length); }
};

/// Gives it single elements.
template <class Step>
struct by_elements {
  Step step;
  int64_t length;

  WEFT_HD void operator()(int64_t at) const { step(at / length, at % length, at % length + 1); }
};

}  // namespace weft::detail
