# Each NAME.cpp here becomes the target perf_NAME, built on request. OpenBLAS serves only as a peer.
find_library(OPENBLAS openblas)
file(GLOB drivers CONFIGURE_DEPENDS *.cpp)
foreach(driver ${drivers})
  cmake_path(GET driver STEM name)
  add_executable(perf_${name} ${driver})
  target_link_libraries(perf_${name} PRIVATE aitch_mpi aitch_core
                                             $<$<BOOL:${OPENBLAS}>:${OPENBLAS}>)
endforeach()
