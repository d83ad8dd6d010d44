# What `cmake --install` and `cpack` give.
include(GNUInstallDirs)

add_custom_command(OUTPUT headroom.1 DEPENDS headroom make-manual VERBATIM
                   COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/make-manual" "$<TARGET_FILE:headroom>" headroom.1)
add_custom_target(manual ALL DEPENDS headroom.1)

file(RELATIVE_PATH prefix_from_pc "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
configure_file(headroom.pc.in headroom.pc @ONLY)

install(TARGETS headroom)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/headroom.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES completion.bash RENAME headroom DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(FILES ../../README.md ../../CONTRIBUTING.md ../../CHANGELOG.md ../../LICENSE TYPE DOC)
install(DIRECTORY ../../docs ../../examples TYPE DOC)

if(HEADROOM_STATIC)
    # scripts/package writes it.
    install(FILES "${PROJECT_BINARY_DIR}/headroom-static.licences" TYPE DOC OPTIONAL)
else()
    install(TARGETS library)
    install(FILES ../../scheduler/lib/headroom.h TYPE INCLUDE)
    install(FILES "${CMAKE_CURRENT_BINARY_DIR}/headroom.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
    install(DIRECTORY ../../scheduler/lib/example DESTINATION "${CMAKE_INSTALL_DOCDIR}/library")
endif()

# A package of the ordinary program fits only the kind of system that it is built on.
if(EXISTS /etc/debian_version AND NOT HEADROOM_STATIC)
    set(CPACK_GENERATOR DEB)
else()
    set(CPACK_GENERATOR RPM)
endif()
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Headroom authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Simulator, load tester and capacity planner for GPU clusters")
set(CPACK_PACKAGE_DESCRIPTION "Headroom plays generated or traced workloads through a model of Slurm's,
Ray's or Kubernetes' scheduler.")
if(WITH_STRESS)
    string(APPEND CPACK_PACKAGE_DESCRIPTION "\nIt also sends the same jobs to a live Ray, Slurm or Kubernetes cluster.")
endif()

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # and with that, the call of ldconfig
# dpkg-shlibdeps finds the libraries, but not a program that is run.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gnuplot-nox (>= 5.2.7) | gnuplot-x11 | gnuplot-qt")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, tzdata")

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_DESCRIPTION "${CPACK_PACKAGE_DESCRIPTION}")
set(CPACK_RPM_PACKAGE_GROUP Applications/Engineering)
set(CPACK_RPM_PACKAGE_LICENSE "GPL-3.0-or-later") # of the built program; see docs/install.md
set(CPACK_RPM_PACKAGE_VENDOR "${CPACK_PACKAGE_CONTACT}")
# The system owns these folders.
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION /usr/share/man /usr/share/man/man1
    /usr/share/bash-completion /usr/share/bash-completion/completions "/usr/${CMAKE_INSTALL_LIBDIR}/pkgconfig")
# Only plots need gnuplot. CPack 3.25 has no variable for a recommended package.
set(CPACK_RPM_SPEC_MORE_DEFINE "%define _build_id_links none\nRecommends: gnuplot")
include(CPack)
