// for_each_index and atomic_add against plain loops.
#include <complex>
#include <cstddef>
#include <cstdint>
#include <random>
#include <stdexcept>
#include <vector>

#include "support/support.hpp"

namespace for_each_tests {
namespace {

using namespace testing;
using std::int64_t;
using weft::for_each_index;
using weft::shape_t;
using weft::zeros;

template <class T, int Rank>
using view_of = weft::view<T, Rank, space>;

/// The indices as the digits of one number, after a leading 1.
template <class... Indices>
WEFT_HD int64_t code_of(Indices... indices) {
  int64_t code = 1;
  ((code = code * 1000 + indices), ...);
  return code;
}

template <int Rank>
struct add_code {
  view_of<int64_t, Rank> out;
  template <class... Indices>
  WEFT_HD void operator()(Indices... indices) const {
    static_assert((std::same_as<Indices, int64_t> && ...));
    weft::atomic_add(out.element(indices...), code_of(indices...));
  }
};

TEST_CASE("for_each_index visits each index once") {
  // The last two are shared among threads, with cuts inside rows.
  for (const shape_t<3>& shape :
       {shape_t<3>{1, 1, 1}, {2, 3, 5}, {33, 7, 1}, {3, 0, 2}, {7, 101, 103}, {1, 1, 70'001}}) {
    auto out = zeros<int64_t, space>(shape);
    for_each_index<space>(shape, add_code<3>{out});
    list<int64_t> expected;
    for (int64_t i = 0; i < shape[0]; ++i)
      for (int64_t j = 0; j < shape[1]; ++j)
        for (int64_t k = 0; k < shape[2]; ++k) expected.push_back(code_of(i, j, k));
    CHECK(values(out) == expected);
  }
}

TEST_CASE("for_each_index takes braces, one integer and rank 0") {
  auto table = zeros<int64_t, space>({2, 3});
  for_each_index<space>({2, 2U}, add_code<2>{table});
  CHECK(values(table) == list<int64_t>{1'000'000, 1'000'001, 0, 1'001'000, 1'001'001, 0});
  auto line = zeros<int64_t, space>(3);
  for_each_index<space>(2, add_code<1>{line});
  for_each_index<space>({1}, add_code<1>{line});
  CHECK(values(line) == list<int64_t>{2000, 1001, 0});
  auto point = zeros<int64_t, space>({});
  for_each_index<space>({}, add_code<0>{point});
  for_each_index<space>(point.shape(), add_code<0>{point});
  CHECK(values(point) == list<int64_t>{2});
}

TEST_CASE("for_each_index refuses a negative extent, and more indices than int64 counts") {
  CHECK_THROWS_WITH_AS(for_each_index<space>({0, -1}, add_code<2>{}),
                       "for_each_index: shape (0, -1) has a negative extent", weft::shape_error);
  constexpr int64_t huge = int64_t{1} << 32;
  CHECK_THROWS_AS(for_each_index<space>({huge, huge}, add_code<2>{}), weft::shape_error);
}

TEST_CASE("a graph repeats for_each_index") {
  auto line = zeros<int64_t, space>(2);
  const auto step = weft::capture<space>([&] { for_each_index<space>(2, add_code<1>{line}); });
  CHECK(values(line) == list<int64_t>{0, 0});
  step();
  step();
  CHECK(values(line) == list<int64_t>{2000, 2002});
}

TEST_CASE("the boxes of launches cover a shape once, and keep to their limit") {
  using box = weft::detail::index_box<3>;
  for (const int64_t limit : {1, 3, 4, 10, 20, 45, 60}) {
    auto visits = zeros<int>({3, 5, 4});
    weft::detail::cut_into_boxes(box{{}, visits.shape()}, limit, [&](const box& part) {
      CHECK(weft::detail::element_count(part.extents) <= limit);
      for_each_index(part.extents, [&](int64_t i, int64_t j, int64_t k) {
        ++visits.at(part.first[0] + i, part.first[1] + j, part.first[2] + k);
      });
    });
    CHECK(list<int>(visits.data(), visits.data() + visits.size()) == list<int>(60, 1));
  }
}

#ifdef __CUDACC__
struct count_last_columns {
  view_of<int64_t, 1> out;
  int64_t from;
  WEFT_HD void operator()(int64_t i, int64_t j) const {
    if (j >= from) weft::atomic_add(out.element(i), j);
  }
};

TEST_CASE("for_each_index reaches beyond 2^32 indices") {
  constexpr int64_t columns = (int64_t{1} << 32) + 2;
  auto out = zeros<int64_t, space>(2);
  for_each_index<space>({2, columns}, count_last_columns{out, columns - 3});
  CHECK(values(out) == list<int64_t>(2, 3 * (columns - 2)));
}

TEST_CASE("a capture for the device refuses for_each_index on the host") {
  CHECK_THROWS_AS((void)weft::capture([] { for_each_index(1, [](int64_t) {}); }), weft::error);
}
#else
// The whole shape would take too long here.
TEST_CASE("a thread's share of for_each_index may lie beyond 2^32 indices") {
  constexpr int64_t columns = (int64_t{1} << 32) + 2;
  list<int64_t> seen;
  weft::detail::cpu::visit_indices(
      shape_t<2>{3, columns}, [&](int64_t i, int64_t j) { seen.insert(seen.end(), {i, j}); },
      2 * columns - 1, 2 * columns + 1, std::index_sequence<0>{});
  CHECK(seen == list<int64_t>{1, columns - 1, 2, 0});
}
#endif

void throw_near_end(int64_t i) {
  if (i == 99'999) throw std::domain_error("from the functor");
}

TEST_CASE("an exception leaves for_each_index on the host, from any thread") {
  CHECK_THROWS_AS(for_each_index(100'000, throw_near_end), std::domain_error);
}

template <class T>
struct deposit {
  view_of<T, 1> bins;
  view_of<const int, 1> keys;
  view_of<const T, 1> amounts;
  WEFT_HD void operator()(int64_t i) const {
    weft::atomic_add(bins.element(keys.element(i)), amounts.element(i));
  }
};

/// Any integer, so that sums wrap. Other types take small whole numbers, whose sums are exact.
template <class T>
T amount_from(std::uint64_t bits) {
  if constexpr (std::integral<T>) {
    return static_cast<T>(bits);
  } else if constexpr (std::floating_point<T>) {
    return static_cast<T>(bits % 16) - 7;
  } else {
    using part = typename T::value_type;
    return {amount_from<part>(bits), amount_from<part>(bits / 16)};
  }
}

TEST_CASE_TEMPLATE("atomic_add loses no addition and disturbs no neighbour", T, std::int8_t,
                   std::uint8_t, std::int16_t, std::uint16_t, int, unsigned, long,
                   unsigned long long, float, double, std::complex<float>, std::complex<double>) {
  constexpr std::size_t bin_count = 61, count = 70'000;
  std::mt19937_64 engine(1);
  list<int> keys;
  list<T> amounts, expected(bin_count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t key = engine() % bin_count;
    keys.push_back(static_cast<int>(key));
    amounts.push_back(amount_from<T>(engine()));
    if constexpr (std::integral<T>) {
      static_cast<void>(__builtin_add_overflow(expected[key], amounts[i], &expected[key]));
    } else {
      expected[key] += amounts[i];
    }
  }
  auto bins = zeros<T, space>(bin_count);
  const auto key_array = from_values(keys);
  const auto amount_array = from_values(amounts);
  for_each_index<space>(count, deposit<T>{bins, key_array, amount_array});
  CHECK(values(bins) == expected);
}

struct add_scalars {
  view_of<std::complex<float>, 0> z;
  WEFT_HD void operator()(int64_t i) const {
    weft::atomic_add(z.element(), i);
    weft::atomic_add(z.element(), 0.5);
  }
};

TEST_CASE("atomic_add converts a value of a lower kind") {
  auto z = zeros<std::complex<float>, space>({});
  for_each_index<space>(4, add_scalars{z});
  CHECK(values(z) == list<std::complex<float>>{8});
}

}  // namespace
}  // namespace for_each_tests
