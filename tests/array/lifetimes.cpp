// What becomes of views, expressions and graphs when their arrays are assigned, moved or dropped.
#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "support/support.hpp"

namespace lifetimes {

using namespace testing;
using namespace weft;

using line = array_of<double, 1>;
using part = view<double, 1, space>;

constexpr auto view_gone = "view: an array that it borrows has ended, or has taken another shape";

static_assert(std::is_trivially_copyable_v<part>);
static_assert(std::is_nothrow_move_assignable_v<line> && std::is_nothrow_swappable_v<line>);

TEST_CASE("a value of the same shape reaches every view and expression of the array") {
  const std::pair<std::function<void(line&)>, list<double>> assignments[] = {
      {[](line& a) { a = eval(a * 2); }, {6, 2, 4}},
      {[](line& a) { a = sort(a); }, {1, 2, 3}},
      {[](line& a) { a = zeros_like(a); }, {0, 0, 0}},
      {[](line& a) { a = to<space>(array<double, 1>{7, 8, 9}); }, {7, 8, 9}},
      {[](line& a) { a = array_of<double>{4, 5, 6}; }, {4, 5, 6}},
      {[](line& a) { a = {0, 1, 0}; }, {0, 1, 0}},
  };
  for (const auto& [assignment, expected] : assignments) {
    line viewed{3, 1, 2};
    const part all = viewed(_);
    assignment(viewed);
    CHECK(values(all) == expected);
    all(slice(2)) = -1;
    CHECK(values(viewed) == list<double>{-1, -1, expected[2]});

    line read{3, 1, 2};
    const auto lazy = read * 1;
    assignment(read);
    CHECK(values(lazy) == expected);

    line pointed{3, 1, 2};
    const auto wrapped = wrap<space>(pointed.data(), {3});
    assignment(pointed);
    CHECK(values(wrapped) == expected);
  }
}

TEST_CASE("an expression sees a sum that is assigned later") {
  const line x{1, 3};
  array_of<double, 0> s;
  const auto share = x / s;
  s = sum(x);
  CHECK(values(share) == list<double>{0.25, 0.75});
}

TEST_CASE("an expression keeps local arrays, converted arguments and sliced arrays alive") {
  const auto centred = [](const line& x) {
    auto m = mean(x);
    return x - m;
  };
  const auto twice = [](const line& x) { return x * 2; };
  const auto tail = [] {
    const line local{5, 6, 7, 8};
    return roll(local(slice(1, _)), 1) * 2;
  };
  const line x{1, 2, 3};
  const auto first = centred(x);
  const auto second = twice(x(slice(2)));
  const auto third = tail();
  // These would take the memory, if it were free.
  const line others[] = {{9}, {9, 9}, {9, 9, 9}, {9, 9, 9, 9}};
  CHECK(values(first) == list<double>{-1, 0, 1});
  CHECK(values(second) == list<double>{2, 4});
  CHECK(values(third) == list<double>{16, 12, 14});
  CHECK(values(others[0]) == list<double>{9});
}

TEST_CASE("every use of a view throws once its array has gone, and writes nothing") {
  line other{1, 2};
  const std::function<void(const part&)> uses[] = {
      [](const part& v) { v = 0; },
      [](const part& v) { (void)(v * 2); },
      [](const part& v) { (void)eval(v); },
      [](const part& v) { (void)to<host>(v); },
      [](const part& v) { (void)sort(v); },
      [](const part& v) { (void)sum(v); },
      [](const part& v) { (void)v(slice(1)); },
      [](const part& v) { (void)flip(v); },
      [](const part& v) { (void)v.at(0); },
      [](const part& v) { (void)v.data(); },
      [&](const part& v) { other = v; },
      [&](const part& v) { copy_into(v, other); },
      [&](const part& v) { sort(other, into(v)); },
  };
  const std::function<void(std::optional<line>&)> endings[] = {
      [](std::optional<line>& a) { a.reset(); },
      [](std::optional<line>& a) { *a = line{1}; },
      [](std::optional<line>& a) { *a = (*a)(slice(1)); },
  };
  for (const auto& ending : endings) {
    std::optional<line> a = line{3, 4, 5};
    const part v = (*a)(slice(2));
    const auto lazy = v * 2;
    ending(a);
    const line successor{6, 7, 8};
    for (const auto& use : uses) CHECK_THROWS_WITH_AS(use(v), view_gone, value_error);
    CHECK(values(lazy) == list<double>{6, 8});
    CHECK(values(successor) == list<double>{6, 7, 8});
    CHECK(values(other) == list<double>{1, 2});
  }
}

TEST_CASE("swaps, and moves to an array that nothing borrows, copy nothing") {
  line a{1, 2};
  line b{3, 4};
  const part of_a = a(_);
  const double* const first = a.data();
  const double* const second = b.data();
  swap(a, b);
  CHECK(a.data() == second);
  std::swap(a, b);
  CHECK(a.data() == first);
  line c{5, 6};
  c = eval(c * 2);
  c = std::move(a);
  CHECK(c.data() == first);
  of_a = 9;
  CHECK(values(c) == list<double>{9, 9});
}

TEST_CASE("when both sides of a move are borrowed, the borrowers of the source throw") {
  line a{1, 2};
  line b{3, 4};
  const part of_a = a(_);
  const part of_b = b(_);
  const auto twice_b = b * 2;
  a = std::move(b);
  CHECK(values(of_a) == list<double>{3, 4});
  CHECK_THROWS_WITH_AS(of_b = 0, view_gone, value_error);
  CHECK(values(twice_b) == list<double>{6, 8});
  a += 1;
  CHECK_THROWS_WITH_AS((void)values(twice_b), doctest::Contains("moved into a borrowed one"),
                       value_error);
}

TEST_CASE("a graph sees results that are assigned between its replays") {
  line r{1, 2};
  array_of<double, 0> rr;
  line out{0, 0};
  const graph step = capture<space>([&] { out = r * rr; });
  for (const double scale : {1.0, 2.0}) {
    r = to<space>(array<double, 1>{scale, 2 * scale});
    rr = sum(r * r);
    const line bystanders[] = {{7}, {7, 7}};
    step.launch();
    const double cube = scale * scale * scale;
    CHECK(values(out) == list<double>{5 * cube, 10 * cube});
    CHECK(values(bystanders[1]) == list<double>{7, 7});
  }
}

}  // namespace lifetimes
