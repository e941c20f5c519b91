// The GPU rows whose operands all have one shape, each beside a CUB transform.
#include <algorithm>
#include <complex>
#include <cstdint>
#include <string_view>
#include <vector>

#include <cub/device/device_transform.cuh>
#include <cuda/functional>
#include <cuda/std/complex>
#include <cuda/std/tuple>

#include "gpu/measure.cuh"

namespace bench {
namespace {

template <class T>
auto on_device(T* data) {
  return reinterpret_cast<weft::to_cuda_t<T>*>(data);
}

/// The peer that applies `f` to the inputs. Copyable arguments let CUB load them in bulk.
template <class F, class... Arrays>
auto transform(F f, const Arrays&... inputs) {
  return [f, pointers = cuda::std::make_tuple(on_device(inputs.data())...),
          count = std::min({inputs.size()...})](auto* out) {
    check(cub::DeviceTransform::Transform(pointers, on_device(out), count,
                                          cuda::proclaim_copyable_arguments(f)));
  };
}

struct triad_of {
  __device__ double operator()(double b, double c) const { return b + 0.4 * c; }
};

void triad(std::string_view name) {
  constexpr std::int64_t n = 1 << 27;
  const auto b = random<double>(n), c = random<double>(n);
  auto out = weft::empty_like(b);
  measure(name, 24 * n, out, [&] { out = b + 0.4 * c; }, transform(triad_of{}, b, c));
}

struct chain_of {
  __device__ float operator()(float a, float b, float c, float d) const {
    return (a + b) * (c - d) + a * d - b / c;
  }
};

void chain(std::string_view name) {
  constexpr std::int64_t n = 1 << 28;
  const auto a = random<float>(n), b = random<float>(n), c = random<float>(n), d = random<float>(n);
  auto out = weft::empty_like(a);
  measure(
      name, 20 * n, out, [&] { out = (a + b) * (c - d) + a * d - b / c; },
      transform(chain_of{}, a, b, c, d));
}

struct mixed_of {
  __device__ cuda::std::complex<double> operator()(cuda::std::complex<float> z, double r) const {
    const cuda::std::complex<double> wide(z);
    return wide * r + wide;
  }
};

void mixed(std::string_view name) {
  constexpr std::int64_t n = 1 << 26;
  const auto z = random<std::complex<float>>(n);
  const auto r = random<double>(n);
  auto out = weft::empty_like<std::complex<double>>(z);
  measure(name, 32 * n, out, [&] { out = z * r + z; }, transform(mixed_of{}, z, r));
}

struct modcmp_of {
  __device__ bool operator()(int a, int b, int c) const { return (a + b) % c == 3; }
};

void modcmp(std::string_view name) {
  constexpr std::int64_t n = 1 << 28;
  const auto a = random<int>(n), b = random<int>(n), c = random<int>(n);
  auto out = weft::empty_like<bool>(a);
  measure(name, 13 * n, out, [&] { out = (a + b) % c == 3; }, transform(modcmp_of{}, a, b, c));
}

struct bytes_of {
  __device__ std::int8_t operator()(std::int8_t a, std::int8_t b) const {
    return static_cast<std::int8_t>(a + b);
  }
};

void bytes(std::string_view name) {
  constexpr std::int64_t n = 1 << 30;
  const auto a = random<std::int8_t>(n), b = random<std::int8_t>(n);
  auto out = weft::empty_like(a);
  measure(name, 3 * n, out, [&] { out = a + b; }, transform(bytes_of{}, a, b));
}

__global__ void bare_triad(double* out, const double* b, const double* c, unsigned n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = triad_of{}(b[i], c[i]);
}

template <int Rank>
void small(std::string_view name) {
  constexpr unsigned n = 1024, block = 256;
  const weft::array<double, Rank, device> b = random<double>(n), c = random<double>(n);
  auto out = weft::empty_like(b);
  const kernel bare = [&] { bare_triad<<<n / block, block>>>(out.data(), b.data(), c.data(), n); };
  measure(name, 0, out, [&] { out = b + 0.4 * c; }, transform(triad_of{}, b, c), {{"bare", bare}});
}

}  // namespace

std::vector<row> flat_rows() {
  return {{"triad", triad},
          {"chain", chain},
          {"mixed", mixed},
          {"modcmp", modcmp},
          {"bytes", bytes},
          {"small", small<1>},
          {"small_dyn", small<weft::dyn>}};
}

}  // namespace bench
