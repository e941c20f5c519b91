// The matrix exponential, by scaling and squaring.
//
// The number of squarings is that of Al-Mohy and Higham (2009). The Pade approximant always has
// degree 9: with one more squaring it costs as much as degree 13, and it has computed the powers
// whose norms decide.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <utility>

#include <weft/kernels/linalg/exponential_steps.hpp>
#include <weft/linalg/matmul.hpp>
#include <weft/linalg/solve.hpp>
#include <weft/ops/compound.hpp>
#include <weft/views/generators.hpp>
#include <weft/views/reshape.hpp>

namespace weft {
namespace detail {

/// The approximant's numerator, from the constant term up.
inline constexpr double pade_coefficients[] = {
    17643225600, 8821612800, 2075673600, 302702400, 30270240, 2162160, 110880, 3960, 90, 1};

/// The powers 2, 4, 6 and 8.
template <class T, class Space>
using even_powers = std::array<array<T, 3, Space>, 4>;

template <class T, class Space>
even_powers<T, Space> even_powers_of(view<T, 3, Space> a) {
  even_powers<T, Space> powers;
  powers[0] = weft::matmul(a, a);
  powers[1] = weft::matmul(powers[0], powers[0]);
  powers[2] = weft::matmul(powers[1], powers[0]);
  powers[3] = weft::matmul(powers[1], powers[1]);
  return powers;
}

/// The norms that decide the squarings, as `plan_squarings_step` reads them.
template <class T, class Space>
auto exponential_norms(const findings<T, Space>& call, view<T, 3, Space> a,
                       even_powers<T, Space>& powers) {
  const int64_t count = a.shape(0);
  const int64_t n = a.shape(1);
  auto words = make_zeros<unsigned long long, Space>(call.operation(),
                                                     shape_t<3>{4, count, norm_parts}, call.gpu());
  const auto measure = [&]<class U>(int slot, U* data, int64_t rows, double* magnitudes) {
    unsigned long long* const norms = words.data() + slot * count * norm_parts;
    each_position<Space>::run(count * n,
                              column_norm_step<U>{{data, count, n, rows}, norms, magnitudes}, rows);
  };
  auto magnitudes = call.template make<double>(a.shape());
  measure(0, a.data(), n, magnitudes.data());
  measure(1, powers[2].data(), n, nullptr);
  measure(2, powers[3].data(), n, nullptr);
  auto sums = make_full<double, Space>(call.operation(), shape_t<3>{count, 1, n}, call.gpu(), 1.0);
  for (int power = 0; power < pade_error_power; ++power) sums = weft::matmul(sums, magnitudes);
  measure(3, sums.data(), 1, nullptr);
  return words;
}

/// The approximant at `a`, whose even powers are `powers` times those of `factor`.
template <class T, class Space>
array<T, 3, Space> pade_approximant(const findings<T, Space>& call, view<T, 3, Space> a,
                                    even_powers<T, Space> powers,
                                    const array<real_t<T>, 3, Space>& factor, const int* plans) {
  const auto terms = [&](int parity) {
    const auto c = [&](int k) { return pade_coefficients[2 * k + parity] / pade_coefficients[0]; };
    return c(0) * weft::eye<real_t<T>>(a.shape(1)) +
           factor * (c(1) * powers[0] +
                     factor * (c(2) * powers[1] +
                               factor * (c(3) * powers[2] + factor * (c(4) * powers[3]))));
  };
  const auto odd = weft::matmul(a, weft::eval(terms(1)));
  auto result = weft::eval(terms(0));
  powers = {};
  // Swapping the rows of a lower triangle would drown its small elements. An upper one needs none.
  const auto turn_lower = [&](array<T, 3, Space>& each) {
    detail::each_run<Space>(a.shape(0) * a.shape(1), a.shape(1),
                            turn_lower_step<T>{detail::transposes_in(each), plans});
  };
  const auto at = [&](double sign) {
    auto value = weft::eval(result + sign * odd);
    turn_lower(value);
    return value;
  };
  const auto denominator = detail::factorise_lu(call, at(-1));
  const auto numerator = at(1);
  detail::solve_factorised(call, denominator, {call.operation(), a.shape(), a.shape()},
                           numerator.data(), detail::transposes_in(result), flaw::out_of_range);
  call.settle(a.shape());
  turn_lower(result);
  return result;
}

/// The exponentials of `a`, which is not empty, and is scaled in place.
template <class T, class Space>
array<T, 3, Space> exponentials(const findings<T, Space>& call, view<T, 3, Space> a) {
  using real = real_t<T>;
  const int64_t count = a.shape(0);
  const int64_t n = a.shape(1);
  auto powers = detail::even_powers_of(a);
  const auto norms = detail::exponential_norms(call, a, powers);
  auto plans = call.template make<int>(shape_t<2>{count, plan_parts});
  auto scales = call.template make<real>(shape_t<3>{count, 1, 1});
  auto squares = call.template make<real>(scales.shape());
  auto most = make_zeros<unsigned long long, Space>(call.operation(), shape_t<0>{}, call.gpu());
  each_position<Space>::run(
      count, plan_squarings_step<real>{norms.data(), count, plans.data(), scales.data(),
                                       squares.data(), most.data()});
  const auto rounds = static_cast<int>(weft::item(most));

  a *= scales;
  // This many squarings mean that a power may have overflowed, or that an element is not finite.
  if (8 * (rounds + 2) >= std::numeric_limits<real>::max_exponent) {
    call.look_at({a.data(), count, n, n}, flaw::non_finite_matrix);
    call.settle();
    powers = detail::even_powers_of(a);
    squares = 1.0;
  }
  auto result = detail::pade_approximant(call, a, std::move(powers), squares, plans.data());
  array<T, 3, Space> before;
  for (int round = 0; round <= rounds; ++round) {
    if (round > 0) before = std::exchange(result, weft::matmul(result, result));
    detail::each_run<Space>(count * n, n,
                            amend_square_step<T>{detail::transposes_in(result), before.data(),
                                                 a.data(), plans.data(), round});
  }
  return result;
}

}  // namespace detail

/// The exponential of each matrix. It waits for the device.
template <array_like E>
[[nodiscard]] auto expm(const E& a) {
  using type = detail::factor_t<E>;
  using space = space_t<E>;
  constexpr auto operation = "expm";
  detail::check_square(operation, a.shape());
  const detail::findings<type, space> call(operation, a.shape(), detail::gpu_of(a));
  auto result = detail::working_copy<type, space>(operation, a, call.gpu());
  if (result.size() == 0) return result;
  const auto squared =
      detail::exponentials(call, weft::reshape(result, {-1, a.shape(-1), a.shape(-1)}));
  detail::memory<space>::copy(detail::data_of(result), squared.data(),
                              detail::byte_count(detail::access::layout_of(result)), call.gpu());
  return result;
}

}  // namespace weft
