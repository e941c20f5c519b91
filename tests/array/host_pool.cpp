// Freed host memory is used again, within its bound, on any thread and across a fork.
#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <random>
#include <thread>
#include <utility>

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/support.hpp"

#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#endif

namespace host_pool_tests {
namespace {

using namespace testing;
using namespace weft;
using detail::checks_addresses;
using detail::host_pool;

constexpr std::size_t mib = std::size_t{1} << 20;

std::size_t idle(const pool_usage& usage) { return usage.reserved - usage.in_use; }

/// Whether `work` gives true in a child process, and in good time.
bool holds_in_child(const auto& work) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(work() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

}  // namespace

TEST_CASE("a freed block serves the next of about its size, newest first") {
  host_pool pool(8 * mib);
  void* const older = pool.allocate(mib);
  void* const newer = pool.allocate(mib);
  pool.release(older, mib);
  pool.release(newer, mib);
  CHECK(pool.allocate(mib - 1000) == newer);
  CHECK(pool.usage().in_use == mib - 1000);
  void* const larger = pool.allocate(mib + 1);
  CHECK(larger != older);
  pool.release(newer, mib - 1000);
  pool.release(larger, mib + 1);
  CHECK(pool.usage().peak_in_use == 2 * mib);
  pool.trim();
  CHECK(pool.usage().reserved == 0);
  CHECK(pool.usage().peak_in_use == 0);
}

TEST_CASE("idle memory stays within its bound, and adds at most the allowance to the peak") {
  constexpr std::size_t allowance = 16 * mib;
  host_pool pool(allowance);
  std::mt19937 engine(3);
  list<std::pair<void*, std::size_t>> held;
  std::size_t in_use = 0;
  std::size_t peak = 0;
  std::size_t broken = 0;
  for (std::size_t turn = 0; turn < 6000; ++turn) {
    // Sizes that need no rounding: first more small blocks than it has places for, then any.
    const std::size_t bytes = host_pool::smallest << (turn < 2000 ? 0 : engine() % 11);
    const bool grows = turn < 2000 ? turn % 1000 < 500 : held.size() < engine() % 24;
    if (grows || held.empty()) {
      held.emplace_back(pool.allocate(bytes), bytes);
      peak = std::max(peak, in_use += bytes);
    } else {
      std::swap(held[engine() % held.size()], held.back());
      pool.release(held.back().first, held.back().second);
      in_use -= held.back().second;
      held.pop_back();
    }
    const pool_usage now = pool.usage();
    broken += now.in_use != in_use || now.peak_in_use != peak ||
              idle(now) > std::max(allowance, in_use) || now.reserved > peak + allowance;
  }
  CHECK(broken == 0);
  for (const auto& [data, bytes] : held) pool.release(data, bytes);
}

TEST_CASE("threads never hold the same block") {
  host_pool pool(mib);
  std::atomic<int> clashes = 0;
  const auto work = [&](std::size_t mark) {
    for (std::size_t turn = 0; turn < 3000; ++turn) {
      const std::size_t bytes = host_pool::smallest << turn % 5;
      auto* const data = static_cast<volatile std::size_t*>(pool.allocate(bytes));
      *data = mark;
      if (turn % 16 == 0) std::this_thread::yield();
      if (turn % 500 == 0) pool.trim();
      clashes += int{*data != mark};
      pool.release(const_cast<std::size_t*>(data), bytes);
    }
  };
  list<std::thread> threads;
  for (std::size_t mark = 0; mark < 4; ++mark) threads.emplace_back(work, mark);
  for (std::thread& each : threads) each.join();
  CHECK(clashes == 0);
  CHECK(pool.usage().in_use == 0);
}

TEST_CASE("arrays come from the pool, which keeps nothing from AddressSanitizer") {
  trim_pool<host>();
  const pool_usage before = pool_statistics<host>();
  auto a = empty<std::uint8_t>({mib});
  std::uint8_t* const freed = a.data();
  std::fill_n(freed, mib, 7);
  CHECK(pool_statistics<host>().in_use == before.in_use + mib);
  a = empty<std::uint8_t>({0});
  CHECK(pool_statistics<host>().reserved == before.reserved + (checks_addresses ? 0 : mib));
  const auto b = zeros<std::uint8_t>({mib});
  CHECK(std::count(b.data(), b.data() + mib, 0) == mib);
  if constexpr (checks_addresses) {
#if __has_include(<sanitizer/asan_interface.h>)
    CHECK(__asan_address_is_poisoned(freed) == 1);
#endif
  } else {
    CHECK(b.data() == freed);
  }
}

TEST_CASE("a child can allocate, although another thread was in the pool at the fork") {
  std::atomic<bool> goes_on = true;
  std::thread other([&] {
    while (goes_on) (void)pool_statistics<host>();
  });
  int failed = 0;
  for (int turn = 0; turn < 20 && failed == 0; ++turn) {
    failed += int{!holds_in_child([] { return empty<float>({mib}).size() > 0; })};
  }
  goes_on = false;
  other.join();
  CHECK(failed == 0);
}

// AddressSanitizer ends a program that runs out of memory.
TEST_CASE("idle blocks go back when memory runs out" * doctest::skip(checks_addresses)) {
  CHECK(holds_in_child([] {
    trim_pool<host>();
    (void)empty<std::uint8_t>({200 * mib});
    // A limit on the address space that leaves under 16 MiB.
    rlimit limit{};
    getrlimit(RLIMIT_AS, &limit);
    for (limit.rlim_cur = 0;; limit.rlim_cur += 16 * mib) {
      setrlimit(RLIMIT_AS, &limit);
      void* const probe = mmap(nullptr, 16 * mib, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (probe != MAP_FAILED) break;
    }
    const std::size_t kept = idle(pool_statistics<host>());
    const auto fits = empty<std::uint8_t>({128 * mib});
    return kept >= 200 * mib && idle(pool_statistics<host>()) < 200 * mib;
  }));
}

}  // namespace host_pool_tests
