layerline_library(layerline_test_support)
target_link_libraries(layerline_test_support PUBLIC layerline_export Qt6::Test nlohmann_json::nlohmann_json ZLIB::ZLIB
                      PkgConfig::zstd)
target_compile_definitions(layerline_test_support
    PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}")
