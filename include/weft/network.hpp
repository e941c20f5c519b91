// Tensor networks in both spaces. On the device they need cuBLAS.
#pragma once

#include <weft/tensor/network/einsum.hpp>
#include <weft/tensor/network/network.hpp>
#include <weft/weft.hpp>
