// The outermost loop of a plain peer, on one thread or under OpenMP.
#pragma once

#include <cstdint>

#include "harness/harness.hpp"

namespace bench {

/// Calls `body(i)` for each `i` below `count`. Its private copy of `body` lets the compiler keep
/// pointers in registers.
template <class Body>
kernel outer_loop([[maybe_unused]] bool threaded, std::int64_t count, Body body) {
#ifdef _OPENMP
  if (threaded) {
    return [=] {
#pragma omp parallel
      {
        const Body local = body;
#pragma omp for schedule(static) nowait
        for (std::int64_t i = 0; i < count; ++i) local(i);
      }
    };
  }
#endif
  return [=] {
    const Body local = body;
    for (std::int64_t i = 0; i < count; ++i) local(i);
  };
}

}  // namespace bench
