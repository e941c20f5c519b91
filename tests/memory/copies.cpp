// Copies between the spaces, and pinned memory, on a GPU or on the stand-in runtime.
#include <algorithm>
#include <random>

#include "memory/either_runtime.hpp"

namespace copies {

using namespace testing;
using namespace weft;

/// A view of shape (4, 5, 6) into `of`, with its axes in any order, direction and step.
view<int, dyn, host> some_view(int* of, std::mt19937& random) {
  const list<std::int64_t> shape{4, 5, 6};
  list<std::int64_t> strides(3);
  std::size_t order[] = {2, 1, 0};
  if (random() % 2 == 0) std::shuffle(order, order + 3, random);
  std::int64_t stride = 1;
  for (const std::size_t axis : order) {
    if (random() % 3 == 0) stride *= 2;
    strides[axis] = random() % 4 == 0 ? -stride : stride;
    if (strides[axis] < 0) of += (shape[axis] - 1) * stride;
    stride *= shape[axis];
  }
  return wrap(of, shape, strides);
}

TEST_CASE_FIXTURE(clean_runtime, "copies take any strides on both sides, and write nothing else") {
  constexpr int room = 8 * 4 * 5 * 6;
  std::mt19937 random(11);
  auto pinned = empty_pinned<int>({room});
  auto model = empty<int>({room});
  auto remote = empty<int, device>({room});
  for (int round = 0; round < 200; ++round) {
    CAPTURE(round);
    const bool uploads = round % 2 == 0;
    const auto copy = [&](const auto& to, const auto& from) {
      if (round % 4 < 2) return copy_into(to, from);
      copy_async(to, from);
      synchronize();
    };
    pinned = arange<int>(room);
    model = arange<int>(room, 2 * room, 1);
    copy_into(remote, model);
    const auto near = some_view(pinned.data(), random);
    const auto modelled = some_view(model.data(), random);
    const auto far = wrap<device>(remote.data() + (modelled.data() - model.data()),
                                  modelled.shape(), modelled.strides());
    auto expected = pinned;
    if (uploads) {
      assign(modelled, near);
      copy(far, near);
    } else {
      assign(wrap(expected.data() + (near.data() - pinned.data()), near.shape(), near.strides()),
             modelled);
      copy(near, far);
    }
    REQUIRE(values(remote) == values(model));
    REQUIRE(values(pinned) == values(expected));
  }
}

TEST_CASE_FIXTURE(clean_runtime, "copies take expressions, broadcasts, rank 0 and no elements") {
  device_ints a{1, 2};
  auto h = empty_pinned<int>({2});
  copy_async(h, a + a);
  synchronize();
  CHECK(values(h) == list<int>{2, 4});
  copy_into(a, h + h);
  auto table = empty<int>({3, 2});
  copy_into(table, broadcast_to(a, {3, 2}));
  CHECK(values(table) == list<int>{4, 8, 4, 8, 4, 8});
  auto one = empty_pinned<int>({});
  copy_into(one, a(1));
  CHECK(item(one) == 8);
  copy_async(a(0), one);
  CHECK(values(a) == list<int>{8, 8});
  auto none = empty_pinned<int>({0});
  copy_async(none, a(slice(0)));
}

TEST_CASE_FIXTURE(clean_runtime, "a bad copy throws before it writes") {
  device_ints a{1, 2};
  auto pageable = zeros<int>({2});
  CHECK_THROWS_WITH_AS(copy_async(a, pageable),
                       "copy_async: the host memory is not pinned; make it with empty_pinned, or "
                       "use copy_into",
                       value_error);
  CHECK_THROWS_AS(copy_async(pageable, a), value_error);
  CHECK_THROWS_WITH_AS(copy_into(pageable, a(slice(1))),
                       "copy_into: the source has shape (1,) and the destination (2,)",
                       shape_error);
  CHECK_THROWS_AS(copy_into(wrap(pageable.data(), {2}, {0}), a), shape_error);
  CHECK_THROWS_AS((void)empty_pinned<double>({std::int64_t{1} << 50}), memory_error);
  CHECK(values(a) == list<int>{1, 2});
  CHECK(values(pageable) == list<int>{0, 0});
}

TEST_CASE_FIXTURE(clean_runtime, "pinned memory is not freed under a copy") {
  device_ints a = filled(0);
  event copied;
  {
    auto h = empty_pinned<int>({many_blocks});
    h = 3;
    const stream_scope scope{stream()};
    stall();
    copy_async(a, h);
    copied = current_stream().record();
    const stream_scope other{stream()};
    h = {};
  }
  CHECK(copied.is_done());
  CHECK(is_all(a, 3));
}

}  // namespace copies
