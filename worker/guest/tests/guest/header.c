/* Prints what the header reads in the glimpse on stdin, or with an argument writes sample advice. */

#include <stdio.h>

#include "npcgrid_guest.h"

static void print_bytes(const npcg_glimpse *glimpse, npcg_span span) {
    uint8_t bytes[8];
    npcg_bytes(glimpse, span, bytes, sizeof bytes);
    for (size_t at = 0; at < sizeof bytes; at++) printf("%u ", bytes[at]);
}

static void print_glimpse(const npcg_glimpse *glimpse) {
    npcg_scene scene = glimpse->scene;
    printf("%u %.9g %u ", (uint32_t)(npcg_random(&scene.seed) >> 48), scene.delay, scene.left_out);
    for (uint32_t number = 0; number < glimpse->npcs.count; number++) {
        npcg_npc it = npcg_npc_at(glimpse, number);
        printf("%u %d %.9g %.9g ", it.goal, (int)it.goal_entity, it.goal_vector.x, it.goal_vector.y);
        printf("%.9g %.9g %.9g %d ", it.home.x, it.home.y, it.leash, (int)it.attacker);
        printf("%.9g %.9g %.9g ", it.memory_age, it.memory_origin.x, it.memory_origin.y);
        print_bytes(glimpse, it.memory);
    }
    for (uint32_t number = 0; number < glimpse->entities.count; number++) {
        npcg_entity it = npcg_entity_at(glimpse, number);
        printf("%u %u %u ", it.key, it.role, it.flags & NPCG_IS_SEEN);
        printf("%d %d ", npcg_is(glimpse, it.kind, "wolf"), npcg_has_tag(glimpse, &it, "burning"));
        printf("%d %d ", npcg_is(glimpse, it.kind, "her"), npcg_is(glimpse, it.kind, "heroine"));
        printf("%.9g %.9g %.9g %.9g ", it.position.x, it.position.y, it.velocity.x, it.velocity.y);
        printf("%.9g %.9g %.9g %.9g %.9g ", it.radius, it.speed, it.sight, it.health, it.hit_points);
        printf("%.9g ", npcg_height_at(glimpse, number));
        print_bytes(glimpse, it.attached);
        npcg_prediction expected = npcg_prediction_of(glimpse, number);
        printf("%d %.9g %u ", npcg_is(glimpse, expected.next, "jab"), expected.chance, expected.response);
        for (uint32_t at = 0; at < it.weapons.count; at++) {
            npcg_weapon weapon = npcg_weapon_at(glimpse, it.weapons.first + at);
            printf("%u %.9g %.9g ", weapon.damage_type, weapon.damage, weapon.range);
        }
        for (uint32_t at = 0; at < it.armours.count; at++) {
            npcg_armour armour = npcg_armour_at(glimpse, it.armours.first + at);
            printf("%u %.9g ", armour.damage_type, armour.absorbs);
        }
        for (uint32_t other = 0; other < glimpse->entities.count; other++) {
            printf("%d ", npcg_line_of_sight(glimpse, it.position, npcg_entity_at(glimpse, other).position));
        }
    }
    for (int32_t y = -1; y <= (int32_t)scene.height; y++) {
        for (int32_t x = -1; x <= (int32_t)scene.width; x++) {
            printf("%d %d ", npcg_is_solid(glimpse, x, y), npcg_is_opaque(glimpse, x, y));
        }
    }
}

static void write_advice(void) {
    static npcg_plan plans[4];
    static uint8_t advice[NPCG_MAX_ADVICE_BYTES];
    npcg_step first = npcg_go_to((npcg_vec2){3.5f, -1}, 0.5f), second = npcg_follow(4, 2);
    first.pace = 0.75f, first.seconds = 1.5f, second.target = 5;
    npcg_then(&plans[0], first);
    npcg_then(&plans[0], npcg_with_action(second, 0));
    npcg_remember(&plans[0], "abc", 3);
    npcg_then(&plans[2], npcg_keep_distance(4, 8));
    npcg_then(&plans[2], npcg_with_action(npcg_heading((npcg_vec2){0, 2}), UINT32_MAX));
    npcg_then(&plans[3], npcg_usual());
    npcg_then(&plans[3], npcg_stay());
    npcg_remember(&plans[3], "\1", 1);
    fwrite(advice, 1, npcg_write(plans, 4, advice), stdout);
}

int main(int count, char **arguments) {
    static uint8_t bytes[1 << 16];
    npcg_glimpse glimpse;
    (void)arguments;
    if (count > 1) write_advice();
    else if (npcg_read(&glimpse, bytes, fread(bytes, 1, sizeof bytes, stdin))) print_glimpse(&glimpse);
    else printf("refused");
    return 0;
}
