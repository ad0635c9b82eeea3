# Objects, not an archive: nothing refers to a target, which adds itself to the list.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(main|tst_.*)\\.cpp$")
add_library(layerline_fuzz_targets OBJECT ${sources})
target_link_libraries(layerline_fuzz_targets PUBLIC layerline_export)
target_include_directories(layerline_fuzz_targets PRIVATE ..)
target_compile_definitions(layerline_fuzz_targets PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# The relay's parsers. The fuzzer's build has no app/, so it compiles them here.
if(NOT TARGET layerline_relay)
    file(GLOB relaySources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/app/relay/*.cpp ${PROJECT_SOURCE_DIR}/app/link/*.cpp)
    list(FILTER relaySources EXCLUDE REGEX "/main\\.cpp$")
    add_library(layerline_relay STATIC ${relaySources})
    target_link_libraries(layerline_relay PUBLIC layerline_armnn_messages layerline_platform)
    target_include_directories(layerline_relay PRIVATE ${PROJECT_SOURCE_DIR})
endif()
target_include_directories(layerline_fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(layerline_fuzz_targets PUBLIC layerline_relay)
target_sources(layerline_fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR}/app/live/receiver.cpp)

if(LAYERLINE_SANITIZER MATCHES fuzzer)
    # Not the tests' whole library, which would bring in Qt.
    add_executable(layerline-fuzz main.cpp ../support/soundness.cpp)
    target_include_directories(layerline-fuzz PRIVATE ..)
    target_link_options(layerline-fuzz PRIVATE -fsanitize=fuzzer)
    target_link_libraries(layerline-fuzz PRIVATE layerline_fuzz_targets)
else()
    add_library(layerline_fuzz_main OBJECT main.cpp) # So that it is compiled and linted.
    target_link_libraries(layerline_fuzz_main PRIVATE layerline_decoder)
endif()
