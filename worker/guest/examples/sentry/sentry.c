/* A sentry that walks its round, shouts once on seeing a player, and shadows them from a safe
 * distance. The round is the advisor's data: N, E, S or W for each leg from its home. */

#include "npcgrid_guest.h"

enum { SHOUT = 1, LEG_METRES = 4, SAFE_METRES = 6 };

typedef struct { uint32_t leg, has_shouted; } memory;

static npcg_vec2 end_of_leg(const npcg_glimpse *glimpse, npcg_vec2 place, uint32_t leg) {
    for (size_t at = 0; at <= leg && at < glimpse->data_bytes; at++) {
        uint8_t way = glimpse->data[at];
        place.x += (float)(LEG_METRES * ((way == 'E') - (way == 'W')));
        place.y += (float)(LEG_METRES * ((way == 'S') - (way == 'N')));
    }
    return place;
}

static npcg_step decide(const npcg_glimpse *glimpse, npcg_vec2 home, memory *mind) {
    for (uint32_t number = 1; number < glimpse->entities.count; number++) {
        npcg_entity other = npcg_entity_at(glimpse, number);
        if (other.role != NPCG_ROLE_PLAYER || !(other.flags & NPCG_IS_SEEN)) continue;
        npcg_step step = npcg_keep_distance(number, SAFE_METRES);
        step.target = number;
        if (!mind->has_shouted) step = npcg_with_action(step, SHOUT);
        mind->has_shouted = true;
        return step;
    }
    mind->has_shouted = false;
    npcg_vec2 here = npcg_entity_at(glimpse, 0).position, end = end_of_leg(glimpse, home, mind->leg);
    float east = end.x - here.x, south = end.y - here.y;
    if (east * east + south * south < 1) mind->leg = mind->leg + 1 < glimpse->data_bytes ? mind->leg + 1 : 0;
    npcg_step step = npcg_go_to(end_of_leg(glimpse, home, mind->leg), 0);
    step.pace = 0.5f;
    return step;
}

static void advise(const npcg_glimpse *glimpse, npcg_plan *plans) {
    npcg_npc me = npcg_npc_at(glimpse, 0);
    memory mind;
    npcg_bytes(glimpse, me.memory, &mind, sizeof mind);
    npcg_then(&plans[0], decide(glimpse, me.home, &mind));
    npcg_remember(&plans[0], &mind, sizeof mind);
}

NPCG_ADVISOR(advise)
