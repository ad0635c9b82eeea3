find_package(Iconv REQUIRED)
find_package(LibArchive REQUIRED)
# From release 22 on, only its own package knows the libraries that it needs.
find_package(Protobuf CONFIG QUIET GLOBAL)
if(NOT Protobuf_FOUND)
    find_package(Protobuf REQUIRED)
endif()
find_package(pugixml REQUIRED)
find_package(ZLIB REQUIRED GLOBAL)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET GLOBAL libzstd)

# These need only the standard library, and the relay has them too.
add_library(layerline_armnn_messages STATIC ${CMAKE_CURRENT_SOURCE_DIR}/armnn/dialect.cpp
            ${CMAKE_CURRENT_SOURCE_DIR}/armnn/messages.cpp)
target_include_directories(layerline_armnn_messages PRIVATE ${PROJECT_SOURCE_DIR})

layerline_library(layerline_decoder EXCLUDE "armnn/(dialect|messages).cpp")
target_link_libraries(layerline_decoder
    PUBLIC layerline_model layerline_armnn_messages
    PRIVATE absl::btree absl::inlined_vector absl::node_hash_map absl::strings protobuf::libprotobuf simdjson::simdjson ZLIB::ZLIB
            PkgConfig::zstd Iconv::Iconv LibArchive::LibArchive nlohmann_json::nlohmann_json pugixml::pugixml)

function(layerline_protobuf_schema name)
    set(library layerline_${name}_schema)
    add_library(${library} STATIC ${name}.proto)
    protobuf_generate(TARGET ${library})
    target_include_directories(${library} SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
    target_compile_options(${library} PRIVATE -w)
    target_link_libraries(${library} PUBLIC protobuf::libprotobuf)
    target_link_libraries(layerline_decoder PRIVATE ${library})
endfunction()

function(layerline_flatbuffers_schema name)
    find_program(FLATC flatc REQUIRED)
    find_path(FLATBUFFERS_INCLUDE flatbuffers/flatbuffers.h REQUIRED)
    set(generated ${CMAKE_CURRENT_BINARY_DIR}/${name}_generated.h)
    add_custom_command(OUTPUT ${generated} DEPENDS ${name}.fbs
        COMMAND ${FLATC} --cpp --scoped-enums -o ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.fbs)
    add_custom_target(${name}_schema DEPENDS ${generated})
    add_dependencies(layerline_decoder ${name}_schema)
    target_include_directories(layerline_decoder SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${FLATBUFFERS_INCLUDE})
endfunction()

# A format with a schema generates its code in a CMakeLists.txt of its own.
file(GLOB schemaFolders CONFIGURE_DEPENDS formats/*/CMakeLists.txt)
foreach(listFile IN LISTS schemaFolders)
    cmake_path(GET listFile PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
