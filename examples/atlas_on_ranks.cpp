// mpirun atlas_on_ranks DATA QUERIES FOLDER
#include <aitch/mpi.hpp>

#include "atlas_job.hpp"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int code = 0;
  try {
    atlas_job(aitch::mpi_session(MPI_COMM_WORLD), argc, argv);
  } catch (const aitch::SharedError& error) {  // all ranks are here, and can end in good order
    std::cerr << error.what() << '\n';
    code = 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
  return code;
}
