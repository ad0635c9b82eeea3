<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-layerline-capture">
    <comment>Layerline recording</comment>
    <icon name="layerline"/>
    <magic><match type="string" offset="0" value="\x89LLCAP\r\n"/></magic>
    <glob pattern="*.llcap"/>
  </mime-type>
  <mime-type type="application/x-armnn-timeline">
    <comment>Arm NN timeline</comment>
    <magic>
      <match type="big32" offset="0" value="0">
        <match type="little32" offset="8" value="0x45495434"/>
        <match type="big32" offset="8" value="0x45495434"/>
      </match>
    </magic>
  </mime-type>
  <mime-type type="application/x-perfetto-trace">
    <comment>Perfetto trace</comment>
    <glob pattern="*.pftrace"/>
    <glob pattern="*.perfetto-trace"/>
  </mime-type>
  <mime-type type="application/x-atrace">
    <comment>Android system trace</comment>
    <glob pattern="*.atrace"/>
    <glob pattern="*.ctrace"/>
  </mime-type>
</mime-info>
