// Promotion, selection, casts and weak scalars against NumPy.
#include "support/oracle.hpp"

namespace select_tests {
namespace {

using namespace testing;
using namespace weft;

template <class T>
column no_elements() {
  return {detail::type_name<T>(), {}};
}

template <class From, class To>
void record_cast(oracle& numpy) {
  auto out = empty<To, space>(operand<From>(0).size());
  const detail::call_node<To, op::cast, detail::input_node<From>> node{};
  const detail::tuple<detail::memory_leaf<From>> leaves{{{operand<From>(0).data()}}};
  REQUIRE(detail::backend<space>::run_flat(out.data(), node, leaves, out.size()));
  numpy.record("cast", {operand_column<From>(0), no_elements<To>(), column_of(out)});
}

template <class A, class... Bs>
void record_promotion_row(oracle& numpy, types<Bs...>) {
  (numpy.record("result_type",
                {no_elements<A>(), no_elements<Bs>(), no_elements<type_promote_t<A, Bs>>()}),
   ...);
}

template <class... Ts>
void record_promotions(oracle& numpy, types<Ts...> all) {
  (record_promotion_row<Ts>(numpy, all), ...);
}

template <class From, class... Tos>
void record_cast_row(oracle& numpy, types<Tos...>) {
  (record_cast<From, Tos>(numpy), ...);
}

template <class... Froms, class Tos>
void record_casts(oracle& numpy, types<Froms...>, Tos tos) {
  (record_cast_row<Froms>(numpy, tos), ...);
}

template <conversion Where, class A, class... Bs>
void record_ternary_row(oracle& numpy, types<Bs...>) {
  record_calls<op::where, Where>(numpy, "where", types<types<bool, A, Bs>...>{});
  record_calls<op::clip, Where>(numpy, "clip", types<types<A, Bs, Bs>...>{});
  record_calls<op::fma, Where>(numpy, "fma", types<types<A, Bs, A>...>{});
}

template <class... As>
void record_ternary(oracle& numpy, types<As...> all) {
  if constexpr (on_device) {
    (record_ternary_row<conversion::in_loop, As>(numpy, all), ...);
  } else {
    (record_ternary_row<conversion::in_loop, As>(numpy, types<As>{}), ...);
    (record_ternary_row<conversion::beforehand, As>(numpy, all), ...);
  }
}

template <class T, class... Scalars>
void record_sums(oracle& numpy, Scalars... scalars) {
  const auto& a = operand<T>(0);
  (numpy.record("add", {column_of(a), column_of(scalars), column_of(a + scalars)}), ...);
}

template <class... Ts>
void record_scalars(oracle& numpy, types<Ts...>) {
  (record_sums<Ts>(numpy, true, 3, 2.5F, c128(0.1, 2)), ...);
}

static_assert(std::same_as<type_promote_t<long long, int>, std::int64_t>);
static_assert(std::same_as<type_promote_t<unsigned long long, bool>, std::uint64_t>);
static_assert(std::same_as<type_promote_t<std::int16_t, std::uint16_t, float>, float>);

static_assert(supports<op::exp, space, c64> && supports<op::cast, space, c128>);
static_assert(!supports<op::log1p, space, c64> && !supports<op::less, space, c64, float>);
static_assert(!supports<op::add, space, float> && !supports<op::exp, space, char>);

}  // namespace

TEST_CASE("type_promote_t is NumPy's result_type") {
  oracle numpy;
  record_promotions(numpy, all_types{});
  CHECK(numpy.agrees());
}

TEST_CASE("casts match NumPy, and saturate where it is undefined") {
  using from = std::conditional_t<on_device, types<float, std::int64_t, c128>, all_types>;
  using to = std::conditional_t<on_device, types<bool, std::int8_t, std::uint64_t, c64>, all_types>;
  oracle numpy;
  record_casts(numpy, from{}, to{});
  CHECK(numpy.agrees());
}

TEST_CASE("selections and fma match NumPy") {
  oracle numpy;
  WEFT_RECORD_BINARY(minimum);
  WEFT_RECORD_BINARY(maximum);
  record_ternary(numpy,
                 std::conditional_t<on_device, types<std::int32_t, float, c64>, all_types>{});
  CHECK(numpy.agrees());
}

TEST_CASE("scalars are weak, as Python's are") {
  oracle numpy;
  record_scalars(numpy, std::conditional_t<on_device, types<float>, all_types>{});
  const auto& bytes = operand<std::uint8_t>(0);
  numpy.record("divide", {column_of(bytes), column_of(256), column_of(bytes / 256)});
  numpy.record("less", {column_of(-1), column_of(bytes), column_of(-1 < bytes)});
  numpy.record("equal", {column_of(bytes), column_of(256), column_of(bytes == 256)});
  const auto& floats = operand<float>(0);
  numpy.record("equal", {column_of(floats), column_of(0.1), column_of(floats == 0.1)});
  numpy.record("where",
               {column_of(floats), column_of(1), column_of(0), column_of(where(floats, 1, 0))});
  CHECK(numpy.agrees());
}

}  // namespace select_tests
