// The dense twin of a block tensor, and networks of twins summed term by term from the definition.
#pragma once

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <weft/block.hpp>

#include "support/support.hpp"

namespace testing::twins {

using number = std::complex<double>;
using names = list<std::string>;
template <class T = double>
using blocks_of = weft::block_tensor<T, space>;

/// Steps through all indices below `extents`, row-major. It is false after the last.
inline bool advance(list<std::size_t>& index, const list<std::size_t>& extents) {
  for (std::size_t axis = index.size(); axis-- > 0; index[axis] = 0) {
    if (++index[axis] < extents[axis]) return true;
  }
  return false;
}

/// The charge of each index.
inline list<weft::charge> charges_of(const weft::leg& of) {
  list<weft::charge> all;
  for (const weft::sector& each : of.sectors()) {
    all.insert(all.end(), static_cast<std::size_t>(each.extent), each.charge);
  }
  return all;
}

struct twin {
  list<weft::leg> legs;
  names labels;
  list<number> elements;
};

template <class T>
twin twin_of(const blocks_of<T>& t) {
  const auto dense = values(weft::to_dense(t));
  return {t.legs(), t.labels(), {dense.begin(), dense.end()}};
}

/// Each term is a row of kets and bras. Its sign is that of sorting the odd ones so that each bra
/// stands just before its ket, and the free ones as in `output`.
inline list<number> summed(const list<twin>& tensors, const names& output) {
  names labels = output;
  struct end {
    std::size_t label, place;
    list<bool> is_odd;
  };
  list<end> ends;
  list<std::size_t> extents(output.size());
  for (const twin& t : tensors) {
    for (std::size_t axis = 0; axis < t.legs.size(); ++axis) {
      const weft::leg& own = t.legs[axis];
      const auto label = static_cast<std::size_t>(
          std::find(labels.begin(), labels.end(), t.labels[axis]) - labels.begin());
      if (label == labels.size()) labels.push_back(t.labels[axis]);
      extents.resize(labels.size());
      extents[label] = static_cast<std::size_t>(own.extent());
      ends.push_back({label, 2 * label + (own.direction() == weft::direction::out ? 1 : 0), {}});
      for (const weft::charge& q : charges_of(own)) {
        ends.back().is_odd.push_back(own.symmetry().is_odd(q));
      }
    }
  }
  std::size_t size = 1;
  for (std::size_t axis = 0; axis < output.size(); ++axis) size *= extents[axis];
  list<number> result(size);
  list<std::size_t> index(labels.size()), odd;
  do {
    number term = 1;
    auto next = ends.begin();
    for (auto t = tensors.begin(); t != tensors.end() && term != 0.0; ++t) {
      std::size_t offset = 0;
      for (const auto last = next + std::ssize(t->legs); next != last; ++next) {
        offset = offset * extents[next->label] + index[next->label];
      }
      term *= t->elements[offset];
    }
    if (term == 0.0) continue;
    odd.clear();
    for (const end& each : ends) {
      if (!each.is_odd[index[each.label]]) continue;
      for (const std::size_t before : odd) term *= before > each.place ? -1 : 1;
      odd.push_back(each.place);
    }
    std::size_t offset = 0;
    for (std::size_t axis = 0; axis < output.size(); ++axis) {
      offset = offset * extents[axis] + index[axis];
    }
    result[offset] += term;
  } while (advance(index, extents));
  return result;
}

/// The largest difference, over the largest element if that is more than 1.
template <class A, class B>
double distance(const list<A>& got, const list<B>& wanted) {
  REQUIRE(got.size() == wanted.size());
  double worst = 0, scale = 1;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double difference = std::abs(number(got[i]) - number(wanted[i]));
    if (!(difference <= worst)) worst = std::isnan(difference) ? 1e300 : difference;
    scale = std::max(scale, std::abs(number(wanted[i])));
  }
  return worst / scale;
}

template <class T, class U>
double distance(const blocks_of<T>& got, const blocks_of<U>& wanted) {
  REQUIRE(got.legs() == wanted.legs());
  REQUIRE(got.total_charge() == wanted.total_charge());
  return distance(twin_of(got).elements, twin_of(wanted).elements);
}

/// Seeded symmetries, legs with unsorted and repeated charges, and tensors.
class maker {
 public:
  explicit maker(unsigned seed) : random_(seed) {
    using weft::symmetry;
    const symmetry parity = symmetry::fermion_parity();
    const symmetry all[] = {parity,         symmetry::u1() * parity, symmetry::u1(),
                            symmetry::z(3), parity * symmetry::z(2), {}};
    group = all[seed % std::size(all)];
  }

  std::size_t below(std::size_t count) { return random_() % count; }

  template <class List>
  List shuffled(List items) {
    std::shuffle(items.begin(), items.end(), random_);
    return items;
  }

  weft::leg leg(std::size_t most_sectors = 3, std::size_t most_extent = 2) {
    list<weft::sector> sectors(1 + std::max(below(most_sectors), below(most_sectors)));
    for (weft::sector& each : sectors) {
      list<int> components(static_cast<std::size_t>(group.size()));
      for (int& component : components) component = static_cast<int>(below(3)) - 1;
      each = {weft::charge(components), 1 + static_cast<std::int64_t>(below(most_extent))};
    }
    return {group, below(2) == 0 ? weft::direction::out : weft::direction::in, sectors};
  }

  /// The total charge of the block with a random sector on each leg.
  weft::charge possible_total(const list<weft::leg>& legs) {
    weft::charge total;
    for (const weft::leg& each : legs) {
      const weft::charge q = each.sectors()[below(each.sectors().size())].charge;
      total =
          each.direction() == weft::direction::out ? group.add(total, q) : group.subtract(total, q);
    }
    return total;
  }

  template <class T>
  list<T> numbers(std::int64_t count) {
    std::uniform_real_distribution<weft::detail::real_t<T>> between(-1, 1);
    list<T> all(static_cast<std::size_t>(count));
    for (T& each : all) {
      each = between(random_);
      if constexpr (!std::floating_point<T>) each.imag(between(random_));
    }
    return all;
  }

  template <class T = double>
  blocks_of<T> tensor(const list<weft::leg>& legs, const names& labels, const weft::charge& total) {
    weft::block_tensor<T> t(legs, labels, total);
    const list<T> elements = numbers<T>(t.elements().size());
    std::copy(elements.begin(), elements.end(), t.elements().data());
    return weft::to<space>(t);
  }

  template <class T = double>
  blocks_of<T> tensor(const list<weft::leg>& legs, const names& labels) {
    return tensor<T>(legs, labels, possible_total(legs));
  }

  template <class T = double>
  blocks_of<T> tensor(const names& labels) {
    list<weft::leg> legs;
    while (legs.size() < labels.size()) legs.push_back(leg());
    return tensor<T>(legs, labels);
  }

  template <class T = double>
  blocks_of<T> diagonal(const weft::leg& first, const names& labels) {
    return weft::diagonal_tensor(from_values(numbers<T>(first.extent())), first, labels);
  }

  weft::symmetry group;

 private:
  std::mt19937 random_;
};

}  // namespace testing::twins
