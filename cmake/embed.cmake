# Makes each text file a constant of the target: page.css becomes aitch::assets::page_css, in "assets/page.css.hpp".
function(embed_as_text target)
  foreach(path ${ARGN})
    cmake_path(GET path FILENAME name)
    string(MAKE_C_IDENTIFIER ${name} constant)
    file(READ ${path} text)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/assets/${name}.hpp @ONLY CONTENT
         "#pragma once\nnamespace aitch::assets {\ninline constexpr const char* @constant@ = R\"asset(\n@text@)asset\";\n}\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  endforeach()
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()
