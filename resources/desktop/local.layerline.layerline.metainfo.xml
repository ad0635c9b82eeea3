<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>local.layerline.layerline</id>
  <name>Layerline</name>
  <summary>See where a neural network's time goes</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-only</project_license>
  <description>
    <p>
      Layerline is for people who make neural networks fast on devices. It shows the network's graph, the timeline and
      the statistics of each layer as one selection.
    </p>
    <ul>
      <li>Reads Arm NN timelines, live from a device or recorded</li>
      <li>Reads Android NNAPI traces, and ONNX Runtime, Chrome and Perfetto traces</li>
      <li>Finds costly layers, fallbacks and copies, and explains slow inferences</li>
      <li>Compares two runs, and tells a regression from a change of the device's speed</li>
    </ul>
  </description>
  <launchable type="desktop-id">layerline.desktop</launchable>
  <provides>
    <binary>layerline</binary>
    <binary>layerline-relay</binary>
    <mediatype>application/x-layerline-capture</mediatype>
    <mediatype>application/x-armnn-timeline</mediatype>
    <mediatype>application/x-perfetto-trace</mediatype>
    <mediatype>application/x-atrace</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
