// DLPack's structs, field by field: what weft writes, what it accepts, and who owns what.
#include <chrono>
#include <complex>
#include <optional>
#include <thread>

#include <weft/interop/dlpack.hpp>

#include "support/scrambler.hpp"

namespace dlpack {

using namespace testing;
using namespace weft;

/// Another library's 2 x 3 tensor of 0 to 5, which counts the calls of its deleter.
template <class Managed = DLManagedTensor>
struct producer {
  array_of<std::int64_t> memory = from_values(positions({6}).elements);
  indices shape{2, 3};
  Managed managed{};
  DLTensor& tensor = managed.dl_tensor;
  int deletions = 0;

  producer() {
    tensor.data = memory.data();
    tensor.device = {on_device ? kDLCUDA : kDLCPU, 0};
    tensor.ndim = 2;
    tensor.dtype = {kDLInt, 64, 1};
    tensor.shape = shape.data();
    managed.manager_ctx = this;
    managed.deleter = [](Managed* self) { ++static_cast<producer*>(self->manager_ctx)->deletions; };
  }

  template <class T = std::int64_t, int Rank = dyn>
  auto imported() {
    return from_dlpack<T, Rank, space>(&managed);
  }
};

TEST_CASE("an export describes any view, and an import gives it back") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    scrambler random(seed);
    model m = positions(random.shape(random.between(1, 5), 200));
    auto a = from_values(m.elements, m.shape);
    view<std::int64_t, dyn, space> v = a;
    random.scramble(v, m);

    DLManagedTensor* const managed = to_dlpack(v);
    const DLTensor& t = managed->dl_tensor;
    CHECK(t.device.device_type == (on_device ? kDLCUDA : kDLCPU));
    CHECK(t.byte_offset == 0);
    REQUIRE(indices(t.shape, t.shape + t.ndim) == m.shape);
    const model offsets = tabulate(m.shape, [&](const indices& i) {
      return std::inner_product(i.begin(), i.end(), t.strides,
                                static_cast<std::int64_t*>(t.data) - a.data());
    });
    CHECK(offsets.elements == m.elements);
    const auto back = from_dlpack<std::int64_t, dyn, space>(managed);
    CHECK(values(back.view()) == m.elements);
  }
}

TEST_CASE("an export owns a moved array, and borrows a named one") {
  array_of<std::int64_t, 1> a{1, 2, 3};
  const std::int64_t* const data = a.data();
  CHECK(values(a) == [&] {
    const auto borrowed = from_dlpack<std::int64_t, 1, space>(to_dlpack(a));
    return values(borrowed.view());
  }());
  CHECK(a.data() == data);

  const auto owned = from_dlpack<std::int64_t, 1, space>(to_dlpack(std::move(a)));
  a = {7, 8, 9};
  CHECK(owned.view().data() == data);
  CHECK(values(owned.view()) == indices{1, 2, 3});
}

TEST_CASE("an import calls the deleter once, when its last owner ends") {
  producer<> first;
  producer<> second;
  {
    auto tensor = first.imported();
    auto moved = std::move(tensor);
    // NOLINTNEXTLINE(bugprone-use-after-move)
    CHECK_THROWS_WITH((void)tensor.view(), "dlpack_tensor: it was used after a move");
    CHECK(values(moved.view()(1, _)) == indices{3, 4, 5});
    CHECK(first.deletions == 0);
    moved = second.imported();
    CHECK(first.deletions == 1);
  }
  CHECK(first.deletions == 1);
  CHECK(second.deletions == 1);
}

TEST_CASE("an import takes an offset, rank 0, no elements and no deleter") {
  producer<> p;
  p.managed.deleter = nullptr;
  p.tensor.byte_offset = 4 * sizeof(std::int64_t);
  p.tensor.ndim = 0;
  p.tensor.shape = nullptr;
  const auto one = p.imported<const std::int64_t, 0>();
  CHECK(item(one.view()) == 4);

  producer<> hollow;
  hollow.shape[0] = 0;
  hollow.tensor.data = nullptr;
  const auto none = hollow.imported();
  CHECK(none.view().shape() == indices{0, 3});
}

TEST_CASE("an import takes a negative stride, also as CuPy 14 writes it") {
  for (const std::int64_t back : {std::int64_t{-1}, (std::int64_t{1} << 61) - 1}) {
    producer<> p;
    indices strides{3, back};
    p.tensor.strides = strides.data();
    p.tensor.byte_offset = 2 * sizeof(std::int64_t);
    const auto flipped = p.imported();
    CHECK(values(flipped.view()) == indices{2, 1, 0, 5, 4, 3});
  }
}

TEST_CASE("a refused tensor stays the caller's") {
  const auto refuses = [](const char* message, void (*spoil)(DLTensor&)) {
    producer<> p;
    spoil(p.tensor);
    CHECK_THROWS_WITH_AS(p.imported(), doctest::Contains(message), error);
    CHECK(p.deletions == 0);
  };
  refuses("holds float16, not int64", [](DLTensor& t) { t.dtype = {kDLFloat, 16, 1}; });
  refuses("holds uint64, not int64", [](DLTensor& t) { t.dtype.code = kDLUInt; });
  refuses("holds int32, not int64", [](DLTensor& t) { t.dtype.bits = 32; });
  refuses("holds int64 in 2 lanes", [](DLTensor& t) { t.dtype.lanes = 2; });
  refuses("holds type code 99 of 64 bits", [](DLTensor& t) { t.dtype.code = 99; });
  refuses("device type is 10", [](DLTensor& t) { t.device.device_type = kDLROCM; });
  refuses("which is not", [](DLTensor& t) { t.device.device_type = on_device ? kDLCPU : kDLCUDA; });
  refuses("rank -1 is negative", [](DLTensor& t) { t.ndim = -1; });
  refuses("rank 33 is over the limit of 32", [](DLTensor& t) { t.ndim = 33; });
  refuses("has a null shape", [](DLTensor& t) { t.shape = nullptr; });
  refuses("has a negative extent", [](DLTensor& t) { t.shape[1] = -3; });
  refuses("a null pointer for shape (2, 3)", [](DLTensor& t) { t.data = nullptr; });
  refuses("not aligned to 8 bytes", [](DLTensor& t) { t.byte_offset = 4; });
  refuses("larger than any memory", [](DLTensor& t) {
    t.shape[0] = std::int64_t{1} << 40;
    t.strides = t.shape;
  });
  if (on_device) {
    refuses("names GPU 99", [](DLTensor& t) { t.device.device_id = 99; });
    refuses("is not device memory", [](DLTensor& t) { t.data = t.shape; });
  }

  producer<> p;
  CHECK_THROWS_WITH_AS((p.imported<std::int64_t, 3>()),
                       "from_dlpack: rank 2 where rank 3 is needed", shape_error);
  CHECK(p.deletions == 0);
  CHECK_THROWS_AS((void)from_dlpack<int>(static_cast<DLManagedTensor*>(nullptr)), value_error);
}

TEST_CASE("an export keeps its array's buffer, and an expression keeps an import") {
  std::optional a = array_of<std::int64_t, 1>{1, 2};
  std::optional tensor = from_dlpack<std::int64_t, 1, space>(to_dlpack(*a));
  *a = array_of<std::int64_t, 1>{3, 4};
  a.reset();
  const auto whole = tensor->view();
  const auto lazy = whole + 1;
  tensor.reset();
  const array_of<std::int64_t, 1> successor{8, 9};
  CHECK_THROWS_AS((void)values(whole), value_error);
  CHECK(values(lazy) == indices{4, 5});
}

#ifdef DLPACK_MAJOR_VERSION
TEST_CASE("a versioned tensor says whether it is read-only") {
  array_of<std::int64_t, 1> a{1, 2};
  const auto writable = from_dlpack<std::int64_t, 1, space>(to_dlpack<DLManagedTensorVersioned>(a));
  CHECK(writable.view().data() == a.data());

  auto* const managed = to_dlpack<DLManagedTensorVersioned>(std::as_const(a));
  CHECK(managed->version.major == 1);
  CHECK(managed->flags == DLPACK_FLAG_BITMASK_READ_ONLY);
  CHECK_THROWS_WITH(((void)from_dlpack<std::int64_t, 1, space>(managed)),
                    "from_dlpack: the tensor is read-only; ask for const elements");
  const auto readable = from_dlpack<const std::int64_t, 1, space>(managed);
  CHECK(values(readable.view()) == indices{1, 2});
}

TEST_CASE("a tensor of another major version is refused") {
  producer<DLManagedTensorVersioned> p;
  p.managed.version = {2, 0};
  CHECK_THROWS_WITH(p.imported(), "from_dlpack: the tensor is of DLPack 2, not 1");
  CHECK(p.deletions == 0);
}
#endif

#ifdef __CUDACC__
/// Keeps a stream busy for longer than the host needs to run ahead of it.
inline void delay(cudaStream_t on) {
  const auto sleep = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(200)); };
  REQUIRE(cudaLaunchHostFunc(on, sleep, nullptr) == cudaSuccess);
}

TEST_CASE("the consumer's stream follows weft's, and the deleter waits for it") {
  cudaStream_t consumer = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&consumer, cudaStreamNonBlocking) == cudaSuccess);
  CHECK(dlpack_stream() == 1);
  array_of<std::int64_t, 1> a{1, 2};
  const array_of<std::int64_t, 1> later{3, 4};
  array_of<std::int64_t, 1> seen{0, 0};
  {
    const stream own;
    const stream_scope scope(own);
    CHECK(dlpack_stream() == reinterpret_cast<std::intptr_t>(own.handle()));
    delay(own.handle());
    a = later;
    DLManagedTensor* const managed = to_dlpack(a, reinterpret_cast<std::intptr_t>(consumer));
    REQUIRE(cudaMemcpyAsync(seen.data(), managed->dl_tensor.data, 2 * sizeof(std::int64_t),
                            cudaMemcpyDeviceToDevice, consumer) == cudaSuccess);
    delay(consumer);
    managed->deleter(managed);
    CHECK(cudaStreamQuery(consumer) == cudaSuccess);
  }
  CHECK(values(seen) == indices{3, 4});
  REQUIRE(cudaStreamDestroy(consumer) == cudaSuccess);
}

TEST_CASE("a refused export leaves the array whole") {
  array_of<std::int64_t, 1> a{1, 2};
  CHECK_THROWS_WITH_AS((void)to_dlpack(std::move(a), 0), doctest::Contains("0 is not a stream"),
                       value_error);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  CHECK_THROWS_AS((void)capture<device>([&] { (void)to_dlpack(a); }), device_error);
  CHECK(values(a) == indices{1, 2});
}

TEST_CASE("an import waits for weft's work before it gives the tensor back") {
  producer<> p;
  std::optional tensor = p.imported();
  delay(current_stream().handle());
  tensor.reset();
  CHECK(cudaStreamQuery(current_stream().handle()) == cudaSuccess);
  CHECK(p.deletions == 1);
}

TEST_CASE("a tensor that ends during a capture is given back after it") {
  producer<> p;
  std::optional tensor = p.imported();
  array_of<std::int64_t, 1> a{1, 2};
  const array_of<std::int64_t, 1> later{3, 4};
  graph step = capture<device>([&] {
    tensor.reset();
    CHECK(p.deletions == 0);
    a = later;
  });
  CHECK(p.deletions == 1);
  step.launch();
  CHECK(values(a) == indices{3, 4});
}

TEST_CASE("a tensor that ends while another thread captures is given back after its work") {
  producer<> p;
  std::optional tensor = p.imported();
  array_of<std::int64_t, 1> a{1, 2};
  const array_of<std::int64_t, 1> later{3, 4};
  const stream busy;
  delay(busy.handle());
  const graph step = capture<device>([&] {
    std::thread([&] { tensor.reset(); }).join();
    CHECK(p.deletions == 0);
    a = later;
  });
  CHECK(p.deletions == 1);
  CHECK(cudaStreamQuery(busy.handle()) == cudaSuccess);
  step.launch();
  CHECK(values(a) == indices{3, 4});
}
#endif

}  // namespace dlpack
