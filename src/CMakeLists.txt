find_package(Boost REQUIRED COMPONENTS serialization GLOBAL)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_path(LIBZIP_INCLUDE_DIR zip.h REQUIRED)  # Debian's CMake package of libzip would need its programs too
find_library(LIBZIP_LIBRARY zip REQUIRED)
find_path(LIBDEFLATE_INCLUDE_DIR libdeflate.h REQUIRED)
find_library(LIBDEFLATE_LIBRARY deflate REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB commands CONFIGURE_DEPENDS cli/*.cpp)
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cpp)
file(GLOB assets CONFIGURE_DEPENDS present/assets/*)
list(REMOVE_ITEM sources ${commands})

add_library(aitch_core STATIC ${sources})
unite_by_folder(aitch_core)
compile_as_kernels(${kernels})
embed_as_text(aitch_core ${assets})
target_include_directories(aitch_core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_include_directories(aitch_core SYSTEM PUBLIC ${LIBDEFLATE_INCLUDE_DIR} ${LIBZIP_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(aitch_core PUBLIC Boost::serialization Eigen3::Eigen fmt::fmt HDF5::HDF5 hwy::hwy hwy::hwy_contrib
                                        ICU::uc nlohmann_json::nlohmann_json Threads::Threads ZLIB::ZLIB ${LIBDEFLATE_LIBRARY}
                                        ${LIBZIP_LIBRARY})
# Eigen would size its blocks by each CPU's caches, and so round differently on mixed nodes.
target_compile_definitions(aitch_core PUBLIC AITCH_VERSION="${PROJECT_VERSION}" EIGEN_NO_CPUID)

add_executable(aitch ${commands})
unite_by_folder(aitch)
target_link_libraries(aitch PRIVATE aitch_mpi CLI11::CLI11)

if(NOT AITCH_SIMULATED)
  # libaitch.so, behind the installed headers. The linker drops what they do not reach.
  add_library(aitch_shared SHARED $<TARGET_OBJECTS:aitch_core> $<$<BOOL:${AITCH_MPI}>:${PROJECT_SOURCE_DIR}/mpi/session.cpp>)
  add_library(aitch::aitch ALIAS aitch_shared)
  target_include_directories(aitch_shared PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_features(aitch_shared INTERFACE cxx_std_20)
  target_link_libraries(aitch_shared PRIVATE aitch_mpi)
  target_link_options(aitch_shared PRIVATE LINKER:--gc-sections)
  if(NOT AITCH_SANITIZE)
    target_link_options(aitch_shared PRIVATE LINKER:--no-undefined)
  endif()
  set_target_properties(aitch_shared PROPERTIES OUTPUT_NAME aitch EXPORT_NAME aitch VERSION ${PROJECT_VERSION} SOVERSION 2)
endif()
