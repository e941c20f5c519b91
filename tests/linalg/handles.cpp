// cuBLAS under weft: captures, streams, threads, launches, and sizes beyond 32 bits.
#include <algorithm>
#include <cstdint>
#include <set>
#include <thread>
#include <vector>

#include <weft/linalg/matmul.hpp>

#include "support/graph_nodes.hpp"
#include "support/numpy.hpp"
#include "support/support.hpp"

namespace handles_tests {
namespace {

using namespace testing;
using namespace weft;
using std::int64_t;

/// A product of constant matrices. Its sum is so long that cuBLAS splits it in the workspace.
struct long_product {
  static constexpr int64_t side = 32, depth = 1 << 14;

  explicit long_product(double element) : value(element) {}

  void run() { matmul(a, transpose(a), into(out), 1, 1); }
  bool has_run(int times) const {
    return values(out) == list<double>(side * side, times * double{depth} * value * value);
  }

  double value;
  array_of<double, 2> a = full<double, device>({side, depth}, value);
  array_of<double, 2> out = zeros<double, device>({side, side});
};

cublasHandle_t current_handle() { return detail::gpu::libraries("test").blas(); }

// Run alone, as CTest does, this is the program's first use of cuBLAS.
TEST_CASE("a product is captured without running, and its graph outlives the stream") {
  long_product product(2);
  graph step;
  {
    const stream_scope scope{stream()};
    step = capture([&] { product.run(); });
  }
  CHECK(product.has_run(0));
  step();
  product.run();
  step();
  CHECK(product.has_run(3));
}

TEST_CASE("a user's own capture records a product") {
  long_product product(3);
  const shared_graph recorded = own_capture([&] { product.run(); });
  CHECK(product.has_run(0));
  cudaGraphExec_t executable = nullptr;
  REQUIRE(cudaGraphInstantiate(&executable, recorded.get(), 0) == cudaSuccess);
  for (int i = 0; i < 2; ++i) REQUIRE(cudaGraphLaunch(executable, nullptr) == cudaSuccess);
  CHECK(product.has_run(2));
  REQUIRE(cudaGraphExecDestroy(executable) == cudaSuccess);
}

TEST_CASE("graphs from one stream run beside it and each other") {
  constexpr int rounds = 30;
  long_product first(1), second(2), third(3);
  const stream streams[3];
  graph steps[2];
  {
    const stream_scope scope(streams[2]);
    steps[0] = capture([&] { first.run(); });
    steps[1] = capture([&] { second.run(); });
  }
  for (int turn = 0; turn < 3 * rounds; ++turn) {
    const stream_scope scope(streams[turn % 3]);
    turn % 3 < 2 ? steps[turn % 3]() : third.run();
  }
  CHECK(first.has_run(rounds));
  CHECK(second.has_run(rounds));
  CHECK(third.has_run(rounds));
}

TEST_CASE("threads multiply on one stream, and on their own") {
  constexpr int rounds = 20;
  const stream shared;
  std::vector<long_product> products;
  for (const double element : {1, 2, 3, 4}) products.emplace_back(element);
  std::vector<std::thread> threads;
  threads.reserve(products.size());
  for (long_product& product : products) {
    threads.emplace_back([&] {
      const stream_scope scope(product.value < 4 ? shared : stream());
      for (int round = 0; round < rounds; ++round) product.run();
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const long_product& product : products) CHECK(product.has_run(rounds));
}

TEST_CASE("a stream keeps its handle, and leaves it to a later stream") {
  const cublasHandle_t of_default = current_handle();
  CHECK(current_handle() == of_default);
  constexpr std::size_t streams = 40;
  std::set<cublasHandle_t> seen;
  long_product product(1);
  for (std::size_t i = 0; i < streams; ++i) {
    const stream own;
    const stream_scope scope(own);
    product.run();
    seen.insert(current_handle());
    cudaStream_t bound = nullptr;
    REQUIRE(cublasGetStream(current_handle(), &bound) == CUBLAS_STATUS_SUCCESS);
    CHECK(bound == own.handle());
    own.wait();
  }
  CHECK(product.has_run(streams));
  CHECK(!seen.contains(of_default));
  CHECK(seen.size() < streams / 4);
}

TEST_CASE("a batch takes a launch or two, however its axes lie") {
  const auto launches = [](const auto& a, const auto& b) {
    return nodes_of(own_capture([&] { static_cast<void>(matmul(a, b)); }), cudaGraphNodeTypeKernel)
        .size();
  };
  const auto stack = seeded<double>({6, 7, 40, 40}, 1);
  CHECK(launches(stack, stack) == 1);
  CHECK(launches(stack, stack(0, 0, _)) == 1);
  CHECK(launches(stack(slice(1)), stack(_, slice(1))) == 1);
  CHECK(launches(stack, stack(slice(1))) == 2);
  CHECK(launches(flip(stack, 0), stack) == 2);
}

TEST_CASE("float products keep all their bits") {
  // TF32 would round the last term away.
  const auto a = full<float, device>({512, 512}, 1 + 0x1p-12);
  CHECK(item(matmul(a, full<float, device>({512, 512}, 1))(0, 0)) == 512 + 0x1p-3F);
}

TEST_CASE("sizes and batches pass cuBLAS's 16-bit and 32-bit limits" *
          doctest::test_suite("huge")) {
  const auto is_all = [](const auto& e, float value) {
    return item(min(e)) == value && item(max(e)) == value;
  };
  const auto twos = [](const list<int64_t>& shape) { return full<float, device>(shape, 2); };
  CHECK(is_all(matmul(twos({70'000, 2, 80}), twos({70'000, 80, 2})), 320));
  CHECK(is_all(matmul(flip(twos({1'100'000, 2, 80}), 0), twos({80, 2})), 320));

  constexpr int64_t length = (int64_t{1} << 31) + 80;
  {
    auto line = zeros<float, device>(list<int64_t>{length});
    line(slice(-1, _)) = 3;
    line(slice(80, 81)) = 1;
    CHECK(item(matmul(line, line)) == 10);
    const auto far_rows = wrap<device>(line.data(), {2, 80}, {length - 80, 1});
    CHECK(values(matmul(far_rows, twos({80, 2}))) == list<float>{0, 0, 6, 6});
  }
  CHECK(is_all(matmul(twos({length / 40 + 1, 1}), twos({1, 40})), 4));
  trim_pool();
}

TEST_CASE("products go on after the GPU is reset" * doctest::test_suite("untracked")) {
  const auto multiplies = [] {
    long_product product(2);
    product.run();
    return product.has_run(1);
  };
  CHECK(multiplies());
  trim_pool();
  REQUIRE(cudaDeviceReset() == cudaSuccess);
  CHECK(multiplies());
}

}  // namespace
}  // namespace handles_tests
