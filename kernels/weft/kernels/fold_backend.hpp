// What a pass with folds asks of a space.
#pragma once

#include <weft/detail/form/sinks.hpp>
#include <weft/kernels/backend.hpp>

namespace weft::detail {

/// A fold that can also write what its result lost by rounding, `rest(total)`. That goes
/// `rest_offset` elements after the result, unless the offset is 0.
template <class Fold>
concept leaves_rest = requires(Fold fold) { fold.rest_offset; };

/// A fold whose guards are slow on the host, where `runs_unguarded` may do without them.
template <class Fold>
concept has_guards = requires(Fold fold) { fold.last_steps; };

/// `run(space, sinks, leaves, is_empty)` feeds every sink in one pass over an iteration that is in
/// reading order. Each index is read by all sinks before any stores it, and a fold's result is
/// written after all that it combines has been read. With `is_empty` nothing is read, and each
/// result is that of no values.
template <class Space>
struct fold_backend {
  static_assert(never<Space>,
                "weft: evaluating a device expression needs nvcc; move this code to a .cu file");
};

}  // namespace weft::detail
