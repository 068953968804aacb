"""The smallest game, through ctypes: one wolf hunts one hero.

Usage: python3 hunt.py target/release/libnpcgrid_capi.so

A struct that can grow is passed with its size, so a binding may stop at the last field it needs.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import (
    CDLL,
    POINTER,
    Structure,
    byref,
    c_char_p,
    c_double,
    c_size_t,
    c_uint8,
    c_uint32,
    c_uint64,
    c_void_p,
    pointer,
    sizeof,
)

DRIVER_LOCKSTEP, GOAL_TYPE_ENTITY, GROUND_BLOCKED, STATE_ARRIVED = 2, 2, 1, 2
WOLF, HERO, SIDE, DT = 1, 2, 20, 0.05
SETTINGS = b"kinds.wolf.role = 'npc'\nkinds.hero.role = 'player'"

Vector = c_double * 2


class Options(Structure):
    _fields_ = (
        ("settings", c_char_p),
        ("settings_file", c_char_p),
        ("driver", c_uint32),
        ("reserved", c_uint32),
        ("advice_delay", c_double),
    )


class Spawn(Structure):
    _fields_ = (("id", c_uint64), ("position", Vector), ("kind", c_uint32), ("layer", c_uint32))


class Place(Structure):
    _fields_ = (("id", c_uint64), ("position", Vector))


class Goal(Structure):
    _fields_ = (("id", c_uint64), ("goal_type", c_uint64), ("entity", c_uint64), ("vector", Vector))


class Changes(Structure):
    _fields_ = (
        *(("despawns", POINTER(c_uint64)), ("despawn_count", c_size_t)),
        *(("spawns", POINTER(Spawn)), ("spawn_count", c_size_t)),
        *(("updates", POINTER(Place)), ("update_count", c_size_t)),
        *(("layers", c_void_p), ("layer_count", c_size_t)),
        *(("healths", c_void_p), ("health_count", c_size_t)),
        *(("tags", c_void_p), ("tag_count", c_size_t)),
        *(("attacks", c_void_p), ("attack_count", c_size_t)),
        *(("homes", POINTER(Place)), ("home_count", c_size_t)),
        *(("goals", POINTER(Goal)), ("goal_count", c_size_t)),
    )


class Order(Structure):
    _fields_ = (("id", c_uint64), ("velocity", Vector), ("target", c_uint64), ("state", c_uint8))


class NpcgridError(Exception):
    """A call was refused."""


def load(path: str) -> CDLL:
    """Loads the library, and has each call below raise NpcgridError when it fails."""
    library = CDLL(path)
    library.npcgrid_last_error.restype = c_char_p
    library.npcgrid_destroy.argtypes = (c_void_p,)
    library.npcgrid_destroy.restype = None

    def check(code: int, *_: object) -> None:
        if code != 0:
            raise NpcgridError(library.npcgrid_last_error().decode())

    for name, arguments in {
        "default_options": (POINTER(Options), c_size_t),
        "create": (POINTER(Options), c_size_t, POINTER(c_void_p)),
        "set_map": (c_void_p, c_uint32, c_char_p, c_uint32, c_uint32),
        "kind": (c_void_p, c_char_p, POINTER(c_uint32)),
        "tick": (c_void_p, c_double, POINTER(Changes), c_size_t),
        "orders": (c_void_p, POINTER(Order), c_size_t, c_size_t, POINTER(c_size_t)),
    }.items():
        function = getattr(library, f"npcgrid_{name}")
        function.argtypes, function.errcheck = arguments, check
    return library


@contextmanager
def lockstep_server(library: CDLL) -> Iterator[c_void_p]:
    options, server = Options(), c_void_p()
    library.npcgrid_default_options(byref(options), sizeof(options))
    options.settings, options.driver, options.advice_delay = SETTINGS, DRIVER_LOCKSTEP, 0.2
    library.npcgrid_create(byref(options), sizeof(options), byref(server))
    try:
        yield server
    finally:
        library.npcgrid_destroy(server)


def hunt(library: CDLL, server: c_void_p) -> float | None:
    """Returns the seconds that the wolf took, if it arrived."""

    def spawn(entity: int, name: bytes, position: tuple[float, float]) -> Spawn:
        kind = c_uint32()
        library.npcgrid_kind(server, name, byref(kind))
        return Spawn(entity, position, kind)

    walls = (x == 10 and y < 15 for y in range(SIDE) for x in range(SIDE))
    library.npcgrid_set_map(server, 0, bytes(GROUND_BLOCKED * wall for wall in walls), SIDE, SIDE)

    spawns = (Spawn * 2)(spawn(WOLF, b"wolf", (2.5, 2.5)), spawn(HERO, b"hero", (17.5, 2.5)))
    goal = Goal(WOLF, GOAL_TYPE_ENTITY, HERO)
    changes = Changes(spawns=spawns, spawn_count=2, goals=pointer(goal), goal_count=1)
    wolf, order, count = Place(WOLF, (2.5, 2.5)), Order(), c_size_t()
    for tick in range(400):
        library.npcgrid_tick(server, DT, byref(changes), sizeof(changes))
        library.npcgrid_orders(server, byref(order), sizeof(order), 1, byref(count))
        if order.state == STATE_ARRIVED:
            return tick * DT
        for axis in (0, 1):
            wolf.position[axis] += order.velocity[axis] * DT
        changes = Changes(updates=pointer(wolf), update_count=1)
    return None


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("usage: hunt.py LIBRARY")
    library = load(sys.argv[1])
    with lockstep_server(library) as server:
        seconds = hunt(library, server)
    if seconds is None:
        sys.exit("error: the wolf never reached the hero")
    print(f"The wolf got round the wall in {seconds:.2f} s.")


if __name__ == "__main__":
    main()
