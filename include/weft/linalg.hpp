// Dense linear algebra in both spaces. On the device it needs cuBLAS and cuSOLVER.
#pragma once

#include <weft/linalg/cholesky.hpp>
#include <weft/linalg/det.hpp>
#include <weft/linalg/eig.hpp>
#include <weft/linalg/eigh.hpp>
#include <weft/linalg/errors.hpp>
#include <weft/linalg/expm.hpp>
#include <weft/linalg/krylov/cg.hpp>
#include <weft/linalg/krylov/expm_multiply.hpp>
#include <weft/linalg/krylov/lanczos.hpp>
#include <weft/linalg/lstsq.hpp>
#include <weft/linalg/lu.hpp>
#include <weft/linalg/matmul.hpp>
#include <weft/linalg/norms.hpp>
#include <weft/linalg/operands.hpp>
#include <weft/linalg/qr.hpp>
#include <weft/linalg/solve.hpp>
#include <weft/linalg/svd.hpp>
#include <weft/linalg/tridiagonal.hpp>
#include <weft/linalg/truncated_svd.hpp>
#include <weft/weft.hpp>
