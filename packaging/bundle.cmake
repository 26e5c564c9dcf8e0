# Run by CPack for the tarball, after numawhy is installed: puts what it needs beside it, in
# lib/numawhy. Is given the built `program`, the `installed` one, and `terminfo_sources`.
set(bundle "${CMAKE_INSTALL_PREFIX}/lib/numawhy")

# Copies the licence of the conda or Debian package that a library is from.
function(add_licence library)
  get_filename_component(library "${library}" REALPATH)
  get_filename_component(name "${library}" NAME)
  get_filename_component(directory "${library}" DIRECTORY)
  file(GLOB records "${directory}/../conda-meta/*.json")
  foreach(record IN LISTS records)
    file(READ "${record}" content)
    string(FIND "${content}" "\"lib/${name}\"" at)
    if(at GREATER 0 AND content MATCHES "\"extracted_package_dir\": \"([^\"]*)\"")
      file(GLOB licences "${CMAKE_MATCH_1}/info/licenses/*" "${CMAKE_MATCH_1}/info/LICENSE*")
      get_filename_component(package "${record}" NAME_WLE)
    endif()
  endforeach()
  if(NOT package)
    execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner ERROR_QUIET)
    if(owner MATCHES "^([^:]+)")
      set(package ${CMAKE_MATCH_1})
      file(GLOB licences /usr/share/doc/${package}/copyright)
    endif()
  endif()
  if(NOT licences)
    message(WARNING "No licence is found for ${library}: add it before you pass the tarball on")
  endif()
  foreach(licence IN LISTS licences)
    file(COPY "${licence}" DESTINATION "${bundle}/licences/${package}" FOLLOW_SYMLINK_CHAIN)
  endforeach()
endfunction()

# All but the C library, which must be the node's own.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${program}" RESOLVED_DEPENDENCIES_VAR libraries
     CONFLICTING_DEPENDENCIES_PREFIX twice PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")
foreach(name IN LISTS twice_FILENAMES)
  list(GET twice_${name} 0 first)
  list(APPEND libraries "${first}")
endforeach()
file(MAKE_DIRECTORY "${bundle}")
foreach(library IN LISTS libraries)
  get_filename_component(name "${library}" NAME)
  configure_file("${library}" "${bundle}/${name}" COPYONLY)
  file(RPATH_REMOVE FILE "${bundle}/${name}") # the program's serves for all
  add_licence("${library}")
endforeach()

# On another machine, the builder's directories may be anyone's.
file(READ_ELF "${installed}" RPATH builders)
string(REPLACE ";" ":" builders "${builders}")
file(RPATH_CHANGE FILE "${installed}" OLD_RPATH "${builders}" NEW_RPATH "$ORIGIN/../lib/numawhy")

# For tui/display/terminal.c.
list(TRANSFORM terminfo_sources APPEND /../share/terminfo)
foreach(terminal alacritty foot linux putty putty-256color rxvt-unicode-256color screen screen-256color
                 screen.xterm-256color tmux tmux-256color vt100 vt220 xterm xterm-256color)
  foreach(source IN LISTS terminfo_sources ITEMS /lib/terminfo /usr/share/terminfo)
    file(GLOB entry RELATIVE "${source}" "${source}/*/${terminal}")
    if(entry)
      configure_file("${source}/${entry}" "${bundle}/terminfo/${entry}" COPYONLY)
      break()
    endif()
  endforeach()
endforeach()
