# Parallel HDF5 goes with a real MPI. Without MPI, and under the simulator, where it crashes, HDF5 must be serial.
if(AITCH_SIMULATED)
  find_path(SMPI_INCLUDE_DIR smpi/mpi.h REQUIRED)
  find_library(SIMGRID_LIBRARY simgrid REQUIRED)
  add_library(MPI::MPI_CXX INTERFACE IMPORTED)
  target_include_directories(MPI::MPI_CXX INTERFACE ${SMPI_INCLUDE_DIR}/smpi)
  target_link_libraries(MPI::MPI_CXX INTERFACE ${SIMGRID_LIBRARY})
elseif(AITCH_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS C CXX)
  set(HDF5_PREFER_PARALLEL ON)
endif()

find_package(HDF5 REQUIRED COMPONENTS C)
if(HDF5_IS_PARALLEL OR HDF5_PROVIDES_PARALLEL)  # the second is HDF5 2's name
  if(NOT HDF5_PREFER_PARALLEL)
    message(FATAL_ERROR "Found a parallel HDF5. Set HDF5_ROOT to a serial build, in a fresh build folder.")
  endif()
  target_link_libraries(HDF5::HDF5 INTERFACE MPI::MPI_CXX)  # its header includes mpi.h
elseif(HDF5_PREFER_PARALLEL)
  message(FATAL_ERROR "Found a serial HDF5. In a fresh build folder, set HDF5_ROOT to a parallel build, or give "
                      "-DAITCH_MPI=OFF to run on threads alone.")
endif()
