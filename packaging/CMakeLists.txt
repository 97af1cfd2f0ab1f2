# Installation, and the packages that CPack makes of it.

# Only the driver's own libraries, for `heddle system enable`.
set(driver ${PROJECT_BINARY_DIR}/lib/heddle-driver)
file(MAKE_DIRECTORY ${driver})
foreach(name IN ITEMS libcuda.so libcuda.so.1 libnvidia-ml.so libnvidia-ml.so.1)
    file(CREATE_LINK ../heddle/${name} ${driver}/${name} SYMBOLIC)
endforeach()

set(manual ${PROJECT_BINARY_DIR}/share/man/man1/heddle.1)
set(pages ${PROJECT_SOURCE_DIR}/docs/command.md ${PROJECT_SOURCE_DIR}/docs/settings.md)
add_custom_command(OUTPUT ${manual} DEPENDS manual.py ${pages} VERBATIM
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/manual.py ${PROJECT_VERSION} ${pages} ${manual})
add_custom_target(heddle_manual DEPENDS ${manual})
add_dependencies(heddle heddle_manual)

# The build folder has the shape of an installation, and its parts find each other by relative paths. So whole
# folders are copied, and a new library needs no rule of its own. The command is named so that installing fails
# if nothing has been built.
set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
install(PROGRAMS $<TARGET_FILE:heddle> DESTINATION bin)
install(DIRECTORY ${HEDDLE_LIB_DIR} ${driver} DESTINATION lib)
install(DIRECTORY ${HEDDLE_LIBEXEC_DIR} DESTINATION libexec
    FILE_PERMISSIONS ${CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS})
install(PROGRAMS ${HEDDLE_BIN_DIR}/heddle-conformance DESTINATION bin OPTIONAL)
install(FILES ${manual} DESTINATION share/man/man1)

set(documents share/doc/heddle)
install(FILES ../README.md ../LICENSE copyright DESTINATION ${documents})
install(DIRECTORY ../docs ../examples DESTINATION ${documents} PATTERN __pycache__ EXCLUDE)
foreach(package IN ITEMS libcli11-dev libeigen3-dev libfmt-dev libgtest-dev liblld-22-dev nlohmann-json3-dev)
    install(FILES /usr/share/doc/${package}/copyright DESTINATION ${documents}/notices RENAME ${package} OPTIONAL)
endforeach()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME heddle)
set(CPACK_PACKAGE_FILE_NAME heddle-${PROJECT_VERSION}-linux-x86_64)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The Heddle maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "runs unmodified CUDA programs on AMD GPUs or on the CPU")
set(CPACK_PACKAGE_DESCRIPTION [[
Heddle is a drop-in replacement for the CUDA driver and its main libraries,
with a PTX compiler. Installing it changes nothing for other programs: start
them with heddle run. An AMD GPU needs ROCm 6 or 7.]])
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS ${CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS})
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${HEDDLE_LIB_DIR})
# dpkg-shlibdeps misses this one whenever it takes the link in LLVM's development package for the library.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libllvm${LLVM_VERSION_MAJOR})
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/prerm)
foreach(script IN ITEMS postinst postrm)
    configure_file(nothing ${script} COPYONLY)
    list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/${script})
endforeach()
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
