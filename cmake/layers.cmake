# add_layer(NAME DIRECTORY USES TARGET...) makes a library of the sources under a directory, but
# for those of an earlier layer.
#
# A layer does not see the source tree. It sees a directory of links that holds only itself, and
# those of the layers that it uses, so an include that points upwards does not compile.
function(add_layer name directory)
  cmake_parse_arguments(PARSE_ARGV 2 layer "" "" USES)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${directory}/*.c)
  list(REMOVE_ITEM sources "" ${layered_sources})
  set(layered_sources ${layered_sources} ${sources} PARENT_SCOPE)
  add_library(${name} STATIC ${sources})
  set(view ${PROJECT_BINARY_DIR}/layers/${name})
  get_filename_component(parent ${view}/${directory} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${directory} ${view}/${directory} SYMBOLIC)
  target_include_directories(${name} PUBLIC ${view})
  target_link_libraries(${name} PUBLIC ${layer_USES})
endfunction()
