// Reading and writing NumPy's `.npy` files.
#pragma once

#include <weft/io/npy_load.hpp>
#include <weft/io/npy_save.hpp>
