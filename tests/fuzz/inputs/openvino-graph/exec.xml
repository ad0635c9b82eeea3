<?xml version="1.0"?>
<net name="n"><layers>
<layer id="0" name="in" type="Input"><data execOrder="0" execTimeMcs="not_executed" originalLayersNames="in" primitiveType="jit_f32" runtimePrecision="f32"/><input></input><output><port id="9" precision="FP32"><dim>1</dim><dim>2</dim><dim>4</dim><dim>4</dim></port></output></layer>
<layer id="1" name="/encoder/block.0/second/Conv" type="Convolution"><data execOrder="3" execTimeMcs="300" originalLayersNames="/encoder/block.0/second/Conv" primitiveType="jit_f32" runtimePrecision="f32"/><input><port id="0" precision="FP32"><dim>1</dim><dim>2</dim><dim>4</dim><dim>4</dim></port><port id="1" precision="FP32"><dim>2</dim><dim>2</dim><dim>3</dim><dim>3</dim></port></input><output><port id="9" precision="FP32"><dim>1</dim><dim>2</dim><dim>4</dim><dim>4</dim></port></output></layer>
<layer id="2" name="/encoder/block.0/first/Conv" type="Convolution"><data execOrder="2" execTimeMcs="600" originalLayersNames="/encoder/block.0/first/Conv,/encoder/block.0/Relu" primitiveType="jit_f32" runtimePrecision="f32"/><input><port id="0" precision="FP32"><dim>1</dim><dim>2</dim><dim>4</dim><dim>4</dim></port><port id="1" precision="FP32"><dim>2</dim><dim>2</dim><dim>3</dim><dim>3</dim></port></input><output><port id="9" precision="FP32"><dim>1</dim><dim>2</dim><dim>4</dim><dim>4</dim></port></output></layer>
<layer id="3" name="sum" type="Eltwise"><data execOrder="4" execTimeMcs="100" originalLayersNames="sum" primitiveType="jit_f32" runtimePrecision="f32"/><input><port id="0" precision="FP32"><dim>1</dim><dim>2</dim><dim>4</dim><dim>4</dim></port><port id="1" precision="FP32"><dim>1</dim><dim>2</dim><dim>4</dim><dim>4</dim></port></input><output><port id="9" precision="FP32"><dim>1</dim><dim>2</dim><dim>4</dim><dim>4</dim></port></output></layer>
<layer id="4" name="w" type="Const"><data execOrder="1" execTimeMcs="not_executed" originalLayersNames="w" primitiveType="jit_f32" runtimePrecision="f32"/><input></input><output><port id="9" precision="FP32"><dim>1</dim><dim>2</dim><dim>4</dim><dim>4</dim></port></output></layer>
</layers><edges>
<edge from-layer="0" from-port="9" to-layer="2" to-port="0"/>
<edge from-layer="4" from-port="9" to-layer="2" to-port="1"/>
<edge from-layer="0" from-port="9" to-layer="1" to-port="0"/>
<edge from-layer="2" from-port="9" to-layer="3" to-port="1"/>
<edge from-layer="1" from-port="9" to-layer="3" to-port="0"/>
</edges></net>
