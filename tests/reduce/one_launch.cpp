// Small reductions on the GPU, whose blocks hand their states over within one launch.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>
#include <thread>
#include <utility>
#include <vector>

#include "support/graph_nodes.hpp"

namespace launches_tests {
namespace {

using namespace testing;
using namespace weft;
using std::int64_t;

array<int64_t, 2> random_matrix(int64_t rows, int64_t columns) {
  std::mt19937 random(static_cast<unsigned>(rows + columns));
  auto a = empty<int64_t>({rows, columns});
  std::generate_n(a.data(), a.size(), [&] { return static_cast<int64_t>(random() % 1999) - 999; });
  return a;
}

template <class Work>
std::size_t launches_of(const Work& work) {
  const shared_graph graph = own_capture(work);
  CHECK(nodes_of(graph, cudaGraphNodeTypeMemset).empty());
  return nodes_of(graph, cudaGraphNodeTypeKernel).size();
}

TEST_CASE("a small sum along any axes is one launch") {
  for (const auto& [rows, columns] :
       {std::pair(256, 256), {1001, 61}, {3, 50'001}, {50'001, 3}, {700, 700}}) {
    CAPTURE(rows);
    const auto given = random_matrix(rows, columns);
    const auto a = to<device>(given);
    for (const list<int>& axes : {list<int>{0}, list<int>{1}, list<int>{0, 1}}) {
      auto out = sum(a, axes);
      CHECK(values(out) == values(sum(given, axes)));
      CHECK(launches_of([&] { sum(a, axes, into(out)); }) == 1);
    }
  }
}

TEST_CASE("fused stores and folds are one launch, which may overwrite what every block reads") {
  // The rows of a slice take the traversal in tiles, and a whole array the other.
  const auto pass = [](const auto& a, auto& b, auto& total, auto& top) {
    fuse(store(b, a + total), store_sum(total, 3 * a + top), store_max(top, a - top));
  };
  for (const auto& [side, margin] : {std::pair(17, 1), {255, 0}, {255, 1}, {500, 1}, {1500, 1}}) {
    INFO(side, " ", margin);
    const auto whole = random_matrix(side, side + margin);
    const auto its_whole = to<device>(whole);
    const auto a = whole(_, slice(side));
    const auto its_a = its_whole(_, slice(side));
    auto b = eval(a);
    auto its_b = to<device>(b);
    array<int64_t, 0> total(5), top(7);
    auto its_total = to<device>(total), its_top = to<device>(top);
    const auto step = [&] { pass(its_a, its_b, its_total, its_top); };
    // The largest has too many blocks, and each of its folds another launch.
    CHECK(launches_of(step) == (side < 1000 ? 1 : 3));
    const graph twice = capture([&] { step(), step(); });
    for (int replay = 0; replay < 2; ++replay) twice.launch();
    for (int i = 0; i < 4; ++i) pass(a, b, total, top);
    CHECK((item(its_total) == item(total) && item(its_top) == item(top)));
    CHECK(values(its_b) == values(b));
  }
}

TEST_CASE("sums on several streams, launched or replayed, never see each other's states") {
  constexpr int64_t count = 40'000, turns = 60;
  const auto work = [](int64_t own, int64_t& result) {
    const stream_scope scope{stream()};
    auto a = full<int64_t, device>({count}, own);
    array<int64_t, 0, device> total;
    const auto step = [&] {
      a += 1;
      total += sum(a);
    };
    const graph replay = capture(step);
    for (int turn = 0; turn < turns; ++turn) turn % 3 == 0 ? step() : replay.launch();
    result = item(total);
  };
  list<int64_t> results(4);
  std::vector<std::thread> threads;
  for (int64_t own = 0; int64_t& result : results)
    threads.emplace_back(work, own++, std::ref(result));
  for (std::thread& each : threads) each.join();
  for (int64_t own = 0; const int64_t result : results) {
    CHECK(result == count * (turns * own++ + turns * (turns + 1) / 2));
  }
}

TEST_CASE("a user's own graph of a sum replays, and a bad index leaves later sums right") {
  auto a = ones<int64_t, device>({40'000});
  array<int64_t, 0, device> total;
  const shared_graph nodes = own_capture([&] { sum(a, into(total)); });
  cudaGraphExec_t executable = nullptr;
  REQUIRE(cudaGraphInstantiate(&executable, nodes.get(), 0) == cudaSuccess);
  for (int64_t value = 1; value < 4; ++value) {
    a = value;
    REQUIRE(cudaGraphLaunch(executable, current_stream().handle()) == cudaSuccess);
    CHECK(item(total) == 40'000 * value);
    CHECK_THROWS_AS((void)item(sum(take(a, a + 40'000, 0))), index_error);
    CHECK(item(sum(a)) == 40'000 * value);
  }
  REQUIRE(cudaGraphExecDestroy(executable) == cudaSuccess);
}

TEST_CASE("a small sum has the same bits launched and replayed, whichever block ends last") {
  const auto a = eval(cast<float>(to<device>(random_matrix(301, 299))) / 7);
  array<float, 0, device> total;
  fuse(store_sum(total, a));
  const float first = item(total);
  auto totals = empty<float, device>({50});
  const auto all = [&] {
    for (int i = 0; i < 50; ++i) fuse(store_sum(totals(slice(i, i + 1)), a));
  };
  all();
  CHECK(values(totals) == list<float>(50, first));
  totals = 0;
  capture(all).launch();
  CHECK(values(totals) == list<float>(50, first));
}

}  // namespace
}  // namespace launches_tests
