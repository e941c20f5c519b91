// cuda::std::mdspan and std::mdspan share their elements with views.
#include <complex>

#include <weft/interop/cuda_mdspan.hpp>
#include <weft/interop/mdspan.hpp>

#include "support/scrambler.hpp"

namespace mdspans {

using namespace testing;
using namespace weft;

/// The standard's precondition of `layout_stride`, tried on every order of the axes.
inline bool is_nested(const view<std::int64_t, 3, space>& v) {
  std::vector<int> axes;
  for (int axis = 0; axis < 3; ++axis) {
    if (v.shape(axis) > 1) axes.push_back(axis);
  }
  const auto collide = [&](int a, int b) { return v.strides()[b] < v.strides()[a] * v.shape(a); };
  if (std::ranges::any_of(axes, [&](int axis) { return v.strides()[axis] < 1; })) return false;
  do {
    if (std::ranges::adjacent_find(axes, collide) == axes.end()) return true;
  } while (std::ranges::next_permutation(axes).found);
  return false;
}

/// `convert` makes a library's mdspan.
void check_strided_views(const auto& convert) {
  int taken = 0;
  int refused = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    scrambler random(seed);
    model m = positions({5, 6, 7});
    auto a = from_values(m.elements, m.shape);
    view<std::int64_t, dyn, space> whole = a;
    random.carve(whole, m, {random.between(1, 4), random.between(1, 4), random.between(1, 4)});
    const std::vector order = random.order(3);
    m = permuted(m, order);
    const view<std::int64_t, 3, space> v = transpose(whole, order);
    if (!is_nested(v)) {
      CHECK_THROWS_AS((void)convert(v), shape_error);
      ++refused;
      continue;
    }
    ++taken;
    const auto span = convert(v);
    const model offsets = tabulate(m.shape, [&](const indices& i) {
      return span.data_handle() + span.mapping()(i[0], i[1], i[2]) - a.data();
    });
    CHECK(offsets.elements == m.elements);
    CHECK(values(wrap<space>(span)) == m.elements);
  }
  CHECK(std::min(taken, refused) > 30);
}

void check_edges(const auto& convert) {
  array_of<float, 2> a{{1, 2, 3}, {4, 5, 6}};
  static_assert(decltype(convert(a))::is_always_exhaustive());
  static_assert(std::is_const_v<typename decltype(convert(std::as_const(a)))::element_type>);
  CHECK(convert(a).data_handle() == a.data());
  CHECK(wrap<space>(convert(a)).shape() == indices{2, 3});
  CHECK(values(wrap<space>(convert(a(1, newaxis, _)))) == list<float>{4, 5, 6});
  CHECK(wrap<space>(convert(a(slice(0, 0), slice(_, _, -1)))).shape() == indices{0, 3});
  CHECK_THROWS_WITH((void)convert(flip(a, 1)),
                    doctest::Contains("an mdspan cannot hold shape (2, 3) with strides (3, -1), "
                                      "where axis 1 needs a stride of at least 1"));
  CHECK_THROWS_AS((void)convert(broadcast_to(a, {2, 2, 3})), shape_error);

  array_of<float, 0> one(7);
  CHECK(item(wrap<space>(convert(one))) == 7);
  CHECK(item(wrap<space>(convert(view(one)))) == 7);
}

#if WEFT_HAS_CUDA
inline constexpr auto to_cuda = [](auto&& e) { return as_cuda_mdspan(e); };

TEST_CASE("a cuda::std::mdspan holds exactly the nested strides") { check_strided_views(to_cuda); }

TEST_CASE("a cuda::std::mdspan of an array, of nothing and of rank 0") { check_edges(to_cuda); }

TEST_CASE("a column-major cuda::std::mdspan with static extents is viewed where it lies") {
  auto a = from_values(list<int>{0, 1, 2, 3, 4, 5});
  const cuda::std::mdspan<int, cuda::std::extents<unsigned, 2, 3>, cuda::std::layout_left> span(
      a.data());
  CHECK(values(wrap<space>(span)) == list<int>{0, 2, 4, 1, 3, 5});
}
#endif

#ifdef __CUDACC__
template <class Span>
__global__ void write_indices(Span span) {
  span(threadIdx.x, threadIdx.y) = {1.0F * threadIdx.x, 1.0F * threadIdx.y};
}

TEST_CASE("a kernel writes complex elements through an mdspan") {
  using complex = std::complex<float>;
  auto a = zeros<complex, device>({2, 2});
  write_indices<<<1, dim3(2, 2)>>>(as_cuda_mdspan(transpose(a)));
  CHECK(values(a) == list<complex>{{0, 0}, {1, 0}, {0, 1}, {1, 1}});
}
#elif defined(__cpp_lib_mdspan)
inline constexpr auto to_std = [](auto&& e) { return as_mdspan(e); };

TEST_CASE("a std::mdspan holds exactly the nested strides") { check_strided_views(to_std); }

TEST_CASE("a std::mdspan of an array, of nothing and of rank 0") { check_edges(to_std); }

TEST_CASE("a column-major std::mdspan is written where it lies") {
  list<int> memory(6);
  const std::mdspan<int, std::extents<int, 2, 3>, std::layout_left> span(memory.data());
  wrap(span) = array<int, 2>{{0, 2, 4}, {1, 3, 5}};
  CHECK(memory == list<int>{0, 1, 2, 3, 4, 5});
}
#endif

}  // namespace mdspans
