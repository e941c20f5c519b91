// Seeded permutations of an array's axes, and where each element of the result comes from.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include <weft/weft.hpp>

namespace bench {

/// `transpose(a, order)` for an `a` of these `extents`.
struct permutation {
  std::vector<std::int64_t> extents;
  std::vector<std::size_t> order;

  std::int64_t size() const {
    return std::accumulate(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies<>());
  }
};

/// Any order but the identity, of about `size` elements. Each axis has two elements, and a random
/// share of the factor that is left. The standard fixes the engine's output, and nothing else here.
inline permutation random_permutation(unsigned seed, unsigned rank, double size) {
  constexpr unsigned most_shares = 100;
  std::mt19937 engine(seed);
  std::vector<double> shares(rank);
  for (double& share : shares) share = static_cast<double>(1 + engine() % most_shares);
  const double doublings_a_share =
      (std::log2(size) - rank) / std::accumulate(shares.begin(), shares.end(), 0.0);

  permutation result{{}, std::vector<std::size_t>(rank)};
  for (const double share : shares) {
    result.extents.push_back(std::llround(2 * std::exp2(share * doublings_a_share)));
  }
  std::iota(result.order.begin(), result.order.end(), 0);
  while (std::ranges::is_sorted(result.order)) {
    for (std::size_t axis = 1; axis < rank; ++axis) {
      std::swap(result.order[axis], result.order[engine() % (axis + 1)]);
    }
  }
  return result;
}

/// The flat index in the operand, for one in the result.
class source_index {
 public:
  explicit source_index(const permutation& job) : rank_(job.order.size()) {
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      extents_[axis] = static_cast<unsigned>(job.extents[job.order[axis]]);
      strides_[axis] = 1;
      for (std::size_t later = job.order[axis] + 1; later < rank_; ++later) {
        strides_[axis] *= static_cast<unsigned>(job.extents[later]);
      }
    }
  }

  WEFT_HD unsigned operator()(unsigned at) const {
    unsigned index = 0;
    for (std::size_t axis = rank_; axis-- > 0; at /= extents_[axis]) {
      index += at % extents_[axis] * strides_[axis];
    }
    return index;
  }

 private:
  std::size_t rank_;
  unsigned extents_[weft::max_rank] = {};
  unsigned strides_[weft::max_rank] = {};
};

}  // namespace bench
