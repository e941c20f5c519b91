// The exceptions that weft throws.
#pragma once

#include <locale>
#include <sstream>
#include <stdexcept>

namespace weft {

/// The base of every run-time failure. The message names the operation and the values.
struct error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Shapes, ranks or strides that do not fit the operation.
struct shape_error : error {
  using error::error;
};

/// An index or an axis out of range.
struct index_error : error {
  using error::error;
};

/// An argument that the operation cannot take, such as a scalar too large for the element type.
struct value_error : error {
  using error::error;
};

/// An allocation that failed, on the host or on a GPU. The program can go on.
struct memory_error : error {
  using error::error;
};

/// No GPU, operands on two GPUs, or a failed CUDA call.
struct device_error : error {
  using error::error;
};

/// A file that cannot be read or written.
struct io_error : error {
  using error::error;
};

namespace detail {

/// Throws `Error` with the parts as its message. Out of line, and by value, so that a check costs
/// one branch and keeps nothing out of registers.
template <class Error, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Parts... parts) {
  std::ostringstream message;
  message.imbue(std::locale::classic());
  (message << ... << parts);
  throw Error(message.str());
}

}  // namespace detail
}  // namespace weft
