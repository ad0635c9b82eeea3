layerline_library(layerline_export)
target_link_libraries(layerline_export
    PUBLIC layerline_decoder
    PRIVATE layerline_llcap_schema layerline_perfetto_schema absl::strings nlohmann_json::nlohmann_json PkgConfig::zstd)
