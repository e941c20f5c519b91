// Rearrangements, products and generators: worked values and errors.
#include "support/oracle.hpp"

namespace views_tests {
namespace {

using namespace testing;
using namespace weft;

using matrix = array_of<int, 2>;

template <class T, class... Bounds>
void record_arange(oracle& numpy, Bounds... bounds) {
  const array_of<T, 1> result = arange<T>(bounds...);
  numpy.record("arange", {{detail::type_name<T>(), {}}, column_of(bounds)..., column_of(result)});
}

template <class T, class Number>
void record_linspace(oracle& numpy, Number start, Number stop, int count, bool endpoint) {
  const array_of<T, 1> result = linspace<T>(start, stop, count, endpoint);
  numpy.record("linspace", {{detail::type_name<T>(), {}},
                            column_of(start),
                            column_of(stop),
                            column_of(count),
                            column_of(endpoint),
                            column_of(result)});
}

}  // namespace

TEST_CASE("rearrangements of an array are writable views") {
  auto a = zeros<int, space>({2, 3});
  transpose(a)(2) = 1;
  flip(a, 1)(0, 2) = 2;
  reshape(a, {-1})(3) = 3;
  squeeze(expand_dims(a, {0, -1}), {0, 3})(0, 1) = 4;
  diagonal(a)(1) = 5;
  CHECK(values(a) == list<int>{2, 4, 1, 3, 5, 1});
  static_assert(std::same_as<decltype(broadcast_to(a, {2, 2, 3})), view<const int, 3, space>>);
  static_assert(std::same_as<decltype(transpose(std::as_const(a))), view<const int, 2, space>>);
  static_assert(static_rank_v<decltype(squeeze(a))> == dyn &&
                static_rank_v<decltype(squeeze(a, 0))> == 1);
}

TEST_CASE("rearrangements of a temporary own it") {
  const auto e = flip(transpose(reshape(matrix{{1, 2, 3}, {4, 5, 6}}, {3, 2})));
  CHECK(values(e) == list<int>{6, 4, 2, 5, 3, 1});
}

TEST_CASE("roll takes any shift, several axes, or none") {
  const matrix a{{1, 2, 3}, {4, 5, 6}};
  CHECK(values(roll(a, -7, 1)) == list<int>{2, 3, 1, 5, 6, 4});
  CHECK(values(roll(a, {1, 1}, {0, -1})) == list<int>{6, 4, 5, 3, 1, 2});
  CHECK(values(roll(a, 1)) == list<int>{6, 1, 2, 3, 4, 5});
  CHECK(values(roll(zeros<int, space>({2, 0}), 1, 1)).empty());
}

TEST_CASE("bad axes and shapes are named") {
  const auto a = zeros<int, space>({2, 3});
  CHECK_THROWS_WITH_AS((void)transpose(a, {0, 0}), "transpose: axes (0, 0) repeat axis 0",
                       index_error);
  CHECK_THROWS_AS((void)transpose(a, list<int>{0}), shape_error);
  CHECK_THROWS_WITH_AS((void)flip(a, 2), "flip: axis 2 is out of range for rank 2", index_error);
  CHECK_THROWS_WITH_AS((void)reshape(a, {4, -1}),
                       "reshape: the 6 elements of shape (2, 3) do not fit (4, -1)", shape_error);
  CHECK_THROWS_AS((void)reshape(a, {-1, -1}), shape_error);
  CHECK_THROWS_AS((void)reshape(a(slice(0)), {0, -1}), shape_error);
  CHECK_THROWS_AS((void)squeeze(a, 0), shape_error);
  CHECK_THROWS_AS((void)expand_dims(a, 3), index_error);
  CHECK_THROWS_AS((void)diagonal(a, 0, 1, -1), index_error);
  CHECK_THROWS_AS((void)broadcast_to(a, {2, 4}), shape_error);
  CHECK_THROWS_AS((void)broadcast_to(a, {3}), shape_error);
  CHECK_THROWS_AS((void)roll(a, 1, -3), index_error);
  CHECK_THROWS_AS((void)outer(array_of<int>(a), a(0)), shape_error);
  CHECK_THROWS_AS((void)arange(0, 1, 0), value_error);
  CHECK_THROWS_AS((void)arange(0.0, 1e300), value_error);
  CHECK_THROWS_AS((void)linspace(0, 1, -1), shape_error);
}

TEST_CASE("kron promotes before it multiplies, at any rank") {
  CHECK(item(kron(array_of<int, 0>{2}, array_of<int, 0>{3})) == 6);
  const auto product = kron(array_of<c64, 1>{c64(1, 1)}, array_of<double, 1>{1 + 0x1p-30});
  static_assert(std::same_as<value_t<decltype(product)>, c128>);
  CHECK(item(product) == c128(1 + 0x1p-30, 1 + 0x1p-30));
  CHECK(values(kron(eye<int>(2), array_of<int, 1>{1, 2})) == list<int>{1, 2, 0, 0, 0, 0, 1, 2});
  CHECK(kron(zeros<int, space>({0, 2}), eye<int>(3)).shape() == list<int>{0, 6});
}

TEST_CASE("outer has NumPy's type and values") {
  const array_of<std::int16_t, 1> a{-300, 2};
  const array_of<std::uint16_t, 1> b{65535, 3};
  const array_of<bool, 1> c{true, false};
  CHECK(values(outer(a, b)) == list<std::int32_t>{-19660500, -900, 131070, 6});
  CHECK(values(outer(a, a)) == list<std::int16_t>{24464, -600, -600, 4});
  CHECK(values(outer(c, c)) == list<bool>{true, false, false, false});
}

TEST_CASE("generators match NumPy") {
  oracle numpy;
  record_arange<int>(numpy, 10, -3, -4);
  record_arange<int>(numpy, 5, 2, 1);
  record_arange<std::uint8_t>(numpy, 200, 3, -7);
  record_arange<double>(numpy, 0.1, 9.7, 0.3);
  record_arange<float>(numpy, 0.1, 9.7, 0.3);
  record_linspace<double>(numpy, -1.0, 0.3, 67, true);
  record_linspace<double>(numpy, 2.0, 3.0, 1, true);
  record_linspace<float>(numpy, 0.0, 1.0, 7, false);
  record_linspace<int>(numpy, -5.0, 5.0, 8, true);
  record_linspace<c128>(numpy, c128(1, 2), c128(-3, 1), 9, true);
  for (const int offset : {-9, -1, 0, 2}) {
    const array_of<float, 2> result = eye<float>(3, 4, offset);
    numpy.record(
        "eye", {{"float32", {}}, column_of(3), column_of(4), column_of(offset), column_of(result)});
  }
  CHECK(numpy.agrees());
}

TEST_CASE("linspace of integers is exact, or an error") {
  using whole = std::int64_t;
  const auto made = [](const auto& e) { return values(array_of<value_t<decltype(e)>, 1>(e)); };
  constexpr whole big = 1'700'000'000'000'000'001;
  CHECK(made(linspace<whole>(big, big + 4, 5)) ==
        list<whole>{big, big + 1, big + 2, big + 3, big + 4});
  CHECK(made(linspace<whole>(big, big - 4, 4)) == list<whole>{big, big - 2, big - 3, big - 4});
  CHECK(made(linspace<whole>(1.7e18, big + 1, 3)) == list<whole>{big - 1, big, big + 1});
  CHECK(made(linspace<whole>(INT64_MIN, INT64_MAX, 3)) == list<whole>{INT64_MIN, -1, INT64_MAX});
  CHECK(made(linspace<std::uint64_t>(UINT64_MAX, 0, 2)) == list<std::uint64_t>{UINT64_MAX, 0});
  CHECK(made(linspace<std::uint8_t>(0, 256, 2, false)) == list<std::uint8_t>{0, 128});
  CHECK(made(linspace<int>(-0.5, 2.5, 3)) == list<int>{-1, 1, 2});
  CHECK(made(linspace<int>(7, 9, 1)) == list<int>{7});
  CHECK_THROWS_WITH_AS((void)linspace<whole>(0, INFINITY, 5),
                       "linspace: the values from 0 to inf do not fit int64", value_error);
  CHECK_THROWS_AS((void)linspace<whole>(NAN, 0, 5), value_error);
  CHECK_THROWS_AS((void)linspace<std::uint8_t>(0, 256, 2), value_error);
  CHECK_THROWS_AS((void)arange<std::int8_t>(129), value_error);
  CHECK(arange<std::int8_t>(128).size() == 128);
}

TEST_CASE("generators keep their steps between huge ends") {
  const auto made = [](const auto& e) { return values(array_of<value_t<decltype(e)>, 1>(e)); };
  constexpr double top = 0x1p1023;
  CHECK(made(linspace(-top, top, 5)) == list<double>{-top, -top / 2, 0, top / 2, top});
  CHECK(made(linspace(c128(0, top), c128(2, -top), 3))[1] == c128(1, 0));
  CHECK(made(arange(-top, 1.5 * top, top)) == list<double>{-top, 0, top});
  CHECK(made(arange<float>(1e8, 1e8 + 1001, 1)).back() == 100'001'000.F);
  CHECK(made(arange(1e15, 1e15 + 101, 0.1))[1000] == 1e15 + 100);
}

}  // namespace views_tests
