// Reading and writing NumPy's `.npz` archives. It needs libzip: link `weft::npz`.
#pragma once

#include <weft/io/npz_load.hpp>
#include <weft/io/npz_save.hpp>
#include <weft/npy.hpp>
