# Defines embeddedFiles() of support/embedded.h in `target`, from the files that match the patterns.
function(embed_files target)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  set(rows "")
  foreach(file IN LISTS files)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} content)
    string(APPEND rows "      {\"${file}\", R\"embedded(${content})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT embedded.cpp @ONLY CONTENT [[
#include "support/embedded.h"

const std::map<std::string_view, std::string_view>& tensift::embeddedFiles() {
  static const std::map<std::string_view, std::string_view> kFiles{
@rows@  };
  return kFiles;
}
]])
  target_sources(${target} PRIVATE ${PROJECT_BINARY_DIR}/embedded.cpp)
endfunction()
