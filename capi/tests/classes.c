/* Host functions and classes. The stub of the module is printed. */
#include "check.h"
#include <math.h>

typedef struct {
    float x, y;
    double mass;
    int32_t health;
    uint32_t id;
    int64_t score;
    uint8_t team;
    bool is_alive;
} Body;

static pyvm_value body_class, remembered;
static int destroyed;

static Body *body_of(pyvm_vm *vm, pyvm_value object) {
    void *body;
    OK(pyvm_contents_of(vm, object, body_class, &body));
    return body;
}

#define HOST(name) \
    static pyvm_status name(pyvm_vm *vm, const pyvm_value *args, pyvm_value *result, void *data)
#define UNUSED (void)vm, (void)args, (void)result, (void)data

HOST(initialize) {
    UNUSED;
    body_of(vm, args[0])->x = (float)args[1].as.number;
    body_of(vm, args[0])->y = (float)args[2].as.number;
    return PYVM_OK;
}

HOST(add) {
    void *sum;
    UNUSED;
    OK(pyvm_new_instance(vm, body_class, &sum, result));
    ((Body *)sum)->x = body_of(vm, args[0])->x + body_of(vm, args[1])->x;
    return PYVM_OK;
}

HOST(equal) {
    UNUSED;
    *result = pyvm_bool(body_of(vm, args[0])->x == body_of(vm, args[1])->x);
    return PYVM_OK;
}

HOST(get_distance) {
    UNUSED;
    *result = pyvm_float(hypot(body_of(vm, args[0])->x, body_of(vm, args[0])->y));
    return PYVM_OK;
}

HOST(set_distance) {
    UNUSED;
    *body_of(vm, args[0]) = (Body){.x = (float)args[1].as.number};
    return PYVM_OK;
}

HOST(hurt) {
    UNUSED;
    if (args[1].as.integer < 0) return pyvm_raise(vm, "ValueError", "that would heal");
    if (args[1].as.integer > 1000) return pyvm_raise(vm, "__main__.Own", "that is too much");
    *result = pyvm_int(body_of(vm, args[0])->health -= (int32_t)args[1].as.integer);
    return PYVM_OK;
}

HOST(apply) {
    UNUSED;
    remembered = args[0];
    CHECK(pyvm_destroy(vm) == PYVM_MISUSE);
    return pyvm_call(vm, args[0], args + 1, 1, result);
}

HOST(greet) {
    char text[64];
    UNUSED;
    return pyvm_new_string(vm, text, sprintf(text, "%s%s", text_of(vm, args[0]), args[1].as.boolean ? "!" : "."), result);
}

static double mix(const double *args, void *data) {
    return args[0] + args[1] * *(double *)data;
}

static void destroy(void *body, void *data) {
    pyvm_vm *vm = data;
    (void)body;
    CHECK(TRY("pass") == PYVM_MISUSE);
    destroyed++;
}

static void define(pyvm_vm *vm) {
    static double factor = 10;
    pyvm_value engine, physics;
    OK(pyvm_new_module(vm, "engine", &engine));
    OK(pyvm_new_module(vm, "engine.physics", &physics));
    OK(pyvm_add_constant(vm, physics, "GRAVITY", pyvm_float(9.8)));
    OK(pyvm_add_constant(vm, engine, "DAMAGE", pyvm_int(5)));
    OK(pyvm_add_class(vm, engine, "Body\nA \"thing\".", sizeof(Body), destroy, vm, &body_class));
    OK(pyvm_add_field(vm, body_class, "x", PYVM_FIELD_FLOAT, offsetof(Body, x)));
    OK(pyvm_add_field(vm, body_class, "mass", PYVM_FIELD_DOUBLE, offsetof(Body, mass)));
    OK(pyvm_add_field(vm, body_class, "health", PYVM_FIELD_INT32, offsetof(Body, health)));
    OK(pyvm_add_field(vm, body_class, "id", PYVM_FIELD_UINT32 + PYVM_FIELD_READ_ONLY, offsetof(Body, id)));
    OK(pyvm_add_field(vm, body_class, "score", PYVM_FIELD_INT64, offsetof(Body, score)));
    OK(pyvm_add_field(vm, body_class, "team", PYVM_FIELD_UINT8, offsetof(Body, team)));
    OK(pyvm_add_field(vm, body_class, "is_alive", PYVM_FIELD_BOOL, offsetof(Body, is_alive)));
    OK(pyvm_add_function(vm, body_class, "__init__(self, x: float = 0.0, y: float = 0.0)", initialize, NULL));
    OK(pyvm_add_function(vm, body_class, "__add__(self, other: Body) -> Body", add, NULL));
    OK(pyvm_add_function(vm, body_class, "__eq__(self, other: Body) -> bool", equal, NULL));
    OK(pyvm_add_function(vm, body_class, "hurt(self, amount: int = DAMAGE) -> int\nLose health.", hurt, NULL));
    OK(pyvm_add_function(vm, body_class, "greet(name: str = 'a, (b', loudly: bool = False) -> str", greet, NULL));
    OK(pyvm_add_property(vm, body_class, "distance: float", get_distance, set_distance, NULL));
    OK(pyvm_add_class(vm, engine, "Token", 1, NULL, NULL, NULL));
    OK(pyvm_add_function(vm, engine, "apply(function: Callable[[Any], Any], argument)", apply, NULL));
    OK(pyvm_add_number_function(vm, engine, "mix(a: float, b: float = 1.0) -> float", mix, &factor));

    CHECK(pyvm_add_field(vm, body_class, "far", PYVM_FIELD_DOUBLE, sizeof(Body) - 4) == PYVM_MISUSE);
    CHECK(pyvm_add_function(vm, engine, "broken(a, ", apply, NULL) == PYVM_MISUSE);
    CHECK(pyvm_add_function(vm, engine, "broken(*args)", apply, NULL) == PYVM_MISUSE);
    CHECK(pyvm_add_number_function(vm, engine, "broken(a: str)", mix, NULL) == PYVM_MISUSE);
    CHECK(pyvm_new_module(vm, "engine", NULL) == PYVM_MISUSE);
}

static void functions(pyvm_vm *vm) {
    RUN("for _ in range(200): assert (mix(1, 2.0), mix(b=1, a=True), mix(1e300)) == (21, 11, 1e300)");
    RUN("import engine\nfor n in range(200): assert engine.mix(n, 3e38) == mix(0.0, 3e38) > mix(n, n) == 11 * n");
    RAISES(TRY("mix('1')"), "TypeError");
    CHECK(strcmp(pyvm_last_error(vm).message, "mix() argument 'a' must be float, not str") == 0);
    RAISES(TRY("mix()"), "TypeError");
    RAISES(TRY("mix(1, 2, 3)"), "TypeError");
    RAISES(TRY("mix(1, a=2)"), "TypeError");
    RUN("assert apply(lambda inner: apply(len, inner), [1, 2]) == 2");
    CHECK(pyvm_str(vm, remembered, NULL) == PYVM_MISUSE);
    RUN("class Own(Exception): pass\n"
        "def fail(error): raise error\n"
        "own = Own()\n"
        "try: apply(fail, own)\n"
        "except Own as caught: assert caught is own\n"
        "else: assert False");
    RAISES(TRY("def again(_): apply(again, 0)\nagain(0)"), "RecursionError");
    RUN("assert Body.greet() == 'a, (b.' and Body().greet('hi', 1) == 'hi!' and Body.hurt.__doc__ == 'Lose health.'");
    RUN("import _thread\n"
        "done, refusals = _thread.allocate_lock(), []\n"
        "def elsewhere():\n"
        "    try: mix(1)\n"
        "    except RuntimeError: refusals.append(1)\n"
        "_thread.start_joinable_thread(elsewhere).join()\n"
        "assert refusals");
}

static void objects(pyvm_vm *vm) {
    pyvm_value enemy;
    int before;
    RUN("class Enemy(Body):\n"
        "    def __init__(self, name):\n"
        "        super().__init__(3, y=4)\n"
        "        self.name = name\n"
        "def step(body):\n"
        "    body.x += 0.5; body.health += 2; body.team = 255; body.is_alive = not body.is_alive\n"
        "    return body.hurt(1)\n"
        "enemy, plain = Enemy('orc'), Body()\n"
        "assert enemy.distance == 5 and enemy.name == 'orc'\n"
        "for turn in range(1, 302): assert step(enemy) == step(plain) == turn\n"
        "for enemy.mass, enemy.score in [(1, 2)] * 100 + [(1e300, -2**63)]: both = enemy.mass, enemy.score\n"
        "assert both == (1e300, -2**63) and (enemy + plain).x == 304 and plain != enemy and plain != 1\n"
        "method = plain.hurt; assert method() == 296\n"
        "plain.distance = 2; assert plain == Body(2)");
    enemy = evaluate(vm, "enemy");
    CHECK(body_of(vm, enemy)->x == 153.5 && body_of(vm, enemy)->team == 255 && body_of(vm, enemy)->is_alive);
    RAISES(TRY("plain.team = 256"), "OverflowError");
    RAISES(TRY("plain.health = 2**31"), "OverflowError");
    RAISES(TRY("plain.x = None"), "TypeError");
    RAISES(TRY("plain.id = 1"), "AttributeError");
    RAISES(TRY("plain.hurt(-1)"), "ValueError");
    RAISES(TRY("plain.hurt(1001)"), "__main__.Own");
    RAISES(TRY("plain + 1"), "TypeError");
    RAISES(TRY("hash(plain)"), "TypeError");
    RAISES(TRY("Body.hurt(1)"), "TypeError");
    RAISES(TRY("Token()"), "TypeError");
    RAISES(TRY("plain.__class__ = Token"), "TypeError");
    RAISES(TRY("class Mixed(Token, Body): pass\nMixed()"), "TypeError");
    RAISES(TRY("import copy; copy.copy(plain)"), "TypeError");
    RUN("import importlib.util, weakref\n"
        "watch = weakref.ref(body := Body()); assert watch() is body; del body; assert watch() is None\n"
        "assert importlib.util.find_spec('engine').name == 'engine'");

    before = destroyed;
    OK(pyvm_invalidate(vm, enemy));
    OK(pyvm_invalidate(vm, enemy));
    RAISES(TRY("step(enemy)"), "ReferenceError");
    RAISES(TRY("enemy.hurt()"), "ReferenceError");
    RAISES(TRY("plain + enemy"), "ReferenceError");
    RAISES(pyvm_contents_of(vm, enemy, body_class, NULL), "ReferenceError");
    OK(pyvm_release(vm, enemy));
    RUN("assert enemy.name == 'orc'; del enemy");
    CHECK(destroyed == before + 1);
}

int main(void) {
    pyvm_vm *vm = start(NULL);
    pyvm_value stub;
    int before;
    define(vm);
    RUN("from engine import *\nimport engine.physics\nassert engine.physics.GRAVITY == 9.8");
    functions(vm);
    objects(vm);
    OK(pyvm_stub(vm, "engine", &stub));
    fputs(text_of(vm, stub), stdout);
    before = destroyed;
    OK(pyvm_destroy(vm));
    return destroyed != before + 1;
}
