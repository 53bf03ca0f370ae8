/* The embedding benchmark's host for pyvm. */
#include "harness.h"
#include <pyvm.h>

static pyvm_vm *vm;
static pyvm_value main_module, add_in_script;

static void require(pyvm_status status) {
    if (status == PYVM_OK) return;
    fputs(pyvm_last_error(vm).traceback, stderr);
    exit(1);
}

static double add_numbers(const double *args, void *data) {
    return args[0] + args[1];
}

static pyvm_status add(pyvm_vm *vm, const pyvm_value *args, pyvm_value *result, void *data) {
    *result = pyvm_float(args[0].as.number + args[1].as.number);
    return PYVM_OK;
}

static void start(const char *script) {
    pyvm_value host;
    require(pyvm_create(NULL, &vm));
    require(pyvm_new_module(vm, "host", &host));
    require(pyvm_add_function(vm, host, "add(a: float, b: float) -> float", add, NULL));
    require(pyvm_add_number_function(vm, host, "add_numbers(a: float, b: float) -> float", add_numbers, NULL));
    require(pyvm_run(vm, script, "script.py", &main_module));
    require(pyvm_get(vm, main_module, "add_in_script", &add_in_script));
}

static double call_script(double first, double second) {
    pyvm_value args[] = {pyvm_float(first), pyvm_float(second)}, result;
    require(pyvm_call(vm, add_in_script, args, 2, &result));
    return result.kind == PYVM_FLOAT ? result.as.number : 0;
}

static void run(const char *function, long argument) {
    pyvm_value number = pyvm_int(argument);
    require(pyvm_call_method(vm, main_module, function, &number, 1, NULL));
}

static void create_and_destroy(const char *statement) {
    require(pyvm_create(NULL, &vm));
    require(pyvm_run(vm, statement, "script.py", NULL));
    require(pyvm_destroy(vm));
}

static void end_frame(void) {
    require(pyvm_collect_step(vm, 0.0005, NULL));
}
