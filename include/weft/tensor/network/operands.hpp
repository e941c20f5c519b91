// What the front ends that take a list of operands share.
#pragma once

#include <cstddef>
#include <string>

#include <weft/core/error.hpp>
#include <weft/core/shape.hpp>
#include <weft/tensor/network/description.hpp>

namespace weft::detail::net {

/// Tensors named "operand 0", "operand 1" and so on, as yet without labels.
inline description unlabelled_operands(const char* operation, std::size_t count) {
  if (count == 0 || count > most_tensors) {
    fail<value_error>(operation, ": there are ", count, " operands, not 1 to ", most_tensors);
  }
  description net;
  net.tensors.resize(count);
  net.names.assign(count, "operand ");
  for (std::size_t operand = 0; operand < count; ++operand) {
    net.names[operand] += std::to_string(operand);
  }
  return net;
}

inline void check_output_rank(const char* operation, const description& net) {
  if (net.output.size() > std::size_t{max_rank}) {
    fail<shape_error>(operation, ": the result would have rank ", net.output.size(),
                      ", and the limit is ", max_rank);
  }
}

}  // namespace weft::detail::net
