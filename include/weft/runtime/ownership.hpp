// Three ways to refer to a buffer: an array owns it, an expression keeps it, and a view borrows it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <weft/core/config.hpp>
#include <weft/core/error.hpp>
#include <weft/runtime/record.hpp>

namespace weft::detail {

using record_list = std::span<buffer_record* const>;

/// What a view, a graph or a network remembers of a buffer. Wrapped memory has no record.
struct loan {
  buffer_record* record = nullptr;
  std::uint64_t generation = 0;

  static loan of(buffer_record* record) {
    if (record == nullptr) return {};
    record->lend();
    return {record, record->generation.load(std::memory_order_relaxed)};
  }

  bool has_ended() const {
    return record != nullptr && record->generation.load(std::memory_order_relaxed) != generation;
  }

  /// `borrower` is "view", "graph" or "network".
  void check(const char* borrower) const {
    if (has_ended()) {
      fail<value_error>(borrower,
                        ": an array that it borrows has ended, or has taken another shape");
    }
  }
};

/// An array's hold on its buffer. Its end is the end of every loan.
///
/// A record names the variable that holds it. The name goes along with a move to a new variable,
/// and stays behind in a swap, whose variables are emptied and filled again.
class buffer_owner {
 public:
  buffer_owner() = default;

  explicit buffer_owner(allocation memory)
      : record_(memory == nullptr ? nullptr : new_record(memory)) {}

  buffer_owner(buffer_owner&& other) noexcept : record_(other.release()) {}

  buffer_owner& operator=(buffer_owner&& other) noexcept {
    buffer_record* const taken = other.release();
    if (left_ != nullptr && taken != nullptr) refill(*taken);
    end(std::exchange(record_, taken));
    return *this;
  }

  ~buffer_owner() { end(record_); }

  buffer_record* record() const { return record_; }
  void* get() const { return record_ == nullptr ? nullptr : record_->memory.get(); }

  /// Whether anything but the array may still refer to the buffer.
  bool is_borrowed() const {
    return record_ != nullptr && (record_->is_lent.load(std::memory_order_relaxed) ||
                                  record_->keepers.load(std::memory_order_relaxed) > 1);
  }

  /// Makes the caller the keeper in its place. Loans go on.
  buffer_record* release() noexcept {
    if (record_ == nullptr) return nullptr;
    left_ = record_;
    name_ = record_->holder.load(std::memory_order_relaxed);
    return std::exchange(record_, nullptr);
  }

 private:
  static void end(buffer_record* record) noexcept {
    if (record == nullptr) return;
    record->generation.store(record->generation.load(std::memory_order_relaxed) + 1,
                             std::memory_order_relaxed);
    record->drop();
  }

  /// The name passes from the buffer that left, which another thread may own by now, to `taken`.
  void refill(buffer_record& taken) noexcept {
    // Odd, unlike the names of new records, and apart from those of other threads.
    constexpr int bits_of_count = 40;
    static thread_local std::uint64_t unused_name = (thread_number() << bits_of_count) + 1;
    std::uint64_t expected = name_;
    std::exchange(left_, nullptr)
        ->holder.compare_exchange_strong(expected, unused_name += 2, std::memory_order_relaxed);
    taken.holder.store(name_, std::memory_order_relaxed);
  }

  buffer_record* record_ = nullptr;
  /// The buffer that was moved out and its name then, until another comes.
  buffer_record* left_ = nullptr;
  std::uint64_t name_ = 0;
};

/// Keeps `Count` buffers alive. A null record is none. A move counts nothing.
template <std::size_t Count>
class kept_buffers {
 public:
  kept_buffers() : records_{}, is_keeping_(false) {}

  /// Takes over a count that the caller has made.
  WEFT_INLINE explicit kept_buffers(buffer_record* counted)
    requires(Count == 1)
      : records_{counted} {}

  template <std::size_t... Counts>
  WEFT_INLINE explicit kept_buffers(internal_t, kept_buffers<Counts>&&... parts) {
    buffer_record** next = records_;
    ((next = parts.hand_to(next)), ...);
  }

  WEFT_INLINE kept_buffers(kept_buffers&& other) noexcept : is_keeping_(other.is_keeping_) {
    other.hand_to(records_);
  }

  kept_buffers(const kept_buffers& other) : is_keeping_(other.is_keeping_) {
    std::copy_n(other.records_, Count, records_);
    for (buffer_record* const record : records()) {
      if (record != nullptr) record->keep();
    }
  }

  kept_buffers& operator=(kept_buffers other) noexcept {
    std::swap(records_, other.records_);
    std::swap(is_keeping_, other.is_keeping_);
    return *this;
  }

  WEFT_INLINE ~kept_buffers() {
    if (is_keeping_) drop_all();
  }

  WEFT_INLINE record_list records() const { return {records_, is_keeping_ ? Count : 0}; }

  /// Passes the counts to the entries from `to` on, and returns their end.
  WEFT_INLINE buffer_record** hand_to(buffer_record** to) noexcept {
    const bool was_keeping = std::exchange(is_keeping_, false);
    for (std::size_t i = 0; i < Count; ++i) to[i] = was_keeping ? records_[i] : nullptr;
    return to + Count;
  }

 private:
  void drop_all() noexcept {
    for (buffer_record* const record : records_) {
      if (record != nullptr) record->drop();
    }
  }

  buffer_record* records_[Count];
  bool is_keeping_ = true;
};

template <>
class kept_buffers<0> {
 public:
  kept_buffers() = default;
  explicit kept_buffers(internal_t, const auto&... /*parts*/) {}

  static record_list records() { return {}; }
  static buffer_record** hand_to(buffer_record** to) noexcept { return to; }
};

/// An expression cannot follow an array that a move assignment has had to copy.
WEFT_INLINE void check_current(record_list records) {
  for (const buffer_record* const record : records) {
    if (record != nullptr && record->is_outdated()) {
      fail<value_error>(
          "expression: one of its arrays was moved into a borrowed one, which has "
          "changed since; make the expression again");
    }
  }
}

/// One more keeper for `record`, which may be null.
WEFT_INLINE kept_buffers<1> keep_buffer(buffer_record* record) {
  if (record != nullptr) record->keep();
  return kept_buffers<1>(record);
}

template <std::size_t... Counts>
WEFT_INLINE kept_buffers<(0 + ... + Counts)> joined(kept_buffers<Counts>&&... parts) {
  return kept_buffers<(0 + ... + Counts)>(internal_t{}, std::move(parts)...);
}

}  // namespace weft::detail
