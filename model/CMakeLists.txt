pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

# It needs only the standard library, and the relay takes a part of it.
file(GLOB platformSources CONFIGURE_DEPENDS platform/*.cpp)
add_library(layerline_platform STATIC ${platformSources})
target_include_directories(layerline_platform PRIVATE ${PROJECT_SOURCE_DIR})

layerline_library(layerline_model EXCLUDE platform/)
target_link_libraries(layerline_model
    PUBLIC layerline_platform absl::flat_hash_map absl::flat_hash_set fmt::fmt tl::expected Threads::Threads
    PRIVATE absl::inlined_vector absl::strings PkgConfig::utf8proc)
