// What the lazy indexing functions promise of lifetimes, overlap, errors and types.
#include <algorithm>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include "support/numpy.hpp"

namespace indexing_rules_tests {

using namespace testing;
using namespace weft;
using std::int64_t;

TEST_CASE("named operands are borrowed, and temporaries owned") {
  array_of<int, 1> a{10, 20, 30};
  array_of<int, 1> i{2, 0};
  const auto borrowing = take(a, i);
  const auto owning = take(array_of<int, 1>(a), array_of<int, 1>(i));
  const auto joined = concatenate(a, array_of<int, 1>{7});
  const auto copied = concatenate({a, i});
  i = {-2, 1};
  a = {1, 2, 3};
  CHECK(values(borrowing) == list<int>{2, 2});
  CHECK(values(owning) == list<int>{30, 10});
  CHECK(values(joined) == list<int>{1, 2, 3, 7});
  CHECK(values(copied) == list<int>{10, 20, 30, 2, 0});
  CHECK(values(take(a, {2, -3, 1U})) == list<int>{3, 1, 2});
  CHECK(values(concatenate(array_of<int, 1>{}, a)) == list<int>{1, 2, 3});
}

TEST_CASE("overlap with the destination gives the result of evaluating first") {
  constexpr int n = 300'000;
  list<int> rising(n);
  std::iota(rising.begin(), rising.end(), 0);
  const list<int> falling(rising.rbegin(), rising.rend());
  array_of<int, 1> a = from_values(rising);
  array_of<int, 1> i = from_values(falling);
  a = take(a, i);
  CHECK(values(a) == falling);
  i = take(a, i(slice(_, _, -1)));
  CHECK(values(i) == falling);

  list<int> turned = falling;
  std::rotate(turned.begin(), turned.end() - 5, turned.end());
  a = concatenate(a(slice(-5, _)), a(slice(-5)));
  CHECK(values(a) == turned);
  list<int> shifted(5, falling[0]);
  shifted.insert(shifted.end(), falling.begin(), falling.end() - 5);
  i = pad(i(slice(-5)), {5, 0}, pad_mode::edge);
  CHECK(values(i) == shifted);
}

TEST_CASE("an index out of range is an error") {
  const array_of<int, 1> a{10, 20, 30};
  array_of<int, 1> out{1, 1};
  array_of<int, 1> i{0, 3};
  const auto run = [&](const auto& e) { return values(out = e); };
  CHECK_THROWS_WITH_AS(run(take(a, i)), "take: index 3 is out of range for extent 3", index_error);
  if constexpr (!on_device) CHECK(values(out) == list<int>{1, 1});
  i = {-4, 0};
  CHECK_THROWS_WITH_AS(run(take_along_axis(a, i)),
                       "take_along_axis: index -4 is out of range for extent 3", index_error);
  i = {0, 1 << 30};
  CHECK_THROWS_AS(run(take(a, take(i, i))), index_error);
  const array_of<std::uint64_t, 1> wide{0, ~std::uint64_t{0}};
  CHECK_THROWS_AS(run(take(a, wide)), index_error);
  CHECK_THROWS_AS((void)take(a(slice(0)), i), index_error);
  i = {-3, 2};
  CHECK(run(take(a, i)) == list<int>{10, 30});
}

TEST_CASE("a replayed graph reads the indices afresh, and reports a bad one by the next wait") {
  const array_of<int, 1> a{10, 20, 30};
  array_of<int, 1> out{1, 1};
  array_of<int, 1> i{7, 7};
  const graph step = capture<space>([&] { out = take(a, i); });
  const auto replay_with = [&](const array<int, 1>& indices) {
    copy_into(i, indices);
    step.launch();
    return values(out);
  };
  CHECK(replay_with({2, 0}) == list<int>{30, 10});
  CHECK_THROWS_WITH_AS(replay_with({1, 3}), "take: index 3 is out of range for extent 3",
                       index_error);
  CHECK(replay_with({-2, 2}) == list<int>{20, 30});
}

TEST_CASE("bad shapes and arguments are refused at once") {
  const auto a = seeded<float>({2, 3}, 1);
  const auto row = seeded<float>({3}, 1);
  const auto i = seeded<int>({3, 3}, 1);
  constexpr int64_t vast = std::numeric_limits<int64_t>::max();
  CHECK_THROWS_WITH_AS((void)concatenate(a, i, 1),
                       "concatenate: shapes (2, 3) and (3, 3) do not join on axis 1", shape_error);
  CHECK_THROWS_AS((void)concatenate(a, row), shape_error);
  CHECK_THROWS_AS((void)stack(a, i), shape_error);
  CHECK_THROWS_AS((void)stack(a, a, 3), index_error);
  CHECK_THROWS_AS((void)stack(std::vector{a, row}), shape_error);
  CHECK_THROWS_AS((void)concatenate(std::vector<array_of<float>>{}), value_error);
  CHECK_THROWS_AS((void)concatenate(arange(vast), arange(1)), shape_error);
  CHECK_THROWS_AS((void)take(a, i, 2), index_error);
  CHECK_THROWS_AS((void)take_along_axis(a, i, 1), shape_error);
  CHECK_THROWS_AS((void)take_along_axis(row, i, 0), shape_error);
  CHECK_THROWS_WITH_AS((void)pad(a, {1, -1}), "pad: the width -1 is negative", value_error);
  CHECK_THROWS_AS((void)pad(a, {{1, 1}, {1, 1}, {1, 1}}), shape_error);
  CHECK_THROWS_AS((void)pad(a, vast), shape_error);
  CHECK_THROWS_AS((void)pad(a(slice(0)), 1, pad_mode::edge), value_error);
  CHECK_THROWS_AS((void)pad(i, 1, pad_mode::constant, vast), value_error);
  CHECK_THROWS_AS((void)tile(a, {2, -1}), value_error);
  CHECK_THROWS_AS((void)repeat(a, -1), value_error);
  CHECK_THROWS_AS((void)repeat(a, vast, 0), shape_error);
  CHECK_THROWS_AS((void)diff(a, -1), value_error);
  CHECK_THROWS_AS((void)diff(arange(100), 33), value_error);
  CHECK_THROWS_AS((void)searchsorted(a, 1), shape_error);
}

TEST_CASE("indices have 64 bits") {
  constexpr int64_t far = int64_t{1} << 40;
  const auto joined = concatenate(arange(far), pad(arange(far), {far, 3}, pad_mode::reflect));
  const auto i = from_values<int64_t>({far - 1, far, 2 * far + 5, -1});
  CHECK(values(take(joined, i)) == list<int64_t>{far - 1, far - 2, 5, far - 4});
}

TEST_CASE("result types are NumPy's") {
  const array<bool, 1> flags{true, true, false};
  const array<std::uint8_t, 2> bytes{{3, 1}};
  static_assert(std::same_as<value_t<decltype(triu(flags))>, bool>);
  static_assert(static_rank_v<decltype(take(bytes, bytes, 0))> == 3);
  static_assert(std::same_as<value_t<decltype(stack(flags, arange<short>(3)))>, short>);
  CHECK(values(diff(flags)) == list<bool>{false, true});
  CHECK(values(diff(bytes)) == list<std::uint8_t>{254});
  CHECK(values(take(bytes, -1, 1)) == list<std::uint8_t>{1});
}

}  // namespace indexing_rules_tests
