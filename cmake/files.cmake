# A glob that notices new files. It watches their folders, because CONFIGURE_DEPENDS would leave ninja never quite done,
# and the scripts ask ninja whether there is anything to announce.
function(find_files result)
  file(GLOB files RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  list(TRANSFORM ARGN REPLACE "/[^/]*$" "" OUTPUT_VARIABLE folders)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folders})
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# Defines embeddedFiles() of support/embedded.h in `target`, from the files that match the patterns.
function(embed_files target)
  find_files(files ${ARGN})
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
