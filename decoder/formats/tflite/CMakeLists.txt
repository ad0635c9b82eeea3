find_program(FLATC flatc REQUIRED)
find_path(FLATBUFFERS_INCLUDE flatbuffers/flatbuffers.h REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/tflite_generated.h)
add_custom_command(OUTPUT ${generated} DEPENDS tflite.fbs
    COMMAND ${FLATC} --cpp --scoped-enums -o ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/tflite.fbs)
add_custom_target(tflite_schema DEPENDS ${generated})
add_dependencies(layerline_decoder tflite_schema)

target_include_directories(layerline_decoder SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${FLATBUFFERS_INCLUDE})
