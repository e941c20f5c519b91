// A small host buffer through which a block passes, one slab at a time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <weft/array/copy.hpp>
#include <weft/mpi/box.hpp>

namespace weft::detail::ranks {

/// Cuts `shape` into row-major runs of at most `most` elements, in their order.
inline std::vector<region> slabs_of(const shape_t<dyn>& shape, int64_t most) {
  std::vector<region> slabs;
  if (element_count(shape) == 0) return slabs;
  int cut = shape.rank() - 1;
  for (; cut > 0 && shape[cut] <= most; --cut) most /= shape[cut];

  region next{{internal_t{}, "mpi", shape.rank()}, shape};
  for (int axis = 0; axis < cut; ++axis) next.shape[axis] = 1;
  while (next.start[0] < shape[0]) {
    next.shape[cut] = std::min(most, shape[cut] - next.start[cut]);
    slabs.push_back(next);
    next.start[cut] += next.shape[cut];
    for (int axis = cut; axis > 0 && next.start[axis] == shape[axis]; --axis) {
      next.start[axis] = 0;
      ++next.start[axis - 1];
    }
  }
  return slabs;
}

/// `part` with its origin moved to `offset`.
inline region moved(region part, const shape_t<dyn>& offset) {
  for (int axis = 0; axis < offset.rank(); ++axis) part.start[axis] += offset[axis];
  return part;
}

template <class T, int Rank>
class slab_buffer {
 public:
  /// 16 MiB, which bounds the memory that is needed beside the array.
  static constexpr int64_t most = (int64_t{16} << 20) / int64_t{sizeof(T)};

  /// Makes room for the slabs of blocks of up to `count` elements.
  void reserve(const char* operation, int64_t count) {
    kept_ = allocate<T, host>(operation, shape_t<1>{std::min(count, most)}, no_gpu);
  }

  T* data() const { return kept_.elements.data; }

  static int bytes_in(const region& slab) {
    return static_cast<int>(element_count(slab.shape) * int64_t{sizeof(T)});
  }

  void fill_from(const array_like auto& e, const region& slab) const {
    weft::copy_into(packed<Rank, host>(data(), slab.shape), ranks::part_of(e, slab));
  }

  void empty_into(auto&& destination, const region& slab) const {
    weft::copy_into(ranks::part_of(destination, slab), packed<Rank, host>(data(), slab.shape));
  }

 private:
  storage<T, 1, host> kept_;
};

}  // namespace weft::detail::ranks
