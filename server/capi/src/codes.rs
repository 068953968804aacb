//! The code for each of the server's errors.

use npcgrid::{ImportError, NetworkError, TicketError};

use crate::error::{Code, Failure};

macro_rules! codes {
    ($($error:ident => $code:ident,)*) => {$(
        impl From<npcgrid::$error> for Failure {
            fn from(error: npcgrid::$error) -> Self {
                Code::$code.because(error)
            }
        }
    )*};
}

codes! {
    SettingsError => Settings,
    ReloadError => Settings,
    InputError => Input,
    MapError => Terrain,
    TerrainError => Terrain,
    MonitorError => Network,
    StateError => State,
    RecordingError => Recording,
}

impl From<NetworkError> for Failure {
    fn from(error: NetworkError) -> Self {
        if let NetworkError::State(error) = error {
            error.into()
        } else {
            Code::Network.because(error)
        }
    }
}

impl From<ImportError> for Failure {
    fn from(error: ImportError) -> Self {
        if let ImportError::Input(error) = error {
            error.into()
        } else {
            Code::Habits.because(error)
        }
    }
}

impl From<TicketError> for Failure {
    fn from(error: TicketError) -> Self {
        if let TicketError::State(error) = error {
            error.into()
        } else {
            Code::Ticket.because(error)
        }
    }
}
