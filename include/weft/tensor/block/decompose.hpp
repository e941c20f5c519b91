// Factorisations of a block tensor, one charge at a time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <weft/linalg/eigh.hpp>
#include <weft/linalg/expm.hpp>
#include <weft/linalg/qr.hpp>
#include <weft/linalg/truncated_svd.hpp>
#include <weft/tensor/block/sector_matrices.hpp>

namespace weft {

/// What `qr` gives for a block tensor.
template <class T, class Space>
struct block_qr_result {
  block_tensor<T, Space> q;
  block_tensor<T, Space> r;
};

/// What `svd` gives for a block tensor. `s` is diagonal.
template <class T, class Space>
struct block_svd_result {
  block_tensor<T, Space> u;
  block_tensor<detail::real_t<T>, Space> s;
  block_tensor<T, Space> vh;
};

/// What `truncated_svd` gives for a block tensor.
template <class T, class Space>
struct block_truncated_svd_result {
  block_tensor<T, Space> u;
  block_tensor<detail::real_t<T>, Space> s;
  block_tensor<T, Space> vh;
  /// The sum of the dropped squared values over the sum of all, or 0 for a zero tensor.
  double discarded = 0;
};

/// What `eigh` gives for a block tensor. `values` is diagonal.
template <class T, class Space>
struct block_eigh_result {
  block_tensor<detail::real_t<T>, Space> values;
  block_tensor<T, Space> vectors;
};

namespace detail::blocks {

template <operand X>
using matrices_for = sector_matrices<value_t<flat_t<X>>, space_t<flat_t<X>>>;

/// Cuts the values of all matrices as one list. `extents` become the numbers that each keeps.
template <class Real>
double truncate_sectors(const Real* values, std::vector<int64_t>& extents, const truncation& rule) {
  std::vector<std::pair<double, std::size_t>> all;
  for (std::size_t matrix = 0; matrix < extents.size(); ++matrix) {
    for (; extents[matrix] > 0; --extents[matrix]) all.emplace_back(-*values++, matrix);
  }
  std::sort(all.begin(), all.end());
  std::vector<double> falling(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) falling[i] = -all[i].first;
  const auto [kept, discarded] = truncate_values(falling, rule);
  for (std::size_t i = 0; i < static_cast<std::size_t>(kept); ++i) ++extents[all[i].second];
  return discarded;
}

template <class T, class Space>
block_truncated_svd_result<T, Space> svd_of(const char* operation, const block_tensor<T, Space>& t,
                                            const name_list& rows, const truncation* rule,
                                            const std::string& left, const std::string& right) {
  access::head(t).check_new(operation, {left, right});
  const sector_matrices<T, Space> all(operation, t, rows, reading::plain);
  std::vector<svd_result<T, 2, Space>> parts;
  std::vector<int64_t> extents;
  for (std::size_t matrix = 0; matrix < all.count(); ++matrix) {
    parts.push_back(detail::svd_of(operation, all[matrix], true));
    extents.push_back(parts.back().s.size());
  }
  const auto kept = [&](std::size_t matrix) { return slice(0, extents[matrix]); };
  const auto values = [&](const leg& bond) {
    return all.diagonal_factor(bond, {left, right},
                               [&](std::size_t matrix) { return parts[matrix].s(kept(matrix)); });
  };
  double discarded = 0;
  if (rule != nullptr) {
    const auto every = weft::to<host>(values(all.bond(extents)).elements());
    discarded = blocks::truncate_sectors(every.data(), extents, *rule);
  }
  const leg bond = all.bond(extents);
  return {all.left_factor(bond, left,
                          [&](std::size_t matrix) { return parts[matrix].u(_, kept(matrix)); }),
          values(bond),
          all.right_factor(bond, right,
                           [&](std::size_t matrix) { return parts[matrix].vh(kept(matrix)); }),
          discarded};
}

}  // namespace detail::blocks

// The legs `rows` are the rows, in that order, and the others the columns. A new leg has a sector
// for each charge, rising. It points into the left factor, which is neutral and has orthonormal
// columns. All of these wait for the device.

/// `contract(q, r)` is `x`, with its rows first.
template <detail::blocks::operand X>
[[nodiscard]] auto qr(const X& x, const std::vector<std::string>& rows,
                      const std::string& bond = "bond") {
  namespace blocks = detail::blocks;
  blocks::access::head(x).check_new("qr", {bond});
  const blocks::matrices_for<X> all("qr", blocks::evaluated(x), rows, blocks::reading::plain);
  std::vector<decltype(weft::qr(all[0]))> parts;
  std::vector<std::int64_t> extents;
  for (std::size_t matrix = 0; matrix < all.count(); ++matrix) {
    parts.push_back(weft::qr(all[matrix]));
    extents.push_back(parts.back().r.shape(0));
  }
  const leg joint = all.bond(extents);
  return block_qr_result<value_t<blocks::flat_t<X>>, space_t<blocks::flat_t<X>>>{
      all.left_factor(joint, bond, [&](std::size_t matrix) { return view(parts[matrix].q); }),
      all.right_factor(joint, bond, [&](std::size_t matrix) { return view(parts[matrix].r); })};
}

/// `contract(u, s, vh)` is `x`, with its rows first. `s` has the labels `left` and `right`, and its
/// values fall within each sector.
template <detail::blocks::operand X>
[[nodiscard]] auto svd(const X& x, const std::vector<std::string>& rows,
                       const std::string& left = "left", const std::string& right = "right") {
  namespace blocks = detail::blocks;
  auto all = blocks::svd_of("svd", blocks::evaluated(x), rows, nullptr, left, right);
  return block_svd_result<value_t<blocks::flat_t<X>>, space_t<blocks::flat_t<X>>>{
      std::move(all.u), std::move(all.s), std::move(all.vh)};
}

/// The `svd` with the largest values of all sectors together. A sector that keeps none is dropped.
template <detail::blocks::operand X>
[[nodiscard]] auto truncated_svd(const X& x, const std::vector<std::string>& rows,
                                 const truncation& rule, const std::string& left = "left",
                                 const std::string& right = "right") {
  constexpr auto operation = "truncated_svd";
  detail::check_truncation(operation, rule);
  return detail::blocks::svd_of(operation, detail::blocks::evaluated(x), rows, &rule, left, right);
}

// These two take a neutral tensor whose columns are the duals of its rows, one by one. It stands
// for the map that contracting its columns is.

/// The eigenvalues of a Hermitian map, rising within each sector, with the labels `left` and
/// `right`; and its eigenvectors, with the rows and `left`.
template <detail::blocks::operand X>
[[nodiscard]] auto eigh(const X& x, const std::vector<std::string>& rows,
                        const std::string& left = "left", const std::string& right = "right") {
  namespace blocks = detail::blocks;
  blocks::access::head(x).check_new("eigh", {left, right});
  const blocks::matrices_for<X> all("eigh", blocks::evaluated(x), rows, blocks::reading::map);
  std::vector<decltype(weft::eigh(all[0]))> parts;
  std::vector<std::int64_t> extents;
  for (std::size_t matrix = 0; matrix < all.count(); ++matrix) {
    parts.push_back(weft::eigh(all[matrix]));
    extents.push_back(parts.back().values.size());
  }
  const leg joint = all.bond(extents);
  return block_eigh_result<value_t<blocks::flat_t<X>>, space_t<blocks::flat_t<X>>>{
      all.diagonal_factor(joint, {left, right},
                          [&](std::size_t matrix) { return view(parts[matrix].values); }),
      all.left_factor(joint, left,
                      [&](std::size_t matrix) { return view(parts[matrix].vectors); })};
}

/// The exponential of the map, with its rows first.
template <detail::blocks::operand X>
[[nodiscard]] auto expm(const X& x, const std::vector<std::string>& rows) {
  namespace blocks = detail::blocks;
  const blocks::matrices_for<X> all("expm", blocks::evaluated(x), rows, blocks::reading::map);
  return all.map([&](std::size_t matrix) { return weft::expm(all[matrix]); });
}

}  // namespace weft
