// The GPU rows that reduce, each beside a kernel written with CUB.
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cuda/functional>

#include "gpu/models.cuh"
#include "harness/written_models.hpp"
#include "peers/gpu_cub_sums.cuh"

namespace bench {
namespace {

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
  const auto peer = [&](float* result) {
    block_softmax<<<height, softmax_block>>>(reinterpret_cast<float4*>(result), in_fours(a.data()));
  };
  measure(name, 8 * a.size(), out, [&] { out = weft::softmax(a); }, peer);
}

constexpr unsigned warp = 32, warps_a_block = 8;

/// Any length: a warp reads its row three times.
__global__ void warp_softmax(float* out, const float* in, unsigned rows, unsigned length) {
  using reducer = cub::WarpReduce<float>;
  __shared__ reducer::TempStorage storage[warps_a_block];
  const unsigned own = threadIdx.x / warp, row = blockIdx.x * warps_a_block + own;
  if (row >= rows) return;
  const unsigned first = row * length + threadIdx.x % warp, end = (row + 1) * length;
  float top = -INFINITY, total = 0;
  for (unsigned at = first; at < end; at += warp) top = fmaxf(top, in[at]);
  top = __shfl_sync(~0U, reducer(storage[own]).Reduce(top, cuda::maximum<>{}), 0);
  for (unsigned at = first; at < end; at += warp) total += expf(in[at] - top);
  total = __shfl_sync(~0U, reducer(storage[own]).Sum(total), 0);
  for (unsigned at = first; at < end; at += warp) out[at] = expf(in[at] - top) / total;
}

/// The name ends in the length of a row.
void softmax_of_length(std::string_view name) {
  const auto length =
      static_cast<unsigned>(std::stoi(std::string(name.substr(name.find('_') + 1))));
  const unsigned rows = (1U << 27) / length;
  const auto a = random<float>(rows, length);
  auto out = weft::empty_like(a);
  const auto peer = [&](float* result) {
    warp_softmax<<<rows / warps_a_block + 1, warps_a_block * warp>>>(result, a.data(), rows,
                                                                     length);
  };
  measure(name, 8 * a.size(), out, [&] { out = weft::softmax(a); }, peer);
}

template <class Space>
struct deferred_layernorm : models::written::layernorm_with<Space, weft::deferred> {
  using models::written::layernorm_with<Space, weft::deferred>::layernorm_with;
};

template <int Runs>
void layernorm(std::string_view name) {
  models::time_model<deferred_layernorm>(name, "point", Runs);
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
                             {"norm_f64", whole_norm<double>},
                             {"layernorm_256", layernorm<models::small_runs_a_round>},
                             {"layernorm_8192", layernorm<1>}});
  for (const char* const name : {"softmax_8", "softmax_9", "softmax_100", "softmax_257",
                                 "softmax_5001", "softmax_32767", "softmax_32768"}) {
    rows.push_back({name, softmax_of_length});
  }
  return rows;
}

}  // namespace bench
