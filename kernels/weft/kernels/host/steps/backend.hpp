// The host's back end of `iterate`.
#pragma once

#include <weft/kernels/steps_job.hpp>

namespace weft::detail {

template <>
struct steps_backend<host> {
  template <class Job>
  static bool run(Job& /*job*/) {
    return false;
  }
};

}  // namespace weft::detail
