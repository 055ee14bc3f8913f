enable_testing()
find_package(GTest REQUIRED)

add_library(test_support STATIC tests/helpers.cpp)
target_link_libraries(test_support PUBLIC cli GTest::gmock GTest::gtest_main)
target_compile_definitions(test_support PRIVATE TENSIFT_SOURCE="${PROJECT_SOURCE_DIR}")

# Whole campaigns and triages that take a minute or more each. Only `scripts/test --full` runs them.
set(slow_tests
    ABackendIsHeldToWhatItDeclaresAndFoundAgainFromAnywhere
    APyTorchThatLacksAHookGetsPlainCompilingAndTheUserIsTold
    AScriptForCudaIsTriedOnBothAndGetsAReportForCuda
    AScriptsOwnKernelRunsOnBothSides
    AWorkerThatLeaksIsReplaced
    ItsOwnMismatchIsStoredAndItsLaterCallsAreFuzzedToo
    MakesProgramsThatFireTheRegisteredPatterns
    OneIsDugUpFromThirtyOtherOperators
    ReportsOnlyWhatTheBaselineGetsRight
    TheStatementListsOnlyTheBugsThatThisCampaignMet)
list(JOIN slow_tests "|" slow_pattern)
list(JOIN slow_tests ":*." slow_filter)

# One program for each file, because loading LibTorch takes longer than most tests do.
file(GLOB test_folders LIST_DIRECTORIES true RELATIVE ${PROJECT_SOURCE_DIR} tests/*)
list(FILTER test_folders INCLUDE REGEX "^tests/[a-z]+$")
list(TRANSFORM test_folders APPEND /*_test.cpp)
find_files(test_sources ${test_folders})
foreach(source IN LISTS test_sources)
  string(REGEX REPLACE "^tests/(.*)/(.*)_test.cpp$" "\\1.\\2" name ${source})
  add_executable(test.${name} ${source})
  target_link_libraries(test.${name} PRIVATE test_support)
  add_dependencies(test.${name} tensift)
  add_test(NAME ${name} COMMAND test.${name} --gtest_filter=-*.${slow_filter})
  set_tests_properties(${name} PROPERTIES TIMEOUT 1800)
  file(STRINGS ${source} has_slow_tests REGEX ${slow_pattern})
  if(has_slow_tests)
    add_test(NAME full.${name} COMMAND test.${name} --gtest_filter=*.${slow_filter})
    set_tests_properties(full.${name} PROPERTIES LABELS full TIMEOUT 1800)
  endif()
  if(name MATCHES "^full\\.")
    set_tests_properties(${name} PROPERTIES LABELS full TIMEOUT 7200)
  endif()
endforeach()

set(pytest ${TENSIFT_PYTHON} -B -m pytest -q -p no:cacheprovider)
add_test(NAME python COMMAND ${pytest} ${PROJECT_SOURCE_DIR}/python/tests)
add_test(NAME client COMMAND ${pytest} ${PROJECT_SOURCE_DIR}/tests/client)
add_test(NAME scripts COMMAND ${pytest} ${PROJECT_SOURCE_DIR}/tests/scripts)
add_test(NAME manual COMMAND ${pytest} -m "not full" ${PROJECT_SOURCE_DIR}/tests/manual)
add_test(NAME full.manual COMMAND ${pytest} -m full ${PROJECT_SOURCE_DIR}/tests/manual)
set_tests_properties(client manual full.manual PROPERTIES TIMEOUT 3600 ENVIRONMENT TENSIFT=$<TARGET_FILE:tensift>)
set_tests_properties(full.manual PROPERTIES LABELS full)
file(GLOB full_scripts tests/full/test_*.py)
foreach(script IN LISTS full_scripts)
  string(REGEX REPLACE ".*/test_(.*).py$" "full.\\1" name ${script})
  add_test(NAME ${name} COMMAND ${pytest} ${script})
  set_tests_properties(${name} PROPERTIES LABELS full TIMEOUT 1800 ENVIRONMENT TENSIFT=$<TARGET_FILE:tensift>)
endforeach()

# The parsers once more, with coverage and sanitizers. Only scripts/fuzz-parsers builds these.
find_files(parser_sources graph/ir/*.cpp graph/ops/*.cpp graph/text/*.cpp emit/*.cpp outcome/*.cpp support/files.cpp support/text.cpp)
add_library(checked_parsers STATIC EXCLUDE_FROM_ALL ${parser_sources})
set_target_properties(checked_parsers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(checked_parsers PUBLIC -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
target_link_options(checked_parsers INTERFACE -fsanitize=fuzzer,address,undefined)
target_link_libraries(checked_parsers PUBLIC fmt::fmt Boost::headers nlohmann_json::nlohmann_json)
foreach(name IN ITEMS graph protocol)
  add_executable(fuzzer.${name} EXCLUDE_FROM_ALL tests/parsers/${name}_fuzzer.cpp)
  target_link_libraries(fuzzer.${name} PRIVATE checked_parsers)
endforeach()

find_files(bench_sources bench/*.cpp)
foreach(source IN LISTS bench_sources)
  cmake_path(GET source STEM name)
  add_executable(bench.${name} ${source})
  target_link_libraries(bench.${name} PRIVATE cli)
  target_compile_definitions(bench.${name} PRIVATE TENSIFT_SOURCE="${PROJECT_SOURCE_DIR}")
  add_dependencies(bench.${name} tensift-worker)
endforeach()
