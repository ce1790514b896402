/* Splits lines of valid UTF-8 into fields, and numbers the distinct ones by first appearance.
 * splitting.py says what each function means, and does the same without a compiler. */

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdint.h>
#include <string.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

enum { IRREGULAR = -1, NO_MEMORY = -1, FIRST_CAPACITY = 16, SHORT = 16, BATCH_CELLS = 96 };
enum { HUGE_PAGE = 1 << 21 };

typedef struct {
    const char *start;
    Py_ssize_t size;
} Text;

/* With its size, a short word itself, which spares a look at its text; else its hash. */
typedef struct {
    uint64_t head, tail;
} Key;

typedef struct {
    Key key;
    uint32_t size;
    int32_t code; /* one more than the word's number; 0 in a free slot */
} Slot;

typedef struct {
    Slot *slots;
    size_t capacity; /* a power of two, at least twice `count` */
    char *text;      /* the words, end to end */
    size_t room;
    size_t *starts; /* [count + 1] into `text` */
    int32_t count, reported;
} Vocabulary;

static uint64_t seed; /* differs between runs, so that no file can be made to collide */

static inline uint64_t mixed(uint64_t value) {
    value = (value ^ (value >> 32)) * 0xd6e8feb86659fd93u;
    value = (value ^ (value >> 32)) * 0xd6e8feb86659fd93u;
    return value ^ (value >> 32);
}

static inline uint64_t packed(const char *start, size_t size) {
    uint64_t bytes = 0;
    memcpy(&bytes, start, size);
    return bytes;
}

/* Pieces of a fixed size, which may overlap, cover a word without a loop over its bytes. */
static inline Key key_of(Text text) {
    const char *start = text.start, *end = start + text.size;
    if (text.size == 0) return (Key){0, 0};
    if (text.size < 4)
        return (Key){(uint8_t)start[0] << 8 | (uint8_t)start[text.size / 2], (uint8_t)end[-1]};
    if (text.size < 8) return (Key){packed(start, 4), packed(end - 4, 4)};
    if (text.size <= SHORT) return (Key){packed(start, 8), packed(end - 8, 8)};
    uint64_t hash = seed;
    for (; end - start > 8; start += 8) hash = mixed(hash ^ packed(start, 8));
    return (Key){hash, packed(end - 8, 8)};
}

static inline uint64_t hash_of(Key key) { return mixed(key.head ^ mixed(key.tail + seed)); }

static inline Text word_of(const Vocabulary *self, int32_t code) {
    return (Text){self->text + self->starts[code], self->starts[code + 1] - self->starts[code]};
}

/* Looking all over a large table is much quicker in huge pages, which Linux gives on request. */
static Slot *free_slots(size_t count) {
    Slot *slots = PyMem_RawCalloc(count, sizeof(Slot));
#ifdef MADV_HUGEPAGE
    uintptr_t first = ((uintptr_t)slots | (HUGE_PAGE - 1)) + 1, end = (uintptr_t)(slots + count);
    if (slots && first < end) madvise((void *)first, end - first, MADV_HUGEPAGE);
#endif
    return slots;
}

static int grow(Vocabulary *self) {
    size_t capacity = self->capacity ? 2 * self->capacity : FIRST_CAPACITY;
    size_t *starts = PyMem_RawRealloc(self->starts, (capacity / 2 + 1) * sizeof(size_t));
    if (!starts) return NO_MEMORY;
    self->starts = starts;
    starts[0] = 0;
    Slot *slots = free_slots(capacity);
    if (!slots) return NO_MEMORY;
    for (size_t old = 0; old < self->capacity; old++) {
        if (!self->slots[old].code) continue;
        size_t at = hash_of(self->slots[old].key) & (capacity - 1);
        while (slots[at].code) at = (at + 1) & (capacity - 1);
        slots[at] = self->slots[old];
    }
    PyMem_RawFree(self->slots);
    self->slots = slots;
    self->capacity = capacity;
    return 0;
}

static int keep_text(Vocabulary *self, Text text) {
    size_t start = self->starts[self->count], end = start + text.size;
    if (end >= self->room) {
        char *moved = PyMem_RawRealloc(self->text, 2 * end + 1);
        if (!moved) return NO_MEMORY;
        self->text = moved;
        self->room = 2 * end + 1;
    }
    memcpy(self->text + start, text.start, text.size);
    self->starts[self->count + 1] = end;
    return 0;
}

static inline int32_t number(Vocabulary *self, Text text, Key key, uint64_t hash) {
    if (2 * (size_t)self->count >= self->capacity && grow(self)) return NO_MEMORY;
    size_t at = hash & (self->capacity - 1);
    for (; self->slots[at].code; at = (at + 1) & (self->capacity - 1)) {
        Slot slot = self->slots[at];
        if (slot.key.head != key.head || slot.key.tail != key.tail || slot.size != text.size)
            continue;
        if (text.size <= SHORT || !memcmp(word_of(self, slot.code - 1).start, text.start, text.size))
            return slot.code - 1;
    }
    if (keep_text(self, text)) return NO_MEMORY;
    self->slots[at] = (Slot){key, (uint32_t)text.size, ++self->count};
    return self->count - 1;
}

/* The words that have been added since the last call. */
static PyObject *new_words(Vocabulary *self) {
    PyObject *list = PyList_New(self->count - self->reported);
    for (Py_ssize_t at = 0; list && self->reported < self->count; at++) {
        Text text = word_of(self, self->reported++);
        PyObject *word = PyUnicode_DecodeUTF8(text.start, text.size, NULL);
        if (word) PyList_SET_ITEM(list, at, word);
        else Py_CLEAR(list);
    }
    return list;
}

static void release(Vocabulary *self) {
    PyMem_RawFree(self->slots);
    PyMem_RawFree(self->text);
    PyMem_RawFree(self->starts);
}

static inline int is_blank(char byte) { return byte == ' ' || byte == '\t'; }

static Py_ssize_t count_lines(Text block) {
    Py_ssize_t lines = block.size && block.start[block.size - 1] != '\n';
    for (Py_ssize_t at = 0; at < block.size; at++) lines += block.start[at] == '\n';
    return lines;
}

/* The line at the start of `rest`, without its line feed; `rest` moves past it. */
static inline Text next_line(Text *rest) {
    const char *feed = memchr(rest->start, '\n', rest->size);
    Text line = {rest->start, feed ? feed - rest->start : rest->size};
    Py_ssize_t used = line.size + (feed != NULL);
    *rest = (Text){rest->start + used, rest->size - used};
    return line;
}

static int is_irregular(Text line) {
    int spaces = 0, tabs = 0, doubled = 0;
    for (Py_ssize_t at = 0; at < line.size; at++) {
        spaces |= line.start[at] == ' ';
        tabs |= line.start[at] == '\t';
        doubled |= at && line.start[at] == '\t' && line.start[at - 1] == '\t';
    }
    int odd_start = line.size && (line.start[0] == '#' || is_blank(line.start[0]));
    return odd_start || doubled || (tabs && spaces);
}

static PyObject *split_words(PyObject *module, PyObject *arguments) {
    Text rest;
    if (!PyArg_ParseTuple(arguments, "y#", &rest.start, &rest.size)) return NULL;
    Py_ssize_t lines = count_lines(rest), cells = 0;
    Vocabulary vocabulary = {0};
    PyObject *result = NULL;
    int32_t *widths = PyMem_RawMalloc(lines * sizeof(int32_t));
    int32_t *codes = PyMem_RawMalloc((rest.size / 2 + 1) * sizeof(int32_t));
    if (!widths || !codes) goto done;
    for (Py_ssize_t row = 0; row < lines; row++) {
        Text line = next_line(&rest);
        while (line.size && is_blank(line.start[line.size - 1])) line.size--;
        widths[row] = is_irregular(line) ? IRREGULAR : 0;
        for (Py_ssize_t at = 0; widths[row] != IRREGULAR && at < line.size; widths[row]++) {
            Py_ssize_t start = at;
            while (at < line.size && !is_blank(line.start[at])) at++;
            Text word = {line.start + start, at - start};
            Key key = key_of(word);
            if ((codes[cells++] = number(&vocabulary, word, key, hash_of(key))) == NO_MEMORY)
                goto done;
            while (at < line.size && is_blank(line.start[at])) at++;
        }
    }
    result = Py_BuildValue("y#y#N", (char *)codes, cells * (Py_ssize_t)sizeof(int32_t),
                           (char *)widths, lines * (Py_ssize_t)sizeof(int32_t),
                           new_words(&vocabulary));
done:
    PyMem_RawFree(widths);
    PyMem_RawFree(codes);
    release(&vocabulary);
    return result || PyErr_Occurred() ? result : PyErr_NoMemory();
}

typedef struct {
    char delimiter;
    int quoted, has_returns;
    char *spare; /* room for the text of quoted cells */
} Dialect;

/* Reads the cell at `*at` as the csv module does. Returns 0 for one that it must be left to. */
static inline int next_cell(Dialect *dialect, const char **at, const char *end, Text *cell) {
    const char *next = *at;
    while (dialect->delimiter != '\t' && next < end && *next == ' ') next++;
    if (!dialect->quoted || next == end || *next != '"') {
        cell->start = next;
        if (!(next = memchr(next, dialect->delimiter, end - next))) next = end;
        cell->size = next - cell->start;
    } else {
        cell->start = dialect->spare;
        for (next++;; *dialect->spare++ = *next++) {
            if (next == end) return 0;
            if (*next == '"' && (++next == end || *next != '"')) break;
        }
        if (next < end && *next != dialect->delimiter) return 0;
        cell->size = dialect->spare - cell->start;
    }
    *at = next;
    return 1;
}

/* Splits a line into `cells`, as far as they reach, and sets its width and filled width. */
static inline int split_row(Dialect *dialect, Text line, Text *cells, Py_ssize_t reach,
                            int32_t *shape) {
    if (line.size && line.start[line.size - 1] == '\r') line.size--;
    if (dialect->has_returns && memchr(line.start, '\r', line.size)) return 0;
    const char *at = line.start, *end = line.start + line.size;
    int32_t width = 0, filled = 0;
    for (int more = line.size > 0; more; more = at++ < end) {
        Text cell;
        if (!next_cell(dialect, &at, end, &cell)) return 0;
        if (width < reach) cells[width] = cell;
        width++;
        while (cell.size && is_blank(cell.start[cell.size - 1])) cell.size--;
        if (cell.size) filled = width;
    }
    shape[0] = width;
    shape[1] = filled;
    return 1;
}

/* What lasts from one block of a table to the next. Only one thread at a time may use it. */
typedef struct {
    Py_ssize_t count, reach; /* of the wanted columns; one past the last */
    struct {
        Py_ssize_t position;
        Vocabulary vocabulary;
    } each[];
} Columns;

static void release_columns(PyObject *capsule) {
    Columns *columns = PyCapsule_GetPointer(capsule, "columns");
    for (Py_ssize_t at = 0; at < columns->count; at++) release(&columns->each[at].vocabulary);
    PyMem_RawFree(columns);
}

static PyObject *new_columns(PyObject *module, PyObject *arguments) {
    PyObject *positions;
    if (!PyArg_ParseTuple(arguments, "O!", &PyList_Type, &positions)) return NULL;
    Py_ssize_t count = PyList_GET_SIZE(positions);
    Columns *columns = PyMem_RawCalloc(1, sizeof(Columns) + count * sizeof columns->each[0]);
    if (!columns) return PyErr_NoMemory();
    columns->count = count;
    for (Py_ssize_t at = 0; at < count; at++) {
        Py_ssize_t position = PyLong_AsSsize_t(PyList_GET_ITEM(positions, at));
        if (position < 0) {
            PyMem_RawFree(columns);
            return PyErr_Format(PyExc_ValueError, "a position is not a whole number from 0");
        }
        columns->each[at].position = position;
        if (position >= columns->reach) columns->reach = position + 1;
    }
    return PyCapsule_New(columns, "columns", release_columns);
}

typedef struct {
    Vocabulary *vocabulary;
    Text text;
    Key key;
    uint64_t hash;
    int32_t *code;
} Lookup;

static int look_up(const Lookup *batch, int size) {
    for (const Lookup *each = batch; each < batch + size; each++) {
        *each->code = number(each->vocabulary, each->text, each->key, each->hash);
        if (*each->code == NO_MEMORY) return NO_MEMORY;
    }
    return 0;
}

/* Returns 1 when done, and 0 for a block that must be left to the csv module. */
static int fill_table(Columns *columns, Dialect dialect, Text rest, Text *cells, int32_t *row) {
    /* Lookups wait in a batch while their slots are fetched: shuffled ids miss every cache. */
    Lookup batch[BATCH_CELLS];
    int waiting = 0;
    for (; rest.size; row += columns->count + 2) {
        if (!split_row(&dialect, next_line(&rest), cells, columns->reach, row)) return 0;
        for (Py_ssize_t column = 0; column < columns->count; column++) {
            Py_ssize_t at = columns->each[column].position;
            Vocabulary *vocabulary = &columns->each[column].vocabulary;
            Text cell = at < row[0] ? cells[at] : (Text){"", 0};
            Key key = key_of(cell);
            uint64_t hash = hash_of(key);
#ifdef __GNUC__
            if (vocabulary->capacity)
                __builtin_prefetch(&vocabulary->slots[hash & (vocabulary->capacity - 1)]);
#endif
            batch[waiting++] = (Lookup){vocabulary, cell, key, hash, &row[2 + column]};
            if (waiting < BATCH_CELLS) continue;
            if (look_up(batch, waiting)) return NO_MEMORY;
            waiting = 0;
        }
    }
    return look_up(batch, waiting) ? NO_MEMORY : 1;
}

static PyObject *split_cells(PyObject *module, PyObject *arguments) {
    PyObject *capsule;
    Text block;
    Dialect dialect;
    if (!PyArg_ParseTuple(arguments, "Oy#cp", &capsule, &block.start, &block.size,
                          &dialect.delimiter, &dialect.quoted))
        return NULL;
    Columns *columns = PyCapsule_GetPointer(capsule, "columns");
    if (!columns) return NULL;
    Py_ssize_t size = count_lines(block) * (columns->count + 2) * sizeof(int32_t);
    PyObject *result = NULL, *words = PyList_New(columns->count);
    PyObject *table = PyBytes_FromStringAndSize(NULL, size);
    Text *cells = PyMem_RawCalloc(columns->reach, sizeof(Text));
    dialect.has_returns = memchr(block.start, '\r', block.size) != NULL;
    dialect.spare = PyMem_RawMalloc(block.size);
    if (!words || !table || !cells || !dialect.spare) goto done;
    int filled;
    Py_BEGIN_ALLOW_THREADS
    filled = fill_table(columns, dialect, block, cells, (int32_t *)PyBytes_AS_STRING(table));
    Py_END_ALLOW_THREADS
    if (filled == 0) result = Py_NewRef(Py_None);
    if (filled != 1) goto done;
    for (Py_ssize_t column = 0; column < columns->count; column++) {
        PyObject *own = new_words(&columns->each[column].vocabulary);
        if (!own) goto done;
        PyList_SET_ITEM(words, column, own);
    }
    result = PyTuple_Pack(2, table, words);
done:
    PyMem_RawFree(cells);
    PyMem_RawFree(dialect.spare);
    Py_XDECREF(words);
    Py_XDECREF(table);
    return result || PyErr_Occurred() ? result : PyErr_NoMemory();
}

static PyMethodDef methods[] = {
    {"split_words", split_words, METH_VARARGS, NULL},
    {"new_columns", new_columns, METH_VARARGS, NULL},
    {"split_cells", split_cells, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_splitting", NULL, -1, methods};

PyMODINIT_FUNC PyInit__splitting(void) {
    PyObject *salt = PyUnicode_FromString("seed"); /* Python salts the hashes of strings */
    if (!salt) return NULL;
    seed = (uint64_t)PyObject_Hash(salt);
    Py_DECREF(salt);
    return PyModule_Create(&definition);
}
