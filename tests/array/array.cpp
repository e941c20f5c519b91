// Making, assigning, indexing, moving and printing arrays and views.
#include <array>
#include <complex>
#include <sstream>
#include <utility>

#include "support/support.hpp"

namespace array_tests {
namespace {

using namespace testing;
using namespace weft;

using matrix = array_of<int, 2>;
using row_view = view<int, 1, space>;

static_assert(std::is_trivially_copyable_v<row_view> && std::is_trivially_copyable_v<view<int>>);
static_assert(!std::is_constructible_v<array_of<int, 1>, int>, "there is no shape constructor");
static_assert(!std::is_assignable_v<row_view&, row_view> && !std::is_swappable_v<row_view>);
static_assert(!std::is_assignable_v<row_view&, view<const int, 1, space>&>);
static_assert(std::is_assignable_v<row_view, row_view&> && std::is_assignable_v<row_view&, int>);
static_assert(!std::is_convertible_v<const matrix&, view<int, 2, space>>);
static_assert(!std::is_convertible_v<matrix, view<const int, 2, space>>, "it would dangle");
static_assert(std::is_constructible_v<bool, array_of<int, 0>> &&
              !std::is_constructible_v<bool, matrix>);
static_assert(!std::is_convertible_v<row_view, matrix>, "overloads on the rank can be told apart");
static_assert(!std::is_copy_assignable_v<decltype(arange(1))>);
static_assert(!std::is_reference_v<decltype(transpose(std::declval<matrix&>()).shape())>,
              "it would dangle");
static_assert(!detail::is_view<decltype(std::declval<const matrix>()(0))>, "it would dangle");
static_assert(std::is_nothrow_move_constructible_v<matrix>);

// weft has internal functions of these names, which would be better matches.
int unfolded(const array_of<int, 1>&) { return 1; }
int joined(const array_of<int, 1>&, const array_of<int, 1>&) { return 2; }

std::string printed(const auto& e) {
  std::ostringstream out;
  out << e;
  return out.str();
}

}  // namespace

TEST_CASE("braces are values") {
  const matrix a{{1, 2, 3}, {4, 5, 6}};
  const auto [rows, columns] = a.shape();
  CHECK(std::array{rows, columns, a.size(), a.shape(-1)} ==
        std::array<std::int64_t, 4>{2, 3, 6, 3});
  CHECK(a.strides() == list<int>{3, 1});
  CHECK(values(a) == list<int>{1, 2, 3, 4, 5, 6});
  CHECK(array_of<int>{2, 3}.shape() == list<int>{2});
  CHECK(item(array_of<int, 0>{5}) == 5);
  CHECK(item(array_of<double, 0>(2)) == 2.0);
  CHECK(item(array_of<int, 0>()) == 0);
  CHECK(array_of<int>().size() == 0);
  CHECK_THROWS_WITH_AS((matrix{{1, 2}, {3}}),
                       "array: the braces are ragged, with 2 and 1 items on axis 1", shape_error);
  CHECK_THROWS_AS((void)a.shape(2), index_error);
}

TEST_CASE("a braced shape gives a static rank and a container gives dyn") {
  const auto a = zeros<int, space>({std::size_t{2}, short{3}});
  static_assert(static_rank_v<decltype(a)> == 2 &&
                static_rank_v<decltype(zeros<int, space>({}))> == 0);
  static_assert(static_rank_v<decltype(zeros<int, space>(list<int>{2}) + a)> == dyn);
  CHECK(values(a) == list<int>(6, 0));
  CHECK(values(full<int, space>({2}, 7)) == list<int>{7, 7});
  CHECK(values(ones<int, space>({})) == list<int>{1});
  CHECK(values(ones_like(a)) == list<int>(6, 1));
  CHECK(values(zeros_like<float>(a + 1)) == list<float>(6, 0));
  CHECK(empty_like(a).shape() == a.shape());
  CHECK(zeros<int, space>(list<int>(32, 1)).rank() == 32);
}

TEST_CASE("impossible shapes are errors at once") {
  constexpr std::int64_t huge = std::int64_t{1} << 32;
  CHECK_THROWS_AS((void)(empty<int, space>({huge, huge})), shape_error);
  CHECK_THROWS_AS((void)(empty<double, space>({huge, huge / 4})), memory_error);
  CHECK_THROWS_WITH_AS((void)(empty<int, space>({2, -1})),
                       "empty: shape (2, -1) has a negative extent", shape_error);
  CHECK_THROWS_AS((void)(empty<int, space>(list<int>(33, 1))), shape_error);
  CHECK_THROWS_AS((void)(empty<int, space>({~std::uint64_t{0}})), value_error);
}

TEST_CASE("assignment keeps the buffer for the same shape, and otherwise takes the new one") {
  matrix a{{1, 2}, {3, 4}};
  const int* const buffer = a.data();
  const matrix b{{5, 6}, {7, 8}};
  a = b;
  a = a + 1;
  CHECK(values(a) == list<int>{6, 7, 8, 9});
  a = 3;
  CHECK(a.data() == buffer);
  a(0, _) = b(_, 1);
  a = a(slice(1), _);
  CHECK(a.shape() == list<int>{1, 2});
  CHECK(values(a) == list<int>{6, 8});
  CHECK(values(b) == list<int>{5, 6, 7, 8});
}

TEST_CASE("ranks convert with a check, and a failure changes nothing") {
  array_of<int> any = matrix{{1, 2}};
  const int* const buffer = any.data();
  array_of<int, 1> line{9};
  CHECK_THROWS_WITH_AS(line = any, "assign: shape (1, 2) does not have rank 1", shape_error);
  CHECK_THROWS_AS(line = std::move(any), shape_error);
  CHECK(values(line) == list<int>{9});
  CHECK_THROWS_AS(row_view{any}, shape_error);  // NOLINT(bugprone-use-after-move): it threw
  const matrix taken = std::move(any);          // NOLINT(bugprone-use-after-move)
  CHECK(taken.data() == buffer);
}

// NOLINTBEGIN(bugprone-use-after-move): that is the subject
TEST_CASE("a moved-from array is empty and usable") {
  matrix a{{1, 2}};
  const matrix b = std::move(a);
  CHECK(a.size() == 0);
  a = b;
  CHECK(values(a) == list<int>{1, 2});
  array_of<int, 0> one{1};
  const auto other = std::move(one);
  CHECK_THROWS_AS((void)item(one), value_error);
  one = 4;
  CHECK(item(one) == 4);
  CHECK(static_cast<bool>(other));
}
// NOLINTEND(bugprone-use-after-move)

TEST_CASE("indices follow Python") {
  matrix a = reshape(arange<int>(12), {3, 4});
  CHECK(item(a(-1, -2)) == 10);
  a(0, 1) = 100;
  CHECK(item(a.at(0, 1)) == 100);
  CHECK(values(a(1)) == list<int>{4, 5, 6, 7});
  CHECK(values(a(slice(_, _, -2), -1)) == list<int>{11, 3});
  CHECK(values(a(2, slice(-100, 100, 3))) == list<int>{8, 11});
  CHECK(values(a(slice(1, _, INT64_MAX), slice(_, _, INT64_MIN))) == list<int>{7});
  CHECK(a(_, newaxis, slice(3, 1)).shape() == list<int>{3, 1, 0});
  CHECK(item((a + 1)(2, 3)) == 12);
  CHECK(item(eval(a).at(2, 3)) == 11);
  CHECK_THROWS_WITH_AS((void)a.at(3, 0), "index: 3 is out of range on axis 0 of shape (3, 4)",
                       index_error);
  CHECK_THROWS_AS((void)a(_, -5), index_error);
  CHECK_THROWS_AS((void)slice(0, 1, 0), value_error);
  CHECK_THROWS_AS((void)item(a), shape_error);

  const array_of<int> any = a;
  CHECK(item(any(1, 1)) == 5);
  CHECK(any(1, _).shape() == list<int>{4});
  CHECK_THROWS_AS((void)any(1), index_error);
  CHECK_THROWS_AS((void)any.at(1, 1, 1), index_error);
  CHECK_THROWS_AS((void)any(_, _, _), index_error);
}

TEST_CASE("a named view is written through, and rebound only on request") {
  matrix a{{1, 2}, {3, 4}};
  row_view v = a(0);
  v = array_of<int, 1>{5, 6};
  v.rebind(a(1));
  v = 0;
  CHECK(values(a) == list<int>{5, 6, 0, 0});
  assign(v, a(0));
  CHECK(values(a) == list<int>{5, 6, 5, 6});
  CHECK_THROWS_AS(v = arange<int>(3), shape_error);
}

TEST_CASE("overlap gives the result of evaluating the source first") {
  matrix x{{0, 1}, {2, 3}};
  x += transpose(x);
  CHECK(values(x) == list<int>{0, 3, 3, 6});
  array_of<int, 1> a{1, 2, 3, 4, 5};
  a(slice(1, _)) = a(slice(_, -1)) + 0;
  CHECK(values(a) == list<int>{1, 1, 2, 3, 4});
}

TEST_CASE("wrap views a user's memory") {
  array_of<int, 1> owner = arange<int>(6);
  int* const data = owner.data();
  CHECK(values(wrap<space>(data, {2, 3})) == list<int>{0, 1, 2, 3, 4, 5});
  CHECK(values(wrap<space>(data, {2, 3}, column_major)) == list<int>{0, 2, 4, 1, 3, 5});
  CHECK(values(wrap<space>(data + 5, {2, 2}, {-1, -3})) == list<int>{5, 2, 4, 1});
  CHECK(values(wrap<space>(data, list<int>{3}, list<int>{2})) == list<int>{0, 2, 4});
  CHECK(item(wrap<space>(data + 4, {})) == 4);
  CHECK_THROWS_AS((void)wrap<space>(data, {2, 3}, list<int>{1}), shape_error);
  CHECK_THROWS_AS((void)wrap<space>(data, {3}, {INT64_MAX}), shape_error);
  CHECK_THROWS_AS((void)wrap<space>(static_cast<int*>(nullptr), {1}), value_error);

  SUBCASE("a destination that holds an element twice is refused") {
    CHECK_THROWS_AS(wrap<space>(data, {2, 3}, {0, 1}) += 1, shape_error);
    CHECK_THROWS_AS(wrap<space>(data, {2, 3}, {1, 1}) = 9, shape_error);
    CHECK(values(owner) == list<int>{0, 1, 2, 3, 4, 5});
  }
}

TEST_CASE("a user's functions are not displaced by weft's internal ones") {
  array_of<int, 1> a{1};
  CHECK(unfolded(a(_)) == 1);
  CHECK(joined(a + 1, a) == 2);
}

TEST_CASE("printing follows NumPy") {
  CHECK(printed(matrix{{1, -20}, {300, 4}}) == "[[  1, -20],\n [300,   4]]");
  CHECK(printed(array_of<int, 3>{{{1}}, {{2}}}) == "[[[1]],\n\n [[2]]]");
  CHECK(printed(array_of<std::int8_t, 0>{65}) == "65");
  CHECK(printed(array_of<bool>{true, false}) == "[ true, false]");
  CHECK(printed(array_of<std::complex<float>>{{1, -2.5F}, {0, 1}}) == "[1-2.5i,   0+1i]");
  CHECK(printed(zeros<int, space>({2, 0})) == "[]");
  CHECK(printed(arange(2000)) == "[   0,    1,    2, ..., 1997, 1998, 1999]");
}

}  // namespace array_tests
