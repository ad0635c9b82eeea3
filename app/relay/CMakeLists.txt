# The viewer shares the link's protocol, and the relay the sockets and the parser of Arm NN's messages.
file(GLOB sources CONFIGURE_DEPENDS *.cpp ../link/*.cpp)
file(GLOB headers CONFIGURE_DEPENDS *.h ../link/*.h ${PROJECT_SOURCE_DIR}/decoder/armnn/*.h
     ${PROJECT_SOURCE_DIR}/decoder/formats/llcap/machine_entries.h
     ${PROJECT_SOURCE_DIR}/model/platform/*.h ${PROJECT_SOURCE_DIR}/model/base/*.h)
set(librarySources ${sources})
list(FILTER librarySources EXCLUDE REGEX "/main\\.cpp$")
get_target_property(messageSources layerline_armnn_messages SOURCES)
list(APPEND sources ${messageSources} ${PROJECT_SOURCE_DIR}/model/platform/interruptions.cpp
     ${PROJECT_SOURCE_DIR}/model/platform/sockets.cpp)

add_library(layerline_relay STATIC ${librarySources})
target_link_libraries(layerline_relay PUBLIC layerline_armnn_messages layerline_platform)
target_include_directories(layerline_relay PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(layerline_commands PUBLIC layerline_relay)

# Static, so that it can be copied to any device of this machine's architecture.
add_executable(layerline-relay main.cpp)
target_include_directories(layerline-relay PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(layerline-relay PRIVATE layerline_relay)
if(NOT LAYERLINE_SANITIZER)
    target_link_options(layerline-relay PRIVATE -static)
endif()
add_dependencies(layerline layerline-relay)

# relay-ARCH builds relay/ARCH/layerline-relay, where Layerline looks for a relay to copy to a device.
function(layerline_cross_relay architecture compiler)
    set(folder ${PROJECT_BINARY_DIR}/relay/${architecture})
    add_custom_command(
        OUTPUT ${folder}/layerline-relay
        COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
        COMMAND ${compiler} -std=c++20 -O2 -Wall -Wextra -Wno-missing-field-initializers -Wno-psabi -Werror -static -s
                -I${PROJECT_SOURCE_DIR} ${sources} -o ${folder}/layerline-relay
        DEPENDS ${sources} ${headers}
        COMMENT "Building the relay for ${architecture}"
        VERBATIM)
    add_custom_target(relay-${architecture} DEPENDS ${folder}/layerline-relay)
endfunction()
layerline_cross_relay(aarch64 aarch64-linux-gnu-g++)
layerline_cross_relay(armv7l arm-linux-gnueabihf-g++)
layerline_cross_relay(x86_64 x86_64-linux-gnu-g++)

if(LAYERLINE_TESTS AND NOT LAYERLINE_SANITIZER)
    # A test runs them under qemu-user.
    cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL add_dependencies app_boards relay-aarch64 relay-armv7l)
endif()
