// The GPU rows of matrix products, beside a bare call of cuBLAS.
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <vector>

#include <cublas_v2.h>

#include <weft/linalg/matmul.hpp>

#include "gpu/measure.cuh"

namespace bench {
namespace {

void check_cublas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

class bare_cublas {
 public:
  bare_cublas() { check_cublas(cublasCreate(&handle_)); }
  ~bare_cublas() { static_cast<void>(cublasDestroy(handle_)); }
  bare_cublas(const bare_cublas&) = delete;
  bare_cublas& operator=(const bare_cublas&) = delete;

  /// The product of row-major n x n matrices.
  template <class T>
  void multiply(int n, const T* a, const T* b, T* out) const {
    const T one = 1, zero = 0;
    const auto call = [&](auto gemm) {
      check_cublas(
          gemm(handle_, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, out, n));
    };
    if constexpr (std::is_same_v<T, float>) {
      call(cublasSgemm);
    } else {
      call(cublasDgemm);
    }
  }

 private:
  cublasHandle_t handle_ = nullptr;
};

/// Calls are timed back to back, so that a small product pays for the host's work too.
template <class T, int N, int Rank = 2>
void square_product(std::string_view name) {
  constexpr bool is_small = N < 1024;
  constexpr int calls = is_small ? 500 : 3, rounds = is_small ? 101 : 21;
  using operand = weft::array<T, Rank, device>;
  const operand a = random<T>(N, N), b = random<T>(N, N);
  operand out = weft::zeros_like(a), expected = weft::zeros_like(a);
  const bare_cublas peer;
  std::vector<contender> contenders{
      {"weft", [&] { weft::matmul(a, b, weft::into(out)); }},
      {"cuBLAS", [&] { peer.multiply(N, a.data(), b.data(), out.data()); }}};
  contenders[0].run();
  peer.multiply(N, a.data(), b.data(), expected.data());
  if (!agree(out, expected)) return report_wrong("linalg", name, contenders[0]);
  interleave(contenders, rounds, [](const contender& each) {
    return wall_seconds(each.run, calls, [] { check(cudaDeviceSynchronize()); });
  });
  report_times("linalg", name, contenders);
}

}  // namespace

std::vector<row> matmul_rows() {
  return {{"matmul_128", square_product<double, 128>},
          {"matmul_128_dyn", square_product<double, 128, weft::dyn>},
          {"matmul_128_f32", square_product<float, 128>},
          {"matmul_4096", square_product<double, 4096>},
          {"matmul_4096_f32", square_product<float, 4096>}};
}

}  // namespace bench
