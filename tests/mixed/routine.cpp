// A shared library and its program, which both compile a routine on Eigen's matrices.
#include <weft/kernels/host/linalg/eigen.hpp>

double trace_in_library();

namespace {

double trace_here() {
  return weft::detail::cpu::eigen_matrix<double>::Identity(3, 3).eval().trace();
}

}  // namespace

#ifdef IS_LIBRARY
double trace_in_library() { return trace_here(); }
#else
int main() { return trace_here() == trace_in_library() ? 0 : 1; }
#endif
