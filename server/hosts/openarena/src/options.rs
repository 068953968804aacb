//! The console variables by which an operator sets the module up.

use std::ffi::CStr;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use npcgrid::DEFAULT_STATE_DIR;

use crate::client::{self, plain};

const LONGEST_DELAY: Duration = Duration::from_secs(60);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    #[error("{} is {value:?}, and should be {expected}", name.to_string_lossy())]
    Malformed { name: &'static CStr, value: String, expected: &'static str },
    #[error("npcgrid_listen and npcgrid_lockstep are both set, and lockstep takes no workers")]
    Contradictory,
}

/// Who computes the advice.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Driver {
    /// A thread of the server's.
    Local,
    /// The frame itself, and it takes effect this much later.
    Lockstep(Duration),
    /// Workers that join at the address, with tickets from the folder `state`.
    Listen { address: SocketAddr, state: PathBuf },
}

/// What is read at the start of each map, and on `npcgrid reload`.
#[derive(Debug, PartialEq, Eq)]
pub struct Options {
    pub settings: Option<PathBuf>,
    pub driver: Driver,
}

impl Options {
    pub fn read(variable: impl Fn(&CStr) -> String) -> Result<Self, OptionError> {
        let home = PathBuf::from(variable(c"fs_homepath"));
        let settings = parse(&variable, c"npcgrid_settings", "a path", |text| {
            Some(home.join("baseoa").join(Path::new(text)))
        })?;
        let address =
            parse(&variable, c"npcgrid_listen", "like \"0.0.0.0:4433\"", |text| text.parse().ok())?;
        let delay = parse(&variable, c"npcgrid_lockstep", "0 to 60 seconds", |text| {
            Duration::try_from_secs_f64(text.parse().ok()?).ok().filter(|&it| it <= LONGEST_DELAY)
        })?;
        let driver = match (address, delay) {
            (None, None) => Driver::Local,
            (None, Some(delay)) => Driver::Lockstep(delay),
            (Some(address), None) => {
                Driver::Listen { address, state: home.join(DEFAULT_STATE_DIR) }
            }
            (Some(_), Some(_)) => return Err(OptionError::Contradictory),
        };
        Ok(Self { settings, driver })
    }
}

/// The seed that the game should get in place of the engine's.
pub fn seed(variable: impl Fn(&CStr) -> String) -> Result<Option<i32>, OptionError> {
    parse(&variable, c"npcgrid_seed", "a whole number of 32 bits", |text| text.parse().ok())
}

/// A variable's value, unless it is blank.
fn parse<T>(
    variable: impl Fn(&CStr) -> String,
    name: &'static CStr,
    expected: &'static str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, OptionError> {
    let value = variable(name);
    match value.trim() {
        "" => Ok(None),
        text => parse(text).map(Some).ok_or(OptionError::Malformed { name, value, expected }),
    }
}

/// Whether a list of names with commas between, or `*`, holds the client with this `user_info`.
pub fn is_chosen(names: &str, user_info: &str) -> bool {
    let name = client::value(user_info, "name").map(plain);
    names.split(',').map(plain).any(|listed| listed == "*" || Some(&listed) == name.as_ref())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(variables: &[(&CStr, &str)]) -> Result<Options, OptionError> {
        Options::read(|name| {
            variables.iter().find(|it| it.0 == name).map_or_else(String::new, |it| it.1.to_owned())
        })
    }

    #[test]
    fn paths_count_from_the_servers_home() {
        let options = read(&[
            (c"fs_homepath", "/home/oa"),
            (c"npcgrid_settings", "mine.toml\r"),
            (c"npcgrid_listen", "127.0.0.1:4433"),
        ]);
        let (address, state) = (([127, 0, 0, 1], 4433).into(), "/home/oa/npcgrid-state".into());
        let settings = Some("/home/oa/baseoa/mine.toml".into());
        assert_eq!(options, Ok(Options { settings, driver: Driver::Listen { address, state } }));
    }

    #[test]
    fn a_bad_value_is_refused_by_name() {
        for value in ["-1", "nan", "inf", "61", "soon"] {
            let error = read(&[(c"npcgrid_lockstep", value)]).unwrap_err().to_string();
            assert_eq!(
                error,
                format!("npcgrid_lockstep is {value:?}, and should be 0 to 60 seconds")
            );
        }
        let both = read(&[(c"npcgrid_lockstep", "0"), (c"npcgrid_listen", "127.0.0.1:0")]);
        assert_eq!(both, Err(OptionError::Contradictory));
    }

    #[test]
    fn names_match_whole_whatever_their_case_and_colour() {
        let info = r"\model\name\name\^1Big ^7Sarge\skill\3";
        let lists = ["grism, big sarge", "*", "sarge", "name", ""];
        assert_eq!(lists.map(|names| is_chosen(names, info)), [true, true, false, false, false]);
    }
}
