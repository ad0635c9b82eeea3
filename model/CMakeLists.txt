pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

layerline_library(layerline_model)
target_link_libraries(layerline_model
    PUBLIC absl::flat_hash_map absl::flat_hash_set fmt::fmt tl::expected Threads::Threads
    PRIVATE PkgConfig::utf8proc)
