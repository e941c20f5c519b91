// A user's program that saves a block tensor. Linking weft::npz is all that it needs.
#include <weft/block.hpp>

int main() {
  const weft::leg bond(weft::symmetry::u1(), weft::direction::out, {{0, 1}});
  weft::block_tensor<double> t({bond}, {"i"});
  t.set({0}, 3);
  weft::save_blocks("tensor.npz", t);
  return item(weft::load_blocks<double>("tensor.npz")) == 3 ? 0 : 1;
}
