// What version 1 of the header promised on a 64-bit machine. No line here may ever change.

#include <stdio.h>

#include "npcgrid.h"

#define IS(name, value) _Static_assert(NPCGRID_##name == value, #name)
#define AT(type, field, offset) _Static_assert(offsetof(Npcgrid##type, field) == offset, #field)
#define FIXED(type, size) _Static_assert(sizeof(Npcgrid##type) == size, #type)
#define GROWS(type, size) _Static_assert(sizeof(Npcgrid##type) >= size, #type)

IS(CAPACITY_URL, 512);
IS(CODE_OK, 0); IS(CODE_ARGUMENT, 1); IS(CODE_CAPACITY, 2); IS(CODE_UNSUPPORTED, 3);
IS(CODE_PANIC, 4); IS(CODE_SETTINGS, 5); IS(CODE_INPUT, 6); IS(CODE_TERRAIN, 7);
IS(CODE_NETWORK, 8); IS(CODE_STATE, 9); IS(CODE_RECORDING, 10); IS(CODE_TICKET, 11);
IS(CODE_HABITS, 12);
IS(CONDUCT_RESTING, 0); IS(CONDUCT_WANDERING, 1); IS(CONDUCT_SEEKING, 2); IS(CONDUCT_FLEEING, 3);
IS(DRIVER_LOCAL, 0); IS(DRIVER_LISTEN, 1); IS(DRIVER_LOCKSTEP, 2);
IS(GOAL_TYPE_NONE, 0); IS(GOAL_TYPE_POINT, 1); IS(GOAL_TYPE_ENTITY, 2); IS(GOAL_TYPE_HEADING, 3);
IS(GROUND_OPEN, 0); IS(GROUND_BLOCKED, 1); IS(GROUND_UNKNOWN, 2);
IS(RESPONSE_TAKE_HIT, 0); IS(RESPONSE_DEFEND, 1); IS(RESPONSE_COUNTER, 2);
IS(SOURCE_WORKER, 0); IS(SOURCE_LOCAL, 1); IS(SOURCE_FALLBACK, 2);
IS(STATE_IDLE, 0); IS(STATE_MOVING, 1); IS(STATE_ARRIVED, 2); IS(STATE_UNREACHABLE, 3);
IS(STATE_RETURNING, 4);
IS(STRATEGY_APPROACH, 0); IS(STRATEGY_ATTACK, 1); IS(STRATEGY_BESIEGE, 2); IS(STRATEGY_DEFENSE, 3);
IS(STRATEGY_RETREAT, 4); IS(STRATEGY_ALLURE, 5); IS(STRATEGY_FOLLOW, 6);
IS(WORKER_STATE_ACTIVE, 0); IS(WORKER_STATE_SILENT, 1); IS(WORKER_STATE_BANNED, 2);
IS(WORKER_STATE_PROBATION, 3);
IS(VOLUNTEER_STATE_CONNECTING, 0); IS(VOLUNTEER_STATE_JOINED, 1); IS(VOLUNTEER_STATE_RESTING, 2);
IS(VOLUNTEER_STATE_LEAVING, 3); IS(VOLUNTEER_STATE_PAUSED, 4); IS(VOLUNTEER_STATE_STOPPED, 5);
IS(VOLUNTEER_STATE_FAILED, 6);

GROWS(Options, 48); AT(Options, settings, 0); AT(Options, settings_file, 8);
AT(Options, driver, 16); AT(Options, advice_delay, 24); AT(Options, listen, 32);
AT(Options, state_dir, 40);
GROWS(Invite, 32); AT(Invite, name, 0); AT(Invite, trusted, 8); AT(Invite, has_player, 12);
AT(Invite, player, 16); AT(Invite, expires_in, 24);
GROWS(Ticket, 312); AT(Ticket, id, 0); AT(Ticket, name, 24); AT(Ticket, player, 288);
AT(Ticket, expires, 296); AT(Ticket, workers, 304); AT(Ticket, has_player, 308);
AT(Ticket, trusted, 309); AT(Ticket, banned, 310);
GROWS(Activity, 64); AT(Activity, ticks, 0); AT(Activity, game_time, 8);
AT(Activity, tick_time, 16); AT(Activity, entities, 24); AT(Activity, npcs, 32);
AT(Activity, steered_worker, 40); AT(Activity, steered_local, 48);
AT(Activity, steered_fallback, 56);
GROWS(Status, 416); AT(Status, hindrance, 0); AT(Status, hindrance_message, 32);
AT(Status, worker_count, 288); AT(Status, jobs_worker, 296); AT(Status, jobs_local, 304);
AT(Status, jobs_unplaced, 312); AT(Status, jobs_shed, 320); AT(Status, jobs_late, 328);
AT(Status, jobs_disputed, 336); AT(Status, jobs_refused, 344); AT(Status, jobs_revoked, 352);
AT(Status, bytes_sent, 360); AT(Status, bytes_received, 368); AT(Status, local_work, 376);
AT(Status, referee_work, 384); AT(Status, replicas_sent, 392); AT(Status, audits, 400);
AT(Status, convictions, 408);
GROWS(Worker, 280); AT(Worker, name, 0); AT(Worker, round_trip, 264);
AT(Worker, outstanding_jobs, 272); AT(Worker, state, 276); AT(Worker, trusted, 277);
FIXED(Spawn, 32); AT(Spawn, id, 0); AT(Spawn, position, 8); AT(Spawn, kind, 24);
AT(Spawn, layer, 28);
FIXED(Place, 24); AT(Place, id, 0); AT(Place, position, 8);
FIXED(Layer, 16); AT(Layer, id, 0); AT(Layer, layer, 8);
FIXED(Health, 16); AT(Health, id, 0); AT(Health, fraction, 8);
FIXED(Tagging, 16); AT(Tagging, id, 0); AT(Tagging, tag, 8); AT(Tagging, set, 12);
FIXED(Attack, 16); AT(Attack, victim, 0); AT(Attack, attacker, 8);
FIXED(Goal, 40); AT(Goal, id, 0); AT(Goal, goal_type, 8); AT(Goal, entity, 16);
AT(Goal, vector, 24);
FIXED(Weapon, 24); AT(Weapon, damage_type, 0); AT(Weapon, damage, 8); AT(Weapon, range, 16);
FIXED(Armour, 16); AT(Armour, damage_type, 0); AT(Armour, absorbs, 8);
FIXED(Gear, 48); AT(Gear, id, 0); AT(Gear, hit_points, 8); AT(Gear, weapons, 16);
AT(Gear, weapon_count, 24); AT(Gear, armours, 32); AT(Gear, armour_count, 40);
FIXED(Move, 16); AT(Move, id, 0); AT(Move, number, 8); AT(Move, ends_bout, 12);
GROWS(Changes, 176); AT(Changes, despawns, 0); AT(Changes, despawn_count, 8);
AT(Changes, spawns, 16); AT(Changes, spawn_count, 24); AT(Changes, updates, 32);
AT(Changes, update_count, 40); AT(Changes, layers, 48); AT(Changes, layer_count, 56);
AT(Changes, healths, 64); AT(Changes, health_count, 72); AT(Changes, tags, 80);
AT(Changes, tag_count, 88); AT(Changes, attacks, 96); AT(Changes, attack_count, 104);
AT(Changes, homes, 112); AT(Changes, home_count, 120); AT(Changes, goals, 128);
AT(Changes, goal_count, 136); AT(Changes, gear, 144); AT(Changes, gear_count, 152);
AT(Changes, moves, 160); AT(Changes, move_count, 168);
GROWS(Order, 48); AT(Order, id, 0); AT(Order, velocity, 8); AT(Order, target, 24);
AT(Order, state, 32); AT(Order, source, 33); AT(Order, has_target, 34); AT(Order, strategy, 35);
AT(Order, conduct, 36); AT(Order, has_conduct, 37); AT(Order, is_leader, 38);
AT(Order, binding, 40); AT(Order, pack, 44);
GROWS(Prediction, 24); AT(Prediction, id, 0); AT(Prediction, chance, 8); AT(Prediction, next, 16);
AT(Prediction, response, 20);
GROWS(Habits, 48); AT(Habits, sequences, 0); AT(Habits, counted_moves, 8);
AT(Habits, waiting_moves, 16); AT(Habits, dropped_moves, 24); AT(Habits, pattern_count, 32);
AT(Habits, is_complete, 40);
GROWS(Pattern, 48); AT(Pattern, count, 0); AT(Pattern, overestimate, 8); AT(Pattern, moves, 16);
GROWS(Inspection, 40); AT(Inspection, field, 0); AT(Inspection, advice_age, 16);
AT(Inspection, near_count, 24); AT(Inspection, route_count, 32);
FIXED(Waypoint, 16); AT(Waypoint, position, 0);
GROWS(VolunteerOptions, 32); AT(VolunteerOptions, threads, 0);
AT(VolunteerOptions, normal_priority, 4); AT(VolunteerOptions, max_cpu, 8);
AT(VolunteerOptions, max_download, 16); AT(VolunteerOptions, max_upload, 24);
GROWS(VolunteerStatus, 328); AT(VolunteerStatus, state, 0); AT(VolunteerStatus, reason, 4);
AT(VolunteerStatus, message, 32); AT(VolunteerStatus, jobs, 288);
AT(VolunteerStatus, declined_jobs, 296); AT(VolunteerStatus, cpu_time, 304);
AT(VolunteerStatus, bytes_received, 312); AT(VolunteerStatus, bytes_sent, 320);

// A declaration that differs from the header's is an error.
uint32_t npcgrid_abi_version(void);
const char *npcgrid_version(void);
int32_t npcgrid_kind(NpcgridServer *, const char *, uint32_t *);
int32_t npcgrid_tag(NpcgridServer *, const char *, uint32_t *);
const char *npcgrid_last_error(void);
int32_t npcgrid_default_options(NpcgridOptions *, size_t);
int32_t npcgrid_create(const NpcgridOptions *, size_t, NpcgridServer **);
void npcgrid_destroy(NpcgridServer *);
int32_t npcgrid_reload(NpcgridServer *, const char *);
int32_t npcgrid_reload_file(NpcgridServer *, const char *);
int32_t npcgrid_record(NpcgridServer *, const char *);
int32_t npcgrid_stop_recording(NpcgridServer *);
int32_t npcgrid_monitor(NpcgridServer *, const char *, const char *, uint16_t *);
int32_t npcgrid_stop_monitor(NpcgridServer *);
int32_t npcgrid_log_to_stderr(const char *);
int32_t npcgrid_state_dir_open(const char *, NpcgridStateDir **);
void npcgrid_state_dir_close(NpcgridStateDir *);
int32_t npcgrid_state_dir_invite(NpcgridStateDir *, const NpcgridInvite *, size_t, char *, size_t);
int32_t npcgrid_state_dir_tickets(NpcgridStateDir *, NpcgridTicket *, size_t, size_t, size_t *);
int32_t npcgrid_state_dir_revoke(NpcgridStateDir *, const char *, size_t *);
int32_t npcgrid_state_dir_ban(NpcgridStateDir *, const char *, size_t *);
int32_t npcgrid_state_dir_unban(NpcgridStateDir *, const char *, size_t *);
int32_t npcgrid_activity(NpcgridServer *, NpcgridActivity *, size_t);
int32_t npcgrid_status(NpcgridServer *, NpcgridStatus *, size_t);
int32_t npcgrid_workers(NpcgridServer *, NpcgridWorker *, size_t, size_t, size_t *);
int32_t npcgrid_set_map(NpcgridServer *, uint32_t, const uint8_t *, uint32_t, uint32_t);
int32_t npcgrid_load_map(NpcgridServer *, uint32_t, const char *);
int32_t npcgrid_fill_terrain(NpcgridServer *, uint32_t, uint32_t);
int32_t npcgrid_edit_terrain(NpcgridServer *, uint32_t, int32_t, int32_t, const uint8_t *, uint32_t,
    uint32_t);
int32_t npcgrid_tick(NpcgridServer *, double, const NpcgridChanges *, size_t);
int32_t npcgrid_orders(NpcgridServer *, NpcgridOrder *, size_t, size_t, size_t *);
int32_t npcgrid_inspect(NpcgridServer *, uint64_t, NpcgridInspection *, size_t);
int32_t npcgrid_inspect_near(NpcgridServer *, uint64_t, uint64_t *, size_t, size_t *);
int32_t npcgrid_inspect_route(NpcgridServer *, uint64_t, NpcgridWaypoint *, size_t, size_t *);
int32_t npcgrid_move(NpcgridServer *, const char *, uint32_t *);
int32_t npcgrid_predict(NpcgridServer *, uint64_t, NpcgridPrediction *, size_t);
int32_t npcgrid_predictions(NpcgridServer *, NpcgridPrediction *, size_t, size_t, size_t *);
int32_t npcgrid_habits(NpcgridServer *, uint64_t, NpcgridHabits *, size_t);
int32_t npcgrid_patterns(NpcgridServer *, uint64_t, NpcgridPattern *, size_t, size_t, size_t *);
int32_t npcgrid_export_habits(NpcgridServer *, uint64_t, uint8_t *, size_t, size_t *);
int32_t npcgrid_import_habits(NpcgridServer *, uint64_t, const uint8_t *, size_t);
int32_t npcgrid_invite(NpcgridServer *, const NpcgridInvite *, size_t, char *, size_t);
int32_t npcgrid_tickets(NpcgridServer *, NpcgridTicket *, size_t, size_t, size_t *);
int32_t npcgrid_revoke(NpcgridServer *, const char *, size_t *);
int32_t npcgrid_ban(NpcgridServer *, const char *, size_t *);
int32_t npcgrid_unban(NpcgridServer *, const char *, size_t *);
int32_t npcgrid_volunteer_create(const char *, const NpcgridVolunteerOptions *, size_t,
    NpcgridVolunteer **);
int32_t npcgrid_volunteer_status(NpcgridVolunteer *, NpcgridVolunteerStatus *, size_t);
int32_t npcgrid_volunteer_pause(NpcgridVolunteer *);
int32_t npcgrid_volunteer_resume(NpcgridVolunteer *);
int32_t npcgrid_volunteer_finish(NpcgridVolunteer *);
void npcgrid_volunteer_destroy(NpcgridVolunteer *);

int main(void) {
    printf("%s %d\n", npcgrid_version(), npcgrid_abi_version() == NPCGRID_ABI_VERSION);
}
