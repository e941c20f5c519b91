// The GPU rows that reduce, each beside a kernel written with CUB.
#include <cstdint>
#include <string_view>
#include <vector>

#include <cub/block/block_reduce.cuh>
#include <cuda/functional>

#include "peers/gpu_cub_sums.cuh"

namespace bench {
namespace {

using weft::keepdims;

/// Four terms at a time, for wide loads.
struct squared_differences {
  const float4 *a, *b;

  __host__ __device__ float operator()(unsigned i) const {
    const float4 u = a[i], v = b[i];
    const float x = u.x - v.x, y = u.y - v.y, z = u.z - v.z, w = u.w - v.w;
    return (x * x + y * y) + (z * z + w * w);
  }
};

const float4* in_fours(const float* data) { return reinterpret_cast<const float4*>(data); }

void distance(std::string_view name) {
  constexpr std::int64_t n = 1 << 28;
  const auto a = random<float>(n), b = random<float>(n);
  auto out = weft::empty<float, device>({});
  cub_scratch scratch;
  const auto peer = [&](float* total) {
    scratch.sum(total, n / 4, squared_differences{in_fours(a.data()), in_fours(b.data())});
  };
  measure(name, 8 * n, out, [&] { sum((a - b) * (a - b), into(out)); }, peer);
}

struct product_at {
  const float *a, *b;
  __device__ float operator()(unsigned i) const { return a[i] * b[i]; }
};

void colsum(std::string_view name) {
  const auto a = random<float>(side, side), b = random<float>(side, side);
  auto out = weft::empty<float, device>({side});
  const axis_sum_peer<float, product_at> peer(layout_of({side, side}, 0), {a.data(), b.data()});
  measure(name, 8 * area, out, [&] { sum(a * b, 0, into(out)); }, peer);
}

constexpr unsigned softmax_width = 1024, softmax_block = softmax_width / 4;

/// One pass: a block keeps its row in registers.
__global__ void block_softmax(float4* out, const float4* in) {
  using reducer = cub::BlockReduce<float, softmax_block>;
  __shared__ reducer::TempStorage storage;
  __shared__ float top, total;
  const unsigned at = blockIdx.x * softmax_block + threadIdx.x;
  float4 v = in[at];
  const float largest =
      reducer(storage).Reduce(fmaxf(fmaxf(v.x, v.y), fmaxf(v.z, v.w)), cuda::maximum<>{});
  if (threadIdx.x == 0) top = largest;
  __syncthreads();
  v = {expf(v.x - top), expf(v.y - top), expf(v.z - top), expf(v.w - top)};
  const float added = reducer(storage).Sum((v.x + v.y) + (v.z + v.w));
  if (threadIdx.x == 0) total = added;
  __syncthreads();
  out[at] = {v.x / total, v.y / total, v.z / total, v.w / total};
}

void softmax(std::string_view name) {
  constexpr unsigned height = 262'144;
  const auto a = random<float>(height, softmax_width);
  auto out = weft::empty_like(a);
  const auto ours = [&] {
    const auto top = max(a, 1, keepdims);
    out = exp(a - top) / sum(exp(a - top), 1, keepdims);
  };
  const auto peer = [&](float* result) {
    block_softmax<<<height, softmax_block>>>(reinterpret_cast<float4*>(result), in_fours(a.data()));
  };
  measure(name, 8 * a.size(), out, ours, peer);
}

template <class T>
struct element_at {
  const T* a;
  __device__ T operator()(unsigned i) const { return a[i]; }
};

template <class T, int Axis, std::int64_t... Extents>
struct axis_sum {
  static void run(std::string_view name) {
    const auto a = random<T>(Extents...);
    auto out = sum(a, Axis);
    const axis_sum_peer<T, element_at<T>> peer(layout_of({Extents...}, Axis), {a.data()});
    measure(name, byte_count(a) + byte_count(out), out, [&] { sum(a, Axis, into(out)); }, peer);
  }
};

template <class T>
struct square_at {
  const T* a;
  __host__ __device__ T operator()(unsigned i) const { return a[i] * a[i]; }
};

template <class T>
struct take_root {
  T* total;
  __device__ void operator()(unsigned) const { *total = sqrt(*total); }
};

template <class T>
void whole_norm(std::string_view name) {
  constexpr std::int64_t n = (std::int64_t{1} << 30) / sizeof(T);
  const auto a = random<T>(n);
  auto out = weft::empty<T, device>({});
  cub_scratch scratch;
  const auto peer = [&](T* total) {
    scratch.sum(total, n, square_at<T>{a.data()});
    for_each_index(1, take_root<T>{total});
  };
  measure(name, byte_count(a), out, [&] { norm(a, into(out)); }, peer);
}

}  // namespace

std::vector<row> reducing_rows() {
  std::vector<row> rows = axis_sum_rows<axis_sum, 1 << 24, 512>();
  rows.insert(rows.begin(), {{"distance", distance},
                             {"colsum", colsum},
                             {"softmax", softmax},
                             {"norm_f32", whole_norm<float>},
                             {"norm_f64", whole_norm<double>}});
  return rows;
}

}  // namespace bench
