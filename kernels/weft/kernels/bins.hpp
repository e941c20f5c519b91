// The bin of an element of `data`. One that is in no bin gets the number of bins.
#pragma once

#include <cstdint>

#include <weft/core/convert.hpp>

namespace weft::detail {

/// Each element is its own bin, and is known to be in range.
template <class T>
struct own_bin {
  using value_type = T;
  const T* data;

  WEFT_HD std::int64_t operator()(T value) const { return static_cast<std::int64_t>(value); }
};

/// Bins between `bins + 1` edges that do not fall, compared as `Common`. The last bin is closed.
template <class T, class Edge, class Common>
struct bin_between_edges {
  using value_type = T;
  const T* data;
  const Edge* edges;
  std::int64_t bins;

  WEFT_HD Common edge(std::int64_t index) const { return static_cast<Common>(edges[index]); }

  WEFT_HD bool covers(Common x) const {
    return math::is_at_most(edge(0), x) && math::is_at_most(x, edge(bins));
  }

  WEFT_HD std::int64_t operator()(T value) const {
    const auto x = static_cast<Common>(value);
    if (!covers(x)) return bins;
    std::int64_t bin = 0;
    for (std::int64_t rest = bins; rest > 1; rest -= rest / 2) {
      bin += edge(bin + rest / 2) <= x ? rest / 2 : 0;
    }
    return bin;
  }
};

/// The same bins where the edges are evenly spaced: a guess, which the edges then correct.
template <class T, class Edge>
struct bin_of_even_width : bin_between_edges<T, Edge, Edge> {
  Edge bins_a_unit;

  WEFT_HD std::int64_t operator()(T value) const {
    const auto x = static_cast<Edge>(value);
    if (!this->covers(x)) return this->bins;
    const std::int64_t last = this->bins - 1;
    auto bin = convert<std::int64_t>((x - this->edge(0)) * bins_a_unit);
    bin = bin < last ? bin : last;
    while (x < this->edge(bin)) --bin;
    while (bin < last && x >= this->edge(bin + 1)) ++bin;
    return bin;
  }
};

/// Notes the bin of one element.
template <class BinOf>
struct note_bin {
  BinOf bin_of;
  std::int64_t* keys;

  WEFT_HD void operator()(std::int64_t at) const { keys[at] = bin_of(bin_of.data[at]); }
};

}  // namespace weft::detail
