find_package(CLI11 REQUIRED)

# Everything that needs no display.
layerline_library(layerline_commands EXCLUDE "(window_)?main.cpp|export/|window/|relay/|link/")
target_link_libraries(layerline_commands PUBLIC layerline_export nlohmann_json::nlohmann_json PRIVATE CLI11::CLI11)
target_compile_definitions(layerline_commands PUBLIC LAYERLINE_VERSION="${PROJECT_VERSION}")

target_precompile_headers(layerline_commands PRIVATE ${layerlineCoreHeaders})

add_subdirectory(window)
add_executable(layerline main.cpp)
target_link_libraries(layerline PRIVATE layerline_commands)
add_executable(layerline-window window_main.cpp)
target_link_libraries(layerline-window PRIVATE layerline_window)
add_dependencies(layerline layerline-window)

add_subdirectory(relay)
add_custom_target(programs DEPENDS layerline)
