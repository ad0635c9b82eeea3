find_library(ARMNN_LIBRARY armnn REQUIRED)
add_executable(layerline-device main.cpp networks.cpp)
target_compile_options(layerline-device PRIVATE -O1)
target_link_libraries(layerline-device PRIVATE ${ARMNN_LIBRARY} Threads::Threads)
