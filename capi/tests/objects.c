/* Running code, calls, conversions, errors, handles, shared memory and imports. */
#include "check.h"

static char printed[256];

static void record(int32_t stream, const char *text, size_t size, void *data) {
    (void)data;
    sprintf(printed + strlen(printed), "%s%.*s", stream == 2 ? "!" : "", (int)size, text);
}

static void calls(void) {
    pyvm_vm *vm = start(NULL);
    pyvm_value script, function, result, items;
    pyvm_value args[6] = {pyvm_int(1), pyvm_float(2.5), pyvm_bool(true), pyvm_none(), pyvm_int(INT64_MIN), pyvm_float(1e300)};
    pyvm_keyword keyword = {"scale", pyvm_int(10)};
    size_t size;
    int64_t integer;
    double number;
    bool truth;
    const char *text;

    OK(pyvm_run(vm, "\xef\xbb\xbf" "def add(a, b, scale=1):\r\n    return (a + b) * scale\r\n", "add.py", &script));
    OK(pyvm_get(vm, script, "add", &function));
    OK(pyvm_call(vm, function, args, 2, &result));
    CHECK(result.kind == PYVM_FLOAT && result.as.number == 3.5);
    OK(pyvm_call_with(vm, function, args, 2, &keyword, 1, &result));
    CHECK(result.as.number == 35);
    OK(pyvm_call(vm, evaluate(vm, "lambda *args: repr(args)"), args, 6, &result));
    CHECK(strcmp(text_of(vm, result), "(1, 2.5, True, None, -9223372036854775808, 1e+300)") == 0);
    CHECK(evaluate(vm, "2**63 - 1").as.integer == INT64_MAX && evaluate(vm, "1e300").as.number == 1e300);
    CHECK(evaluate(vm, "1 < 2").kind == PYVM_BOOL && evaluate(vm, "2**63").kind == PYVM_OBJECT);
    RAISES(pyvm_to_int(vm, evaluate(vm, "2**63"), &integer), "OverflowError");
    OK(pyvm_to_float(vm, evaluate(vm, "2**63"), &number));
    CHECK(number == 9223372036854775808.0);

    OK(pyvm_new_list(vm, args, 2, &items));
    OK(pyvm_call_method(vm, items, "append", args + 2, 1, NULL));
    OK(pyvm_set_item(vm, items, pyvm_int(0), pyvm_int(7)));
    OK(pyvm_get_item(vm, items, pyvm_int(-3), &result));
    OK(pyvm_length(vm, items, &size));
    OK(pyvm_is_instance(vm, items, evaluate(vm, "list"), &truth));
    CHECK(result.as.integer == 7 && size == 3 && truth);
    OK(pyvm_new_string(vm, "caf\xc3\xa9\0!", 7, &result));
    OK(pyvm_set(vm, script, "word", result));
    RUN("assert word == 'caf\\xe9\\0!'");
    OK(pyvm_to_string(vm, result, &text, &size));
    CHECK(size == 7 && memcmp(text, "caf\xc3\xa9\0!", 8) == 0);
    CHECK(strcmp(text_of(vm, evaluate(vm, "''")), "") == 0 && strcmp(text_of(vm, evaluate(vm, "'x'")), "x") == 0);
    RAISES(pyvm_new_string(vm, "\xff", 1, &result), "ValueError");

    RAISES(pyvm_call(vm, function, args + 2, 2, &result), "TypeError");
    CHECK(result.kind == PYVM_NONE && strstr(pyvm_last_error(vm).traceback, "File \"add.py\", line 2, in add"));
    RAISES(TRY("raise SystemExit(3)"), "SystemExit");
    CHECK(strcmp(pyvm_last_error(vm).message, "3") == 0);
    RAISES(TRY("def ("), "SyntaxError");
    RAISES(TRY("def forever(): forever()\nforever()"), "RecursionError");
    CHECK(strlen(pyvm_last_error(vm).traceback) < 400);
    RAISES(TRY("raise ExceptionGroup('all', [OSError('member')]) from KeyError('cause')"), "ExceptionGroup");
    text = pyvm_last_error(vm).traceback;
    CHECK(strstr(text, "KeyError: 'cause'") == text && strstr(text, "  | OSError: member"));

    OK(pyvm_iter(vm, evaluate(vm, "{7: 0}"), &items));
    CHECK(pyvm_next(vm, items, &truth, &result) == PYVM_OK && truth && result.as.integer == 7);
    CHECK(pyvm_next(vm, items, &truth, &result) == PYVM_OK && !truth);
    RAISES(pyvm_next(vm, pyvm_int(1), &truth, &result), "TypeError");
    RAISES(TRY("import sys; sys.stdout.fileno()"), "io.UnsupportedOperation");
    OK(pyvm_destroy(vm));
}

static void handles(void) {
    pyvm_vm *vm = start(NULL), *other = start(NULL);
    pyvm_value first = evaluate(vm, "[1]"), foreign = evaluate(other, "[2]"), kept, unknown = pyvm_none();
    CHECK(pyvm_length(vm, foreign, NULL) == PYVM_MISUSE);
    OK(pyvm_keep(vm, first, &kept));
    OK(pyvm_release(vm, first));
    evaluate(vm, "'takes the same place'");
    CHECK(pyvm_length(vm, first, NULL) == PYVM_MISUSE && pyvm_release(vm, first) == PYVM_MISUSE);
    OK(pyvm_length(vm, kept, NULL));
    unknown.kind = 99;
    CHECK(pyvm_call(vm, kept, &unknown, 1, NULL) == PYVM_MISUSE && pyvm_str(vm, unknown, NULL) == PYVM_MISUSE);
    CHECK(pyvm_run(vm, NULL, "x", NULL) == PYVM_MISUSE && pyvm_collect(NULL) == PYVM_MISUSE);

    RUN("ended = []\nclass Mortal:\n    def __del__(self): ended.append(1)");
    first = evaluate(vm, "Mortal()");
    RUN("assert not ended");
    OK(pyvm_release(vm, first));
    RUN("assert ended");
    OK(pyvm_destroy(other));
    OK(pyvm_destroy(vm));
}

static void count(void *memory, void *data) {
    (void)memory;
    ++*(int *)data;
}

static void memory(void) {
    pyvm_vm *vm = start(NULL);
    float positions[3] = {1, 2, 3};
    pyvm_value script, view, bytes;
    int returned = 0;
    void *address;
    size_t size;
    bool is_writable;

    OK(pyvm_import(vm, "__main__", &script));
    OK(pyvm_share(vm, positions, sizeof positions, 'f', true, count, &returned, &view));
    OK(pyvm_set(vm, script, "positions", view));
    RUN("positions[0] = sum(positions); part = positions[1:]");
    CHECK(positions[0] == 6);
    RAISES(pyvm_unshare(vm, view), "BufferError");
    RUN("del part");
    OK(pyvm_unshare(vm, view));
    CHECK(returned == 1);
    RAISES(TRY("positions[0]"), "ValueError");
    RAISES(pyvm_share(vm, positions, 5, 'f', true, NULL, NULL, NULL), "ValueError");

    RUN("data = bytearray(b'abc')");
    bytes = evaluate(vm, "data");
    OK(pyvm_to_memory(vm, bytes, &address, &size, &is_writable));
    CHECK(size == 3 && is_writable);
    *(char *)address = 'A';
    RAISES(TRY("data.extend(b'x' * 1000)"), "BufferError");
    OK(pyvm_release(vm, bytes));
    RUN("data.append(33); assert data == b'Abc!'");
    OK(pyvm_share(vm, positions, sizeof positions, 'B', false, count, &returned, &view));
    OK(pyvm_destroy(vm));
    CHECK(returned == 2);
}

static const char *read_pak(const char *path, size_t *size, void *data) {
    const char *source = strcmp(path, "enemies/__init__.py") == 0 ? "from .boss import health"
        : strcmp(path, "enemies/boss.py") == 0                    ? "health = 100"
        : strcmp(path, "cheats.py") == 0                          ? "import os"
                                                                  : NULL;
    (void)data;
    *size = source ? strlen(source) : 0;
    return source;
}

static void settings(void) {
    const char *argv[] = {"game", "--fast", NULL}, *allowed[] = {"sys", "random", NULL};
    pyvm_options options = {.argv = argv, .executable = "/opt/python", .allowed_modules = allowed, .output = record, .read_source = read_pak};
    pyvm_vm *vm = start(&options);
    RUN("print('\\xe9', 1)\nimport sys, enemies\nprint(sys.argv, sys.executable, enemies.health, file=sys.stdout)");
    RUN("sys.stderr.write('oops')");
    CHECK(strcmp(printed, "\xc3\xa9 1\n['game', '--fast'] /opt/python 100\n!oops") == 0);
    RUN("import random; assert 0 <= random.random() < 1");
    RAISES(TRY("import os"), "ImportError");
    RAISES(TRY("__import__('os.path')"), "ImportError");
    RAISES(TRY("import cheats"), "ImportError");
    RAISES(TRY("import enemies.missing"), "ModuleNotFoundError");
    OK(pyvm_destroy(vm));

    vm = start(NULL);
    RUN("with open('/dev/null', 'w') as file: file.write('needs no import')");
    RUN("import signal; assert signal.getsignal(signal.SIGINT) is not signal.default_int_handler");
    RAISES(TRY("import os; os.fork()"), "RuntimeError");
    OK(pyvm_destroy(vm));
    for (int round = 0; round < 2; round++) {
        pyvm_options with_signals = {.handles_signals = true};
        vm = start(&with_signals);
        RUN("import _signal; _signal.signal(_signal.SIGUSR1, _signal.default_int_handler)");
        RAISES(TRY("_signal.raise_signal(_signal.SIGUSR1)"), "KeyboardInterrupt");
        OK(pyvm_destroy(vm));
    }
}

static void bundles(const char *path) {
    static char bundle[1 << 16];
    FILE *file = fopen(path, "rb");
    size_t size = fread(bundle, 1, sizeof bundle, file);
    pyvm_vm *vm = start(NULL);
    fclose(file);
    RAISES(pyvm_load_bundle(vm, bundle, size - 1, NULL), "_bundle.BundleError");
    OK(pyvm_run_bundle(vm, bundle, size, NULL));
    RUN("assert answer == 42");
    OK(pyvm_destroy(vm));
}

int main(int argc, char **argv) {
    calls();
    handles();
    memory();
    settings();
    bundles(argv[argc - 1]);
    return 0;
}
