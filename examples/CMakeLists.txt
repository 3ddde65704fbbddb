# Configure with -DCMAKE_PREFIX_PATH naming where aitch is installed.
cmake_minimum_required(VERSION 3.25)
project(aitch_examples CXX)
find_package(aitch REQUIRED)

foreach(program on_threads atlas_on_threads)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE aitch::aitch)
endforeach()

if(aitch_WITH_MPI)
  find_package(MPI REQUIRED)
  foreach(program on_ranks atlas_on_ranks)
    add_executable(${program} ${program}.cpp)
    target_link_libraries(${program} PRIVATE aitch::aitch MPI::MPI_CXX)
  endforeach()
endif()
