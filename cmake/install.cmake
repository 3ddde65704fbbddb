# `cmake --install`, find_package(aitch), and the Debian package that `cpack` makes.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Libraries from modules or a conda environment are then found with no LD_LIBRARY_PATH.
set_target_properties(aitch aitch_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS aitch)
install(TARGETS aitch_shared EXPORT aitch INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(AITCH_MPI)
  install(DIRECTORY include/aitch TYPE INCLUDE)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
else()
  install(DIRECTORY include/aitch TYPE INCLUDE PATTERN mpi.hpp EXCLUDE)
endif()
install(DIRECTORY examples TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC OPTIONAL)
install(DIRECTORY jobs/slurm DESTINATION ${CMAKE_INSTALL_DATADIR}/aitch/jobs USE_SOURCE_PERMISSIONS)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/aitch)
install(EXPORT aitch NAMESPACE aitch:: FILE aitch-targets.cmake DESTINATION ${package_folder})
configure_file(cmake/aitch-config.cmake.in aitch-config.cmake @ONLY)
write_basic_package_version_file(aitch-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/aitch-config.cmake ${PROJECT_BINARY_DIR}/aitch-config-version.cmake
        DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The aitch project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "learned metrics, neighbours and clusters for histograms")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "aitch learns a metric for histograms without labels, then finds their
nearest neighbours and K-medoids clusters, on one core or across a cluster.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
