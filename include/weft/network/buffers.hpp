// The numbered buffers of a plan: their sizes when it is made, and their memory when it runs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <weft/memory/buffer.hpp>

namespace weft::detail::net {

/// The operands come first, and are borrowed. Each later buffer is written by one step and read by
/// at most one, which frees it. The one that is written last is the result.
class ledger {
 public:
  explicit ledger(std::size_t operands) : operands_(operands), sizes_(operands) {}

  /// A buffer for the next step to write.
  std::size_t add(int64_t elements) {
    sizes_.push_back(elements);
    alive_ += static_cast<double>(elements);
    peak_ = std::max(peak_, alive_);
    return sizes_.size() - 1;
  }

  /// Call for each buffer that a step reads, after the `add` for the one that it writes.
  void drop(std::size_t buffer) { alive_ -= static_cast<double>(sizes_[buffer]); }

  void count_products(double more) { products_ += more; }

  bool is_operand(std::size_t buffer) const { return buffer < operands_; }
  std::size_t count() const { return sizes_.size(); }
  int64_t size(std::size_t buffer) const { return sizes_[buffer]; }
  /// The most elements at one time, without the operands.
  double peak() const { return peak_; }
  /// The multiplications of one element by another.
  double products() const { return products_; }

 private:
  std::size_t operands_;
  std::vector<int64_t> sizes_;
  double alive_ = 0;
  double peak_ = 0;
  double products_ = 0;
};

/// The memory of one run.
template <class T, class Space>
class working_set {
 public:
  working_set(const char* operation, const ledger& buffers, std::span<const T* const> operands,
              int gpu)
      : operation_(operation),
        buffers_(buffers),
        operands_(operands),
        gpu_(gpu),
        owners_(buffers.count()) {}

  const T* read(std::size_t buffer) const {
    return buffers_.is_operand(buffer) ? operands_[buffer]
                                       : static_cast<const T*>(owners_[buffer].get());
  }

  T* write(std::size_t buffer) {
    auto made = allocate<T, Space>(operation_, shape_t<1>{buffers_.size(buffer)}, gpu_);
    owners_[buffer] = std::move(made.owner);
    return made.elements.data;
  }

  T* write_zeros(std::size_t buffer) {
    T* const data = write(buffer);
    const auto bytes = static_cast<std::size_t>(buffers_.size(buffer)) * sizeof(T);
    if (bytes > 0) memory<Space>::clear(data, bytes, gpu_);
    return data;
  }

  void drop(std::size_t buffer) { owners_[buffer] = nullptr; }

  template <int Rank>
  storage<T, Rank, Space> take_result(const shape_t<Rank>& shape) {
    T* const data = static_cast<T*>(owners_.back().get());
    return {std::move(owners_.back()), {data, shape, row_major_strides(shape), gpu_}};
  }

 private:
  const char* operation_;
  const ledger& buffers_;
  std::span<const T* const> operands_;
  int gpu_;
  std::vector<allocation> owners_;
};

}  // namespace weft::detail::net
