// The rows of time steps as plain loops over two arrays: their peer on the CPU.
#pragma once

#include <cstdint>

#include "peers/cpu_point_loops.hpp"

namespace bench::step_loops {

/// One step of five points on a square, which is periodic or keeps its rim.
point_loops::loops five(double* out, const double* u, std::int64_t side, bool is_periodic);

}  // namespace bench::step_loops
