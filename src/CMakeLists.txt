find_package(Boost REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(aitch_serial STATIC ${sources})
unite_by_folder(aitch_serial)
target_include_directories(aitch_serial PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(aitch_serial SYSTEM PUBLIC ${XXHASH_INCLUDE_DIR})
target_link_libraries(aitch_serial PUBLIC Boost::headers Eigen3::Eigen fmt::fmt hwy::hwy hwy::hwy_contrib
                                          nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_compile_definitions(aitch_serial PUBLIC AITCH_VERSION="${PROJECT_VERSION}")

file(GLOB kernels kernels/*.cpp)
compile_as_kernels(${kernels})
