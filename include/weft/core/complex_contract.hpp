// The complex contract: the operations that take complex operands, in both spaces.
#pragma once

#include <weft/core/space.hpp>

namespace weft {

/// One tag for each elementwise operation, named like its function: see `supports`.
namespace op {
// clang-format off
struct add; struct subtract; struct multiply; struct divide; struct negative; struct conj;
struct real; struct imag; struct square; struct where; struct cast;
struct equal; struct not_equal;
struct abs; struct arg; struct exp; struct log; struct sin; struct cos; struct sqrt; struct tanh;
struct pow; struct isfinite;
// clang-format on
}  // namespace op

/// Arithmetic and data movement.
template <class Op>
concept complex_core =
    detail::among<Op, op::add, op::subtract, op::multiply, op::divide, op::negative, op::conj,
                  op::real, op::imag, op::square, op::where, op::cast>;

/// Equality. Complex numbers have no order.
template <class Op>
concept complex_compare = detail::among<Op, op::equal, op::not_equal>;

/// Functions with a principal value.
template <class Op>
concept complex_math = detail::among<Op, op::abs, op::arg, op::exp, op::log, op::sin, op::cos,
                                     op::sqrt, op::tanh, op::pow, op::isfinite>;

}  // namespace weft
