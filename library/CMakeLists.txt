# libaitch.so, behind the one installed header. It compiles the few sources that it needs again, position-independent,
# and exports nothing else of them.
set(src ${PROJECT_SOURCE_DIR}/src)
set(io ${PROJECT_SOURCE_DIR}/mpi/io)
set(kernels ${src}/kernels/distance.cpp ${src}/kernels/elementwise.cpp)
add_library(aitch_model SHARED model.cpp ${kernels} ${src}/core/buffer.cpp ${src}/simplex/aitchison.cpp
            ${src}/simplex/mapper.cpp ${src}/simplex/metric.cpp ${io}/hdf5.cpp ${io}/metric_reader.cpp
            ${io}/result_reader.cpp)
add_library(aitch::aitch ALIAS aitch_model)
compile_as_kernels(${kernels})
target_include_directories(aitch_model PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                       PRIVATE ${src} ${PROJECT_SOURCE_DIR}/mpi)
target_compile_features(aitch_model INTERFACE cxx_std_20)
target_link_libraries(aitch_model PRIVATE fmt::fmt hwy::hwy HDF5::HDF5 MPI::MPI_CXX)
if(NOT AITCH_SANITIZE)
  target_link_options(aitch_model PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(aitch_model PROPERTIES OUTPUT_NAME aitch EXPORT_NAME aitch VERSION ${PROJECT_VERSION} SOVERSION 1
                                             CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
