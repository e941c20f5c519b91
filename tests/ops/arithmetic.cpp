// Arithmetic and division against NumPy, for every type and pair of types.
#include "support/oracle.hpp"

TEST_CASE("sums, products and powers match NumPy") {
  testing::oracle numpy;
  WEFT_RECORD_BINARY(add);
  WEFT_RECORD_BINARY(subtract);
  WEFT_RECORD_BINARY(multiply);
  WEFT_RECORD_BINARY(pow);
  CHECK(numpy.agrees());
}

TEST_CASE("quotients and remainders match NumPy") {
  testing::oracle numpy;
  WEFT_RECORD_BINARY(divide);
  WEFT_RECORD_BINARY(fmod);
  WEFT_RECORD_BINARY(trunc_divide);
  WEFT_RECORD_BINARY(floor_mod);
  WEFT_RECORD_BINARY(floor_divide);
  CHECK(numpy.agrees());
}

TEST_CASE("signs, squares and complex parts match NumPy") {
  testing::oracle numpy;
  WEFT_RECORD_UNARY(negative);
  WEFT_RECORD_UNARY(positive);
  WEFT_RECORD_UNARY(square);
  WEFT_RECORD_UNARY(abs);
  WEFT_RECORD_UNARY(sign);
  WEFT_RECORD_UNARY(reciprocal);
  WEFT_RECORD_UNARY(real);
  WEFT_RECORD_UNARY(imag);
  WEFT_RECORD_UNARY(conj);
  WEFT_RECORD_UNARY(arg);
  CHECK(numpy.agrees());
}
