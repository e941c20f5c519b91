// A view inside a program's own kernel, on the program's own stream, between weft's expressions.
#include <cstdint>
#include <cstdio>
#include <exception>
#include <stdexcept>

#include <weft/weft.hpp>

namespace {

using namespace weft;

/// Replaces each row by its running sum. The view carries the shape and the strides.
__global__ void accumulate_rows(view<double, 2, device> rows) {
  const std::int64_t row = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (row >= rows.shape(0)) return;
  for (std::int64_t column = 1; column < rows.shape(1); ++column) {
    rows.element(row, column) += rows.element(row, column - 1);
  }
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// The last entry of the summed-area table of a square of twos.
double corner_of_table(int size, cudaStream_t own) {
  // From here on, weft's work is queued on `own` too, so nothing waits before `item`.
  const stream_scope scope(own);
  auto table = empty<double, device>({size, size});
  table = 2;

  constexpr unsigned threads = 128;
  const unsigned blocks = (static_cast<unsigned>(size) + threads - 1) / threads;
  accumulate_rows<<<blocks, threads, 0, own>>>(table);
  accumulate_rows<<<blocks, threads, 0, own>>>(transpose(table));
  check(cudaGetLastError());
  return item(table(-1, -1));
}

}  // namespace

int main() {
  try {
    if (device_count() == 0) throw std::runtime_error("no usable GPU");
    cudaStream_t own = nullptr;
    check(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking));
    constexpr int size = 1000;
    std::printf("%d x %d twos sum to %.1f\n", size, size, corner_of_table(size, own));
    check(cudaStreamDestroy(own));
    return 0;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "own_kernel: %s\n", failure.what());
    return 1;
  }
}
