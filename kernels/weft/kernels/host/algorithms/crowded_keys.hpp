// Which elements a scatter adds to so often that their rounding errors must be kept.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace weft::detail::cpu {

/// Gives a slot to each key that occurs more than `most_in_turn` times, and perhaps to others. Its
/// time and memory follow the number of keys, however long the lines are.
class crowded_keys {
 public:
  static constexpr int64_t no_slot = -1;

  /// `key_at(j)` is from 0 to `length`.
  template <class KeyAt>
  crowded_keys(int64_t count, int64_t length, const KeyAt& key_at) {
    if (count <= most_in_turn) return;
    // Keys share a tally if they are more than these, but by chance far fewer than a crowd do.
    constexpr int64_t keys_a_tally = 16;
    const auto wanted = static_cast<std::uint64_t>(std::min(length + 1, count / keys_a_tally));
    std::vector<std::uint8_t> room(std::bit_ceil(wanted));
    const auto tally_of = [tallies = room.data(), last = std::ssize(room) - 1](
                              int64_t key) -> auto& { return tallies[key & last]; };
    int64_t j = 0;
    while (j < count && ++tally_of(key_at(j)) <= most_in_turn) ++j;
    if (j == count) return;
    if (length <= count) {
      slots_ = length;
      return;
    }
    for (++j; j < count; ++j) {
      if (std::uint8_t& tally = tally_of(key_at(j)); tally <= most_in_turn) ++tally;
    }
    for (j = 0; j < count; ++j) {
      if (tally_of(key_at(j)) > most_in_turn) listed_.try_emplace(key_at(j), std::ssize(listed_));
    }
    slots_ = std::ssize(listed_);
  }

  int64_t slots() const { return slots_; }

  /// If there are any slots.
  int64_t slot_of(int64_t key) const {
    if (listed_.empty()) return key;
    const auto found = listed_.find(key);
    return found != listed_.end() ? found->second : no_slot;
  }

 private:
  /// As in a reduction.
  static constexpr int most_in_turn = 64;

  int64_t slots_ = 0;
  /// Empty where every key is its own slot.
  std::unordered_map<int64_t, int64_t> listed_;
};

}  // namespace weft::detail::cpu
