// The CPU rows that reduce, as a user of weft writes them.
#include <cmath>
#include <cstddef>
#include <string_view>
#include <vector>

#include "cpu/arrays.hpp"
#include "harness/axis_sums.hpp"

namespace bench {
namespace {

/// Terms of one sign, so that a sum's error is relative to the sum.
template <class T, class... Extents>
auto random_positive(Extents... extents) {
  auto result = random<T>(extents...);
  result = abs(result);
  return result;
}

/// The sums of `term(flat index)` that `layout` describes, in a precision beyond any contender's.
template <class T, class Term>
std::vector<T> exact_sums(sum_layout layout, const Term& term) {
  std::vector<long double> totals(static_cast<std::size_t>(layout.results()));
  int64_t at = 0;
  for (int64_t i = 0; i < layout.before; ++i) {
    long double* const line = totals.data() + i * layout.after;
    for (int64_t j = 0; j < layout.terms; ++j) {
      for (int64_t k = 0; k < layout.after; ++k) line[k] += term(at++);
    }
  }
  return {totals.begin(), totals.end()};
}

void distance(std::string_view name) {
  const auto a = random<float>(length), b = random<float>(length);
  auto out = weft::empty<float>({});
  const auto expected = exact_sums<float>(layout_of({length}, 0),
                                          [&](int64_t i) { return (a(i) - b(i)) * (a(i) - b(i)); });
  measure_sums(name, reals(out), expected, work::distance{out.data(), a.data(), b.data(), length},
               [&] { sum((a - b) * (a - b), into(out)); });
}

void colsum(std::string_view name) {
  const auto a = random_positive<float>(side, side), b = random_positive<float>(side, side);
  auto out = weft::empty<float>({side});
  const auto expected = exact_sums<float>(layout_of({side, side}, 0),
                                          [&](int64_t i) { return a.data()[i] * b.data()[i]; });
  measure_sums(name, reals(out), expected, work::colsum{out.data(), a.data(), b.data(), side},
               [&] { sum(a * b, 0, into(out)); });
}

template <class T, int Axis, int64_t... Extents>
struct axis_sum {
  static void run(std::string_view name) {
    auto a = random_positive<T>(Extents...);
    auto out = sum(a, Axis);
    const auto expected =
        exact_sums<T>(layout_of({Extents...}, Axis), [&](int64_t i) { return a.data()[i]; });
    measure_beside_copy(name, reals(out), expected, reals(a), [&] { sum(a, Axis, into(out)); });
  }
};

template <class T>
void whole_norm(std::string_view name) {
  auto a = random<T>(length);
  auto out = weft::empty<T>({});
  auto expected = exact_sums<T>(layout_of({length}, 0), [&](int64_t i) { return a(i) * a(i); });
  expected[0] = std::sqrt(expected[0]);
  measure_beside_copy(name, reals(out), expected, reals(a), [&] { norm(a, into(out)); });
}

}  // namespace

std::vector<row> sum_rows() {
  std::vector<row> rows = axis_sum_rows<axis_sum, 1 << 21, 256>();
  rows.insert(rows.begin(), {{"distance", distance},
                             {"colsum", colsum},
                             {"norm_f32", whole_norm<float>},
                             {"norm_f64", whole_norm<double>}});
  return rows;
}

}  // namespace bench
