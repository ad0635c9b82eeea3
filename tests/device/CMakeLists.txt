find_library(ARMNN_LIBRARY armnn REQUIRED)
add_executable(layerline-device main.cpp networks.cpp)
target_compile_options(layerline-device PRIVATE -O1 -Wno-deprecated-declarations) # Arm NN 20.08 has no others.
target_link_libraries(layerline-device PRIVATE ${ARMNN_LIBRARY} Threads::Threads)
