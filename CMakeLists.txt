cmake_minimum_required(VERSION 3.25)
project(aitch VERSION 0.3.0 LANGUAGES C CXX)  # FindHDF5 needs C

option(AITCH_MPI "Build for MPI and parallel HDF5 too; off, aitch runs on threads alone" ON)
option(AITCH_TESTS "Build the tests, if their libraries are found" ON)
option(AITCH_SIMULATED "Build the program for SimGrid's simulated clusters, and no tests" OFF)
option(AITCH_PYTHON "Build the parts of the Python package, as pip does" OFF)
set(AITCH_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# One set of objects makes the program and the shared library, which exports only include/aitch.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# A multiply and an add that fuse in one copy of a loop and not in another would make bits depend on a row's place.
add_compile_options(-Wall -Wextra -Wno-sign-compare -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  add_compile_options(-fsigned-char)  # as on x86, where the parsers are tested
endif()
if(AITCH_SANITIZE STREQUAL "ON")
  set(AITCH_SANITIZE address,undefined)
endif()
if(AITCH_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=${AITCH_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${AITCH_SANITIZE})
endif()

if(AITCH_SIMULATED)
  set(AITCH_TESTS OFF)
endif()

if(AITCH_PYTHON)
  include(cmake/check_python_needs.cmake)
endif()

find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 11)  # which moved fmt::format out of core.h, and fmt::join out of format.h
  target_compile_options(fmt::fmt INTERFACE "SHELL:-include fmt/ranges.h")
  target_compile_definitions(fmt::fmt INTERFACE FMT_USE_OPTIMIZE_PRAGMA=0)  # it breaks Eigen in a debug build
endif()

find_package(hwy REQUIRED)
function(compile_as_kernels)
  set(unwanted HWY_SSSE3)
  if(hwy_VERSION VERSION_GREATER_EQUAL 1.1)  # AVX-512's later dialects add build time, and nothing that aitch uses
    set(unwanted "(HWY_SSSE3|(HWY_AVX3-1))")
  endif()
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")  # the kernels keep vectors in arrays, which SVE's cannot be
    set(unwanted "(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
  endif()
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=${unwanted}")
  if(NOT AITCH_SANITIZE)
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS -O3)
  endif()
endfunction()

# With -DCMAKE_UNITY_BUILD=ON each folder is one translation unit, which builds and lints in a fraction of the time. So
# private names must differ within a folder. Kernels include themselves once for each instruction set, and stay apart.
function(unite_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources EXCLUDE REGEX "src/kernels/[a-z_]+.cpp$|cli/options.cpp$|_avx2.cpp$")
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER "${target}_${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP "${group}")
  endforeach()
endfunction()

include(cmake/find_mpi_and_hdf5.cmake)
include(cmake/embed.cmake)
add_subdirectory(mpi)
add_subdirectory(src)
if(AITCH_PYTHON)
  add_subdirectory(python)
elseif(NOT AITCH_SIMULATED)
  include(cmake/install.cmake)
endif()
if(AITCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
add_subdirectory(perf EXCLUDE_FROM_ALL)
