# find_package(pyvm) gives the targets pyvm::shared and pyvm::static.

if(NOT TARGET pyvm::shared)
    get_filename_component(_pyvm_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
    add_library(pyvm::shared SHARED IMPORTED)
    add_library(pyvm::static STATIC IMPORTED)
    set_target_properties(pyvm::shared pyvm::static PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_pyvm_prefix}/include")
    set_target_properties(pyvm::shared PROPERTIES IMPORTED_LOCATION "${_pyvm_prefix}/lib/libpyvm.so")
    set_target_properties(pyvm::static PROPERTIES
        IMPORTED_LOCATION "${_pyvm_prefix}/lib/libpyvm.a"
        INTERFACE_LINK_LIBRARIES "m;pthread;dl;rt;util")
endif()
