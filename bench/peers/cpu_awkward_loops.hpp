// The rows of awkward shapes as nested loops with constant bounds: their peer on the CPU.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "harness/harness.hpp"

namespace bench {

inline constexpr unsigned awkward_side = 4096, awkward_cube = 256;

/// The loop of row `name`. `operands` are in the order in which the row makes them.
kernel awkward_loop(std::string_view name, void* out, const std::vector<const void*>& operands);

/// Loops over a result of these `extents`, whose operand has these `strides`.
kernel permuting_loop(float* out, const float* in, const std::vector<std::int64_t>& extents,
                      const std::vector<std::int64_t>& strides);
kernel permuting_loop(double* out, const double* in, const std::vector<std::int64_t>& extents,
                      const std::vector<std::int64_t>& strides);

}  // namespace bench
