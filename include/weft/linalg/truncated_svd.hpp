// The leading part of a singular value decomposition, and the rule that chooses it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <weft/linalg/svd.hpp>

namespace weft {

/// How many singular values to keep. The default keeps all.
struct truncation {
  /// The most values to keep, whatever weight that drops.
  std::int64_t max_dim = detail::highest<std::int64_t>;
  /// The largest share of the sum of squared values that may be dropped. At 0, even zeros stay.
  double cutoff = 0;
};

/// What `truncated_svd` gives.
template <class T, int Rank, class Space>
struct truncated_svd_result {
  array<T, Rank, Space> u;
  array<detail::real_t<T>, detail::changed_rank<Rank, -1>, Space> s;
  array<T, Rank, Space> vh;
  /// The sum of the dropped squared values over the sum of all, or 0 for a zero matrix.
  double discarded = 0;
};

namespace detail {

inline void check_truncation(const char* operation, const truncation& rule) {
  if (rule.max_dim < 1) fail<value_error>(operation, ": max_dim ", rule.max_dim, " is less than 1");
  if (!math::is_at_most(0.0, rule.cutoff) || rule.cutoff > 1) {
    fail<value_error>(operation, ": cutoff ", rule.cutoff, " is not between 0 and 1");
  }
}

struct truncation_point {
  int64_t kept;
  double discarded;
};

/// Where a checked `rule` cuts finite, falling `values`.
inline truncation_point truncate_values(std::span<const double> values, const truncation& rule) {
  const auto weight = [&](int64_t index) {
    const double value = values[static_cast<std::size_t>(index)];
    return value > 0 ? (value / values[0]) * (value / values[0]) : 0;
  };
  // From the small end, where a sum loses nothing.
  double total = 0;
  for (int64_t index = std::ssize(values) - 1; index >= 0; --index) total += weight(index);
  total = std::max(total, 1.0);
  int64_t kept = std::ssize(values);
  double dropped = 0;
  for (; kept > 1; --kept) {
    const double more = dropped + weight(kept - 1);
    if (kept <= rule.max_dim && (rule.cutoff == 0 || more / total > rule.cutoff)) break;
    dropped = more;
  }
  return {kept, dropped / total};
}

}  // namespace detail

/// The `svd` of one matrix without its smallest values, as in
/// `truncated_svd(a, {.max_dim = 16, .cutoff = 1e-12})`. At least one value stays.
template <array_like E>
[[nodiscard]] auto truncated_svd(const E& a, const truncation& rule = {}) {
  using type = detail::factor_t<E>;
  using space = space_t<E>;
  constexpr auto operation = "truncated_svd";
  static_assert(detail::ranks_agree<static_rank_v<E>, 2>, "weft: truncated_svd takes one matrix");
  if (a.rank() != 2) {
    detail::fail<shape_error>(operation, ": shape ", a.shape(), " is not that of one matrix");
  }
  detail::check_truncation(operation, rule);
  auto [full, scales] = detail::scaled_svd<type, space>(operation, a, detail::gpu_of(a), true);
  const auto values = weft::to<host>(full.s);
  const auto [kept, discarded] = detail::truncate_values(
      std::vector<double>(values.data(), values.data() + values.size()), rule);
  if (kept < values.size()) {
    const slice leading(0, kept);
    full.u = full.u(_, leading);
    full.s = full.s(leading);
    full.vh = full.vh(leading);
  }
  scales.restore(full.s);
  return truncated_svd_result<type, static_rank_v<E>, space>{std::move(full.u), std::move(full.s),
                                                             std::move(full.vh), discarded};
}

}  // namespace weft
