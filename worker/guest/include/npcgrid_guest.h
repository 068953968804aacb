/* Write a game's own advisor for npcgrid in C. This header is all of it, and needs no C library.
 *
 *     static void advise(const npcg_glimpse *glimpse, npcg_plan *plans) {
 *         npcg_then(&plans[0], npcg_stay());
 *     }
 *     NPCG_ADVISOR(advise)
 *
 *     clang --target=wasm32 -nostdlib -O2 -Wl,--no-entry -o advisor.wasm advisor.c
 *
 * On any other little-endian target the function stays an ordinary one, which a test can call.
 * Lengths are in metres and times in seconds. docs/reference/glimpse.md explains each field.
 *
 * MIT or Apache-2.0, at your choice. */

#ifndef NPCGRID_GUEST_H
#define NPCGRID_GUEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NPCG_MAX_NPCS 32
#define NPCG_MAX_STEPS 16
#define NPCG_MAX_MEMORY_BYTES 4096
#define NPCG_MAX_ADVICE_BYTES (40 + NPCG_MAX_NPCS * (16 + 40 * NPCG_MAX_STEPS + NPCG_MAX_MEMORY_BYTES))
/* Stands where an entity's number would. */
#define NPCG_NOBODY UINT32_MAX

enum { NPCG_ROLE_NPC = 1, NPCG_ROLE_PLAYER, NPCG_ROLE_ITEM };
enum { NPCG_GOAL_NONE, NPCG_GOAL_POINT, NPCG_GOAL_ENTITY, NPCG_GOAL_HEADING };
enum { NPCG_USUAL, NPCG_STAY, NPCG_GO_TO, NPCG_FOLLOW, NPCG_KEEP_DISTANCE, NPCG_HEADING };
enum { NPCG_TAKE_HIT, NPCG_DEFEND, NPCG_COUNTER };
/* The flags of an entity, and those of a step. */
enum { NPCG_IS_SEEN = 1 };
enum { NPCG_HAS_ACTION = 1 };

/* The records, laid out as they travel. */

typedef struct { float x, y; } npcg_vec2;
typedef struct { uint32_t first, count; } npcg_span;
typedef struct { uint32_t damage_type; float damage, range; } npcg_weapon;
typedef struct { uint32_t damage_type; float absorbs; } npcg_armour;
typedef struct { uint32_t entity; npcg_span next; float chance; uint32_t response; } npcg_prediction;

typedef struct {
    uint64_t seed;
    float delay;
    uint32_t left_out, width, height;
} npcg_scene;

typedef struct {
    uint32_t goal, goal_entity;
    npcg_vec2 goal_vector, home;
    float leash;
    uint32_t attacker;
    npcg_span memory;
    float memory_age;
    npcg_vec2 memory_origin;
} npcg_npc;

typedef struct {
    uint32_t key, role;
    npcg_span kind;
    uint32_t flags;
    npcg_vec2 position, velocity;
    float radius, speed, sight, health, hit_points;
    npcg_span tags, weapons, armours, attached;
} npcg_entity;

typedef struct {
    uint32_t movement, entity;
    npcg_vec2 vector;
    float distance, pace;
    uint32_t target, flags, action;
    float seconds;
} npcg_step;

/* Reading a glimpse. */

typedef struct {
    const uint8_t *records;
    uint32_t record_bytes, count;
} npcg_table;

/* It points into the bytes that it was read from. NPC n is also entity n. */
typedef struct {
    npcg_scene scene;
    npcg_table bytes, npcs, entities, tags, weapons, armours, walls;
    /* The advisor's read-only data. */
    const uint8_t *data;
    size_t data_bytes;
    npcg_table opaque, heights, predictions;
} npcg_glimpse;

/* Copies a record. What the table lacks, be it the record or its end, is zero. */
static inline void npcg_record(npcg_table table, uint32_t index, void *record, size_t size) {
    for (size_t at = 0; at < size; at++) {
        bool is_there = index < table.count && at < table.record_bytes;
        ((uint8_t *)record)[at] = is_there ? table.records[(size_t)index * table.record_bytes + at] : 0;
    }
}

/* Returns whether `bytes` are a glimpse. Whatever is newer than this header is skipped. */
static inline bool npcg_read(npcg_glimpse *glimpse, const uint8_t *bytes, size_t length) {
    npcg_table none = {NULL, 0, 0}, scene = none;
    npcg_table *by_id[] = {&glimpse->bytes, &scene,            &glimpse->npcs,    &glimpse->entities,
                           &glimpse->tags,  &glimpse->weapons, &glimpse->armours, &glimpse->walls,
                           &glimpse->opaque, &glimpse->heights, &glimpse->predictions};
    for (int table = 0; table < 11; table++) *by_id[table] = none;
    glimpse->data = NULL, glimpse->data_bytes = 0;
    if (length < 4 || bytes[0] != 'n' || bytes[1] != 'p' || bytes[2] != 'c' || bytes[3] != 'G') return false;
    for (size_t at = 4; at < length;) {
        struct { uint32_t id, record_bytes, count; } header;
        npcg_table rest = {bytes + at, sizeof header, 1};
        if (length - at < sizeof header) return false;
        npcg_record(rest, 0, &header, sizeof header);
        at += sizeof header;
        uint64_t size = (uint64_t)header.record_bytes * header.count;
        if (size > length - at) return false;
        npcg_table table = {bytes + at, header.record_bytes, header.count};
        if (header.id >= 1 && header.id <= 11) *by_id[header.id - 1] = table;
        at += (size_t)size;
    }
    npcg_record(scene, 0, &glimpse->scene, sizeof glimpse->scene);
    return scene.count > 0 && glimpse->bytes.record_bytes == 1 && glimpse->npcs.count <= NPCG_MAX_NPCS;
}

#define NPCG_GETTER_(type, table)                                                     \
    static inline type type##_at(const npcg_glimpse *glimpse, uint32_t index) {       \
        type record;                                                                  \
        npcg_record(glimpse->table, index, &record, sizeof record);                   \
        return record;                                                                \
    }

/* npcg_npc_at(glimpse, index), and so on. An entity's weapons start at `entity.weapons.first`. */
NPCG_GETTER_(npcg_npc, npcs)
NPCG_GETTER_(npcg_entity, entities)
NPCG_GETTER_(npcg_weapon, weapons)
NPCG_GETTER_(npcg_armour, armours)

/* How much higher an entity is than the first NPC. */
static inline float npcg_height_at(const npcg_glimpse *glimpse, uint32_t entity) {
    float height;
    npcg_record(glimpse->heights, entity, &height, sizeof height);
    return height;
}

/* What a player is likely to do next. If nothing is expected, the name is empty and the chance 0. */
static inline npcg_prediction npcg_prediction_of(const npcg_glimpse *glimpse, uint32_t entity) {
    npcg_prediction found, none = {entity, {0, 0}, 0, NPCG_TAKE_HIT};
    for (uint32_t at = 0; at < glimpse->predictions.count; at++) {
        npcg_record(glimpse->predictions, at, &found, sizeof found);
        if (found.entity == entity) return found;
    }
    return none;
}

/* Copies the start of a memory or of attached bytes into `out`, and zeroes what is left of that. */
static inline void npcg_bytes(const npcg_glimpse *glimpse, npcg_span span, void *out, size_t size) {
    for (uint32_t at = 0; at < size; at++) {
        npcg_record(glimpse->bytes, at < span.count ? span.first + at : NPCG_NOBODY, (uint8_t *)out + at, 1);
    }
}

/* Whether a kind, a tag or a move is called `name`, in any letter case. */
static inline bool npcg_is(const npcg_glimpse *glimpse, npcg_span span, const char *name) {
    for (uint32_t at = 0; at < span.count; at++) {
        uint8_t letter, other = (uint8_t)name[at];
        npcg_record(glimpse->bytes, span.first + at, &letter, 1);
        bool is_alphabetic = (letter | 32) >= 'a' && (letter | 32) <= 'z';
        if (other == 0 || (is_alphabetic ? (letter | 32) != (other | 32) : letter != other)) return false;
    }
    return name[span.count] == 0;
}

static inline bool npcg_has_tag(const npcg_glimpse *glimpse, const npcg_entity *entity, const char *name) {
    for (uint32_t at = 0; at < entity->tags.count; at++) {
        npcg_span tag;
        npcg_record(glimpse->tags, entity->tags.first + at, &tag, sizeof tag);
        if (npcg_is(glimpse, tag, name)) return true;
    }
    return false;
}

static inline bool npcg_is_set_(const npcg_glimpse *glimpse, npcg_table cells, int32_t x, int32_t y) {
    uint32_t column = (uint32_t)x, row = (uint32_t)y, width = glimpse->scene.width;
    uint64_t word;
    if (column >= width || row >= glimpse->scene.height) return true;
    npcg_record(cells, row * ((width + 63) / 64) + column / 64, &word, sizeof word);
    return word >> column % 64 & 1;
}

/* Whether a cell is closed to the NPCs, is unknown, or lies outside the ground. */
static inline bool npcg_is_solid(const npcg_glimpse *glimpse, int32_t x, int32_t y) {
    return npcg_is_set_(glimpse, glimpse->walls, x, y);
}

/* Whether it blocks sight. A moat is solid and hides nothing, and a hedge may be the reverse. */
static inline bool npcg_is_opaque(const npcg_glimpse *glimpse, int32_t x, int32_t y) {
    return npcg_is_set_(glimpse, glimpse->opaque.count > 0 ? glimpse->opaque : glimpse->walls, x, y);
}

/* The column or the row that holds a coordinate. */
static inline int32_t npcg_cell(float coordinate) {
    if (!(coordinate > -1e9f && coordinate < 1e9f)) return -1;
    return (int32_t)coordinate - (coordinate < (float)(int32_t)coordinate);
}

/* Whether nothing hides one place from another. The cells that hold the two hide nothing. */
static inline bool npcg_line_of_sight(const npcg_glimpse *glimpse, npcg_vec2 from, npcg_vec2 to) {
    npcg_vec2 low = from.y <= to.y ? from : to, high = from.y <= to.y ? to : from;
    int32_t first = npcg_cell(low.y), last = npcg_cell(high.y);
    float slope = first < last ? (high.x - low.x) / (high.y - low.y) : 0;
    for (int32_t y = first, enters = npcg_cell(low.x); y <= last; y++) {
        int32_t leaves = npcg_cell(y < last ? low.x + ((float)y + 1 - low.y) * slope : high.x);
        for (int32_t x = enters < leaves ? enters : leaves; x <= enters || x <= leaves; x++) {
            bool is_end = (y == first && x == npcg_cell(low.x)) || (y == last && x == npcg_cell(high.x));
            if (!is_end && npcg_is_opaque(glimpse, x, y)) return false;
        }
        enters = leaves;
    }
    return true;
}

/* SplitMix64. Start `state` at `glimpse->scene.seed`. */
static inline uint64_t npcg_random(uint64_t *state) {
    uint64_t bits = *state += 0x9e3779b97f4a7c15u;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    return bits ^ bits >> 31;
}

/* Writing advice. A plan starts as zeroes, which leave an NPC to its kind's ordinary behaviour. */

typedef struct {
    uint32_t step_count, memory_bytes;
    npcg_step steps[NPCG_MAX_STEPS];
    uint8_t memory[NPCG_MAX_MEMORY_BYTES];
} npcg_plan;

static inline npcg_step npcg_step_(uint32_t movement, uint32_t entity, float x, float y, float distance) {
    npcg_step step = {movement, entity, {x, y}, distance, 1, NPCG_NOBODY, 0, 0, 0};
    return step;
}

/* Each gives a step at full pace. Set its `pace`, `target` and `seconds` as you wish. */
static inline npcg_step npcg_usual(void) { return npcg_step_(NPCG_USUAL, NPCG_NOBODY, 0, 0, 0); }
static inline npcg_step npcg_stay(void) { return npcg_step_(NPCG_STAY, NPCG_NOBODY, 0, 0, 0); }
static inline npcg_step npcg_go_to(npcg_vec2 place, float within) {
    return npcg_step_(NPCG_GO_TO, NPCG_NOBODY, place.x, place.y, within);
}
static inline npcg_step npcg_follow(uint32_t entity, float within) {
    return npcg_step_(NPCG_FOLLOW, entity, 0, 0, within);
}
static inline npcg_step npcg_keep_distance(uint32_t entity, float distance) {
    return npcg_step_(NPCG_KEEP_DISTANCE, entity, 0, 0, distance);
}
static inline npcg_step npcg_heading(npcg_vec2 direction) {
    return npcg_step_(NPCG_HEADING, NPCG_NOBODY, direction.x, direction.y, 0);
}

/* The same step, beginning with an action. */
static inline npcg_step npcg_with_action(npcg_step step, uint32_t action) {
    step.flags |= NPCG_HAS_ACTION, step.action = action;
    return step;
}

/* Adds a step, and returns whether there was room for it. */
static inline bool npcg_then(npcg_plan *plan, npcg_step step) {
    if (plan->step_count == NPCG_MAX_STEPS) return false;
    plan->steps[plan->step_count++] = step;
    return true;
}

static inline uint8_t *npcg_put_(uint8_t *out, const void *bytes, size_t length) {
    for (size_t at = 0; at < length; at++) *out++ = ((const uint8_t *)bytes)[at];
    return out;
}

/* Sets the bytes that come back in the NPC's next glimpse, and returns whether there was room. */
static inline bool npcg_remember(npcg_plan *plan, const void *memory, size_t length) {
    if (length > NPCG_MAX_MEMORY_BYTES) return false;
    npcg_put_(plan->memory, memory, length);
    plan->memory_bytes = (uint32_t)length;
    return true;
}

/* Writes the advice of `count` plans to `out`, which holds NPCG_MAX_ADVICE_BYTES, and returns its length. */
static inline size_t npcg_write(const npcg_plan *plans, uint32_t count, uint8_t *out) {
    uint32_t of_plans[] = {2, 16, count}, of_steps[] = {3, sizeof(npcg_step), 0}, of_bytes[] = {1, 1, 0};
    uint8_t *end = npcg_put_(npcg_put_(out, "npcA", 4), of_plans, sizeof of_plans);
    for (uint32_t npc = 0; npc < count; npc++) {
        npcg_span spans[] = {{of_steps[2], plans[npc].step_count}, {of_bytes[2], plans[npc].memory_bytes}};
        end = npcg_put_(end, spans, sizeof spans);
        of_steps[2] += spans[0].count, of_bytes[2] += spans[1].count;
    }
    end = npcg_put_(end, of_steps, sizeof of_steps);
    for (uint32_t npc = 0; npc < count; npc++) {
        end = npcg_put_(end, plans[npc].steps, plans[npc].step_count * sizeof(npcg_step));
    }
    end = npcg_put_(end, of_bytes, sizeof of_bytes);
    for (uint32_t npc = 0; npc < count; npc++) end = npcg_put_(end, plans[npc].memory, plans[npc].memory_bytes);
    return (size_t)(end - out);
}

/* Exports `void function(const npcg_glimpse *, npcg_plan *plans)`, which has one plan to fill in
 * for each NPC. Use it once in a module. */
#ifndef __wasm32__
#define NPCG_ADVISOR(function) void (*npcg_advisor)(const npcg_glimpse *, npcg_plan *) = function;
#else
#define NPCG_ADVISOR(function)                                                                     \
    static const uint8_t *npcg_data_;                                                              \
    static size_t npcg_data_bytes_;                                                                \
    __attribute__((export_name("reserve"))) uint8_t *npcg_reserve_(size_t length) {                \
        size_t page = __builtin_wasm_memory_grow(0, length / 65536 + 1);                           \
        if (page == SIZE_MAX) __builtin_trap();                                                    \
        return (uint8_t *)(page * 65536);                                                          \
    }                                                                                              \
    __attribute__((export_name("reserve_data"))) const uint8_t *npcg_reserve_data_(size_t length) { \
        npcg_data_bytes_ = length;                                                                 \
        return npcg_data_ = npcg_reserve_(length);                                                 \
    }                                                                                              \
    __attribute__((export_name("advise"))) uint64_t npcg_advise_(const uint8_t *bytes, size_t length) { \
        static npcg_plan npcg_plans_[NPCG_MAX_NPCS];                                               \
        static uint8_t npcg_advice_[NPCG_MAX_ADVICE_BYTES];                                        \
        npcg_glimpse npcg_glimpse_;                                                                \
        if (!npcg_read(&npcg_glimpse_, bytes, length)) __builtin_trap();                           \
        npcg_glimpse_.data = npcg_data_, npcg_glimpse_.data_bytes = npcg_data_bytes_;              \
        function(&npcg_glimpse_, npcg_plans_);                                                     \
        size_t npcg_length_ = npcg_write(npcg_plans_, npcg_glimpse_.npcs.count, npcg_advice_);     \
        return (uint64_t)(uintptr_t)npcg_advice_ << 32 | npcg_length_;                             \
    }                                                                                              \
    /* The compiler calls these two even where there is no C library. */                          \
    __attribute__((weak)) void *memcpy(void *to, const void *from, size_t length) {                \
        for (size_t at = 0; at < length; at++) ((volatile char *)to)[at] = ((const char *)from)[at]; \
        return to;                                                                                 \
    }                                                                                              \
    __attribute__((weak)) void *memset(void *to, int byte, size_t length) {                        \
        for (size_t at = 0; at < length; at++) ((volatile char *)to)[at] = (char)byte;             \
        return to;                                                                                 \
    }
#endif

#endif
