/* The checks that the tests share. */
#ifndef CHECK_H
#define CHECK_H

#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200112L
#endif

#include <pyvm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each of these expects a variable `vm`. */
#define CHECK(condition) \
    do { \
        if (!(condition)) { \
            fprintf(stderr, "%s:%d: %s\n%s", __FILE__, __LINE__, #condition, pyvm_last_error(vm).traceback); \
            exit(1); \
        } \
    } while (0)
#define OK(call) CHECK((call) == PYVM_OK)
#define RAISES(call, name) CHECK((call) == PYVM_EXCEPTION && strcmp(pyvm_last_error(vm).type_name, name) == 0)
#define TRY(source) pyvm_run(vm, source, "test.py", NULL)
#define RUN(source) OK(TRY(source))

static inline void *allocate_plainly(size_t size, size_t alignment, void *data) {
    void *block;
    (void)data;
    return posix_memalign(&block, alignment < sizeof block ? sizeof block : alignment, size) ? NULL : block;
}

static inline void free_plainly(void *block, size_t size, size_t alignment, void *data) {
    (void)size, (void)alignment, (void)data;
    free(block);
}

static inline pyvm_vm *start(const pyvm_options *options) {
    pyvm_vm *vm;
    /* So that valgrind sees each block. Only the first choice of an allocator counts. */
    pyvm_set_allocator(allocate_plainly, free_plainly, NULL);
    OK(pyvm_create(options, &vm));
    return vm;
}

static inline pyvm_value evaluate(pyvm_vm *vm, const char *expression) {
    pyvm_value value;
    OK(pyvm_eval(vm, expression, &value));
    return value;
}

static inline const char *text_of(pyvm_vm *vm, pyvm_value string) {
    const char *text;
    OK(pyvm_to_string(vm, string, &text, NULL));
    return text;
}

#endif
