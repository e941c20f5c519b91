// Dense linear algebra in both spaces. On the device it needs cuBLAS and cuSOLVER.
#pragma once

#include <weft/linalg/errors.hpp>
#include <weft/linalg/matmul.hpp>
#include <weft/linalg/operands.hpp>
#include <weft/weft.hpp>
