// Eigen's core, as nvcc must see it.
#pragma once

#ifdef __NVCC__
// Eigen is scalar under nvcc and vectorised elsewhere, under the same names. Its threaded product
// crashes if the linker pairs one form's sharing of rows with the other's kernel. The kernel takes
// this private type, so another name for it keeps their symbols apart.
#define GemmParallelInfo GemmParallelInfoOfNvcc
#pragma nv_diagnostic push
#pragma nv_diag_suppress 20012, 20013, 20015  // Remarks on Eigen's own device annotations.
#endif
#include <Eigen/Core>
#ifdef __NVCC__
#pragma nv_diagnostic pop
#undef GemmParallelInfo
#endif
