// A user's program on one rank.
#include <weft/mpi.hpp>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const weft::mpi::decomposition grid(MPI_COMM_WORLD, {4, 3});
  const auto total = weft::mpi::sum(grid, grid.index(0));
  MPI_Finalize();
  return total == 18 ? 0 : 1;
}
