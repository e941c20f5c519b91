// Means, deviations, norms and inner products.
#pragma once

#include <algorithm>
#include <concepts>
#include <type_traits>
#include <utility>

#include <weft/ops/parts.hpp>
#include <weft/reduce/folds.hpp>
#include <weft/reduce/request.hpp>
#include <weft/views/reshape.hpp>

namespace weft {
namespace detail {

/// The type in which `Request` averages the elements of `E`.
template <class Request, class E>
using mean_t = typename Request::template accumulator<
    std::conditional_t<(kind_of<value_t<E>> > kind::integer), type_promote_t<value_t<E>>, double>>;

struct squared_magnitude {
  template <class T>
  WEFT_HD real_t<T> operator()(T a) const {
    if constexpr (complex_number<T>) {
      return (*this)(a.real()) + (*this)(a.imag());
    } else {
      return math::multiply(a, a);
    }
  }
};

/// The sum of the squared magnitudes of `e` as `T`s, divided, and perhaps rooted.
template <class T, class Request, class E>
auto sum_of_squares(const Request& call, const E& e, double divisor, bool takes_root) {
  const auto squares = detail::make_expression(
      [&] {
        return detail::call_form<real_t<T>, T>(call.operation, squared_magnitude{},
                                               std::index_sequence<0>{}, access::form_of(e));
      },
      e);
  return call.run(squares, scaled_sum<real_t<T>>{{}, divisor, takes_root});
}

template <class Request, class E>
auto mean_of(const Request& call, const E& e) {
  return call.run(e, scaled_sum<mean_t<Request, E>>{{}, static_cast<double>(call.count)});
}

/// Two passes, as in NumPy: the difference of two large sums would lose the small deviations.
template <class Request, class E>
auto deviation_of(const Request& call, const E& e, bool takes_root) {
  using number = mean_t<Request, E>;
  const auto shape = reduced_shape<static_rank_v<E>>(e.shape(), call.axes, e.rank());
  const auto centre =
      make_empty<number, typename Request::space>(call.operation, shape, call.gpu_for(e));
  const auto count = static_cast<double>(call.count);
  detail::reduce_into_fresh<typename Request::space>(access::layout_of(centre), access::form_of(e),
                                                     call.axes, scaled_sum<number>{{}, count});
  return detail::sum_of_squares<number>(call, weft::subtract(weft::cast<number>(e), centre),
                                        std::max(count - call.ddof, 0.0), takes_root);
}

template <class Request, class E>
auto var_of(const Request& call, const E& e) {
  return detail::deviation_of(call, e, false);
}

template <class Request, class E>
auto stddev_of(const Request& call, const E& e) {
  return detail::deviation_of(call, e, true);
}

template <class Request, class E>
auto norm_of(const Request& call, const E& e) {
  return detail::sum_of_squares<mean_t<Request, E>>(call, e, 1, true);
}

/// Unlike a sum, an inner product keeps the type of its terms.
template <class E, class... Options>
auto sum_of_products(const char* operation, const E& products, const Options&... options) {
  const auto call = detail::make_request<false>(operation, products, not_given{}, options...);
  return call.run(products, sum_fold<typename decltype(call)::template accumulator<value_t<E>>>());
}

}  // namespace detail

/// The mean: NaN of no elements. Integers give double.
WEFT_REDUCTION(mean, false)

/// The mean squared distance from the mean. It takes `ddof(n)` too.
WEFT_REDUCTION(var, true)

/// The square root of `var`.
WEFT_REDUCTION(stddev, true)

/// The square root of the sum of the squared magnitudes.
WEFT_REDUCTION(norm, false)

/// The sum of `a * b`, for two operands of rank 1 and one length. It takes `into(out)`.
template <array_like A, array_like B, class... Into>
  requires(detail::is_into<Into> && ...)
auto dot(const A& a, const B& b, const Into&... out) {
  static_assert(
      detail::ranks_agree<static_rank_v<A>, 1> && detail::ranks_agree<static_rank_v<B>, 1>,
      "weft: dot takes operands of rank 1; for others use vdot or sum(a * b, axis)");
  if (a.rank() != 1 || a.shape() != b.shape()) {
    detail::fail<shape_error>("dot: shapes ", a.shape(), " and ", b.shape(),
                              " must have rank 1 and one length");
  }
  return detail::sum_of_products("dot", weft::multiply(a, b), out...);
}

/// The sum of `conj(a) * b` in row-major order, for two operands of one size. It takes `into(out)`.
template <array_like A, array_like B, class... Into>
  requires(detail::is_into<Into> && ...)
auto vdot(const A& a, const B& b, const Into&... out) {
  if (a.size() != b.size()) {
    detail::fail<shape_error>("vdot: shapes ", a.shape(), " and ", b.shape(), " differ in size");
  }
  const auto alike = weft::reshape(b, a.shape());
  if constexpr (detail::complex_number<value_t<A>>) {
    return detail::sum_of_products("vdot", weft::multiply(weft::conj(a), alike), out...);
  } else {
    return detail::sum_of_products("vdot", weft::multiply(a, alike), out...);
  }
}

}  // namespace weft
