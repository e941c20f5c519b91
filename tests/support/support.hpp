// What every test shares. A source compiled by nvcc tests the device, and otherwise the host.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include <weft/weft.hpp>

namespace testing {

#ifdef __CUDACC__
using space = weft::device;
#else
using space = weft::host;
#endif

inline constexpr bool on_device = std::same_as<space, weft::device>;

template <class T, int Rank = weft::dyn>
using array_of = weft::array<T, Rank, space>;

/// The elements of `e` in row-major order.
template <weft::array_like E>
std::vector<weft::value_t<E>> values(const E& e) {
  const auto copy = weft::to<weft::host>(e);
  std::vector<weft::value_t<E>> elements(copy.data(), copy.data() + copy.size());
  return elements;
}

template <class T>
using list = std::vector<T>;

/// An array with the given elements, made without a kernel.
template <class T, class Shape>
auto from_values(const std::vector<T>& elements, const Shape& shape) {
  auto staged = weft::empty<T>(shape);
  REQUIRE(staged.size() == std::ssize(elements));
  std::copy(elements.begin(), elements.end(), staged.data());
  return weft::to<space>(staged);
}

template <class T>
auto from_values(const std::vector<T>& elements) {
  return from_values(elements, elements.size());
}

}  // namespace testing

template <class T>
struct doctest::StringMaker<std::vector<T>> {
  static String convert(const std::vector<T>& elements) {
    constexpr std::size_t most_shown = 24;
    String text = "[";
    for (std::size_t i = 0; i < elements.size() && i < most_shown; ++i) {
      text += (i > 0 ? ", " : "") + toString(T{elements[i]});
    }
    return text + (elements.size() > most_shown ? ", ...]" : "]");
  }
};
