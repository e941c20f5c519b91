// Random shapes, slices, permutations, rolls, products and overlaps against a naive indexer.
#include <complex>

#include "support/scrambler.hpp"

namespace properties_tests {
namespace {

using namespace testing;
using namespace weft;

constexpr unsigned seeds = 200;

/// Most cases are small. Every sixteenth spans many blocks, since races need them.
std::int64_t size_for(unsigned seed) {
  return seed % 16 == 7 ? 150'000 : seed % 2 == 0 ? 60 : 2000;
}

template <class T>
T as(std::int64_t value) {
  return T(static_cast<detail::real_t<T>>(value));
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
  using value_type = value_t<E>;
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
  auto part = transpose(target, order);
  random.carve(part, places, m.shape);
  assign(part, e);
  for (std::size_t i = 0; i < m.elements.size(); ++i) {
    expected.elements[static_cast<std::size_t>(places.elements[i])] = m.elements[i];
  }
  REQUIRE(values(target) == elements_of<value_type>(expected));
}

/// Runs `test(random, operand, model)` for each seed, on a scrambled view of positions.
template <class T, class Test>
void for_random_views(const Test& test, std::int64_t shrink = 1) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    scrambler random(seed);
    model m = positions(
        random.shape(random.between(1, 6), std::max<std::int64_t>(size_for(seed) / shrink, 4)));
    const auto owner = array_from<T>(m);
    view<const T, dyn, space> v = owner;
    random.scramble(v, m);
    test(random, v, m);
  }
}

template <class E>
void scramble_and_check(scrambler& random, E e, model m) {
  random.scramble(e, m);
  check_against(random, e, m);
}

}  // namespace

TEST_CASE_TEMPLATE("views read what the indexer reads", T, std::int8_t, float, double,
                   std::complex<double>) {
  for_random_views<T>(
      [](scrambler& random, const auto& v, const model& m) { check_against(random, v, m); });
}

TEST_CASE("broadcast expressions slice as arrays do") {
  for_random_views<int>([](scrambler& random, const auto& v, const model& m) {
    indices shape(m.shape.begin() + random.between(0, std::ssize(m.shape)), m.shape.end());
    for (std::int64_t& extent : shape) extent = random.between(0, 2) == 0 ? 1 : extent;
    const model small = positions(shape);
    const model last = positions({m.shape.back()});
    scramble_and_check(random,
                       v * 3 - array_from<std::int16_t>(small) + arange<int>(m.shape.back()),
                       tabulate(m.shape, [&](const indices& i) {
                         return m.at(i) * 3 - static_cast<std::int16_t>(small.at(i)) + last.at(i);
                       }));
  });
}

TEST_CASE("many wide operands that cross the destination share the tiles, at any row length") {
  using wide = std::complex<double>;
  for (std::int64_t columns = 1; columns < 70; ++columns) {
    CAPTURE(columns);
    const model m = permuted(positions({columns, 100}), {1, 0});
    const auto owner = array_from<wide>(positions({columns, 100}));
    const auto t = transpose(owner);
    const model expected = tabulate(m.shape, [&](const indices& i) { return 5 * m.at(i); });
    REQUIRE(values(t + t + t + t + array_from<wide>(m)) == elements_of<wide>(expected));
  }
}

TEST_CASE("rolls compose with each other and with slices") {
  for_random_views<int>([](scrambler& random, const auto& v, model m) {
    std::size_t axis = random.axis_of(m.shape);
    std::int64_t shift = random.between(-40, 40);
    auto once = roll(v, shift, axis);
    m = rolled(m, shift, axis);
    random.scramble(once, m);
    axis = random.axis_of(m.shape);
    shift = random.between(-3, 3);
    scramble_and_check(random, roll(once, shift, axis), rolled(m, shift, axis));
  });
}

TEST_CASE("reshapes compose with each other, with slices and with rolls") {
  for_random_views<int>([](scrambler& random, const auto& v, model m) {
    m.shape = random.refactored(m.shape);
    auto once = reshape(v, m.shape);
    random.scramble(once, m);
    check_against(random, once, m);
    const std::size_t axis = random.axis_of(m.shape);
    m = rolled(m, 1, axis);
    m.shape = random.refactored(m.shape);
    scramble_and_check(random, reshape(roll(once, 1, axis), m.shape), m);
  });
}

TEST_CASE("Kronecker products nest, slice, and add to differently split ones") {
  for_random_views<std::int64_t>(
      [](scrambler& random, const auto& a, const model& m) {
        const model second = positions(random.shape(random.between(0, 3), 12));
        const model third = positions(random.shape(random.between(1, 2), 6));
        const auto b = array_from<std::int64_t>(second);
        const auto c = array_from<std::int64_t>(third);
        scramble_and_check(random, kron(kron(a, b), c), kronecker(kronecker(m, second), third));
        const model ab = kronecker(m, second);
        const model ba = kronecker(second, m);
        scramble_and_check(
            random, kron(a, b) + kron(b, a),
            tabulate(ab.shape, [&](const indices& i) { return ab.at(i) + ba.at(i); }));
      },
      30);
}

TEST_CASE("any overlap gives the result of evaluating the source first") {
  for (unsigned seed = 0; seed < 2 * seeds; ++seed) {
    CAPTURE(seed);
    scrambler random(seed);
    indices shape = random.shape(random.between(1, 3), size_for(seed));
    const bool square = shape.size() == 2 && random.between(0, 1) == 0;
    if (square) shape[0] = shape[1] = std::min(shape[0], shape[1]);
    model expected = positions(shape);
    auto a = array_from<int>(expected);
    for (std::int64_t& extent : shape)
      extent = random.between(0, 1) == 0 ? extent : (extent + 1) / 2;

    model to = expected;
    model from = square ? permuted(expected, {1, 0}) : expected;
    view<int, dyn, space> destination = a;
    view<int, dyn, space> source = square ? transpose(a) : destination;
    random.carve(destination, to, shape);
    random.carve(source, from, shape);
    if (seed % 3 == 0) {
      destination += roll(source, 1, 0);
      from = rolled(from, 1, 0);
    } else {
      destination += source;
    }
    for (std::size_t i = 0; i < to.elements.size(); ++i) {
      expected.elements[static_cast<std::size_t>(to.elements[i])] += from.elements[i];
    }
    REQUIRE(values(a) == elements_of<int>(expected));
  }
}

}  // namespace properties_tests
