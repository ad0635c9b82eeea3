# What `cmake --install` installs, and the target `packages`.
include(GNUInstallDirs)
set(LAYERLINE_MAINTAINER "Layerline <layerline@layerline.invalid>" CACHE STRING "Whom the .deb names as its maintainer")
set(architectures x86_64 aarch64 armv7l)
set(generated ${CMAKE_CURRENT_BINARY_DIR})

# Fills in desktop/NAME and compresses it as Debian wants: as small as can be, and with no time stamp.
function(layerline_compressed name)
    configure_file(desktop/${name} ${name} @ONLY)
    execute_process(COMMAND gzip --best --no-name --keep --force ${generated}/${name} COMMAND_ERROR_IS_FATAL ANY)
endfunction()
string(TIMESTAMP changelogDate "%a, %d %b %Y %H:%M:%S +0000" UTC)
foreach(name layerline.1 layerline-relay.1 changelog)
    layerline_compressed(${name})
endforeach()

# The program finds the example and the relays from its own place, so these folders are not for choosing.
install(TARGETS layerline layerline-window layerline-relay DESTINATION bin)
install(FILES example.bin.zst DESTINATION share/layerline)
foreach(architecture IN LISTS architectures)
    install(PROGRAMS ${PROJECT_BINARY_DIR}/relay/${architecture}/layerline-relay
            DESTINATION lib/layerline/relay/${architecture} OPTIONAL)
    list(APPEND relays ${architecture}/layerline-relay)
endforeach()

install(FILES desktop/layerline.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications)
install(FILES icons/layerline.svg DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps)
install(FILES desktop/mime.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/mime/packages RENAME layerline.xml)
install(FILES desktop/local.layerline.layerline.metainfo.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/metainfo)
install(FILES ${generated}/layerline.1.gz ${generated}/layerline-relay.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${generated}/layerline.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 RENAME layerline-window.1.gz)
foreach(program layerline layerline-relay)
    install(FILES desktop/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
            RENAME ${program})
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/layerline)
install(FILES desktop/copyright DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/layerline)

# Debian's zsh has one folder for what is installed by hand, and another for packages.
install(FILES desktop/completion.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _layerline
        COMPONENT by-hand)
set(debianOnly COMPONENT debian EXCLUDE_FROM_ALL)
install(FILES desktop/completion.zsh DESTINATION share/zsh/vendor-completions RENAME _layerline ${debianOnly})
install(FILES desktop/lintian-overrides DESTINATION share/lintian/overrides RENAME layerline ${debianOnly})
install(FILES ${generated}/changelog.gz DESTINATION share/doc/layerline ${debianOnly})

set(packages ${PROJECT_BINARY_DIR}/packages)
set(CPACK_GENERATOR DEB)
set(CPACK_OUTPUT_CONFIG_FILE ${generated}/CPackConfig.cmake)
set(CPACK_SOURCE_OUTPUT_CONFIG_FILE ${generated}/CPackSourceConfig.cmake)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} Layerline Unspecified / ${PROJECT_BINARY_DIR} Layerline debian /)
set(CPACK_MONOLITHIC_INSTALL ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_NAME layerline)
set(CPACK_PACKAGE_CONTACT ${LAYERLINE_MAINTAINER})
set(CPACK_PACKAGE_DIRECTORY ${generated})
set(CPACK_OUTPUT_FILE_PREFIX ${packages})
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ
    WORLD_EXECUTE)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "profile viewer that shows where a neural network's time goes")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "\
Layerline reads Arm NN timelines, live or recorded, Android NNAPI traces, and
ONNX Runtime, Chrome and Perfetto traces. It links the network's graph,
the timeline and the statistics, explains slow inferences and compares runs,
in a window or on the command line.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What is loaded at run time, which dpkg-shlibdeps cannot see. Before Qt 6.7, the SVG plugins come with the library.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "qt6-qpa-plugins, qt6-svg-plugins | libqt6svg6 (<< 6.7), fonts-inter, fonts-dejavu-core")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "qt6-wayland")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "openssh-client, adb")
include(CPack)

set(relayFolder layerline-relay-${PROJECT_VERSION})
add_custom_target(packages
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${packages}
    COMMAND ${CMAKE_CPACK_COMMAND} --config ${CPACK_OUTPUT_CONFIG_FILE}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/archive.sh ${PROJECT_BINARY_DIR} ${QT6_INSTALL_PREFIX}/${QT6_INSTALL_PLUGINS}
            ${packages}/layerline-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}.tar.gz
    COMMAND tar --create --gzip --file ${packages}/${relayFolder}.tar.gz --transform s,^,${relayFolder}/,
            --owner 0 --group 0 --mode u=rwX,go=rX -C ${PROJECT_BINARY_DIR}/relay ${relays}
            -C ${generated} layerline-relay.1 -C ${CMAKE_CURRENT_SOURCE_DIR}/desktop copyright
    VERBATIM)
list(TRANSFORM architectures PREPEND relay- OUTPUT_VARIABLE relayTargets)
add_dependencies(packages layerline layerline-relay ${relayTargets})
