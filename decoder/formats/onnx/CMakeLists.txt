find_library(ONNX_PROTO onnx_proto REQUIRED)
target_compile_definitions(layerline_decoder PRIVATE ONNX_NAMESPACE=onnx ONNX_ML=1)
target_link_libraries(layerline_decoder PRIVATE ${ONNX_PROTO})
