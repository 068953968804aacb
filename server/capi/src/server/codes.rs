//! The code for each of the server's errors.

use crate::error::{Code, Failure};

/// An error that wraps another, in the variant after `unless`, has the code of that one.
macro_rules! codes {
    ($($error:ident => $code:ident $(unless $wrapper:ident)?,)*) => {$(
        impl From<npcgrid::$error> for Failure {
            fn from(error: npcgrid::$error) -> Self {
                match error {
                    $(npcgrid::$error::$wrapper(inner) => inner.into(),)?
                    error => Code::$code.because(error),
                }
            }
        }
    )*};
}

codes! {
    SettingsError => Settings,
    ReloadError => Settings,
    InputError => Input,
    MapError => Terrain,
    LevelError => Terrain,
    TerrainError => Terrain,
    MonitorError => Network,
    NetworkError => Network unless State,
    StateError => State,
    RecordingError => Recording,
    ImportError => Habits unless Input,
    TicketError => Ticket unless State,
}
