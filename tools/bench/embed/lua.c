/* The embedding benchmark's host for Lua. Its calls are protected, as a game's must be. */
#include "harness.h"
#include <lauxlib.h>
#include <lualib.h>

static lua_State *lua;

static void require(int status) {
    if (status == LUA_OK) return;
    fprintf(stderr, "%s\n", lua_tostring(lua, -1));
    exit(1);
}

static int add(lua_State *lua) {
    lua_pushnumber(lua, luaL_checknumber(lua, 1) + luaL_checknumber(lua, 2));
    return 1;
}

static void start(const char *script) {
    luaL_openlibs(lua = luaL_newstate());
    lua_register(lua, "add", add);
    require(luaL_dostring(lua, script));
    lua_getglobal(lua, "add_in_script");
}

static double call_script(double first, double second) {
    lua_pushvalue(lua, 1);
    lua_pushnumber(lua, first);
    lua_pushnumber(lua, second);
    require(lua_pcall(lua, 2, 1, 0));
    double sum = lua_tonumber(lua, -1);
    lua_pop(lua, 1);
    return sum;
}

static void run(const char *function, long argument) {
    lua_getglobal(lua, function);
    lua_pushinteger(lua, argument);
    require(lua_pcall(lua, 1, 0, 0));
}

static void create_and_destroy(const char *statement) {
    luaL_openlibs(lua = luaL_newstate());
    require(luaL_dostring(lua, strcmp(statement, "import math") == 0 ? "require 'math'" : statement));
    lua_close(lua);
}

static void end_frame(void) {}
