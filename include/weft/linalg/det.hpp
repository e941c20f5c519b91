// Determinants.
#pragma once

#include <cstdint>

#include <weft/kernels/linalg/determinant_steps.hpp>
#include <weft/linalg/lu.hpp>

namespace weft {

/// What `slogdet` gives.
template <class T, int Rank, class Space>
struct slogdet_result {
  array<T, Rank, Space> sign;
  array<detail::real_t<T>, Rank, Space> logabsdet;
};

namespace detail {

template <bool AsLogarithm, array_like E>
auto determinants(const char* operation, const E& a) {
  using type = factor_t<E>;
  using space = space_t<E>;
  detail::check_square(operation, a.shape());
  const findings<type, space> call(operation, a.shape(), detail::gpu_of(a));
  const auto packed = detail::factorise_lu(call, a);
  const auto& all = packed.factors;
  auto pivots = call.make(packed.swaps.shape());
  each_position<space>::run(pivots.size(),
                            signed_pivot_step<type>{all, packed.swaps.data(), pivots.data()});
  const auto multiply_into = [&](type* values, real_t<type>* logarithms) {
    each_position<space>::run(
        all.count,
        determinant_step<type>{pivots.data(), all.rows, values, logarithms, call.flaws()},
        all.rows);
    call.settle();
  };
  const auto batch = detail::batch_with(a.shape());
  if constexpr (AsLogarithm) {
    slogdet_result<type, decltype(batch)::static_rank, space> result{
        call.make(batch), call.template make<real_t<type>>(batch)};
    multiply_into(detail::data_of(result.sign), detail::data_of(result.logabsdet));
    return result;
  } else {
    auto result = call.make(batch);
    multiply_into(detail::data_of(result), nullptr);
    return result;
  }
}

}  // namespace detail

/// The determinant of each matrix: the product of its pivots. It waits for the device.
template <array_like E>
[[nodiscard]] auto det(const E& a) {
  return detail::determinants<false>("det", a);
}

/// Each determinant as `sign * exp(logabsdet)`, which cannot overflow. A complex sign has magnitude
/// 1, and a zero pivot gives 0 and minus infinity. It waits for the device.
template <array_like E>
[[nodiscard]] auto slogdet(const E& a) {
  return detail::determinants<true>("slogdet", a);
}

}  // namespace weft
