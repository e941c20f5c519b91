// Expressions that compute their elements from the index. They join the other operands' space.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/array/create.hpp>
#include <weft/expr/combine.hpp>
#include <weft/math/complex.hpp>

namespace weft {
namespace detail {

/// `op` of a counter that starts at `first`.
template <class T, class Op, int Rank>
auto generate(const char* operation, const Op& op, int64_t first, const shape_t<Rank>& shape,
              const shape_t<Rank>& strides) {
  checked_count(operation, shape);
  return detail::make_expression([&] {
    return call_form<T, int64_t>(operation, op, std::index_sequence<0>{},
                                 leaf_form(counter_leaf{first}, shape, strides, no_gpu));
  });
}

/// `start + i * step`.
template <class Number>
struct progression {
  Number start;
  Number step;
  WEFT_HD Number operator()(int64_t i) const {
    return math::add(start, math::multiply(static_cast<real_t<Number>>(i), step));
  }
};

/// A progression whose element `last` is exactly `stop`, rounded down for an integer `T`.
template <class T, class Number>
struct spaced {
  progression<Number> line;
  int64_t last;
  Number stop;
  WEFT_HD Number operator()(int64_t i) const {
    const Number value = math::select(i == last, stop, line(i));
    if constexpr (integer<T>) {
      return std::floor(value);
    } else {
      return value;
    }
  }
};

struct is_zero {
  WEFT_HD bool operator()(int64_t i) const { return i == 0; }
};

template <class X>
concept real_number = integer<X> || floating<X>;

/// The number of steps from `start` that come before `stop`. Exact for integers.
template <class Start, class Stop, class Step>
int64_t steps_between(Start start, Stop stop, Step step) {
  if (step == 0) fail<value_error>("arange: the step is 0");
  if constexpr (integer<Start> && integer<Stop> && integer<Step>) {
    __extension__ using wide = __int128;
    const wide span = (step > 0 ? 1 : -1) * (wide{stop} - wide{start});
    const wide count = span > 0 ? (span - 1) / (step > 0 ? wide{step} : -wide{step}) + 1 : 0;
    if (count <= highest<int64_t>) return static_cast<int64_t>(count);
  } else {
    const double span = static_cast<double>(stop) - static_cast<double>(start);
    const double steps = span / static_cast<double>(step);
    // A quotient that underflows still has the start before the stop.
    if (steps == 0) return span != 0 && !std::signbit(steps) ? 1 : 0;
    if (steps < 0x1p63) return steps < 0 ? 0 : static_cast<int64_t>(std::ceil(steps));
  }
  fail<value_error>("arange: the steps of ", +step, " from ", +start, " to ", +stop,
                    " cannot be counted");
}

}  // namespace detail

/// `start`, `start + step`, ... up to but without `stop`. `T` defaults to `int64_t` or `double`.
template <class T = void, detail::real_number Start, detail::real_number Stop,
          detail::real_number Step = int>
[[nodiscard]] auto arange(Start start, Stop stop, Step step = 1) {
  constexpr bool whole = detail::integer<Start> && detail::integer<Stop> && detail::integer<Step>;
  using value_type = detail::type_or_t<T, std::conditional_t<whole, std::int64_t, double>>;
  using number = detail::real_t<value_type>;
  static_assert(detail::floating<number> || (detail::integer<number> && whole),
                "weft: arange needs a floating or complex type, or an integer type and integers");
  const shape_t<1> shape{detail::steps_between(start, stop, step)};
  detail::progression<number> line{detail::convert_scalar<number>("arange", start),
                                   static_cast<number>(step)};
  if constexpr (detail::floating<number>) {
    // NumPy steps by the difference of the first two elements.
    const double second = static_cast<double>(start) + static_cast<double>(step);
    line.step = shape[0] > 1 ? static_cast<number>(second) - line.start : 0;
  }
  return detail::generate<value_type>("arange", line, 0, shape, {1});
}

/// 0, 1, ... up to but without `stop`.
template <class T = void, detail::real_number Stop>
[[nodiscard]] auto arange(Stop stop) {
  return weft::arange<T>(0, stop);
}

/// `count` evenly spaced values from `start` to `stop`, which is left out without `endpoint`.
/// `T` defaults to `double`, or to its complex type.
template <class T = void, detail::element Start, detail::element Stop>
[[nodiscard]] auto linspace(Start start, Stop stop, detail::any_integer count = 50,
                            bool endpoint = true) {
  using exact = type_promote_t<double, Start, Stop>;
  using value_type = detail::type_or_t<T, exact>;
  static_assert(detail::complex_number<value_type> || !detail::complex_number<exact>,
                "weft: linspace between complex numbers needs a complex type");
  const shape_t<1> shape{count};
  detail::checked_count("linspace", shape);
  const auto first = detail::convert_scalar<exact>("linspace", start);
  const auto last = detail::convert_scalar<exact>("linspace", stop);
  const std::int64_t steps = endpoint ? count.value - 1 : count.value;
  const exact step = steps > 0 ? detail::from_plain<exact>(detail::math::subtract(last, first)) /
                                     static_cast<double>(steps)
                               : exact{};
  const detail::spaced<value_type, detail::plain_t<exact>> values{
      {first, detail::to_plain(step)}, steps > 0 ? steps : -1, last};
  return detail::generate<value_type>("linspace", values, 0, shape, {1});
}

/// Ones on the diagonal `offset` places above the main one, and zeros elsewhere.
template <detail::element T = double>
[[nodiscard]] auto eye(detail::any_integer rows, detail::any_integer columns,
                       detail::any_integer offset = 0) {
  const shape_t<2> shape{rows, columns};
  detail::checked_count("eye", shape);
  return detail::generate<T>("eye", detail::is_zero{},
                             -std::clamp(offset.value, -rows.value, columns.value), shape, {-1, 1});
}

/// The identity matrix.
template <detail::element T = double>
[[nodiscard]] auto eye(detail::any_integer rows) {
  return weft::eye<T>(rows, rows);
}

}  // namespace weft
