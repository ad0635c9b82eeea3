find_package(Qt6 REQUIRED COMPONENTS Test)

add_subdirectory(support)
add_subdirectory(fuzz)

# The precompiled header that the tests of one kind share.
function(layerline_test_header name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;LIBRARIES")
    file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
    add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
    target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
    target_precompile_headers(${name} PRIVATE ${arg_HEADERS})
    set_target_properties(${name} PROPERTIES TEST_LIBRARIES "${arg_LIBRARIES}")
endfunction()

add_custom_target(sanitized_tests)

# Each FOLDER/tst_NAME.cpp is a program and a test named FOLDER_NAME.
function(layerline_tests folder header)
    get_target_property(libraries ${header} TEST_LIBRARIES)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/tst_*.cpp)
    foreach(source IN LISTS sources)
        string(REGEX REPLACE ".*/tst_(.*)\\.cpp" "${folder}_\\1" name ${source})
        add_executable(${name} ${source})
        target_link_libraries(${name} PRIVATE ${libraries})
        target_precompile_headers(${name} REUSE_FROM ${header})
        target_compile_options(${name} PRIVATE -fPIC)
        set_target_properties(${name} PROPERTIES AUTOMOC ON POSITION_INDEPENDENT_CODE OFF
                                                 RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
        add_test(NAME ${name} COMMAND ${name})
        set_tests_properties(${name} PROPERTIES TIMEOUT 600)
        if(name MATCHES "^(model_|decoder_|fuzz_|gui_random_use)")
            add_dependencies(sanitized_tests ${name})
            set_tests_properties(${name} PROPERTIES LABELS sanitized ENVIRONMENT "${layerlineSanitizerEnvironment}")
        endif()
        if(ARGN)
            add_dependencies(${name} ${ARGN})
            # These share Arm NN's one socket name, or the keyboard focus, and Arm NN fails on a busy machine.
            set_tests_properties(${name} PROPERTIES RUN_SERIAL ON)
        endif()
    endforeach()
endfunction()

# The tests' own code need not be fast, and compiles in half the time.
add_compile_options(-O0 -Wno-maybe-uninitialized)

set(commonHeaders <QTest> <random> <filesystem> <ranges> <fmt/format.h> <tl/expected.hpp> <nlohmann/json.hpp>)
layerline_test_header(core_test_header HEADERS ${commonHeaders} LIBRARIES layerline_test_support)
layerline_tests(model core_test_header)
set_property(TEST model_snapshots APPEND PROPERTY
             ENVIRONMENT "TSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/tsan.supp'")
layerline_tests(decoder core_test_header)
layerline_tests(fuzz core_test_header)
target_link_libraries(fuzz_inputs PRIVATE layerline_fuzz_targets)
if(NOT TARGET layerline)
    return()
endif()

add_subdirectory(device)
layerline_test_header(app_test_header HEADERS ${commonHeaders} LIBRARIES layerline_test_support layerline_commands)
layerline_tests(app app_test_header programs layerline-device)

add_library(layerline_gui_support STATIC gui/window_fixture.cpp)
target_link_libraries(layerline_gui_support PUBLIC layerline_test_support layerline_window)
target_include_directories(layerline_gui_support PUBLIC gui)
layerline_test_header(gui_test_header HEADERS ${commonHeaders} ${layerlineQtHeaders} LIBRARIES layerline_gui_support)
if(Qt6_VERSION VERSION_GREATER_EQUAL 6.8)
    add_compile_options(-Wno-conversion) # The QTRY macros narrow their time limit.
endif()
layerline_tests(gui gui_test_header programs layerline-device)
# Where there is no session bus, Qt 6.8 leaks its call to the desktop's portal.
set_property(TEST gui_random_use APPEND PROPERTY ENVIRONMENT QT_NO_XDG_DESKTOP_PORTAL=1)

add_subdirectory(bench)
