// Tensor networks in both spaces. On the device they need cuBLAS.
#pragma once

#include <weft/network/einsum.hpp>
#include <weft/network/network.hpp>
#include <weft/weft.hpp>
