// Counting and listing the true elements of a mask.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <weft/detail/eval/each_position.hpp>
#include <weft/detail/eval/scan.hpp>
#include <weft/kernels/compaction.hpp>

namespace weft::detail {

/// The true elements of a row-major mask, whose GPU must be current. Making it waits for the
/// device.
template <class Space>
class true_elements {
 public:
  true_elements(const char* operation, const bool* mask, int64_t size, int gpu)
      : operation_(operation),
        size_(size),
        gpu_(gpu),
        words_(operation, divide_up(size, ranked_bits::width), gpu),
        ends_(operation, divide_up(size, ranked_bits::width), gpu) {
    if (size == 0) return;
    const int64_t words = divide_up(size, ranked_bits::width);
    each_position<Space>::run(words, pack_word{mask, size, bits()}, ranked_bits::width);
    const auto ends = dense_layout(ends_.data(), shape_t<1>{words}, gpu);
    scan_backend<Space>::template run<running_sum<int64_t>>(operation, ends, memory_form(ends),
                                                            {1, words, 1});
    if constexpr (std::same_as<Space, host>) {
      count_ = ends.data[words - 1];
    } else {
      memory<Space>::download(&count_, ends.data + words - 1, sizeof count_, gpu);
    }
  }

  int64_t count() const { return count_; }
  ranked_bits bits() const { return {words_.data(), ends_.data()}; }

  /// Where they are, in rising order.
  storage<int64_t, 1, Space> positions() const {
    using list = std::conditional_t<std::same_as<Space, host>, list_word, list_element>;
    auto result = allocate<int64_t, Space>(operation_, shape_t<1>{count_}, gpu_);
    if (count_ == 0) return result;
    each_position<Space>::run(divide_up(size_, list::elements), list{bits(), result.elements.data},
                              list::elements);
    return result;
  }

 private:
  const char* operation_;
  int64_t size_;
  int gpu_;
  scratch_elements<std::uint32_t, Space> words_;
  scratch_elements<int64_t, Space> ends_;
  int64_t count_ = 0;
};

/// The rows of the row-major `in` that `picks` lists, under `shape`.
template <class Space, class T, int Rank>
storage<T, Rank, Space> picked_rows(const char* operation, const T* in,
                                    const layout<int64_t, 1>& picks, const shape_t<Rank>& shape) {
  auto result = allocate<T, Space>(operation, shape, picks.gpu);
  if (const int64_t count = element_count(shape); count > 0) {
    each_position<Space>::run(
        count, copy_picked<T>{in, picks.data, count / picks.shape[0], result.elements.data});
  }
  return result;
}

}  // namespace weft::detail
