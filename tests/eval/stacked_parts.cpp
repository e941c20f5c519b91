// Long parts of a `stack` that read the same arrays, which are visited a band of each at a time.
#include <cstddef>
#include <cstdint>

#include "support/support.hpp"

namespace stacked_part_tests {

using namespace testing;
using std::int64_t;

TEST_CASE("a stack of long parts is whole, in rows that follow each other or do not") {
  constexpr int64_t large = on_device ? 1 << 20 : 1 << 16;
  const int64_t shapes[][3] = {{1, 2 * large, 0},
                               {1, large + 77, 0},
                               {large / 100 + 3, 301, 2},
                               {3, large + 1, 1},
                               {large, 3, 1}};
  for (const auto& [rows, columns, gap] : shapes) {
    const int64_t width = columns + gap;
    const array_of<int, 2> whole = reshape(weft::arange<int>(rows * width), {rows, width});
    const auto x = whole(weft::_, weft::slice(columns));
    auto out = weft::full<int, space>({2, rows, columns}, 1);
    out += stack(x + x, x % 7 - x);
    const list<int> found = values(out);
    int64_t wrong = 0;
    for (int64_t i = 0; i < out.size(); ++i) {
      const int64_t row = i / columns, value = row % rows * width + i % columns;
      wrong += int{found[static_cast<std::size_t>(i)] !=
                   1 + (row < rows ? 2 * value : value % 7 - value)};
    }
    CHECK(wrong == 0);
  }
}

}  // namespace stacked_part_tests
