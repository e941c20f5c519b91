// The LU decomposition.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include <weft/kernels/host/linalg/lu.hpp>
#include <weft/kernels/linalg/lu_steps.hpp>
#include <weft/linalg/findings.hpp>

#ifdef __CUDACC__
#include <weft/kernels/cuda/linalg/lu.cuh>
#endif

namespace weft {
namespace detail {

/// The factors of some matrices, as `lu_routine` leaves them.
template <class T, class Space>
struct packed_lu {
  matrices<T> factors;
  array<int64_t, 2, Space> swaps;
  buffer<Space> owner;
};

template <class T, class Space, array_like E>
packed_lu<T, Space> factorise_lu(const findings<T, Space>& call, const E& a, bool may_stop = true) {
  const auto turned = weft::matrix_transpose(a);
  auto copy = allocate<T, Space>(call.operation(), turned.shape(), call.gpu());
  detail::write_operand<Space>(call.operation(), copy.elements, turned);
  const matrices<T> all{copy.elements.data, element_count(detail::batch_with(a.shape())),
                        a.shape(-2), a.shape(-1)};
  auto swaps = call.template make<int64_t>(shape_t<2>{all.count, std::min(all.rows, all.columns)});
  call.look_at(all, flaw::non_finite_matrix);
  if (a.size() > 0) lu_routine<Space, T>::run(call.operation(), all, swaps.data(), may_stop);
  return {all, std::move(swaps), std::move(copy.owner)};
}

}  // namespace detail

/// What `lu` gives.
template <class T, int Rank, class Space>
struct lu_result {
  array<detail::real_t<T>, Rank, Space> p;
  array<T, Rank, Space> l;
  array<T, Rank, Space> u;
};

/// `a = p l u` for m x n matrices, which may be singular. With k the smaller extent, `p` is an m x
/// m permutation, `l` is m x k, lower triangular and has a unit diagonal, and `u` is k x n and
/// upper triangular. It waits for the device.
template <array_like E>
[[nodiscard]] auto lu(const E& a) {
  using type = detail::factor_t<E>;
  using space = space_t<E>;
  constexpr auto operation = "lu";
  detail::check_matrices(operation, a.shape());
  const detail::findings<type, space> call(operation, a.shape(), detail::gpu_of(a));
  const std::int64_t m = a.shape(-2);
  const std::int64_t n = a.shape(-1);
  const std::int64_t k = std::min(m, n);
  lu_result<type, static_rank_v<E>, space> result{
      detail::make_zeros<detail::real_t<type>, space>(
          operation, detail::batch_with(a.shape(), m, m), call.gpu()),
      call.make(detail::batch_with(a.shape(), m, k)),
      call.make(detail::batch_with(a.shape(), k, n))};
  const auto packed = detail::factorise_lu(call, a, /*may_stop=*/false);
  const auto& all = packed.factors;
  call.look_at(all, detail::flaw::out_of_range);
  detail::each_position<space>::run(
      all.count * m,
      detail::permutation_step<type>{packed.swaps.data(), k, m, detail::data_of(result.p)}, k);
  using unpack = detail::unpack_factor_step<type>;
  detail::each_run<space>(all.count * m, k, unpack{all, detail::transposes_in(result.l), true});
  detail::each_run<space>(all.count * k, n, unpack{all, detail::transposes_in(result.u), false});
  call.settle();
  return result;
}

}  // namespace weft
