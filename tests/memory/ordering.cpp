// The order of work on one array across streams and threads, on a GPU or on the stand-in runtime.
#include <functional>
#include <future>
#include <optional>
#include <random>
#include <thread>

#include "memory/either_runtime.hpp"

namespace ordering {

using namespace testing;
using namespace weft;

constexpr auto bad_seven = "take: index 7 is out of range for extent 5";

void on(const stream& where, const std::function<void()>& work) {
  const stream_scope scope(where);
  work();
}

/// Runs `work` in another thread, which lives on until this is destroyed.
class parked_thread {
 public:
  explicit parked_thread(const std::function<void()>& work, const std::function<void()>& last = {})
      : thread_([this, work, last] {
          work();
          worked_.set_value();
          released_.get_future().wait();
          if (last) last();
        }) {
    done_.wait();
  }
  parked_thread(const parked_thread&) = delete;
  parked_thread& operator=(const parked_thread&) = delete;
  ~parked_thread() {
    released_.set_value();
    thread_.join();
  }

 private:
  std::promise<void> worked_;
  std::future<void> done_ = worked_.get_future();
  std::promise<void> released_;
  std::thread thread_;
};

TEST_CASE_FIXTURE(clean_runtime,
                  "reads and writes keep their order across scopes, in turn or nested") {
  const stream first;
  const stream second;
  device_ints a = filled(0);
  device_ints b = filled(0);
  const graph doubling = capture([&] { b = a + a; });
  const struct {
    std::function<void()> earlier, later;
    int a, b;
  } cases[] = {
      {[&] { a += 1; }, [&] { b = a + a; }, 4, 8},
      {[&] { b = a + a; }, [&] { a += 1; }, 4, 6},
      {[&] { a = 5; }, [&] { a = 6; }, 6, 0},
      {[&] { a(_) = 7; }, [&] { b = a; }, 7, 7},
      {[&] { a = filled(2); }, [&] { b(_) = flip(a); }, 2, 2},
      {[&] { a += 1; }, [&] { doubling.launch(); }, 4, 8},
      {[&] { doubling.launch(); }, [&] { a += 1; }, 4, 6},
      {[&] { doubling.launch(); }, [&] { b += 1; }, 3, 7},
      {[&] { cudaMemsetAsync(a.data(), 0, sizeof(int) * many_blocks, first.handle()); },
       [&] { b = a + 1; }, 0, 1},
  };
  for (const bool is_nested : {false, true}) {
    for (const auto& each : cases) {
      CAPTURE(&each - cases);
      a = 3;
      b = 0;
      const auto later = [&] {
        on(second, each.later);
        second.wait();
      };
      on(first, [&] {
        stall(10);
        each.earlier();
        if (is_nested) later();
      });
      if (!is_nested) later();
      CHECK(is_all(a, each.a));
      CHECK(is_all(b, each.b));
    }
  }
}

TEST_CASE_FIXTURE(clean_runtime, "an array from another thread's scope is ready in this one's") {
  const stream here;
  const stream_scope scope(here);
  device_ints made;
  const auto make = [&] {
    stall();
    made = filled(4);
  };
  std::thread([&] { on(stream(), make); }).join();
  CHECK(is_all(made, 4));

  made = {};
  std::optional<stream_scope> open;
  const parked_thread worker(
      [&] {
        open.emplace(stream());
        make();
      },
      [&] { open.reset(); });
  CHECK(is_all(made, 4));
}

TEST_CASE_FIXTURE(clean_runtime,
                  "work on any streams, at any pace, gives the values of one stream") {
  constexpr std::size_t count = 5;
  constexpr int modulus = 1009;
  std::mt19937 random(3);
  const stream streams[] = {{}, {}, {}};
  list<device_ints> arrays;
  list<int> model;
  for (std::size_t i = 0; i < count; ++i) arrays.push_back(filled(model.emplace_back(int(i)), 64));
  std::optional<stream_scope> scopes[2];
  for (int round = 0; round < 1500; ++round) {
    scopes[1].reset();
    if (random() % 4 == 0) scopes[0].emplace(streams[random() % 3]);
    if (random() % 2 == 0) scopes[1].emplace(streams[random() % 3]);
    const std::size_t to = random() % count, from = random() % count;
    switch (random() % 12) {
      case 0: REQUIRE(is_all(arrays[to], model[to])); continue;
      case 1: (void)current_stream().record(); continue;
      case 2: stall(1); continue;
      case 3: streams[random() % 3].wait(); continue;
      case 4: arrays[to] = eval((arrays[to] + arrays[from] + round) % modulus); break;
      default: arrays[to] = (arrays[to] + arrays[from] + round) % modulus;
    }
    model[to] = (model[to] + model[from] + round) % modulus;
  }
  scopes[1].reset();
  scopes[0].reset();
  for (std::size_t i = 0; i < count; ++i) CHECK(is_all(arrays[i], model[i]));
}

TEST_CASE_FIXTURE(clean_runtime, "the host and the streams wait for copies of pinned memory") {
  const stream first;
  const stream second;
  auto h = empty_pinned<int>({100});
  const device_ints ones = filled(1, 100);
  device_ints back = filled(0, 100);
  const graph download = capture([&] { copy_async(h, ones); });
  const std::function<void()> downloads[] = {[&] { copy_async(h, ones); }, std::cref(download)};
  for (const auto& each : downloads) {
    for (const bool by_host : {true, false}) {
      h = 0;
      back = 0;
      on(first, [&] { stall(10), each(); });
      if (by_host) {
        CHECK(values(h + 1) == list<int>(100, 2));
      } else {
        on(second, [&] { copy_async(back, h), synchronize(); });
        CHECK(is_all(back, 1));
      }
    }
  }
  h = 5;
  on(first, [&] { stall(10), copy_async(back, h); });
  h = 6;
  CHECK(is_all(back, 5));
}

TEST_CASE_FIXTURE(clean_runtime, "an upload has read its source when it returns") {
  for (const int count : {3, 1 << 20}) {
    auto h = full<int>({count}, 8);
    stall(10);
    const device_ints a = to<device>(h);
    h = 0;
    CHECK(is_all(a, 8));
  }
}

TEST_CASE_FIXTURE(clean_runtime,
                  "an index error goes to its own thread, and to users of the result") {
  const device_ints shared = filled(1, 4);
  device_ints result;
  const auto fail = [&] {
    result = filled(0, 4);
    bad_take(7);
  };
  bool was_told = false;
  const auto ask = [&] {
    try {
      synchronize();
    } catch (const index_error&) {
      was_told = true;
    }
  };
  {
    const parked_thread worker(fail, ask);
    CHECK_NOTHROW(synchronize());
    CHECK(is_all(shared, 1));
  }
  CHECK(was_told);

  fail();
  std::thread([&] { CHECK(is_all(shared, 1)); }).join();
  CHECK_THROWS_WITH_AS(synchronize(), bad_seven, index_error);
  {
    const parked_thread worker(fail);
    CHECK_THROWS_WITH_AS((void)to<host>(result), bad_seven, index_error);
  }
  std::thread(fail).join();
  CHECK_THROWS_WITH_AS(synchronize(), bad_seven, index_error);

  on(stream(), fail);
  on(stream(), [&] { CHECK_THROWS_WITH_AS((void)to<host>(result), bad_seven, index_error); });
}

// This needs work to overlap, and the sanitizer runs one kernel at a time.
TEST_CASE_FIXTURE(clean_runtime, "streams that only read an array, or are past it, do not wait" *
                                     doctest::test_suite("huge")) {
  const stream slow;
  const stream fast;
  const device_ints shared = filled(1, 100);
  device_ints a = filled(0, 100);
  device_ints b = a + shared;
  device_ints early = a;
  auto frames = empty_pinned<int>({2, 100});
  // CUDA waits when it first loads a kernel.
  stall(1);
  on(slow, [&] {
    early = a + shared;
    copy_async(frames(0), early);
  });
  const stream_scope outer(slow);
  stall(300);
  a = a + shared;
  copy_async(frames(1), a);
  const event done = slow.record();
  const stream_scope inner(fast);
  b = early + shared;
  CHECK(is_all(b, 2));
  CHECK(values(frames(0)) == list<int>(100, 1));
  CHECK_FALSE(done.is_done());
  CHECK(is_all(a, 1));
  CHECK(done.is_done());
}

}  // namespace ordering
