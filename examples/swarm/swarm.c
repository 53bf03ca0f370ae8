/* A small game whose rules and creatures are all in creatures.py, which is reloaded whenever it is saved.
 *
 *   cc -O2 swarm.c -o swarm $(pkg-config --cflags --libs pyvm sdl2) && ./swarm .
 *
 * Steer with the mouse, eat the green fish and keep away from the red sharks. `swarm FOLDER FRAMES PICTURE.bmp` plays
 * by itself for so many frames and saves the last one. `swarm --stub` prints engine.pyi.
 */
#include <SDL.h>
#include <pyvm.h>
#include <stdio.h>
#include <sys/stat.h>

enum { WIDTH = 960, HEIGHT = 600, MOST_SPRITES = 20000, GRAPH_FRAMES = 120 };

/* It lies within its Python object, where scripts reach its fields with no call. */
typedef struct {
    float x, y, size;
    uint32_t color;
    /* Its place among those that are shown, counted from 1. */
    int place;
} Sprite;

static pyvm_vm *vm;
static pyvm_value sprite_class;
static struct {
    Sprite *sprite;
    pyvm_value object;
} shown[MOST_SPRITES];
static int shown_count;

static bool succeeds(pyvm_status status) {
    if (status != PYVM_OK) fputs(pyvm_last_error(vm).traceback, stderr);
    return status == PYVM_OK;
}

static void require(pyvm_status status) {
    if (!succeeds(status)) exit(1);
}

static pyvm_status show(pyvm_vm *vm, const pyvm_value *args, pyvm_value *result, void *data) {
    void *contents;
    (void)result, (void)data;
    pyvm_status status = pyvm_contents_of(vm, args[0], sprite_class, &contents);
    if (status != PYVM_OK) return status;
    Sprite *sprite = contents;
    if (sprite->place == 0) {
        if (shown_count == MOST_SPRITES) return pyvm_raise(vm, "OverflowError", "too many sprites");
        if ((status = pyvm_keep(vm, args[0], &shown[shown_count].object))) return status;
        shown[shown_count].sprite = sprite;
        sprite->place = ++shown_count;
    }
    sprite->x = (float)args[1].as.number;
    sprite->y = (float)args[2].as.number;
    sprite->size = (float)args[3].as.number;
    sprite->color = (uint32_t)args[4].as.integer;
    return PYVM_OK;
}

static pyvm_status kill_sprite(pyvm_vm *vm, const pyvm_value *args, pyvm_value *result, void *data) {
    (void)result, (void)data;
    return pyvm_invalidate(vm, args[0]);
}

static void hide(void *contents, void *data) {
    int place = ((Sprite *)contents)->place;
    (void)data;
    if (place == 0) return;
    pyvm_value object = shown[place - 1].object;
    shown[place - 1] = shown[--shown_count];
    shown[place - 1].sprite->place = place;
    pyvm_release(vm, object);
}

static void print(int32_t stream, const char *text, size_t size, void *data) {
    (void)data;
    fwrite(text, 1, size, stream == 1 ? stdout : stderr);
}

static void start_scripts(const char *folder) {
    const char *folders[] = {folder, NULL};
    pyvm_options options = {.search_path = folders, .output = print};
    pyvm_value engine;
    require(pyvm_create(&options, &vm));
    require(pyvm_new_module(vm, "engine", &engine));
    require(pyvm_add_constant(vm, engine, "WIDTH", pyvm_float(WIDTH)));
    require(pyvm_add_constant(vm, engine, "HEIGHT", pyvm_float(HEIGHT)));
    require(pyvm_add_class(vm, engine, "Sprite\nA square on the screen.", sizeof(Sprite), hide, NULL, &sprite_class));
    require(pyvm_add_field(vm, sprite_class, "x", PYVM_FIELD_FLOAT, offsetof(Sprite, x)));
    require(pyvm_add_field(vm, sprite_class, "y", PYVM_FIELD_FLOAT, offsetof(Sprite, y)));
    require(pyvm_add_field(vm, sprite_class, "size", PYVM_FIELD_FLOAT, offsetof(Sprite, size)));
    require(pyvm_add_field(vm, sprite_class, "color", PYVM_FIELD_UINT32, offsetof(Sprite, color)));
    require(pyvm_add_function(vm, sprite_class, "__init__(self, x: float, y: float, size: float, color: int)", show, NULL));
    require(pyvm_add_function(vm, sprite_class, "kill(self) -> None\nTake it off the screen for good.", kill_sprite, NULL));
}

static void fill(SDL_Renderer *renderer, uint32_t color, float x, float y, float width, float height) {
    SDL_SetRenderDrawColor(renderer, color >> 16 & 255, color >> 8 & 255, color & 255, 255);
    SDL_RenderFillRectF(renderer, &(SDL_FRect){x, y, width, height});
}

/* Each letter is five rows of three dots, a row to an octal digit. */
static void write_text(SDL_Renderer *renderer, float x, float y, const char *text) {
    static const char letters[] = "0123456789.CEIMOPRST";
    static const int shapes[] = {075557, 026227, 071747, 071717, 055711, 074717, 074757, 071111, 075757, 075717,
                                 000002, 074447, 074647, 072227, 057755, 075557, 075744, 065655, 034216, 072222};
    for (; *text; text++, x += 12) {
        const char *letter = strchr(letters, *text);
        for (int dot = 0; letter && dot < 15; dot++) {
            if (shapes[letter - letters] >> (14 - dot) & 1) fill(renderer, 0xffffff, x + dot % 3 * 3, y + dot / 3 * 3, 3, 3);
        }
    }
}

static void draw(SDL_Renderer *renderer, const float *script_times, int frame, int64_t score) {
    char text[96];
    fill(renderer, 0x0b1e33, 0, 0, WIDTH, HEIGHT);
    for (int index = 0; index < shown_count; index++) {
        const Sprite *sprite = shown[index].sprite;
        fill(renderer, sprite->color, sprite->x - sprite->size / 2, sprite->y - sprite->size / 2, sprite->size, sprite->size);
    }
    fill(renderer, 0, 0, 0, WIDTH, 36);
    snprintf(text, sizeof text, "SCORE %d   SPRITES %d   SCRIPT TIME %.2f MS", (int)score, shown_count, script_times[frame % GRAPH_FRAMES]);
    write_text(renderer, 10, 10, text);
    for (int age = 0; age < GRAPH_FRAMES; age++) {
        float height = SDL_min(32, 8 * script_times[(frame + GRAPH_FRAMES - age) % GRAPH_FRAMES]);
        fill(renderer, 0xffc857, WIDTH - 10 - 2 * age, 34 - height, 2, height);
    }
}

static void save_picture(SDL_Renderer *renderer, const char *path) {
    SDL_Surface *picture = SDL_CreateRGBSurfaceWithFormat(0, WIDTH, HEIGHT, 24, SDL_PIXELFORMAT_BGR24);
    if (!picture || SDL_RenderReadPixels(renderer, NULL, SDL_PIXELFORMAT_BGR24, picture->pixels, picture->pitch) || SDL_SaveBMP(picture, path)) {
        fprintf(stderr, "cannot save %s: %s\n", path, SDL_GetError());
        exit(1);
    }
    SDL_FreeSurface(picture);
}

static time_t time_of_change(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? status.st_mtime : 0;
}

/* Plays until the window is closed or, if `frames` is not zero, by itself. Says whether the script was working. */
static bool play(SDL_Renderer *renderer, const char *folder, int frames, const char *picture) {
    char path[4096];
    float script_times[GRAPH_FRAMES] = {0};
    pyvm_value script, world;
    int64_t score = 0;
    bool is_working = true;
    snprintf(path, sizeof path, "%s/creatures.py", folder);
    time_t loaded = time_of_change(path);
    require(pyvm_import(vm, "creatures", &script));
    require(pyvm_call_method(vm, script, "World", NULL, 0, &world));
    /* A script that loops for ever must not take the game with it. */
    require(pyvm_set_time_limit(vm, 2));

    for (int frame = 0; frames ? frame < frames && is_working : !SDL_QuitRequested(); frame++) {
        Uint64 start = SDL_GetPerformanceCounter();
        if (time_of_change(path) != loaded || (frames && frame == frames / 2)) {
            loaded = time_of_change(path);
            is_working = succeeds(pyvm_reload(vm, script, NULL));
        }
        int x = (int)(WIDTH * (0.5 + 0.3 * SDL_cos(frame / 60.0))), y = (int)(HEIGHT * (0.5 + 0.3 * SDL_sin(frame / 45.0)));
        if (!frames) SDL_GetMouseState(&x, &y);
        SDL_FlushEvents(SDL_QUIT + 1, SDL_LASTEVENT);
        pyvm_value args[] = {pyvm_float(1 / 60.0), pyvm_float(x), pyvm_float(y)}, result;
        /* After an error the world stands still, until the script is saved again. */
        is_working = is_working && succeeds(pyvm_call_method(vm, world, "update", args, 3, &result))
            && succeeds(pyvm_to_int(vm, result, &score));
        require(pyvm_collect_step(vm, 0.0002, NULL));
        float elapsed = 1000.0f * (SDL_GetPerformanceCounter() - start) / SDL_GetPerformanceFrequency();
        script_times[frame % GRAPH_FRAMES] = elapsed;
        draw(renderer, script_times, frame, score);
        if (frames && frame == frames - 1) save_picture(renderer, picture);
        SDL_RenderPresent(renderer);
        elapsed = 1000.0f * (SDL_GetPerformanceCounter() - start) / SDL_GetPerformanceFrequency();
        if (!frames && elapsed < 16) SDL_Delay((Uint32)(16.7f - elapsed));
    }
    return is_working;
}

int main(int argc, char **argv) {
    SDL_Window *window;
    SDL_Renderer *renderer;
    if (argc != 2 && (argc != 4 || atoi(argv[2]) <= 0)) {
        fputs("usage: swarm FOLDER [FRAMES PICTURE.bmp], or swarm --stub\n", stderr);
        return 2;
    }
    start_scripts(argv[1]);
    if (strcmp(argv[1], "--stub") == 0) {
        pyvm_value stub;
        const char *text;
        require(pyvm_stub(vm, "engine", &stub));
        require(pyvm_to_string(vm, stub, &text, NULL));
        return fputs(text, stdout) < 0;
    }
    if (SDL_Init(SDL_INIT_VIDEO) || SDL_CreateWindowAndRenderer(WIDTH, HEIGHT, 0, &window, &renderer)) {
        fprintf(stderr, "cannot open a window: %s\n", SDL_GetError());
        return 1;
    }
    SDL_SetWindowTitle(window, "Swarm");
    bool was_working = play(renderer, argv[1], argc == 4 ? atoi(argv[2]) : 0, argv[argc - 1]);
    pyvm_destroy(vm);
    SDL_Quit();
    return !was_working;
}
