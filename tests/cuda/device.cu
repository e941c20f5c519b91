// What only the device does: single launches, huge arrays, running out, and users' own kernels.
#include <cstdint>
#include <cstring>
#include <thread>
#include <vector>

#include "support/support.hpp"

// After weft, which must leave Eigen usable in device code.
#pragma nv_diag_suppress 20012
#include <Eigen/Core>

namespace device_tests {
namespace {

using namespace testing;
using namespace weft;

/// The nodes of the graph that `work` records.
template <class Work>
list<int> captured_nodes(const Work& work) {
  cudaStream_t stream = nullptr;
  REQUIRE(cudaStreamCreate(&stream) == cudaSuccess);
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  {
    const stream_scope scope(stream);
    work();
  }
  cudaGraph_t graph = nullptr;
  REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  std::size_t count = 0;
  REQUIRE(cudaGraphGetNodes(graph, nullptr, &count) == cudaSuccess);
  std::vector<cudaGraphNode_t> nodes(count);
  REQUIRE(cudaGraphGetNodes(graph, nodes.data(), &count) == cudaSuccess);
  list<int> kinds;
  for (cudaGraphNode_t node : nodes) {
    cudaGraphNodeType kind{};
    REQUIRE(cudaGraphNodeGetType(node, &kind) == cudaSuccess);
    kinds.push_back(kind);
  }
  REQUIRE(cudaGraphDestroy(graph) == cudaSuccess);
  REQUIRE(cudaStreamDestroy(stream) == cudaSuccess);
  return kinds;
}

__global__ void twist(view<std::complex<float>, 2, device> z,
                      view<const float, dyn, device> scale) {
  const int j = static_cast<int>(threadIdx.x);
  if (j >= z.shape(-1)) return;
  const Eigen::Vector2f parts(z.element(blockIdx.x, j).real(), z.element(blockIdx.x, j).imag());
  z.element(blockIdx.x, j) = cuda::std::complex<float>(parts.sum(), scale.element(j));
}

void check_lambdas() {
  const array_of<float, 1> a{1, 2};
#ifdef __NVCC__  // clang-tidy cannot follow how nvcc shows these lambdas to host code
  const float offset = 0.5F;
  CHECK(values(map([=] __device__(float x) { return x * x + offset; }, a)) ==
        list<float>{1.5, 4.5});
  CHECK(values(map([] __device__(float x) -> int { return x > 1; }, a)) == list<int>{0, 1});
#endif
  CHECK(values(map([] __host__ __device__(float x, int k) { return x > k; }, a, 1)) ==
        list<bool>{false, true});
  // A host lambda on host arrays needs no annotation in a .cu file.
  CHECK(values(map([](std::complex<float> z) { return z * z; },
                   array<std::complex<float>, 1>{{0, 1}})) == list<std::complex<float>>{-1});
}

void check_point_lambdas() {
  const array_of<float, 2> a{{1, 2, 4}, {8, 16, 32}};
  const auto slope = [] WEFT_HD(window_view<float, 1, 1> w) { return w(0, 1) - w(-1, 0); };
  const list<float> slopes{2, 4, 1, 15, 30, 4};
  CHECK(values(map(slope, window<1>(a, boundary::constant(0), boundary::wrap))) == slopes);
  CHECK(values(map(slope, window<1>(to<host>(a), boundary::constant(0), boundary::wrap))) ==
        slopes);
#ifdef __NVCC__
  auto sums = zeros<float, device>({2, 3});
  auto rises = zeros<bool, device>({2, 3});
  const auto compare = [] __device__(window_view<float, 0, 1> w, int k) -> outputs<float, bool> {
    return {w(0, -1) + w(0, 1) + static_cast<float>(k), w(0, 1) > w(0, 0)};
  };
  map(compare, window<0, 1>(a, boundary::edge), 100, into(sums, rises));
  CHECK(values(sums) == list<float>{103, 105, 106, 124, 140, 148});
  CHECK(values(rises) == list<bool>{true, true, false, true, true, false});
#endif
}

// It is destroyed after main, when the runtime may be gone.
array_of<int> global;

}  // namespace

TEST_CASE("an assignment is one kernel, with no copy or allocation") {
  const list<int> one_kernel{cudaGraphNodeTypeKernel};
  const auto a = ones<float, device>({8, 8});
  const auto row = ones<int, device>({64});
  auto out = zeros<double, device>({64, 64});
  auto deep = zeros<float, device>(list<int>(12, 2));
  const auto source = deep;
  CHECK(captured_nodes([&] {
          out = where((row + 1) % 3 == 0, exp(kron(a, a)), outer(row, row));
        }) == one_kernel);
  CHECK(captured_nodes([&] { out(slice(1, _)) = kron(a, a)(slice(_, -1)); }) == one_kernel);
  CHECK(captured_nodes([&] { out(_, -1) = out(_, -2); }) == one_kernel);
  CHECK(captured_nodes([&] { deep = transpose(source); }) == one_kernel);
  CHECK(captured_nodes([&] { deep = roll(source, 1, 3); }) == one_kernel);
  CHECK(captured_nodes([&] { deep = flip(deep); }).size() > 2);
}

TEST_CASE("arrays of more than 2^32 elements are computed whole" * doctest::test_suite("huge")) {
  constexpr std::int64_t rows = 65'539;
  constexpr std::int64_t columns = 65'543;
  const auto expected = [](std::int64_t i, std::int64_t j) {
    return static_cast<std::int8_t>((i * columns + j) % 251);
  };
  array_of<std::int8_t, 2> a =
      cast<std::int8_t>(reshape(arange(rows * columns), {rows, columns}) % 251);
  const array_of<std::int8_t, 2> turned = transpose(a);
  a += 1;
  // Sparse slices are one launch whose offsets need 64 bits.
  const auto some = slice(_, _, -1021);
  const auto picked = to<host>(a(some, some));
  const auto picked_turned = to<host>(transpose(turned)(some, some));
  for (std::int64_t i = 0; i < picked.shape(0); ++i) {
    for (std::int64_t j = 0; j < picked.shape(1); ++j) {
      const std::int8_t value = expected(rows - 1 - 1021 * i, columns - 1 - 1021 * j);
      REQUIRE(picked_turned(i, j) == value);
      REQUIRE(picked(i, j) == static_cast<std::int8_t>(value + 1));
    }
  }
  // Every element, through a mask that is copied whole.
  const auto agrees = to<host>(a == transpose(turned) + 1);
  CHECK(std::memchr(agrees.data(), 0, static_cast<std::size_t>(agrees.size())) == nullptr);
}

TEST_CASE("running out of device memory is an error that the program survives") {
  CHECK_THROWS_AS((void)(empty<double, device>({std::int64_t{1} << 40})), memory_error);
  CHECK(values(ones<int, device>({2}) + 1) == list<int>{2, 2});
}

TEST_CASE("the pool keeps its memory across a synchronisation") {
  const int* first = zeros<int, device>({1 << 24}).data();
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  CHECK(first != nullptr);
  CHECK(pool_statistics().reserved >= sizeof(int) << 24);
}

TEST_CASE("kernels of a graph that start early still see all that the earlier ones wrote") {
  constexpr int pairs = 8;
  constexpr int replays = 4;
  for (const std::int64_t size : {1'000, 70'000, 500'000}) {
    array_of<std::int64_t, 1> a = arange(size);
    auto b = zeros_like(a);
    array_of<std::int64_t, 0> least(-1);
    const graph step = capture([&] {
      for (int pair = 0; pair < pairs; ++pair) {
        b = flip(a) + 1;
        min(b, into(least));
        a = flip(b) + least % 7 + 2;
      }
    });
    for (int replay = 0; replay < replays; ++replay) step.launch();
    std::int64_t first = 0;
    for (int pair = 0; pair < pairs * replays; ++pair) first += 1 + (first + 1) % 7 + 2;
    CHECK(values(a) == values(arange(size) + first));
  }
}

TEST_CASE("a view is passed by value into a user's kernel") {
  array_of<std::complex<float>, 2> z{{{1, 2}, {3, 4}}, {{5, 6}, {7, 8}}};
  const array_of<float> scale{10, 20};
  twist<<<2, 32>>>(transpose(z), scale);
  CHECK(values(z) == list<std::complex<float>>{{3, 10}, {7, 10}, {11, 20}, {15, 20}});
}

TEST_CASE("map takes device lambdas") { check_lambdas(); }

TEST_CASE("lambdas take windows and give several results") { check_point_lambdas(); }

TEST_CASE("cuda::std::complex is accepted wherever std::complex is") {
  using cuda_complex = cuda::std::complex<float>;
  static_assert(std::same_as<type_promote_t<cuda_complex, double>, std::complex<double>>);
  static_assert(std::same_as<to_cuda_t<const std::complex<float>>, const cuda_complex>);
  const array_of<cuda_complex, 1> z{cuda_complex(1, 2)};
  CHECK(item(z * cuda_complex(0, 1)) == std::complex<float>(-2, 1));
  CHECK(item(to<host>(z) + 1) == std::complex<float>(2, 2));
}

TEST_CASE("wrap refuses what the GPU cannot read") {
  int on_host[2] = {};
  CHECK_THROWS_AS((void)wrap<device>(on_host, {2}), value_error);
  auto floats = zeros<float, device>({4});
  CHECK_THROWS_AS(
      (void)wrap<device>(reinterpret_cast<std::complex<float>*>(floats.data() + 1), {1}),
      value_error);
}

TEST_CASE("kernels launch from a new thread, and after the GPU is reset" *
          doctest::test_suite("untracked")) {
  // Ends the streams of earlier tests. The first reset then finds only spare blocks in the pool.
  trim_pool();
  const auto doubled = [] { return values(array_of<int, 1>{1, 2} * 2); };
  array_of<int, 1> a{1, 2};
  std::thread([&] { a = a * 2; }).join();
  CHECK(values(a) == doubled());
  a = array_of<int, 1>();
  REQUIRE(cudaDeviceReset() == cudaSuccess);
  CHECK(doubled() == list<int>{2, 4});
  {
    const stream_scope scope{stream()};
    CHECK(doubled() == list<int>{2, 4});
  }
  trim_pool();
  REQUIRE(cudaDeviceReset() == cudaSuccess);
  CHECK(doubled() == list<int>{2, 4});
}

TEST_CASE("a global array lets the program exit cleanly") {
  global = arange<int>(3);
  CHECK(global.device_index() == current_device());
  CHECK_THROWS_AS((void)device_scope{device_count()}, device_error);
}

}  // namespace device_tests
