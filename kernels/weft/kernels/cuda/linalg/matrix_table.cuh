// The table of matrices that a batched call of cuBLAS or cuSOLVER reads on the device.
#pragma once

#include <cstdint>
#include <type_traits>

#include <weft/kernels/cuda/each_position.cuh>
#include <weft/kernels/cuda/linalg/solver_calls.cuh>

namespace weft::detail::gpu {

template <class Element>
struct list_matrices_step {
  matrices<Element> all;
  batch_map which;
  Element** table;

  __device__ void operator()(int64_t index) const { table[index] = all[which(index)]; }
};

/// Points to matrices `which(0)` to `which(count - 1)` of `all`, or to each in turn.
template <class T>
class matrix_table {
 public:
  using entry = decltype(gpu::vendor(static_cast<T*>(nullptr)));

  matrix_table(const char* operation, matrices<T> all, const batch_map& which, int64_t count)
      : addresses_(operation, count) {
    gpu::each_position(
        count, list_matrices_step<std::remove_pointer_t<entry>>{
                   {gpu::vendor(all.data), all.count, all.rows, all.columns}, which, data()});
  }
  matrix_table(const char* operation, matrices<T> all)
      : matrix_table(operation, all, {{all.count}, {1}}, all.count) {}

  entry* data() const { return reinterpret_cast<entry*>(addresses_.data()); }

 private:
  spare<std::uintptr_t> addresses_;
};

}  // namespace weft::detail::gpu
