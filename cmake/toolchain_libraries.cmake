# LibTorch's own CMake package probes for CUDA, MKL and protobuf, none of which a client of the dispatcher needs.
find_library(TORCH_CPU_LIBRARY torch_cpu REQUIRED)
find_library(C10_LIBRARY c10 REQUIRED)
find_path(TORCH_INCLUDE_DIR ATen/ATen.h REQUIRED)
add_library(libtorch INTERFACE)
target_link_libraries(libtorch INTERFACE ${TORCH_CPU_LIBRARY} ${C10_LIBRARY})
target_include_directories(libtorch SYSTEM INTERFACE ${TORCH_INCLUDE_DIR})

# The Python beside LibTorch is the torch target's default. A package gives a path relative to the
# installed program, which find_program would resolve against the build's folder.
if(NOT TENSIFT_PYTHON)
  find_program(TENSIFT_PYTHON python HINTS ${TORCH_INCLUDE_DIR}/../bin NO_DEFAULT_PATH REQUIRED)
endif()
cmake_path(NORMAL_PATH TENSIFT_PYTHON)
file(STRINGS ${TORCH_INCLUDE_DIR}/torch/headeronly/version.h version_lines REGEX "\"[0-9]+\\.[0-9]+\\.[0-9]+")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" TENSIFT_TORCH_VERSION "${version_lines}")

execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-resource-dir
                OUTPUT_VARIABLE clang_resources OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_library(FUZZER_LIBRARY clang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR} HINTS ${clang_resources}/lib/linux REQUIRED)
add_library(libfuzzer INTERFACE)
target_link_libraries(libfuzzer INTERFACE ${FUZZER_LIBRARY} Threads::Threads)

find_library(LLVM_LIBRARY LLVM REQUIRED)
add_library(libllvm INTERFACE)
target_link_libraries(libllvm INTERFACE ${LLVM_LIBRARY})
