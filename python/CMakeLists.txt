# The extension module and the program, where a wheel wants them. pyproject.toml has the settings that lead here.
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_DIR
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${bindings})
unite_by_folder(_core)
target_link_libraries(_core PRIVATE aitch_core)

set_target_properties(aitch_shared PROPERTIES EXCLUDE_FROM_ALL ON)
set_target_properties(aitch _core PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
if(SKBUILD)
  install(TARGETS _core DESTINATION aitch)
  install(TARGETS aitch DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()
