// A user's program that needs CUDA's runtime alone.
#include <weft/runtime/gpu.hpp>

int main() { return weft::device_count() >= 0 ? 0 : 1; }
