// The device's back end of `iterate`.
#pragma once

#include <weft/kernels/cuda/steps/call.cuh>

namespace weft::detail {

template <>
struct steps_backend<device> {
  template <class Job>
  static bool run(Job& /*job*/) {
    return false;
  }
};

}  // namespace weft::detail
