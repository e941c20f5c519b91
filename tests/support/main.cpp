// The test programs' entry point. A program of device tests reports "skipped" without a GPU.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#ifdef WEFT_TESTS_NEED_GPU
#include <iostream>

#include <weft/runtime/gpu.hpp>
#endif

int main(int argc, char** argv) {
#ifdef WEFT_TESTS_NEED_GPU
  if (weft::device_count() == 0) {
    constexpr int skipped = 77;
    std::cout << "There is no GPU, so these tests are skipped.\n";
    return skipped;
  }
#endif
  return doctest::Context(argc, argv).run();
}
