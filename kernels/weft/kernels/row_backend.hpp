// What an assignment with deferred reductions asks of a space.
#pragma once

#include <weft/detail/form/folded.hpp>
#include <weft/detail/plan/row_job.hpp>
#include <weft/kernels/fold_backend.hpp>
#include <weft/runtime/rehearsal.hpp>

namespace weft::detail {

/// `run<T, Leaves>(job, node, prepare)` writes `node` as `T`s, or returns false if the job's rows
/// do not fit on the chip. Once it has decided, and before it reads, it calls `prepare`, which
/// says whether it has changed the origins of the job's sources.
template <class Space>
struct row_backend {
  static_assert(never<Space>,
                "weft: evaluating a device expression needs nvcc; move this code to a .cu file");
};

}  // namespace weft::detail
