find_package(Iconv REQUIRED)
find_package(LibArchive REQUIRED)
find_package(Protobuf REQUIRED)
find_package(ZLIB REQUIRED GLOBAL)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET GLOBAL libzstd)

# These need only the standard library, and the relay has them too.
add_library(layerline_armnn_messages STATIC ${CMAKE_CURRENT_SOURCE_DIR}/armnn/dialect.cpp
            ${CMAKE_CURRENT_SOURCE_DIR}/armnn/messages.cpp)
target_include_directories(layerline_armnn_messages PRIVATE ${PROJECT_SOURCE_DIR})

layerline_library(layerline_decoder EXCLUDE "armnn/(dialect|messages).cpp")
target_link_libraries(layerline_decoder
    PUBLIC layerline_model layerline_armnn_messages
    PRIVATE absl::inlined_vector absl::node_hash_map absl::strings protobuf::libprotobuf simdjson::simdjson ZLIB::ZLIB
            PkgConfig::zstd Iconv::Iconv LibArchive::LibArchive nlohmann_json::nlohmann_json)

# A format with a schema generates its code in a CMakeLists.txt of its own.
file(GLOB schemaFolders CONFIGURE_DEPENDS formats/*/CMakeLists.txt)
foreach(listFile IN LISTS schemaFolders)
    cmake_path(GET listFile PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
