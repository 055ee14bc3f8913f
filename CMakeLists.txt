cmake_minimum_required(VERSION 3.25)
# A conda environment sets CXX to the g++ that Inductor needs.
find_program(CMAKE_CXX_COMPILER clang++ REQUIRED)
project(tensift VERSION 0.1.0 LANGUAGES CXX)
option(BUILD_TESTING "Build the tests and benchmarks too" ON)

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "tensift needs clang, for libFuzzer; scripts/tensift sets it up")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_INSTALL_RPATH)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options(-O2 -Wall -Wextra -Werror -ffp-contract=off)
# --as-needed keeps LibTorch out of the supervisor, which uses only the judge's half of oracle/.
add_link_options(-fuse-ld=lld -Wl,--as-needed)
include_directories(${PROJECT_SOURCE_DIR})

# CMake would prefer the system's libraries to an active environment's, and with them its older libstdc++.
list(APPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS program_options)
find_package(SQLiteCpp REQUIRED)
find_package(inja REQUIRED)
find_package(Threads REQUIRED)
find_library(SECCOMP_LIBRARY seccomp REQUIRED)
include(cmake/files.cmake)
include(cmake/toolchain_libraries.cmake)

# One library per folder, so that using a folder that is not listed here fails to link.
function(add_folder name)
  file(GLOB inner RELATIVE ${PROJECT_SOURCE_DIR} ${name}/*/*.cpp)
  list(TRANSFORM inner REPLACE "/[^/]+$" "/*.cpp")
  list(REMOVE_DUPLICATES inner)
  find_files(sources ${name}/*.cpp ${inner})
  list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

add_folder(support fmt::fmt Boost::headers Threads::Threads ${CMAKE_DL_LIBS})
add_folder(graph support)
add_folder(emit graph)
add_folder(corpus graph)
add_folder(compiler graph libfuzzer libllvm)
add_folder(outcome graph nlohmann_json::nlohmann_json)
add_folder(oracle outcome libtorch)
add_folder(worker outcome ${SECCOMP_LIBRARY})
add_folder(targets compiler emit oracle worker)
add_folder(minimizer graph)
add_folder(store corpus targets SQLiteCpp)
add_folder(reports store pantor::inja)
add_folder(capture targets)
add_folder(triage capture minimizer reports)
add_folder(fuzz triage)
add_folder(cli fuzz Boost::program_options)

# Not the code that runs for each element or each expression: there coverage would cost much, and count only sizes.
get_target_property(covered compiler SOURCES)
list(FILTER covered EXCLUDE REGEX "/ir/|/backends/(interpret|native_code)")
# The line tables turn an edge into a suspect.
set_property(SOURCE ${covered} PROPERTY COMPILE_OPTIONS -fsanitize-coverage=inline-8bit-counters,pc-table -gline-tables-only)
if(TENSIFT_SANITIZE)
  # The folders that a campaign on builtin spends its time in. Native code has no type signature for `function` to read.
  foreach(folder IN ITEMS graph compiler oracle targets fuzz)
    target_compile_options(${folder} PRIVATE -O1 -fsanitize=address,undefined -fno-sanitize=function -fno-sanitize-recover=all)
    target_link_options(${folder} INTERFACE -fsanitize=address,undefined)
  endforeach()
endif()
embed_files(support scripts/conda-env reports/templates/* examples/*.graph corpus/blocks/*.graph corpus/known/*
            corpus/seeds/*.graph)
set_property(SOURCE support/installation.cpp PROPERTY COMPILE_DEFINITIONS TENSIFT_PYTHON="${TENSIFT_PYTHON}")
set_property(SOURCE targets/torch/release.cpp PROPERTY COMPILE_DEFINITIONS TENSIFT_TORCH_VERSION="${TENSIFT_TORCH_VERSION}")
# Where an installation has it too.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/tensift)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python ${PROJECT_BINARY_DIR}/share/tensift/python SYMBOLIC)

add_executable(tensift-worker worker/main.cpp)
target_link_libraries(tensift-worker PRIVATE fuzz)
# So that a dying worker can name the function that it was in.
set_target_properties(tensift-worker PROPERTIES ENABLE_EXPORTS ON)

add_library(tensift-preload MODULE worker/preload/main.cpp)
target_link_libraries(tensift-preload PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(tensift-preload PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tensift)
add_dependencies(tensift-worker tensift-preload)

add_executable(tensift cli/main.cpp)
target_link_libraries(tensift PRIVATE cli)
add_dependencies(tensift tensift-worker)
set_property(SOURCE cli/main.cpp PROPERTY COMPILE_DEFINITIONS TENSIFT_VERSION="${PROJECT_VERSION}")

install(TARGETS tensift tensift-worker)
install(TARGETS tensift-preload DESTINATION lib/tensift)
install(DIRECTORY python/tensift DESTINATION share/tensift/python FILES_MATCHING PATTERN *.py PATTERN py.typed)
install(FILES README.md LICENSE DESTINATION share/doc/tensift)
install(DIRECTORY docs examples DESTINATION share/doc/tensift)

if(BUILD_TESTING)
  include(cmake/tests.cmake)
endif()
