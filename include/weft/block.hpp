// Block-sparse tensors that conserve a charge, in both spaces, with networks and linear algebra.
#pragma once

#include <weft/block/arithmetic.hpp>
#include <weft/block/combine.hpp>
#include <weft/block/contract.hpp>
#include <weft/block/create.hpp>
#include <weft/block/decompose.hpp>
#include <weft/block/dense.hpp>
#include <weft/block/file.hpp>
#include <weft/block/krylov.hpp>
#include <weft/block/rearrange.hpp>
#include <weft/block/trace.hpp>
#include <weft/linalg.hpp>
#include <weft/network.hpp>

// `weft::npz` defines this, so that linking it is enough for `save_blocks` and `load_blocks`.
#ifdef WEFT_WITH_NPZ
#include <weft/npz.hpp>
#endif
