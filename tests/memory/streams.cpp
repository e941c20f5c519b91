// Streams, events, the pool and index errors, on a GPU or on the stand-in runtime.
#include <atomic>
#include <optional>
#include <thread>

#include "memory/either_runtime.hpp"

namespace streams {

using namespace testing;
using namespace weft;

constexpr auto bad_seven = "take: index 7 is out of range for extent 5";

TEST_CASE_FIXTURE(clean_runtime, "scopes nest, and end in any order") {
  const stream a;
  const stream b;
  cudaStream_t standard = current_stream().handle();
  CHECK(stream(nullptr).handle() == standard);
  std::optional<stream_scope> outer(std::in_place, a);
  {
    const stream_scope inner(b.handle());
    CHECK(current_stream().handle() == b.handle());
    {
      const stream_scope back(nullptr);
      CHECK(current_stream().handle() == standard);
    }
    outer.reset();
    CHECK(current_stream().handle() == b.handle());
  }
  CHECK(current_stream().handle() == standard);
}

TEST_CASE_FIXTURE(clean_runtime, "a scope comes after the default stream's work, and before it") {
  device_ints a = filled(0);
  stall();
  a = 1;
  {
    const stream_scope scope{stream()};
    a *= 5;
    stall();
    a += 1;
  }
  CHECK(is_all(a, 6));
}

TEST_CASE_FIXTURE(clean_runtime, "events order two streams, and the host") {
  const stream a;
  const stream b;
  device_ints x = filled(0);
  event written;
  CHECK(written.is_done());
  b.wait_for(written);
  {
    const stream_scope scope(a);
    stall();
    x = 3;
    written = a.record();
  }
  const stream_scope scope(b);
  b.wait_for(written);
  CHECK(is_all(x, 3));
  CHECK(written.is_done());
  stall();
  const event last = b.record();
  last.wait();
  CHECK(last.is_done());
}

TEST_CASE_FIXTURE(clean_runtime, "an array that another stream reads is not reused before then") {
  const stream a;
  const stream b;
  const stream standard(nullptr);
  device_ints seen = filled(0);
  for (const stream& dropping : {a, b, standard}) {
    for (const stream& reusing : {a, b, standard}) {
      const stream_scope writing(a);
      std::optional<device_ints> x = filled(7);
      b.wait_for(a);
      const stream_scope reading(b);
      seen = 0;
      stall(10);
      seen += *x;
      {
        const stream_scope scope(dropping);
        x.reset();
      }
      {
        const stream_scope scope(reusing);
        x = filled(9);
        synchronize();
      }
      CHECK(is_all(seen, 7));
    }
  }
}

TEST_CASE_FIXTURE(clean_runtime, "an array outlives its stream, own or borrowed") {
  device_ints seen = filled(0);
  cudaStream_t handle = raw_stream();
  std::optional<device_ints> x;
  {
    const stream_scope scope{stream()};
    x = filled(4);
    synchronize();
  }
  {
    const stream_scope scope(handle);
    stall();
    seen += *x;
  }
  REQUIRE(cudaStreamDestroy(handle) == cudaSuccess);
  x.reset();
  {
    const stream_scope scope{stream()};
    CHECK(is_all(filled(5), 5));
  }
  CHECK(is_all(seen, 4));
}

TEST_CASE_FIXTURE(clean_runtime, "the user's blocking streams need no scope") {
  cudaStream_t reader = raw_stream(cudaStreamDefault);
  cudaStream_t writer = raw_stream(cudaStreamDefault);
  constexpr std::size_t bytes = sizeof(int) * many_blocks;
  device_ints seen = filled(0);
  for (const bool is_like : {false, true}) {
    {
      const device_ints x = filled(7);
      stall(10, reader);
      REQUIRE(cudaMemcpyAsync(seen.data(), x.data(), bytes, cudaMemcpyDeviceToDevice, reader) ==
              cudaSuccess);
    }
    device_ints y = is_like ? empty_like(seen) : empty<int, device>({many_blocks});
    REQUIRE(cudaMemsetAsync(y.data(), 0, bytes, writer) == cudaSuccess);
    REQUIRE(cudaStreamSynchronize(writer) == cudaSuccess);
    CHECK(is_all(seen, 7));
  }
  REQUIRE(cudaStreamDestroy(reader) == cudaSuccess);
  REQUIRE(cudaStreamDestroy(writer) == cudaSuccess);
}

TEST_CASE_FIXTURE(clean_runtime, "a capture of the user's own takes kernels and temporaries" *
                                     doctest::test_suite("untracked")) {
  device_ints a{1, 2};
  synchronize();
  cudaStream_t handle = raw_stream();
  REQUIRE(cudaStreamBeginCapture(handle, cudaStreamCaptureModeGlobal) == cudaSuccess);
  {
    const stream_scope scope(handle);
    a += 1;
    a = flip(a);
    CHECK_THROWS_AS(bad_take(7), device_error);
    CHECK_THROWS_AS((a += device_ints{5, 6}), device_error);
    CHECK_THROWS_WITH_AS(a += random_generator(1).integers<int>(0, 9, {2}),
                         doctest::Contains("only weft::capture can record draws"), device_error);
    CHECK_THROWS_AS((void)capture([] {}), device_error);
  }
  replay_own_capture(handle);
  CHECK(values(a) == list<int>{3, 2});
  REQUIRE(cudaStreamDestroy(handle) == cudaSuccess);
}

TEST_CASE_FIXTURE(clean_runtime, "the pool counts, reuses and gives back its memory") {
  constexpr std::size_t bytes = std::size_t{96} << 20;
  trim_pool();
  const pool_usage before = pool_statistics();
  const void* first = empty<std::int8_t, device>({bytes}).data();
  synchronize();
  const pool_usage after = pool_statistics();
  CHECK(after.in_use == before.in_use);
  CHECK(after.peak_in_use == before.in_use + bytes);
  CHECK(after.reserved >= bytes);
  {
    const auto again = empty<std::int8_t, device>({bytes});
    CHECK(static_cast<const void*>(again.data()) == first);
    CHECK(pool_statistics().in_use == before.in_use + bytes);
    CHECK(pool_statistics().reserved == after.reserved);
  }
  trim_pool();
  CHECK(pool_statistics().reserved <= before.reserved);
  CHECK(pool_statistics().peak_in_use == before.in_use);
}

TEST_CASE_FIXTURE(clean_runtime, "a full pool goes back to the driver when its arrays end" *
                                     doctest::test_suite("huge")) {
  constexpr std::size_t parts = 32;
  trim_pool();
  std::size_t available = 0;
  std::size_t total = 0;
  REQUIRE(cudaMemGetInfo(&available, &total) == cudaSuccess);
  {
    // Other tests may be using the GPU too.
    list<array<std::int8_t, 1, device>> arrays(parts / 2);
    for (auto& each : arrays) each = empty<std::int8_t, device>({total / parts});
    CHECK(pool_statistics().reserved >= total / parts * arrays.size());
  }
  CHECK(pool_statistics().reserved <= total / 4 + total / parts);
  trim_pool();
}

TEST_CASE_FIXTURE(clean_runtime, "every kind of wait throws an index error, once") {
  const device_ints a{1};
  auto copy = zeros<int>({1});
  const std::function<void()> waits[] = {
      [&] { (void)item(a); },          [&] { (void)to<host>(a); },
      [&] { copy_into(copy, a); },     [] { synchronize(); },
      [] { current_stream().wait(); }, [] { current_stream().record().wait(); }};
  for (const stream& on : {stream(nullptr), stream()}) {
    const stream_scope scope(on);
    for (const auto& wait : waits) {
      bad_take(7);
      bad_take(9);
      CHECK_THROWS_WITH_AS(wait(), bad_seven, index_error);
      CHECK_NOTHROW(wait());
    }
  }
}

TEST_CASE_FIXTURE(clean_runtime, "an index error follows the order of the streams") {
  const stream a;
  const stream b;
  const auto fail_on = [](const stream& on) {
    const stream_scope scope(on);
    bad_take(7);
  };
  fail_on(a);
  REQUIRE(cudaStreamSynchronize(a.handle()) == cudaSuccess);
  CHECK_NOTHROW(b.wait());
  b.wait_for(a);
  CHECK_THROWS_WITH_AS(b.wait(), bad_seven, index_error);
  CHECK_NOTHROW(a.wait());
  fail_on(stream());
  trim_pool();
  CHECK_THROWS_WITH_AS(synchronize(), bad_seven, index_error);
  fail_on(a);
  CHECK_THROWS_WITH_AS(current_stream().record().wait(), bad_seven, index_error);
  std::thread([&] { fail_on(stream()); }).join();
  CHECK_THROWS_WITH_AS(synchronize(), bad_seven, index_error);

  const graph step = capture([] { bad_take(7); });
  CHECK_NOTHROW(synchronize());
  for (const stream& on : {a, b, a}) {
    const stream_scope scope(on);
    step.launch();
    REQUIRE(cudaStreamSynchronize(on.handle()) == cudaSuccess);
    CHECK_NOTHROW((on.handle() == a.handle() ? b : a).wait());
    CHECK_THROWS_WITH_AS(on.wait(), bad_seven, index_error);
  }
  capture([] { bad_take(7); }).launch();
  CHECK_THROWS_WITH_AS(synchronize(), bad_seven, index_error);
}

// These two need work to overlap, and the sanitizer runs one kernel at a time: skip their suite
// there.
TEST_CASE_FIXTURE(clean_runtime, "a busy stream holds up neither the host nor another stream" *
                                     doctest::test_suite("huge")) {
  const stream slow;
  const stream fast;
  auto h = empty_pinned<int>({100});
  device_ints a = filled(0, 100);
  device_ints b = eval(a + a);
  // CUDA waits when it first loads a kernel.
  bad_take(7);
  CHECK_THROWS_AS(synchronize(), index_error);
  const stream_scope outer(slow);
  stall(300);
  copy_async(h, b);
  const event done = slow.record();
  const stream_scope inner(fast);
  for (int step = 0; step < 200; ++step) a = eval(a + a);
  CHECK(is_all(a, 0));
  capture([&] {
    a = eval(a + a);
    bad_take(7);
  }).launch();
  CHECK_THROWS_AS(synchronize(), index_error);
  CHECK_FALSE(done.is_done());
}

#ifdef __CUDACC__
TEST_CASE_FIXTURE(clean_runtime, "threads drive, capture and fail on their own streams" *
                                     doctest::test_suite("huge")) {
  constexpr int count = 1 << 17;
  constexpr int steps = 24;
  const device_ints one = filled(1, count);
  std::atomic<int> right = 0;
  const auto work = [&](int thread) {
    // The first thread stays on the default stream, and the second has CUDA's stream for a thread.
    const stream_scope scope(thread == 0   ? stream(nullptr)
                             : thread == 1 ? stream(cudaStreamPerThread)
                                           : stream());
    device_ints a = filled(thread, count);
    const auto step = [&] { a = eval(a + one); };
    int faults = 0;
    for (int i = 0; i < steps; i += 2) {
      step();
      if (thread == 1) {
        step();
      } else {
        capture(step).launch();
      }
      if (thread % 2 == 1) bad_take(7);
      try {
        synchronize();
      } catch (const index_error&) {
        ++faults;
      }
    }
    right += is_all(a, thread + steps) && faults == thread % 2 * steps / 2;
  };
  list<std::thread> threads;
  for (int thread = 0; thread < 6; ++thread) threads.emplace_back(work, thread);
  for (std::thread& each : threads) each.join();
  CHECK(right == 6);
}

// They are destroyed after main, when the runtime may be gone.
std::optional<stream> global_stream;
array<int, 1> global_pinned;
device_ints global_array;
graph global_graph;

TEST_CASE("global streams, graphs and pinned arrays let the program exit cleanly") {
  const stream_scope scope(global_stream.emplace());
  global_pinned = empty_pinned<int>({2});
  global_array = filled(1, 2);
  global_graph = capture([] { copy_async(global_pinned, global_array + global_array); });
  global_graph.launch();
  synchronize();
  CHECK(values(global_pinned) == list<int>{2, 2});
}
#endif

}  // namespace streams
