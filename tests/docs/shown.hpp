// A value as the docs state it.
#pragma once

#include <sstream>
#include <string>

#include <doctest/doctest.h>

#include <weft/weft.hpp>

// An example may name a result only to show how it is made.
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"

namespace testing {

/// What `<<` prints, on one line and without the padding of columns.
template <class T>
std::string shown(const T& value) {
  std::stringstream printed;
  printed << std::boolalpha << value;
  std::string line;
  for (std::string word; printed >> word;) {
    if (!line.empty() && line.back() != '[') line += ' ';
    line += word;
  }
  return line;
}

}  // namespace testing
