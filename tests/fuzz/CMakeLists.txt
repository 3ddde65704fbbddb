# A project of its own, as libFuzzer needs clang. run.sh builds and runs it.
cmake_minimum_required(VERSION 3.25)
project(aitch_fuzz LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
find_package(hwy REQUIRED)
find_library(LIBZIP_LIBRARY zip REQUIRED)

add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
                    -D_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=fuzzer,address,undefined)

set(source ${CMAKE_CURRENT_SOURCE_DIR}/../../src)
file(GLOB readers CONFIGURE_DEPENDS ${source}/table/formats/*.cpp)
list(FILTER readers EXCLUDE REGEX "derived_rows|table_writer")
set(kernels ${source}/kernels/elementwise.cpp ${source}/kernels/text_scan.cpp)
set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS HWY_COMPILE_ONLY_STATIC)
add_library(readers STATIC ${readers} ${kernels} ${source}/core/buffer.cpp harness.cpp)
set_target_properties(readers PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(readers PUBLIC ${source} ${source}/../include)
target_link_libraries(readers PUBLIC fmt::fmt hwy::hwy nlohmann_json::nlohmann_json ZLIB::ZLIB ${LIBZIP_LIBRARY})

foreach(parser table coordinates svmlight biom_json array archive names_beside side_tables)
  add_executable(fuzz_${parser} target.cpp)
  target_compile_definitions(fuzz_${parser} PRIVATE AITCH_FUZZ=fuzz_${parser})
  target_link_libraries(fuzz_${parser} PRIVATE readers)
endforeach()
