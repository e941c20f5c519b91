// Comparisons and logic against NumPy, for every type and pair of types.
#include "support/oracle.hpp"

TEST_CASE("comparisons match NumPy") {
  testing::oracle numpy;
  WEFT_RECORD_BINARY(equal);
  WEFT_RECORD_BINARY(not_equal);
  WEFT_RECORD_BINARY(less);
  WEFT_RECORD_BINARY(less_equal);
  WEFT_RECORD_BINARY(greater);
  WEFT_RECORD_BINARY(greater_equal);
  CHECK(numpy.agrees());
}

TEST_CASE("bitwise operations and shifts match NumPy") {
  testing::oracle numpy;
  WEFT_RECORD_BINARY(bitwise_and);
  WEFT_RECORD_BINARY(bitwise_or);
  WEFT_RECORD_BINARY(bitwise_xor);
  WEFT_RECORD_BINARY(bitwise_left_shift);
  WEFT_RECORD_BINARY(bitwise_right_shift);
  CHECK(numpy.agrees());
}

TEST_CASE("logical operations match NumPy") {
  testing::oracle numpy;
  WEFT_RECORD_BINARY(logical_and);
  WEFT_RECORD_BINARY(logical_or);
  WEFT_RECORD_BINARY(logical_xor);
  CHECK(numpy.agrees());
}

TEST_CASE("inversions match NumPy") {
  testing::oracle numpy;
  WEFT_RECORD_UNARY(bitwise_invert);
  WEFT_RECORD_UNARY(logical_not);
  CHECK(numpy.agrees());
}
