# Configure with -DCMAKE_PREFIX_PATH naming where aitch is installed.
cmake_minimum_required(VERSION 3.25)
project(aitch_examples CXX)
find_package(aitch REQUIRED)

add_executable(on_threads on_threads.cpp)
target_link_libraries(on_threads PRIVATE aitch::aitch)

if(aitch_WITH_MPI)
  find_package(MPI REQUIRED)
  add_executable(on_ranks on_ranks.cpp)
  target_link_libraries(on_ranks PRIVATE aitch::aitch MPI::MPI_CXX)
endif()
