// `+=` and its kin: the operation, written in place.
#pragma once

#include <utility>

#include <weft/array/evaluate.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/division.hpp>
#include <weft/ops/logic.hpp>

#define WEFT_COMPOUND_OPERATOR(symbol, name)                                       \
  template <detail::writable Destination, detail::operand X>                       \
  WEFT_INLINE Destination operator symbol(Destination&& destination, const X& x) { \
    detail::update(#name, destination, weft::name(destination, x));                \
    return std::forward<Destination>(destination);                                 \
  }

namespace weft {
namespace detail {

/// Unlike a plain assignment, this may not drop the leading axes of `result`, as in NumPy.
template <class Destination, class E>
WEFT_INLINE void update(const char* operation, const Destination& destination, const E& result) {
  if (result.rank() > destination.rank()) {
    fail_to_fit(operation, result.shape(), destination.shape());
  }
  detail::write_operand<space_t<Destination>>(operation, access::layout_of(destination), result);
}

}  // namespace detail

WEFT_COMPOUND_OPERATOR(+=, add)
WEFT_COMPOUND_OPERATOR(-=, subtract)
WEFT_COMPOUND_OPERATOR(*=, multiply)
WEFT_COMPOUND_OPERATOR(/=, divide)
WEFT_COMPOUND_OPERATOR(%=, fmod)
WEFT_COMPOUND_OPERATOR(&=, bitwise_and)
WEFT_COMPOUND_OPERATOR(|=, bitwise_or)
WEFT_COMPOUND_OPERATOR(^=, bitwise_xor)
WEFT_COMPOUND_OPERATOR(<<=, bitwise_left_shift)
WEFT_COMPOUND_OPERATOR(>>=, bitwise_right_shift)

}  // namespace weft

#undef WEFT_COMPOUND_OPERATOR
