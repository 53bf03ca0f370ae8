/* What a build without default features can do. The arguments are a bundle and a folder that holds its sources. */
#include "check.h"

int main(int argc, char **argv) {
    const char *folders[] = {argv[argc - 1], NULL};
    pyvm_options options = {.search_path = folders};
    pyvm_vm *vm = start(&options), *refused;
    static char bundle[1 << 16];
    FILE *file = fopen(argv[1], "rb");
    size_t size = fread(bundle, 1, sizeof bundle, file);
    fclose(file);

    RUN("import main, os, sys\n"
        "assert main.answer == 42\n"
        "for name in sys.stdlib_module_names: __import__(name)");
    RUN("import dataclasses, json, os, random, re, threading, time, traceback, typing\n"
        "@dataclasses.dataclass\n"
        "class Orc:\n"
        "    health: typing.Optional[int] = 3\n"
        "assert json.dumps(dataclasses.asdict(Orc())) == '{\"health\": 3}' and re.findall(r'\\d', 'a1') == ['1']\n"
        "assert random.Random('seed').randrange(1000) == 141 and len(os.urandom(4)) == 4\n"
        "assert 'main.py' in os.listdir(sys.path[0]) and os.path.getsize(main.__file__) == len(open(main.__file__).read())\n"
        "start, sleeper = time.perf_counter(), threading.Thread(target=time.sleep, args=[0.01])\n"
        "sleeper.start(); sleeper.join()\n"
        "assert time.perf_counter() - start >= 0.01 and time.time() > 1e9\n"
        "try: json.loads('')\n"
        "except ValueError: assert 'raise JSONDecodeError' in traceback.format_exc()\n"
        "else: assert False");
    RAISES(TRY("import socket"), "ModuleNotFoundError");
    RAISES(TRY("os.stat('no such file')"), "FileNotFoundError");
    OK(pyvm_reload(vm, evaluate(vm, "main"), NULL));
    OK(pyvm_destroy(vm));

    vm = start(NULL);
    OK(pyvm_run_bundle(vm, bundle, size, NULL));
    RUN("assert answer == 42 and __loader__.has_usable_code");
    options.handles_signals = true;
    CHECK(pyvm_create(&options, &refused) == PYVM_MISUSE);
    return pyvm_destroy(vm);
}
