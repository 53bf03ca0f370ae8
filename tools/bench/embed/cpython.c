/* The embedding benchmark's host for CPython, through the quickest calls of its C API. */
#include <Python.h>

#include "harness.h"

static PyObject *main_module, *add_in_script;

static PyObject *require(PyObject *result) {
    if (result) return result;
    PyErr_Print();
    exit(1);
}

static PyObject *add(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    if (count != 2) return PyErr_Format(PyExc_TypeError, "add() takes two arguments");
    double first = PyFloat_AsDouble(args[0]), second = PyFloat_AsDouble(args[1]);
    return (first == -1 || second == -1) && PyErr_Occurred() ? NULL : PyFloat_FromDouble(first + second);
}

static PyMethodDef functions[] = {
    {"add", (PyCFunction)add, METH_FASTCALL},
    {"add_numbers", (PyCFunction)add, METH_FASTCALL},
    {NULL},
};

static void initialize(const char *statement) {
    PyConfig config;
    PyConfig_InitIsolatedConfig(&config);
    config.site_import = 0;
    PyConfig_SetBytesString(&config, &config.home, PYTHON_HOME);
    if (PyStatus_Exception(Py_InitializeFromConfig(&config)) || PyRun_SimpleString(statement)) exit(1);
    PyConfig_Clear(&config);
}

static void start(const char *script) {
    initialize("");
    if (PyModule_AddFunctions(require(PyImport_AddModule("host")), functions) || PyRun_SimpleString(script)) exit(1);
    main_module = require(PyImport_AddModule("__main__"));
    add_in_script = require(PyObject_GetAttrString(main_module, "add_in_script"));
}

static double call_script(double first, double second) {
    PyObject *args[] = {require(PyFloat_FromDouble(first)), require(PyFloat_FromDouble(second))};
    PyObject *result = require(PyObject_Vectorcall(add_in_script, args, 2, NULL));
    double sum = PyFloat_AsDouble(result);
    Py_DECREF(args[0]);
    Py_DECREF(args[1]);
    Py_DECREF(result);
    return sum;
}

static void run(const char *function, long argument) {
    Py_DECREF(require(PyObject_CallMethod(main_module, function, "l", argument)));
}

static void create_and_destroy(const char *statement) {
    initialize(statement);
    Py_Finalize();
}

static void end_frame(void) {}
