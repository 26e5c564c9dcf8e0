# Read by CPack, once for each generator.
if(CPACK_GENERATOR STREQUAL DEB)
  list(REMOVE_ITEM CPACK_COMPONENTS_ALL libraries)
  set(CPACK_DEB_COMPONENT_INSTALL ON)
  set(CPACK_DEBIAN_MAIN_PACKAGE_NAME numawhy)
  set(CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS ncurses-base)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
else()
  # numawhy-mpi is left out: it must be built against the site's MPI.
  list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build)
  set(CPACK_INSTALL_CMAKE_PROJECTS "${build};numawhy;main;/;${build};numawhy;libraries;/")
endif()
