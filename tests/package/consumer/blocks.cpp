// A user's program with block tensors and .npy files, which must not need libzip.
#include <weft/block.hpp>
#include <weft/npy.hpp>

int main() {
  const weft::leg bond(weft::symmetry::u1(), weft::direction::out, {{0, 2}});
  const weft::block_tensor<double> t({bond}, {"i"});
  weft::save_npy("elements.npy", t.elements());
  return weft::load_npy<double>("elements.npy").size() == 2 ? 0 : 1;
}
