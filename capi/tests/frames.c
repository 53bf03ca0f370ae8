/* The frame loop, hot reload, and limits. */
#include "check.h"

static void collecting(pyvm_vm *vm) {
    bool has_finished = false;
    int steps = 0;
    RUN("import gc\n"
        "gc.disable()\n"
        "ended = []\n"
        "class Node:\n"
        "    def __init__(self):\n"
        "        self.links = [self, lambda: self]\n"
        "    def __del__(self): ended.append(1)\n"
        "nodes = [Node() for _ in range(6000)]\n"
        "del nodes[::2]");
    for (; !has_finished; steps++) OK(pyvm_collect_step(vm, 0, &has_finished));
    CHECK(steps > 10);
    RUN("assert len(ended) == 3000 and all(node.links[1]() is node for node in nodes); del nodes; gc.enable()");
    OK(pyvm_collect(vm));
    RUN("assert len(ended) == 6000");
}

static void resuming(pyvm_vm *vm) {
    pyvm_value generator, result, loop;
    bool has_returned;
    RUN("def patrol():\n    return (yield 1) * 2");
    generator = evaluate(vm, "patrol()");
    OK(pyvm_resume(vm, generator, pyvm_none(), &has_returned, &result));
    CHECK(!has_returned && result.as.integer == 1);
    OK(pyvm_resume(vm, generator, pyvm_int(21), &has_returned, &result));
    CHECK(has_returned && result.as.integer == 42);

    RUN("import asyncio\n"
        "loop, turns = asyncio.new_event_loop(), 0\n"
        "async def count():\n"
        "    global turns\n"
        "    for turns in 1, 2: await asyncio.sleep(0)\n"
        "    await asyncio.sleep(1000)\n"
        "def spin():\n"
        "    while is_stuck: pass\n"
        "task = loop.create_task(count())");
    loop = evaluate(vm, "loop");
    for (int turn = 1; turn <= 4; turn++) {
        OK(pyvm_run_loop_once(vm, loop));
        CHECK(evaluate(vm, "turns").as.integer == (turn == 1 ? 1 : 2));
    }
    RUN("is_stuck = True; loop.call_soon(spin); task.cancel()");
    OK(pyvm_set_time_limit(vm, 0.2));
    CHECK(pyvm_run_loop_once(vm, loop) == PYVM_TIME_LIMIT);
    OK(pyvm_set_time_limit(vm, 0));
    RUN("is_stuck = False");
    OK(pyvm_run_loop_once(vm, loop));
    RUN("assert task.cancelled(); loop.close()");
}

#define SCRIPT(speed, rest) \
    "from dataclasses import dataclass\n" \
    "class Base:\n    def speed(self): return " speed "\n" \
    "class Orc(Base):\n    def speed(self): return super().speed() * " speed "\n" \
    "@dataclass\nclass Loot:\n    gold: int = " speed "\n" \
    "def version(): return " speed "\n" rest

static void reloading(pyvm_vm *vm) {
    pyvm_value module, version, result;
    OK(pyvm_new_module(vm, "orcs", &module));
    OK(pyvm_reload(vm, module, SCRIPT("2", "Orc.old = 1")));
    OK(pyvm_get(vm, module, "version", &version));
    RUN("import orcs\norc, loot = orcs.Orc(), orcs.Loot()\norc.name, bound = 'Ug', orc.speed\n"
        "def check(speed):\n    for _ in range(100): assert orc.speed() == bound() == speed * speed\ncheck(2)");
    OK(pyvm_reload(vm, module, SCRIPT("3", "class Chief(Orc): pass")));
    RUN("check(3)\nassert orc.name == 'Ug' and type(orc) is orcs.Chief.__base__ and not hasattr(orc, 'old')\n"
        "assert orcs.Loot().gold == 3 and orcs.Loot(2) == loot");
    RAISES(pyvm_reload(vm, module, SCRIPT("4", "1 / 0")), "ZeroDivisionError");
    RAISES(pyvm_reload(vm, module, "def ("), "SyntaxError");
    RUN("check(3)");
    OK(pyvm_call(vm, version, NULL, 0, &result));
    CHECK(result.as.integer == 3);
}

static void limits(pyvm_vm *vm) {
    size_t used;
    RUN("import _thread, time\n"
        "lock = _thread.allocate_lock()\n"
        "def stubborn(action):\n"
        "    while True:\n"
        "        try:\n"
        "            while True: action()\n"
        "        except BaseException: pass\n"
        "        finally: continue\n"
        "def swallow():\n"
        "    try:\n"
        "        while True: pass\n"
        "    except BaseException: return 1\n"
        "def hoard():\n"
        "    items = []\n"
        "    stubborn(lambda: items.extend([0] * 1000))");
    OK(pyvm_set_time_limit(vm, 0.05));
    CHECK(TRY("stubborn(int)") == PYVM_TIME_LIMIT && TRY("swallow()") == PYVM_TIME_LIMIT);
    CHECK(TRY("sum(range(10**15))") == PYVM_TIME_LIMIT);
    CHECK(TRY("time.sleep(1000)") == PYVM_TIME_LIMIT && TRY("lock.acquire(); lock.acquire()") == PYVM_TIME_LIMIT);
    OK(pyvm_set_time_limit(vm, 0));

    OK(pyvm_set_memory_limit(vm, 4 << 20));
    CHECK(TRY("hoard()") == PYVM_MEMORY_LIMIT && TRY("stubborn(lambda: bytes(1 << 28))") == PYVM_MEMORY_LIMIT);
    RUN("def hoard_beside_finalizer():\n"
        "    items, mortal = [], type('Mortal', (), {'__del__': lambda self: None})()\n"
        "    while True: items.append(bytes(1000))");
    CHECK(TRY("hoard_beside_finalizer()") == PYVM_MEMORY_LIMIT);
    OK(pyvm_memory_used(vm, &used));
    CHECK(used < 1 << 20);
    CHECK(TRY("kept = []\nwhile True: kept.append('x' * (1000 + len(kept)))") == PYVM_MEMORY_LIMIT);
    RUN("del kept");
    RUN("for _ in range(300): garbage = [bytes(100000)]; garbage.append(garbage)");
    OK(pyvm_collect(vm));
    OK(pyvm_memory_used(vm, &used));
    CHECK(used < 1 << 20);
    OK(pyvm_set_memory_limit(vm, 0));
}

static const char *read_pak(const char *path, size_t *size, void *data) {
    static const char source[] = "def packed(number): return number + 1";
    (void)data;
    *size = sizeof source - 1;
    return strcmp(path, "pak.py") == 0 ? source : NULL;
}

static void profiling(pyvm_vm *vm) {
    pyvm_value opcodes, report;
    CHECK(pyvm_finish_profile(vm, &opcodes, &report) == PYVM_MISUSE);
    OK(pyvm_run(vm, "import pak\ndef given(number): return pak.packed(number)", "given.py", NULL));
    OK(pyvm_start_profile(vm));
    CHECK(pyvm_start_profile(vm) == PYVM_MISUSE);
    RUN("for number in range(100): given(number)");
    OK(pyvm_finish_profile(vm, &opcodes, &report));
    CHECK(strstr(text_of(vm, opcodes), "ADD_INT"));
    CHECK(strstr(text_of(vm, report), "def given(number)") && strstr(text_of(vm, report), "def packed(number)"));
}

static void deferring(void) {
    pyvm_options options = {.import_mode = PYVM_IMPORTS_ADAPTIVE, .records_imports = true};
    pyvm_vm *vm = start(&options), *recorder = vm;
    pyvm_value trace;
    void *bytes;
    bool has_finished;
    RUN("import colorsys, keyword");
    OK(pyvm_import_trace(vm, &trace));
    OK(pyvm_to_memory(vm, trace, &bytes, &options.import_trace_size, NULL));
    options.import_trace = bytes;
    vm = start(&options);
    RUN("import colorsys, keyword, pyvm\nassert pyvm.pending_imports() == ['colorsys', 'keyword']");
    OK(pyvm_run_pending_imports(vm, 1e-9, &has_finished));
    CHECK(!has_finished);
    RUN("assert pyvm.pending_imports() == ['keyword']");
    OK(pyvm_resolve_imports(vm));
    RUN("assert not pyvm.pending_imports() and keyword.iskeyword('if')");
    CHECK(pyvm_destroy(recorder) == PYVM_OK);
    if (pyvm_destroy(vm) != PYVM_OK) exit(1);
}

int main(void) {
    pyvm_options options = {.read_source = read_pak};
    pyvm_vm *vm = start(&options);
    collecting(vm);
    limits(vm);
    profiling(vm);
    resuming(vm);
    reloading(vm);
    deferring();
    return pyvm_destroy(vm);
}
