// The numbered buffers of a plan: their places when it is made, and their memory when it runs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <weft/runtime/buffer.hpp>

namespace weft::detail::net {

/// The operands come first, and are borrowed. Each later buffer is written by one step and read by
/// one more, except the last, which is the result. Those between share a workspace, in which each
/// has its place only until it has been read. Separate allocations would have the host's allocator
/// return their pages to the system in every run.
class ledger {
 public:
  explicit ledger(std::size_t operands) : operands_(operands), entries_(operands) {}

  /// A buffer for the next step to write.
  std::size_t add(int64_t elements) {
    entries_.push_back({elements, 0, 0});
    return entries_.size() - 1;
  }

  /// Call for each buffer that a step reads, after the `add` for the one that it writes.
  void drop(std::size_t buffer) { entries_[buffer].read_for = entries_.size() - 1; }

  void count_products(double more) { products_ += more; }

  /// Call after the last step. Larger buffers choose first, and each takes the lowest place that is
  /// free for its time.
  void lay_out(const char* operation) {
    // GEMM's fastest kernels want aligned matrices.
    constexpr int64_t alignment = 32;
    std::vector<std::pair<int64_t, std::size_t>> by_size, by_offset;
    for (std::size_t buffer = operands_; buffer < result(); ++buffer) {
      by_size.emplace_back(-size(buffer), buffer);
    }
    std::sort(by_size.begin(), by_size.end());
    for (const auto& next : by_size) {
      entry& own = entries_[next.second];
      for (const auto& [start, other] : by_offset) {
        if (other > own.read_for || entries_[other].read_for < next.second) continue;
        if (start - own.offset >= own.size) break;
        own.offset =
            std::max(own.offset, (start + size(other) + alignment - 1) / alignment * alignment);
      }
      if (own.size > highest<int64_t> - alignment - own.offset) {
        fail<memory_error>(operation, ": the order needs more than any memory");
      }
      const std::pair place(own.offset, next.second);
      by_offset.insert(std::upper_bound(by_offset.begin(), by_offset.end(), place), place);
      workspace_ = std::max(workspace_, own.offset + own.size);
    }
  }

  bool is_operand(std::size_t buffer) const { return buffer < operands_; }
  std::size_t result() const { return entries_.size() - 1; }
  int64_t size(std::size_t buffer) const { return entries_[buffer].size; }
  int64_t offset(std::size_t buffer) const { return entries_[buffer].offset; }
  int64_t workspace() const { return workspace_; }
  /// The elements of the workspace and of the result.
  double peak() const {
    return static_cast<double>(workspace_) + static_cast<double>(size(result()));
  }
  /// The multiplications of one element by another.
  double products() const { return products_; }

 private:
  struct entry {
    int64_t size;
    int64_t offset;
    /// The buffer that is written from it.
    std::size_t read_for;
  };

  std::size_t operands_;
  std::vector<entry> entries_;
  int64_t workspace_ = 0;
  double products_ = 0;
};

/// The memory of one run.
template <class T, class Space>
class working_set {
 public:
  working_set(const char* operation, const ledger& buffers, std::span<const T* const> operands,
              int gpu)
      : buffers_(buffers),
        operands_(operands),
        result_(allocate<T, Space>(operation, shape_t<1>{buffers.size(buffers.result())}, gpu)),
        workspace_(allocate<T, Space>(operation, shape_t<1>{buffers.workspace()}, gpu)) {}

  const T* read(std::size_t buffer) const {
    return buffers_.is_operand(buffer) ? operands_[buffer] : write(buffer);
  }

  T* write(std::size_t buffer) const {
    return buffer == buffers_.result() ? result_.elements.data
                                       : workspace_.elements.data + buffers_.offset(buffer);
  }

  T* write_zeros(std::size_t buffer) const {
    const auto bytes = static_cast<std::size_t>(buffers_.size(buffer)) * sizeof(T);
    if (bytes > 0) memory<Space>::clear(write(buffer), bytes, result_.elements.gpu);
    return write(buffer);
  }

  template <int Rank>
  storage<T, Rank, Space> take_result(const shape_t<Rank>& shape) {
    const auto& flat = result_.elements;
    return {std::move(result_.owner), {flat.data, shape, row_major_strides(shape), flat.gpu}};
  }

 private:
  const ledger& buffers_;
  std::span<const T* const> operands_;
  storage<T, 1, Space> result_;
  storage<T, 1, Space> workspace_;
};

}  // namespace weft::detail::net
