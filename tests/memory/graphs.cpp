// Capture and replay, on a GPU or on the stand-in runtime.
#include <malloc.h>

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "memory/either_runtime.hpp"

namespace graphs {

using namespace testing;
using namespace weft;

TEST_CASE_FIXTURE(clean_runtime, "capture runs nothing, and a replay equals the loop") {
  for (const stream& on : {stream(nullptr), stream()}) {
    const stream_scope scope(on);
    device_ints u = filled(1);
    device_ints next = filled(0);
    device_ints total = filled(0);
    const int* const buffer = total.data();
    const graph step = capture([&] {
      next = u + u;
      swap(u, next);
      total = eval(total + u);
      next = u + filled(1);
      std::swap(u, next);
    });
    CHECK(total.data() == buffer);
    CHECK(is_all(u, 1));
    step.launch();
    step();
    step();
    CHECK(is_all(u, 15));
    CHECK(is_all(total, 2 + 6 + 14));
  }
}

TEST_CASE_FIXTURE(clean_runtime, "a graph owns its temporaries, and reuses them in the step") {
  device_ints a = filled(1);
  const std::size_t before = pool_statistics().in_use;
  graph step = capture([&] {
    for (int i = 0; i < 5; ++i) {
      device_ints twice = a + a;
      device_ints moved = std::move(twice);
      twice = eval(moved + a);
      swap(twice, moved);
      a = array<int, dyn, device>(std::move(moved));
    }
  });
  CHECK(pool_statistics().in_use == before + 2 * sizeof(int) * many_blocks);
  const device_ints bystander = filled(9);
  const stream reader;
  {
    const stream_scope scope(reader);
    stall();
    step.launch();
  }
  step = {};
  CHECK(pool_statistics().in_use == before + sizeof(int) * many_blocks);
  {
    const stream_scope scope{stream()};
    const device_ints later = filled(4);
    reader.wait();
    CHECK(is_all(later, 4));
  }
  CHECK(is_all(a, 243));
  CHECK(is_all(bystander, 9));
}

TEST_CASE_FIXTURE(clean_runtime, "a blocking stream is captured without touching the default one" *
                                     doctest::test_suite("untracked")) {
  cudaStream_t blocking = raw_stream(cudaStreamDefault);
  device_ints a = filled(1);
  for (cudaStream_t on : {blocking, cudaStreamPerThread}) {
    // This leaves a block that only a fence in the default stream could show to be free.
    trim_pool();
    a = eval(a + a);
    const stream_scope scope(on);
    capture([&] { a = eval(a + a); }).launch();
  }
  CHECK(is_all(a, 16));
  REQUIRE(cudaStreamDestroy(blocking) == cudaSuccess);
}

TEST_CASE_FIXTURE(clean_runtime, "replays on two streams follow each other") {
  device_ints a = filled(1);
  const graph step = capture([&] {
    stall(5);
    a = eval(a + a);
  });
  const stream first;
  const stream second;
  for (const stream& on : {first, second, first, second}) {
    const stream_scope scope(on);
    step.launch();
  }
  const stream_scope scope(second);
  CHECK(is_all(a, 16));
}

TEST_CASE_FIXTURE(clean_runtime, "a graph copies pinned memory afresh at each replay") {
  auto in = empty_pinned<int>({2});
  auto out = empty_pinned<int>({2});
  const graph step = capture([&] {
    auto staged = empty<int, device>({2});
    const stream_scope same(current_stream());
    copy_async(staged, in);
    copy_async(out, staged + staged);
  });
  for (const int value : {3, 5}) {
    in = value;
    step.launch();
    synchronize();
    CHECK(values(out) == list<int>{2 * value, 2 * value});
  }
}

TEST_CASE_FIXTURE(clean_runtime, "a graph throws once an array of its step has gone") {
  const std::function<void(std::optional<device_ints>&)> endings[] = {
      [](auto& a) { a.reset(); }, [](auto& a) { *a = filled(0, 3); }};
  for (const auto& ending : endings) {
    for (const bool is_written : {false, true}) {
      std::optional<device_ints> a = filled(1, 2);
      device_ints b = filled(2, 2);
      const graph step = capture([&] { is_written ? * a = b + b : b = *a + *a; });
      ending(a);
      const device_ints successor = filled(9, 2);
      CHECK_THROWS_WITH_AS(step.launch(),
                           "graph: an array that it borrows has ended, or has taken another shape",
                           value_error);
      CHECK(is_all(successor, 9));
      CHECK(is_all(b, 2));
    }
  }
  device_ints a{1};
  auto pinned = empty_pinned<int>({1});
  const graph download = capture([&] { copy_async(pinned, a); });
  pinned = {};
  CHECK_THROWS_AS(download.launch(), value_error);
}

TEST_CASE_FIXTURE(clean_runtime, "a graph follows moves, and throws while its arrays are swapped") {
  device_ints u{1};
  device_ints next{0};
  const graph even = capture([&] { next = u + u; });
  const std::function<void()> swaps[] = {[&] { swap(u, next); }, [&] { std::swap(u, next); },
                                         [&] { u = std::exchange(next, std::move(u)); }};
  swap(u, next);
  const graph odd = capture([&] { next = u + u; });
  swap(u, next);
  for (const auto& exchange : swaps) {
    even.launch();
    exchange();
    CHECK_THROWS_WITH_AS(even.launch(), doctest::Contains("has been swapped"), value_error);
    CHECK_THROWS_AS((void)capture(exchange), device_error);
    odd.launch();
    exchange();
  }
  CHECK(is_all(u, 64));

  list<device_ints> kept;
  kept.push_back(std::move(next));
  kept.resize(100);
  even.launch();
  CHECK(is_all(kept[0], 128));
  next = filled(0, 1);
  CHECK_THROWS_WITH_AS(even.launch(), doctest::Contains("or replaced"), value_error);
}

TEST_CASE_FIXTURE(clean_runtime, "the hooks of a capture run at their times") {
  std::string log;
  const auto step = [&] {
    detail::recording& active = *detail::current_recording();
    CHECK(active.lasting(sizeof(int)) != empty<int, device>({1}).data());
    active.before_end([&] { log += detail::current_recording() != nullptr ? "end " : "late "; });
    active.before_each_replay([&] { log += "replay "; });
    active.on_exit([&] { log += "exit "; });
  };
  const graph replay = capture(step);
  replay();
  replay();
  CHECK_THROWS_AS((void)capture([&] {
                    step();
                    throw std::logic_error("the user's own");
                  }),
                  std::logic_error);
  CHECK(log == "end exit replay replay exit ");
}

TEST_CASE_FIXTURE(clean_runtime, "what a replay cannot repeat throws, and changes nothing") {
  device_ints a{1, 2};
  device_ints b{3, 4};
  device_ints c{5, 6, 7};
  device_ints none;
  array<int, 1> h{8, 9};
  array<int, 1> g{10};
  list<device_ints> history;
  history.push_back(b);
  const stream other;
  const event point = other.record();
  const graph inner = capture([] {});
  const auto buffers = [&] {
    return list<const void*>{a.data(), b.data(), c.data(), none.data(), h.data(), g.data()};
  };
  const auto before = buffers();
  const auto rotate = [&] {
    swap(a, b);
    std::swap(b, c);
  };
  const auto swallow = [&] {
    try {
      synchronize();
    } catch (const error&) {
      return;
    }
  };
  const std::string swaps = "has swaps that do not cancel out (capture two steps)";
  const std::string frees = "frees or reallocates an array from outside it";
  const std::string moves = "moves from an array outside it";
  const std::string outlives = "makes an array that outlives it";
  const std::pair<std::string, std::function<void()>> cases[] = {
      {"waits for the device (item or to<host>)", [&] { (void)item(a(0)); }},
      {"waits for the device (to<host>)", [&] { (void)to<host>(a); }},
      {"waits for the device (copy_into)", [&] { copy_into(h, a); }},
      {"waits for the device (synchronize)", swallow},
      {"waits for the device (stream::wait)", [&] { other.wait(); }},
      {"waits for the device (event::wait)", [&] { point.wait(); }},
      {"waits for the device (trim_pool)", [] { trim_pool(); }},
      {"asks how far the device is (event::is_done)", [&] { (void)point.is_done(); }},
      {"records an event", [] { (void)current_stream().record(); }},
      {"makes a stream wait for another", [&] { current_stream().wait_for(point); }},
      {"changes the current stream", [&] { const stream_scope scope(other); }},
      {"starts another capture", [] { (void)capture([] {}); }},
      {"launches a graph", [&] { inner.launch(); }},
      {"copies from host memory (to<device>)", [&] { a = to<device>(h); }},
      {"copies host memory that is not pinned (copy_async)", [&] { copy_async(h, a); }},
      {"makes a host array (array)", [&] { a = {0, 0}; }},
      {"makes a host array (empty_pinned)", [] { (void)empty_pinned<int>({1}); }},
      {"computes on host arrays", [&] { h = 0; }},
      {"computes on host arrays", [&] { h += 1; }},
      {"computes on host arrays", [&] { max(g, keepdims, into(h(slice(1)))); }},
      {"computes on host arrays", [&] { fuse(store(h, g)); }},
      {frees, [&] { a = c; }},
      {frees, [&] { a = eval(c + c); }},
      {frees, [&] { a = std::move(b); }},
      {frees, [&] { a = device_ints(); }},
      {frees, [&] { h = std::move(g); }},
      {frees, [&] { const device_ints taken = std::move(a); }},
      {frees,
       [&] {
         device_ints next = a + a;
         swap(a, next);
       }},
      {moves, [&] { none = std::move(a); }},
      {moves, [&] { b = std::move(a) + b; }},
      {moves, [&] { const array<int, dyn, device> taken = std::move(a); }},
      {outlives, [&] { none = a; }},
      {outlives, [&] { none = eval(a + a); }},
      {swaps, [&] { swap(a, b); }},
      {swaps, [&] { std::swap(a, c); }},
      {swaps, [&] { swap(h, g); }},
      {swaps, rotate},
      {swaps, [&] { rotate(), rotate(); }},
  };
  for (const stream& on : {stream(nullptr), stream()}) {
    const stream_scope scope(on);
    for (const auto& [does, misuse] : cases) {
      const std::string message = "capture: the step " + does + ", which a replay cannot repeat";
      const auto step = [&, &wrong = misuse] {
        b += 1;
        wrong();
      };
      CHECK_THROWS_WITH_AS((void)capture(step), message.c_str(), device_error);
      REQUIRE(buffers() == before);
      CHECK(values(a + b) == list<int>{4, 6});
      CHECK(values(c) == list<int>{5, 6, 7});
      CHECK(none.size() == 0);
      CHECK(values(h) == list<int>{8, 9});
    }
    CHECK_NOTHROW((void)capture([&] { rotate(), rotate(), rotate(); }));
    CHECK_THROWS_AS((void)capture([&] { history.push_back(a); }), device_error);
    CHECK(values(history.front()) == list<int>{3, 4});
    CHECK(history.back().size() == 0);
    std::optional<device_ints> doomed = a;
    CHECK_THROWS_AS((void)capture([&] { doomed.reset(); }), device_error);
  }
}

#ifdef __CUDACC__
TEST_CASE_FIXTURE(clean_runtime, "a call that CUDA cannot capture leaves the stream usable") {
  device_ints a = filled(1);
  const stream_scope scope{stream()};
  const auto step = [&] {
    a = eval(a + a);
    static_cast<void>(cudaStreamSynchronize(current_stream().handle()));
  };
  CHECK_THROWS_AS((void)capture(step), device_error);
  CHECK(is_all(a + a, 2));
}

TEST_CASE_FIXTURE(clean_runtime, "100,000 steps take no more memory than the first few" *
                                     doctest::test_suite("huge")) {
  constexpr int steps = 100'000;
  constexpr int warm_up = 5'000;
  const device_ints one = filled(1, 1024);
  device_ints a = filled(0, 1024);
  const stream own;
  const auto step = [&] { a = eval(a + one); };
  const auto grows = [&](const std::function<void()>& advance) {
    const auto run = [&](int count) {
      for (int i = 0; i < count; ++i) advance();
      synchronize();
      return std::pair(pool_statistics(), mallinfo2().uordblks);
    };
    // CUDA's own queues take a little more or less of the heap: under three bytes a step.
    constexpr std::size_t noise = 256 << 10;
    const auto [pool, heap] = run(warm_up);
    const auto [later_pool, later_heap] = run(steps);
    return later_pool.reserved > pool.reserved || later_pool.in_use > pool.in_use ||
           later_heap > heap + noise;
  };
  CHECK_FALSE(grows(step));
  CHECK_FALSE(grows([&] {
    const stream_scope scope(own);
    step();
  }));
  const graph replay = capture(step);
  CHECK_FALSE(grows(std::cref(replay)));
  CHECK(is_all(a, 3 * (warm_up + steps)));
}
#endif

}  // namespace graphs
