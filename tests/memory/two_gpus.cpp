// Device selection and failures, on a stand-in runtime with the host's loop as the kernel.
#include "memory/fake_runtime.hpp"
#include "support/support.hpp"

template <>
struct weft::detail::backend<weft::device> {
  static bool run_flat(const auto&...) { return false; }

  template <bool Fast>
  static void run(iteration& space, auto* out, bool out_is_read, const auto& node,
                  const auto& leaves) {
    fake::state().note_use(out);
    backend<host>::run<Fast>(space, out, out_is_read, node, leaves);
  }
};

namespace {

using namespace testing;
using namespace weft;

using ints = array<int, 1, device>;

ints on_gpu(int gpu, std::initializer_list<int> elements) {
  const device_scope scope(gpu);
  return elements;
}

/// Each test must use memory on its own GPU, free it, and leave GPU 0 current with no failure.
struct clean_runtime {
  clean_runtime() { fake::state() = {}; }
  ~clean_runtime() {
    CHECK(fake::state().misplaced_calls == 0);
    CHECK(fake::state().current == 0);
    CHECK(fake::state().allocations.empty());
    CHECK_FALSE(fake::state().failure_pending);
  }
};

}  // namespace

TEST_CASE_FIXTURE(clean_runtime, "an array on GPU 1 is computed there while GPU 0 is current") {
  ints a = on_gpu(1, {1, 2, 3});
  a = flip(a) * 2 + arange<int>(3);
  CHECK(values(a) == list<int>{6, 5, 4});
  CHECK(item((a + 1)(0)) == 7);
  CHECK(current_device() == 0);
  CHECK(ints(a).device_index() == 1);
  CHECK(eval(a + 1).device_index() == 1);
  CHECK(zeros_like(a).device_index() == 1);
  CHECK(wrap<device>(a.data() + 1, {2}).device_index() == 1);
  CHECK(zeros<int, device>({1}).device_index() == 0);
}

TEST_CASE_FIXTURE(clean_runtime, "operands on two GPUs are an error, and to<device> moves one") {
  ints a = on_gpu(0, {1, 2});
  const ints b = on_gpu(1, {10, 20});
  CHECK_THROWS_WITH_AS((void)(a + b), "add: the operands are on different GPUs, 0 and 1",
                       device_error);
  CHECK_THROWS_AS(a = b, device_error);
  CHECK_THROWS_AS(a = b(slice(1)), device_error);
  CHECK_THROWS_AS(assign(a, b * 2), device_error);
  CHECK(values(a + to<device>(b) + to<device>(b * 10)) == list<int>{111, 222});
  CHECK_THROWS_WITH_AS((void)device_scope{2}, "device_scope: there is no GPU 2 among 2",
                       device_error);
}

TEST_CASE_FIXTURE(clean_runtime, "with no memory left the array keeps its value") {
  ints a = on_gpu(1, {1, 2});
  CHECK_THROWS_WITH_AS(a = arange<int>(1 << 20), "assign: out of memory on GPU 1 for 4194304 bytes",
                       memory_error);
  CHECK(values(a) == list<int>{1, 2});
}

TEST_CASE_FIXTURE(clean_runtime, "no GPU is an error that says so") {
  fake::state().gpus = 0;
  CHECK(device_count() == 0);
  CHECK_THROWS_WITH_AS((void)(zeros<int, device>({1})), "device: no usable GPU (a failure)",
                       device_error);
}
