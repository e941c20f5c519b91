// Sharing work among OpenMP's threads, where the program is built with them.
#pragma once

#include <algorithm>
#include <cfenv>
#include <cstdint>
#include <exception>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace weft::detail::cpu {

/// The fewest elements that repay waking a thread. On 2 and on 16 cores, threads broke even on a
/// triad of 32K doubles or 64K floats.
inline constexpr std::int64_t elements_a_thread = 1 << 15;

/// The most threads that work on `elements`. Inside a user's parallel region it is one.
inline std::int64_t threads_for([[maybe_unused]] std::int64_t elements) {
#ifdef _OPENMP
  if (elements >= 2 * elements_a_thread && omp_in_parallel() == 0) {
    return std::min<std::int64_t>(omp_get_max_threads(), elements / elements_a_thread);
  }
#endif
  return 1;
}

/// Whether a result of this thread has underflowed since the last call.
inline bool take_underflow() {
  return std::fetestexcept(FE_UNDERFLOW) != 0 && std::feclearexcept(FE_UNDERFLOW) == 0;
}

/// Calls `work(first, last)` on ranges that cover `[0, pieces)`, which hold `elements` in all. An
/// underflow in any of them counts as one of the calling thread.
template <class Work>
void share(std::int64_t pieces, [[maybe_unused]] std::int64_t elements, const Work& work) {
#ifdef _OPENMP
  if (const std::int64_t useful = threads_for(elements); useful > 1) {
    std::exception_ptr failure;
    bool underflowed = false;
    // The team keeps its size, since resizing it is slow; the threads that are not needed idle.
#pragma omp parallel default(shared) reduction(|| : underflowed)
    {
      const std::int64_t threads = omp_get_num_threads() < useful ? omp_get_num_threads() : useful;
      const std::int64_t thread = omp_get_thread_num();
      try {
        if (thread < threads) work(pieces * thread / threads, pieces * (thread + 1) / threads);
      } catch (...) {
#pragma omp critical(weft_failure)
        failure = std::current_exception();
      }
      underflowed = thread > 0 && take_underflow();
    }
    if (underflowed) std::feraiseexcept(FE_UNDERFLOW);
    if (failure) std::rethrow_exception(failure);
    return;
  }
#endif
  work(0, pieces);
}

}  // namespace weft::detail::cpu
