cmake_minimum_required(VERSION 3.25)
project(Layerline VERSION 0.1.0 LANGUAGES CXX)

option(LAYERLINE_TESTS "Build the tests, which need Arm NN" OFF)
set(LAYERLINE_SANITIZER "" CACHE STRING "A value for -fsanitize")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1 -DNDEBUG")

# Designated initialisers leave out the members whose defaults are right.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers -Werror -fno-semantic-interposition)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^1[34]\\.")
    add_compile_options(-Wno-dangling-reference) # These releases take the result of a range adaptor for one.
endif()
if(LAYERLINE_SANITIZER)
    set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -D_GLIBCXX_ASSERTIONS")
    # Instrumentation makes GCC warn of faults that are not there. The plain build checks the same code for warnings.
    add_compile_options(-fsanitize=${LAYERLINE_SANITIZER} -fno-sanitize-recover=all -w)
    add_link_options(-fsanitize=${LAYERLINE_SANITIZER})
endif()
if(LAYERLINE_SANITIZER MATCHES fuzzer)
    set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON) # Clang's hold paths and times, which defeats ccache.
elseif(LAYERLINE_SANITIZER MATCHES address)
    # Checks as calls, and none for faults that ASan catches anyway, save a third of the compile time.
    add_compile_options(--param=asan-instrumentation-with-call-threshold=0 -fno-sanitize=null,vptr,object-size)
elseif(LAYERLINE_SANITIZER MATCHES thread)
    add_compile_options(-O0) # It runs one short test, so compiling is all of its cost.
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)
find_package(tl-expected REQUIRED)
find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets Charts Svg)
if(LAYERLINE_SANITIZER MATCHES address AND absl_VERSION GREATER_EQUAL 20240722)
    # With these, GCC takes no comparison of a function's address with null for a constant, and Abseil needs one.
    add_compile_options(-fno-sanitize=nonnull-attribute,returns-nonnull-attribute)
    # Part of a hash table's code lies in Abseil's library, which was built without ASan. It knows neither the wider
    # layout that the headers would choose, nor which slots they poison.
    add_compile_definitions(NDEBUG_SANITIZER)
    set(layerlineSanitizerEnvironment ASAN_OPTIONS=allow_user_poisoning=0)
endif()

# Most of the code to compile is templates that a folder's files share, so each folder is compiled and linted as one unit,
# in less than half the time. So two files of a folder must not use one private name.
function(layerline_join_folders name)
    set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    foreach(source IN LISTS ARGN)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(GET folder FILENAME group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
endfunction()

# A static library of every source below the current folder, less those that match EXCLUDE. Its headers are reached
# as "folder/name.h" through an include directory that holds nothing else, so a target sees only the folders it links:
# an include against the arrows of the architecture does not compile.
function(layerline_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXCLUDE" "")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
    if(arg_EXCLUDE)
        list(FILTER sources EXCLUDE REGEX "^${CMAKE_CURRENT_SOURCE_DIR}/(${arg_EXCLUDE})")
    endif()
    add_library(${name} STATIC ${sources})
    layerline_join_folders(${name} ${sources})
    file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
    string(REGEX REPLACE "^tests/" "" folder ${relative})
    set(includes ${PROJECT_BINARY_DIR}/include/${name})
    cmake_path(GET folder PARENT_PATH parent)
    file(MAKE_DIRECTORY ${includes}/${parent})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${includes}/${folder} SYMBOLIC)
    target_include_directories(${name} PUBLIC ${includes})
endfunction()

set(layerlineCoreHeaders <algorithm> <chrono> <cmath> <filesystem> <functional> <map> <memory> <numeric> <optional>
    <ranges> <set> <span> <stop_token> <string> <unordered_map> <variant> <vector> <fmt/format.h> <tl/expected.hpp>)
add_subdirectory(model)
add_subdirectory(decoder)
add_subdirectory(app/export) # It needs no Qt, and the fuzzers drive it.
foreach(library layerline_model layerline_decoder layerline_export)
    target_precompile_headers(${library} PRIVATE ${layerlineCoreHeaders})
endforeach()
if(NOT LAYERLINE_SANITIZER MATCHES "fuzzer|thread")
    set(layerlineQtHeaders <QApplication> <QPainter> <QWidget> <QAbstractItemView> <QMouseEvent> <QBoxLayout> <QLabel>
        <QAction> <filesystem> <functional> <memory_resource> <ranges> <stop_token> <variant> <fmt/format.h>)
    # GCC 12 sees uninitialised reads where std::optional values are compared, which views do everywhere.
    set(layerlineQtOptions -Wno-maybe-uninitialized)
    add_subdirectory(views)
    add_subdirectory(app)
    add_subdirectory(resources)
endif()
if(LAYERLINE_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
