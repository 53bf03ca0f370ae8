// Creating and destroying VMs, also on several threads, with every byte counted. The argument is the number of rounds.
#include "check.h"
#include <atomic>
#include <chrono>
#include <dirent.h>
#include <new>
#include <thread>

namespace {

std::atomic<long> bytes_in_use;

void *allocate(size_t size, size_t alignment, void *) {
    bytes_in_use += size;
    return ::operator new(size, std::align_val_t(alignment), std::nothrow);
}

void deallocate(void *block, size_t size, size_t alignment, void *) {
    bytes_in_use -= size;
    ::operator delete(block, std::align_val_t(alignment));
}

int open_descriptors() {
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

const char *const untidy = R"(
import _thread, collections, itertools, weakref
class Node:
    def __init__(self):
        self.me, self.big, self.items = self, 7**200, collections.deque([self, {self}])
    def __del__(self):
        global revived
        revived = self
def suspended():
    try:
        1 / 0
    except ZeroDivisionError as error:
        yield error
nodes = [Node() for _ in range(100)]
watch = weakref.ref(nodes[0], print)
steps = suspended()
caught = next(steps)
file = open("/dev/null", "rb")
view = memoryview(bytearray(1000))[10:]
_thread.start_joinable_thread(Node).join()
)";

void one_round() {
    pyvm_vm *vm = start(nullptr);
    pyvm_value module;
    OK(pyvm_new_module(vm, "engine", &module));
    OK(pyvm_add_class(vm, module, "Thing", 1000, nullptr, nullptr, nullptr));
    OK(pyvm_add_number_function(vm, module, "same(x: float = 1.0)", [](const double *x, void *) { return *x; }, nullptr));
    OK(pyvm_set_time_limit(vm, 1000));
    RUN(untidy);
    RAISES(TRY("import engine; engine.same([])"), "TypeError");
    evaluate(vm, "nodes");
    OK(pyvm_destroy(vm));
}

void move_and_interrupt() {
    pyvm_vm *vm = start(nullptr);
    pyvm_interrupter *interrupter;
    OK(pyvm_new_interrupter(vm, &interrupter));
    pyvm_interrupt(interrupter);
    RUN("def nest(): sorted([0], key=lambda _: nest())\nimport sys; sys.setrecursionlimit(10**6)");
    std::atomic<bool> has_stopped(false);
    std::thread worker([&] {
        CHECK(TRY("while True: pass") == PYVM_INTERRUPTED);
        has_stopped = true;
    });
    for (; !has_stopped; std::this_thread::sleep_for(std::chrono::milliseconds(5))) pyvm_interrupt(interrupter);
    worker.join();
    std::thread([&] { RAISES(TRY("nest()"), "RecursionError"); }).join();
    OK(pyvm_destroy(vm));
    pyvm_interrupt(interrupter);
    pyvm_free_interrupter(interrupter);
}

// A script's thread frees a last block of its own after it has been joined.
void let_threads_end() {
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
}

} // namespace

int main(int argc, char **argv) {
    pyvm_vm *vm = nullptr;
    OK(pyvm_set_allocator(allocate, deallocate, nullptr));
    move_and_interrupt();
    // The first round also makes the few tables that last as long as the process.
    std::thread(one_round).join();
    let_threads_end();
    CHECK(pyvm_set_allocator(allocate, deallocate, nullptr) == PYVM_MISUSE);
    const long bytes = bytes_in_use;
    const int descriptors = open_descriptors(), rounds = atoi(argv[argc - 1]);
    auto half = [rounds] {
        for (int round = 0; round < rounds / 2; round++) one_round();
    };
    std::thread first(half), second(half);
    first.join();
    second.join();
    let_threads_end();
    printf("%d rounds leaked %ld bytes and %d descriptors\n", rounds, bytes_in_use - bytes, open_descriptors() - descriptors);
    return bytes_in_use != bytes || open_descriptors() != descriptors;
}
