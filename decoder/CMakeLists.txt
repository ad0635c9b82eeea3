find_package(Protobuf REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

layerline_library(layerline_decoder)
target_link_libraries(layerline_decoder
    PUBLIC layerline_model
    PRIVATE absl::inlined_vector absl::node_hash_map absl::strings protobuf::libprotobuf simdjson::simdjson ZLIB::ZLIB
            PkgConfig::zstd)

# A format with a schema generates its code in a CMakeLists.txt of its own.
file(GLOB schemaFolders CONFIGURE_DEPENDS formats/*/CMakeLists.txt)
foreach(listFile IN LISTS schemaFolders)
    cmake_path(GET listFile PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
