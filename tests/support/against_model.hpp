// Arrays made from models, and the check that an expression reads and writes as its model does.
#pragma once

#include "support/scrambler.hpp"

namespace testing {

template <class T>
T as(std::int64_t value) {
  return T(static_cast<weft::detail::real_t<T>>(value));
}

template <class T>
list<T> elements_of(const model& m) {
  list<T> result;
  result.reserve(m.elements.size());
  for (const std::int64_t value : m.elements) result.push_back(as<T>(value));
  return result;
}

template <class T>
array_of<T> array_from(const model& m) {
  return from_values(elements_of<T>(m), m.shape);
}

/// Writes `e` into a new array, and into a random view of a larger one, whose other elements stay.
template <class E>
void check_against(scrambler& random, const E& e, const model& m) {
  using value_type = weft::value_t<E>;
  REQUIRE(e.shape() == m.shape);
  REQUIRE(values(e) == elements_of<value_type>(m));
  if (m.elements.empty()) return;

  const auto order = random.order(m.shape.size());
  indices room(order.size());
  for (std::size_t axis = 0; axis < order.size(); ++axis) {
    const std::int64_t extent = m.shape[axis];
    room[order[axis]] = axis > 2 ? extent : extent * random.between(1, 4) / 4 + extent;
  }
  model expected = positions(room);
  auto target = array_from<value_type>(expected);
  model places = permuted(expected, order);
  auto part = weft::transpose(target, order);
  random.carve(part, places, m.shape);
  weft::assign(part, e);
  for (std::size_t i = 0; i < m.elements.size(); ++i) {
    expected.elements[static_cast<std::size_t>(places.elements[i])] = m.elements[i];
  }
  REQUIRE(values(target) == elements_of<value_type>(expected));
}

}  // namespace testing
