# The libraries that Headroom uses. scripts/setup.sh names their Debian packages. It sets WITH_SERVE
# and WITH_STRESS to whether those commands are built.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# For those that ship no pkg-config file. It makes the target NAME if the library is found.
function(import_library name header)
    find_library(${name}_LIBRARY ${name})
    find_path(${name}_INCLUDE_DIR ${header})
    if(${name}_LIBRARY AND ${name}_INCLUDE_DIR)
        add_library(${name} INTERFACE IMPORTED)
        set_target_properties(${name} PROPERTIES INTERFACE_LINK_LIBRARIES "${${name}_LIBRARY}"
                              INTERFACE_INCLUDE_DIRECTORIES "${${name}_INCLUDE_DIR}")
    endif()
endfunction()

# choose_command(NAME TARGET...) sets WITH_NAME, by the option HEADROOM_NAME and by whether those
# libraries were found.
function(choose_command name)
    set(missing "")
    foreach(library ${ARGN})
        if(NOT TARGET ${library})
            list(APPEND missing ${library})
        endif()
    endforeach()
    string(REPLACE "PkgConfig::" "" missing "${missing}")
    string(REPLACE ";" ", " missing "${missing}")
    string(TOLOWER "${missing}" missing)
    string(TOLOWER ${name} command)
    string(TOUPPER "${HEADROOM_${name}}" wish)

    set(WITH_${name} OFF PARENT_SCOPE)
    if(NOT wish)
        message(STATUS "Leaving out `${command}`: HEADROOM_${name} is off")
    elseif(HEADROOM_STATIC AND wish STREQUAL "AUTO")
        message(STATUS "Leaving out `${command}`: the program is static")
    elseif(HEADROOM_STATIC)
        message(FATAL_ERROR "`${command}` cannot be in the static program")
    elseif(missing AND wish STREQUAL "AUTO")
        message(STATUS "Leaving out `${command}`: missing or too old: ${missing}")
    elseif(missing)
        message(FATAL_ERROR "`${command}` needs libraries that are missing or too old: ${missing}")
    else()
        set(WITH_${name} ON PARENT_SCOPE)
    endif()
endfunction()

pkg_check_modules(GSL REQUIRED IMPORTED_TARGET gsl)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.13)
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl>=2.1)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
pkg_search_module(LUA REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua54 lua)
if(NOT LUA_VERSION MATCHES "^5\\.4")
    message(FATAL_ERROR "Headroom needs Lua 5.4, but pkg-config found ${LUA_VERSION}")
endif()
import_library(csv csv.h)
if(NOT TARGET csv)
    message(FATAL_ERROR "libcsv was not found. If it is in a folder of your own, name that in CMAKE_PREFIX_PATH.")
endif()
# iconv is part of glibc. But a conda environment may hold GNU libiconv, whose header then comes first.
import_library(iconv iconv.h)

pkg_check_modules(MICROHTTPD IMPORTED_TARGET libmicrohttpd>=0.9.72)
pkg_check_modules(NETTLE IMPORTED_TARGET nettle)
pkg_check_modules(SQLITE IMPORTED_TARGET sqlite3)
pkg_check_modules(CURL IMPORTED_TARGET libcurl>=7.74)
import_library(wslay wslay/wslay.h)
choose_command(SERVE PkgConfig::MICROHTTPD PkgConfig::NETTLE PkgConfig::SQLITE wslay)
choose_command(STRESS PkgConfig::CURL PkgConfig::NETTLE)

pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
