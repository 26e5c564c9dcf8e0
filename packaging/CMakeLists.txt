# What is installed, and how it is packed: as .deb files, and as a tarball that brings its libraries.
include(GNUInstallDirs)

foreach(writer manual completion)
  add_executable(write_${writer} ${writer}.c)
  target_link_libraries(write_${writer} PRIVATE commands)
endforeach()
target_compile_definitions(write_manual PRIVATE NUMAWHY_VERSION="${PROJECT_VERSION}")

# One page stands for all, since only the program knows its commands.
set(pages ${CMAKE_CURRENT_BINARY_DIR}/man1)
add_custom_command(OUTPUT ${pages}/numawhy.1
                   COMMAND ${CMAKE_COMMAND} -E remove_directory ${pages}
                   COMMAND ${CMAKE_COMMAND} -E make_directory ${pages}
                   COMMAND write_manual ${pages} DEPENDS write_manual VERBATIM)
foreach(shell bash zsh)
  add_custom_command(OUTPUT numawhy.${shell} COMMAND write_completion ${shell} > numawhy.${shell} DEPENDS write_completion)
endforeach()
add_custom_target(manuals ALL DEPENDS ${pages}/numawhy.1 numawhy.bash numawhy.zsh)

# What is installed is linked with its final RPATH. CMake would otherwise make room for that with
# empty entries, and those stand for the working directory. Only the installed program looks beside
# itself, where the tarball's libraries lie: beside a build, that place may be anyone's.
add_executable(installed_numawhy ../tui/main.c)
target_link_libraries(installed_numawhy PRIVATE commands cuda_objects)
set_target_properties(installed_numawhy PROPERTIES OUTPUT_NAME numawhy BUILD_WITH_INSTALL_RPATH ON
                      INSTALL_RPATH "$ORIGIN/../lib/numawhy")

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)
set(completions ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(TARGETS installed_numawhy)
install(DIRECTORY ${pages} DESTINATION ${CMAKE_INSTALL_MANDIR})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/numawhy.bash DESTINATION ${completions} RENAME numawhy)
# Under /usr, Debian's zsh searches only the second.
foreach(functions site-functions vendor-completions)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/numawhy.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${functions} RENAME _numawhy)
endforeach()
install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ../include/numawhy DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ../docs ../examples ../lessons ../themes ../profiles DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES modulefile DESTINATION share/modulefiles/numawhy RENAME ${PROJECT_VERSION} COMPONENT module)
if(TARGET numawhy-mpi)
  set_target_properties(numawhy-mpi PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS numawhy-mpi COMPONENT mpi)
  install(FILES ${pages}/numawhy-run.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 RENAME numawhy-mpi.1 COMPONENT mpi)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/numawhy.bash DESTINATION ${completions} RENAME numawhy-mpi COMPONENT mpi)
endif()

install(CODE "set(program \"$<TARGET_FILE:installed_numawhy>\")
              set(installed \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}/numawhy\")
              set(terminfo_sources \"${ncursesw_LIBRARY_DIRS}\")
              include(\"${CMAKE_CURRENT_SOURCE_DIR}/bundle.cmake\")"
        COMPONENT libraries EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR TGZ)
find_program(shlibdeps_program dpkg-shlibdeps)
find_program(file_program file)
if(shlibdeps_program AND file_program)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/generators.cmake)
set(CPACK_PACKAGE_FILE_NAME numawhy-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "terminal performance explorer for HPC nodes")
set(CPACK_PACKAGE_DESCRIPTION "Shows where threads run, where their memory is and what limits their speed, and diagnoses badly pinned jobs.")
set(CPACK_PACKAGE_CONTACT "The numawhy project" CACHE STRING "The maintainer that the .deb files name")
set(CPACK_STRIP_FILES ON)
include(CPack)
