/* The smallest useful host: cc host.c $(pkg-config --cflags --libs pyvm) */
#include <pyvm.h>
#include <stdio.h>

static const char *script = "from engine import damage\n"
                            "def hit(health, power):\n"
                            "    return health - damage(power, armor=10)\n";

static double damage(const double *args, void *data) {
    (void)data;
    return args[0] > args[1] ? args[0] - args[1] : 0;
}

int main(void) {
    pyvm_vm *vm;
    pyvm_value engine, game, health, args[] = {pyvm_int(100), pyvm_int(40)};
    if (pyvm_create(NULL, &vm)) return 1;
    bool failed = pyvm_new_module(vm, "engine", &engine)
        || pyvm_add_number_function(vm, engine, "damage(power: float, armor: float) -> float", damage, NULL)
        || pyvm_run(vm, script, "game.py", &game)
        || pyvm_call_method(vm, game, "hit", args, 2, &health);
    if (failed) {
        fputs(pyvm_last_error(vm).traceback, stderr);
    } else {
        printf("The goblin has %g health left\n", health.as.number);
    }
    pyvm_destroy(vm);
    return failed;
}
