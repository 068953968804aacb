//! Why nothing is being offloaded.

use schemars::JsonSchema;
use serde::Serialize;
use strum::IntoStaticStr;

/// Why workers are not steering the NPCs. `Display` says it in a sentence, with the remedy.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, thiserror::Error, Serialize, JsonSchema, IntoStaticStr,
)]
#[serde(into = "HindranceJson")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Hindrance {
    /// The server has no port.
    #[error("this server takes no workers: it runs in lockstep, or was started without a port")]
    NoPort,
    /// A recording is being played.
    #[error("this is a replay, whose advice comes from the recording")]
    Replay,
    /// `grid.placement` is `"local"`.
    #[error("`grid.placement` is \"local\", so every job stays on the server")]
    LocalPlacement,
    /// `navigation.mode` is `"classic"`.
    #[error("`navigation.mode` is \"classic\", which asks for no advice")]
    ClassicMode,
    /// No worker is connected.
    #[error(
        "no worker is connected: invite one, and check that it can reach the server's UDP port"
    )]
    NoWorkers,
    /// Too few workers have served their probation.
    #[error("the workers came without tickets, and are on probation for their first minute")]
    Probation,
    /// The connected workers could not check each other.
    #[error("one untrusted ticket cannot be checked: invite a second, or mark it trusted")]
    LoneTicket,
    /// Too few of the workers answer.
    #[error("workers are connected, but too few of them are answering")]
    SilentWorkers,
    /// The game has not ticked, or has no NPCs.
    #[error("the game has not reported any NPC")]
    NoNpcs,
    /// `navigation.mode` is `"exact"`, and no NPC needs a route.
    #[error(
        "`navigation.mode` is \"exact\", which sums fields on the tick, and nobody needs a route"
    )]
    ExactMode,
    /// No NPC needs advice.
    #[error(
        "no NPC needs advice: none has a wall in its way, or an `[[influence]]` source in sight"
    )]
    NoNeed,
    /// The jobs cost less to compute than to ship.
    #[error(
        "these jobs cost less to compute than to ship; `grid.placement = \"grid\"` ships them all"
    )]
    CheaperLocally,
    /// The workers answer after the deadline.
    #[error("the workers' answers miss `grid.deadline`: raise it above their round trip")]
    Late,
    /// The workers' advice comes too late for most NPCs: it is soon older than `navigation.max_age`,
    /// or their goals have changed.
    #[error(
        "advice is stale when it arrives, or soon after: raise `navigation.max_age` above the round \
         trip plus `navigation.refresh`, or invite nearer workers"
    )]
    Stale,
    /// The workers or their links have no room for the jobs.
    #[error("the workers, their links or `grid.egress_cap` are full, so jobs are being shed")]
    Overloaded,
    /// The jobs show the workers' own players, or ground near them.
    #[error(
        "the jobs show the workers' own players, or ground within `grid.player_distance` of them: \
         invite workers whose players are elsewhere, or lower it"
    )]
    NearPlayers,
    /// The workers' links lose so many packets that jobs are shed or late.
    #[error(
        "the workers' links lose packets, so jobs are shed or late: invite more or nearer workers, \
         or let the server help with `grid.placement = \"auto\"`"
    )]
    LossyLinks,
    /// The referee cannot audit as many jobs as the workers could take.
    #[error(
        "the audits cannot keep up, so workers get fewer jobs: raise `grid.referee_budget`, invite \
         more tickets, or run a trusted worker"
    )]
    RefereeBudget,
    /// Too few workers have the module that the jobs are for.
    #[error(
        "too few workers have the advisor's module: it is still on its way to them, or they \
         decline it"
    )]
    MissingModule,
}

impl Hindrance {
    /// A short name that never changes, such as `no_workers`.
    pub fn code(self) -> &'static str {
        self.into()
    }
}

/// Why workers are not steering the NPCs.
#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct HindranceJson {
    /// A name that never changes, such as `no_workers`, `near_players` or `lossy_links`.
    code: &'static str,
    /// The same in a sentence, with the remedy.
    message: String,
}

impl From<Hindrance> for HindranceJson {
    fn from(hindrance: Hindrance) -> Self {
        Self { code: hindrance.code(), message: hindrance.to_string() }
    }
}
