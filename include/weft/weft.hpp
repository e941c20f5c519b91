// Arrays, views and elementwise expressions, on the host and on the device.
#pragma once

#include <weft/array/array.hpp>
#include <weft/array/create.hpp>
#include <weft/array/evaluate.hpp>
#include <weft/array/wrap.hpp>
#include <weft/io/print.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/compare.hpp>
#include <weft/ops/compound.hpp>
#include <weft/ops/division.hpp>
#include <weft/ops/elementary.hpp>
#include <weft/ops/floating.hpp>
#include <weft/ops/logic.hpp>
#include <weft/ops/map.hpp>
#include <weft/ops/parts.hpp>
#include <weft/ops/select.hpp>
#include <weft/reduce/scan.hpp>
#include <weft/views/generators.hpp>
#include <weft/views/kron.hpp>
#include <weft/views/rearrange.hpp>
#include <weft/views/reshape.hpp>
#include <weft/views/roll.hpp>
