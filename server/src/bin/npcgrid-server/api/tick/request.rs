//! The body of a tick. Each list is the method of [`npcgrid::Changes`] with the same name.

use npcgrid_protocol::binding::{MAX_POINTS, MAX_WEAPONS};
use npcgrid_runtime::tools::MAX_PATROL_POINTS;
use schemars::JsonSchema;
use serde::Deserialize;

use super::locate::{Search, Searchable};
use crate::api::json::{List, Object, Whole};
use crate::api::values::{
    Base64, DamageType, Id, JobId, Layer, Location, NpcId, PlayerId, Point, Strategy,
};

type Rows<T> = List<Object<T>>;

/// Declares objects. How each is read, its schema, and the place named in an error all follow.
macro_rules! objects {
    ($(
        $(#[$meta:meta])*
        struct $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty,)* }
    )*) => {$(
        #[derive(Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        $(#[$meta])*
        pub struct $name { $($(#[$field_meta])* pub $field: $type,)* }

        impl Searchable for $name {
            fn search(&self, search: &mut Search) {
                $(search.enter(stringify!($field), &self.$field);)*
            }
        }
    )*};
}

objects! {
    /// What has changed. The lists apply in this order. An empty one may be left out, `null` or `{}`.
    struct Tick {
        /// The seconds for which the orders will be held.
        #[schemars(range(min = 0, max = 60))]
        dt: f64,
        /// This tick's number. The last tick's gets its reply again, and applies nothing. Any other
        /// but the next gets 409.
        #[schemars(range(min = 1))]
        tick: Option<Whole<u64>>,
        /// The `run` of an earlier reply. If the server has restarted since, the tick gets 409.
        run: Option<String>,
        /// Entities to remove. The other lists may still name them.
        #[serde(default)]
        despawn: List<Id>,
        /// Entities to add.
        #[serde(default)]
        spawn: Rows<Spawn>,
        /// Where entities are now. Those that have not moved may be left out.
        #[serde(default)]
        update: Rows<Place>,
        /// Whether every NPC that `update` leaves out has held its last order for all of the last
        /// tick: `pos += velocity * dt`, in doubles.
        moved_as_ordered: Option<bool>,
        /// Entities that change layer.
        #[serde(default)]
        layers: Rows<LayerChange>,
        /// New healths.
        #[serde(default)]
        health: Rows<Health>,
        /// Tags to set or clear.
        #[serde(default)]
        tags: Rows<Tagging>,
        /// Who has just hurt whom.
        #[serde(default)]
        attacks: Rows<Attack>,
        /// Which way NPCs face, until they move or turn to look on a tick with no such row.
        #[serde(default)]
        facings: Rows<Facing>,
        /// The share of an NPC's sight from which entities are seen.
        #[serde(default)]
        visibility: Rows<Visibility>,
        /// The share of their kinds' speed at which entities can go.
        #[serde(default)]
        speeds: Rows<Speed>,
        /// Threat to add to what NPCs hold against their enemies.
        #[serde(default)]
        threats: Rows<Threat>,
        /// Targets that NPCs are to go for and nobody else, as after a taunt.
        #[serde(default)]
        forced_targets: Rows<ForcedTarget>,
        /// The strategies of NPCs' teams, for the rest of their fights.
        #[serde(default)]
        strategies: Rows<TeamStrategy>,
        /// NPCs that have finished what they were `performing`.
        #[serde(default)]
        ended_actions: List<NpcId>,
        /// What entities fight with, in place of their kinds' gear.
        #[serde(default)]
        gear: Rows<Gear>,
        /// The points to which NPCs' leashes are tied.
        #[serde(default)]
        homes: Rows<Home>,
        /// New goals. Each holds until the next.
        #[serde(default)]
        goals: Rows<Goal>,
        /// Sounds, which carry along the ground and not through walls.
        #[serde(default)]
        noises: Rows<Noise>,
        /// What players have just done, each player's in order.
        #[serde(default)]
        moves: Rows<Move>,
        /// The game's own bytes, for kinds' advisors to read. Each holds until the next.
        #[serde(default)]
        attachments: Rows<Attachment>,
        /// Questions for the game's own advisors. Each ends once, in the `advice` of some tick.
        #[serde(default)]
        jobs: Rows<Job>,
        /// Ways whose length the game would know. Each is answered once, in the `ways` of some tick.
        #[serde(default)]
        ways: Rows<WayQuery>,
        /// Whether to reply with only the orders that differ from the last tick's, those of new
        /// NPCs, and those with an `action`.
        only_changed_orders: Option<bool>,
    }

    struct Spawn {
        id: Id,
        /// A kind from the settings.
        kind: String,
        pos: Point,
        /// 0 if left out.
        layer: Option<Layer>,
    }

    struct Place {
        id: Id,
        pos: Point,
    }

    struct LayerChange {
        id: Id,
        layer: Layer,
    }

    struct Health {
        id: Id,
        #[schemars(range(min = 0, max = 1))]
        fraction: f64,
    }

    struct Tagging {
        id: Id,
        tag: String,
        set: bool,
    }

    struct Attack {
        victim: Id,
        attacker: Id,
    }

    struct Facing {
        id: Id,
        /// Its length and its height do not count.
        heading: Point,
    }

    struct Visibility {
        id: Id,
        #[schemars(range(min = 0, max = 1))]
        fraction: f64,
    }

    struct Speed {
        id: Id,
        /// 0 roots it.
        #[schemars(range(min = 0, max = 4))]
        factor: f64,
    }

    struct Threat {
        id: NpcId,
        enemy: Id,
        /// It may be negative.
        #[schemars(range(min = -1e12, max = 1e12))]
        amount: f64,
    }

    struct ForcedTarget {
        id: NpcId,
        target: Id,
        /// 0 ends any such spell.
        #[schemars(range(min = 0, max = 86_400))]
        seconds: f64,
    }

    struct TeamStrategy {
        /// Any member. If it is in no team, this is for the next that it joins.
        id: NpcId,
        /// With none, the choice is npcgrid's again.
        strategy: Option<Strategy>,
    }

    struct Noise {
        pos: Point,
        /// How far it is heard.
        #[schemars(range(min = 0))]
        range: f64,
        /// If left out, that of its maker, or else 0.
        layer: Option<Layer>,
        /// Who made it. NPCs then ignore it unless that is an enemy of theirs.
        maker: Option<Id>,
    }

    struct Gear {
        id: Id,
        /// At full health.
        #[schemars(range(min = 0.001, max = MAX_POINTS))]
        hit_points: f64,
        /// At most five.
        #[serde(default)]
        #[schemars(length(max = MAX_WEAPONS))]
        weapons: Rows<Weapon>,
        /// Of several against one type of damage, the best counts.
        #[serde(default)]
        armours: Rows<Armour>,
    }

    struct Weapon {
        r#type: Option<DamageType>,
        /// Hit points a second against no armour.
        #[schemars(range(min = 0, max = MAX_POINTS))]
        damage: f64,
        /// From centre to centre, and at most 256 metres.
        #[schemars(range(min = 0))]
        range: f64,
    }

    struct Armour {
        r#type: Option<DamageType>,
        #[schemars(range(min = 0, max = 1))]
        absorbs: f64,
    }

    struct Home {
        id: NpcId,
        pos: Point,
    }

    /// At most one of `entity`, `point`, `heading` and `patrol`. With none, the goal is cleared. An
    /// entity or a point may have one of `distance`, `flee`, `nearest` and `intercept`.
    struct Goal {
        id: NpcId,
        /// Another entity, wherever it goes.
        entity: Option<Id>,
        point: Option<Point>,
        /// That of the point, which links must lead to. The NPC's own if left out.
        layer: Option<Layer>,
        /// A direction from the game's own pathfinder. Its height does not count.
        heading: Option<Point>,
        /// Points to walk round, again and again.
        #[schemars(length(min = 1, max = MAX_PATROL_POINTS))]
        patrol: Option<List<Point>>,
        /// Keep this far from it.
        #[schemars(range(min = 0))]
        distance: Option<f64>,
        /// Keep at least this far from it.
        #[schemars(range(min = 0))]
        flee: Option<f64>,
        /// If there is no way to it, go as near as there is.
        nearest: Option<bool>,
        /// Go to where the entity will be.
        intercept: Option<bool>,
        /// The goal is for the NPC's pack.
        pack: Option<bool>,
    }

    struct Move {
        id: PlayerId,
        /// A move from the settings. With none, the player's bout ends.
        r#move: Option<String>,
    }

    struct Attachment {
        id: Id,
        /// At most 65,536 bytes.
        bytes: Base64,
    }

    struct Job {
        /// No job that is under way may have it.
        id: JobId,
        /// An advisor from the settings.
        advisor: String,
        /// At most the advisor's `max_glimpse` bytes.
        glimpse: Base64,
        /// Players whose own workers must not get it.
        #[serde(default)]
        keep_from: List<PlayerId>,
        /// An older job, which fails as `replaced` unless it has its advice by then.
        replaces: Option<JobId>,
    }

    struct WayQuery {
        /// The game's own, which the answer repeats.
        id: JobId,
        /// The kind that would walk it, with no tags.
        kind: String,
        from: Object<Location>,
        to: Object<Location>,
    }
}
