// Stencils of slices and of rolls, at random sizes, against a naive indexer.
#include <tuple>

#include "support/against_model.hpp"

namespace stencils_tests {

using namespace testing;
using namespace weft;

TEST_CASE("a periodic stencil has its seams anywhere in long rows") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    scrambler random(seed);
    indices shape = random.shape(random.between(1, 2), seed % 10 == 0 ? 6 : 120);
    shape.push_back(random.between(32, seed % 10 == 0 ? 20'000 : 300));
    const std::size_t last = shape.size() - 1;
    const std::int64_t along = seed % 2 == 0 ? 1 : random.between(-300, 300);
    const std::int64_t down = random.between(-9, 9);
    const model m = positions(shape);
    const model right = rolled(m, along, last);
    const model corner = rolled(rolled(m, down, last - 1), -1, last);
    const model front = rolled(m, down, 0);
    const auto u = array_from<int>(m);
    check_against(random,
                  roll(u, along, last) + 3 * roll(roll(u, down, last - 1), -1, last) -
                      7 * roll(u, down, 0) + u,
                  tabulate(shape, [&](const indices& i) {
                    return right.at(i) + 3 * corner.at(i) - 7 * front.at(i) + m.at(i);
                  }));
  }
}

// Only above 2^17 elements does a GPU's thread take several, and above 2^20 threads several rounds.
TEST_CASE_TEMPLATE("large stencils are assigned, fused and searched, periodic or not", T, int,
                   double) {
  unsigned seed = 0;
  for (const indices& shape : {indices{31, 63, 127},
                               {33, 37, 125},
                               {211, 101, 7},
                               {1, 419, 331},
                               {1, 1031, sizeof(T) == 4 ? 4099 : 2053}}) {
    CAPTURE(seed);
    scrambler random(seed++);
    const auto [planes, rows, columns] = std::tuple{shape[0], shape[1], shape[2]};
    model whole = positions({planes + 1, rows + 1, columns + 1});
    for (std::int64_t& value : whole.elements) value = random.between(-40, 40);
    const array_of<T, 3> u = array_from<T>(whole);
    const auto part = [&](int i, int j, int k) {
      return u(slice(i, i + planes), slice(j, j + rows), slice(k, k + columns));
    };
    const auto at = [&](std::int64_t i, std::int64_t j, std::int64_t k) {
      return whole.elements[static_cast<std::size_t>((i * (rows + 1) + j) * (columns + 1) + k)];
    };
    const auto check = [&](const auto& e, const auto& value) {
      model m = positions(shape);
      for (std::int64_t& n : m.elements)
        n = value(n / columns / rows, n / columns % rows, n % columns);
      const list<T> expected = elements_of<T>(m);
      REQUIRE(values(e) == expected);
      array_of<T, 3> stored = zeros<T, space>({planes, rows, columns});
      auto total = zeros<T, space>({});
      fuse(store(stored, e), store_sum(total, stored + e));
      REQUIRE(values(stored) == expected);
      REQUIRE(item(total) == std::accumulate(expected.begin(), expected.end(), T{}));
      REQUIRE(item(argmax(e)) == std::ranges::max_element(expected) - expected.begin());
    };
    const auto v = part(0, 0, 0);
    check(part(1, 0, 0) - part(0, 1, 0) + part(0, 0, 1) * part(1, 1, 1) - v,
          [&](std::int64_t i, std::int64_t j, std::int64_t k) {
            return at(i + 1, j, k) - at(i, j + 1, k) + at(i, j, k + 1) * at(i + 1, j + 1, k + 1) -
                   at(i, j, k);
          });
    const std::int64_t far = random.between(1, columns - 1);
    check(roll(v, -1, 0) - roll(v, -2, 1) + roll(roll(v, -far, 2), 1, 1) * roll(v, -1, 2) - v,
          [&](std::int64_t i, std::int64_t j, std::int64_t k) {
            return at((i + 1) % planes, j, k) - at(i, (j + 2) % rows, k) +
                   at(i, (j + rows - 1) % rows, (k + far) % columns) * at(i, j, (k + 1) % columns) -
                   at(i, j, k);
          });
  }
}

/// The elements of `point(0) + ... + point(Count - 1)`.
template <std::size_t Count, class Point>
auto sum_of_points(const Point& point) {
  return [&]<std::size_t... Ks>(std::index_sequence<Ks...>) {
    return values((... + point(Ks)));
  }(std::make_index_sequence<Count>{});
}

// With 19 of them, a GPU's thread takes one element of an array this small.
TEST_CASE_TEMPLATE("many operands may be slices of one array, or have strides of their own", T, int,
                   double) {
  constexpr std::size_t operands = sizeof(T) == 4 ? 30 : 19;
  for (unsigned seed = 0; seed < 48; ++seed) {
    CAPTURE(seed);
    scrambler random(seed);
    const indices shape{random.between(1, 14), random.between(1, 14), random.between(1, 140)};
    const model whole = positions({shape[0] + 3, shape[1] + 3, shape[2] + 3});
    const array<T, 3, space> stored = array_from<T>(whole);
    // The later seeds go through the planes and the rows backwards.
    const int step = seed < 24 ? 1 : -1;
    const auto u = stored(slice(_, _, step), slice(_, _, step), _);
    const auto index = [&](std::size_t axis, std::int64_t i) {
      return step == 1 ? i : shape[axis] + 2 - i;
    };
    // On odd seeds the last operand is constant along the rows.
    const auto width = [&](std::size_t k) {
      return seed % 2 == 1 && k + 1 == operands ? 1 : shape[2];
    };
    // The loops over the box nest in any order, and on every third seed the terms are shuffled.
    const auto nesting = random.order(3);
    const auto shuffled = random.order(operands);
    const auto corner = [&](std::size_t k) {
      const auto n = static_cast<std::int64_t>(seed % 3 == 2 ? shuffled[k] : k);
      const indices digits{n / 9, n / 3 % 3, n % 3};
      return indices{digits[nesting[0]], digits[nesting[1]], digits[nesting[2]]};
    };
    const auto point = [&](std::size_t k) {
      const indices at = corner(k);
      return u(slice(at[0], at[0] + shape[0]), slice(at[1], at[1] + shape[1]),
               slice(at[2], at[2] + width(k)));
    };
    const model expected = tabulate(shape, [&](const indices& i) {
      std::int64_t total = 0;
      for (std::size_t k = 0; k < operands; ++k) {
        const indices at = corner(k);
        total +=
            whole.at({index(0, at[0] + i[0]), index(1, at[1] + i[1]), at[2] + i[2] % width(k)});
      }
      return total;
    });
    REQUIRE(sum_of_points<operands>(point) == elements_of<T>(expected));
  }
}

// On a GPU a thread takes 4, 8 and 16 planes of these, and fewer at the end.
TEST_CASE("a large box has its terms in any order") {
  constexpr std::size_t operands = 30;
  unsigned seed = 0;
  for (const indices& shape : {indices{7, 127, 190}, {19, 503, 475}, {21, 1601, 297}}) {
    CAPTURE(seed);
    scrambler random(seed++);
    const auto [planes, rows, columns] = std::tuple{shape[0], shape[1], shape[2]};
    model whole = positions({planes + 3, rows + 2, columns + 2});
    for (std::int64_t& value : whole.elements) value = random.between(-40, 40);
    const array<int, 3, space> u = array_from<int>(whole);
    const auto order = random.order(operands);
    const auto point = [&](std::size_t k) {
      const auto n = static_cast<std::int64_t>(order[k]);
      return u(slice(n / 9, n / 9 + planes), slice(n / 3 % 3, n / 3 % 3 + rows),
               slice(n % 3, n % 3 + columns));
    };
    model expected = positions(shape);
    for (std::int64_t& value : expected.elements) {
      const std::int64_t i = value / columns / rows, j = value / columns % rows;
      const std::int64_t* corner =
          whole.elements.data() + (i * (rows + 2) + j) * (columns + 2) + value % columns;
      value = 0;
      for (std::int64_t n = 0; n < std::int64_t{operands}; ++n) {
        value += corner[(n / 9 * (rows + 2) + n / 3 % 3) * (columns + 2) + n % 3];
      }
    }
    REQUIRE(sum_of_points<operands>(point) == elements_of<int>(expected));
  }
}

}  // namespace stencils_tests
