// A loop whose one source serves both spaces.
#include <memory>
#include <utility>

#include "support/support.hpp"

namespace replay {

using namespace testing;
using namespace weft;

TEST_CASE("a captured step runs once at each launch, and reads rank-0 arrays afresh") {
  array_of<int, 1> a{1, 2};
  array_of<int, 0> increment(10);
  graph step =
      capture<space>([&, only_moves = std::make_unique<int>()] { a = eval(a + increment); });
  CHECK(values(a) == list<int>{1, 2});
  step.launch();
  copy_into(increment, array<int, 0>(100));
  const graph moved = std::move(step);
  moved();
  auto result = empty<int>({2});
  copy_into(flip(result), a);
  CHECK(values(result) == list<int>{112, 111});
  CHECK_THROWS_WITH_AS(graph().launch(), "launch: the graph is empty, or was moved from",
                       value_error);
}

}  // namespace replay
