// How blocks hand their states to one block of the same launch, which combines them.
//
// A counter of finished blocks would have to start at zero, so each stream and graph would need its
// own, and it puts a fence and an atomic between a state's store and its load. Here each word of a
// state travels with a tag, in one atomic access, and the reader waits until it sees the tag. Any
// scratch memory serves: each launch has its own tag of 63 scrambled bits, and the reader erases
// it, so neither old contents nor the replay before can pass for a letter.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::detail::gpu {

struct alignas(16) letter {
  std::uint64_t word;
  std::uint64_t tag;
};

template <class State>
inline constexpr std::size_t letters_for = (sizeof(State) + 7) / 8;

/// A tag that is not 0. The clock keeps a program from finding its tags in data that it has saved.
inline std::uint64_t new_tag() {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  static std::atomic<std::uint64_t> count =
      static_cast<std::uint64_t>(std::chrono::system_clock::now().time_since_epoch().count());
  return (2 * count.fetch_add(1, std::memory_order_relaxed) + 1) * golden_ratio;
}

/// A slot for each of the `senders` of each of the `results`. With no `letters` it is not in use.
struct handover {
  letter* letters = nullptr;
  std::uint64_t tag = 0;
  std::uint32_t senders = 0;
  std::uint32_t results = 0;

  template <class State>
  __device__ __forceinline__ void post(std::uint32_t sender, std::uint32_t result,
                                       const State& state) const {
    std::uint64_t words[letters_for<State>] = {};
    memcpy(words, &state, sizeof(State));
#pragma unroll
    for (std::uint32_t k = 0; k < letters_for<State>; ++k) {
      store(place(k, sender, result), {words[k], tag});
    }
  }

  /// Waits for a state. One thread collects each slot, once.
  template <class State>
  __device__ __forceinline__ State collect(std::uint32_t sender, std::uint32_t result) const {
    std::uint64_t words[letters_for<State>];
    for (bool has_all = false; !has_all;) {
      has_all = true;
#pragma unroll
      for (std::uint32_t k = 0; k < letters_for<State>; ++k) {
        const letter found = load(place(k, sender, result));
        words[k] = found.word;
        has_all &= found.tag == tag;
      }
    }
#pragma unroll
    for (std::uint32_t k = 0; k < letters_for<State>; ++k) store(place(k, sender, result), {});
    State state;
    memcpy(&state, words, sizeof(State));
    return state;
  }

 private:
  __device__ __forceinline__ letter* place(std::uint32_t word, std::uint32_t sender,
                                           std::uint32_t result) const {
    return letters + ((word * senders + sender) * results + result);
  }

  // These are `cuda::atomic_ref`'s relaxed accesses, whose header would slow every file.
  static __device__ __forceinline__ void store(letter* to, letter sent) {
    asm volatile("{ .reg .b128 both; mov.b128 both, {%1, %2}; st.relaxed.gpu.b128 [%0], both; }"
                 :
                 : "l"(to), "l"(sent.word), "l"(sent.tag)
                 : "memory");
  }

  static __device__ __forceinline__ letter load(const letter* from) {
    letter found;
    asm volatile("{ .reg .b128 both; ld.relaxed.gpu.b128 both, [%2]; mov.b128 {%0, %1}, both; }"
                 : "=l"(found.word), "=l"(found.tag)
                 : "l"(from)
                 : "memory");
    return found;
  }
};

}  // namespace weft::detail::gpu
