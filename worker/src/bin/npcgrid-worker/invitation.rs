//! Finding the join URL: in an argument, a file or the environment.

use std::env;
use std::error::Error;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use npcgrid_protocol::text::Text;
use npcgrid_worker::JoinUrl;

const VARIABLE: &str = "NPCGRID_URL";
const MAX_FILE_BYTES: usize = 64 << 10;

// No message quotes a faulty URL, since it may hold a good ticket.
#[derive(clap::Args)]
pub struct Invitation {
    /// The join URL from the server's operator: npcgrid://HOST:PORT/CERTIFICATE/TICKET
    ///
    /// Other users of this machine can see an argument. To keep the URL from them, use --url-file or
    /// the variable NPCGRID_URL.
    // Plain text, since clap would repeat a faulty URL in its message.
    url: Option<String>,
    /// Read the join URL from this file
    #[arg(long, value_name = "FILE", conflicts_with = "url")]
    url_file: Option<PathBuf>,
}

impl Invitation {
    pub fn url(&self) -> Result<JoinUrl, Box<dyn Error>> {
        let variable = env::var_os(VARIABLE).filter(|value| !value.is_empty());
        match (&self.url, &self.url_file, variable) {
            (Some(url), ..) => Ok(url.parse()?),
            (_, Some(path), _) if path.to_string_lossy().contains("://") => {
                Err("--url-file takes the name of a file; give a URL without the flag".into())
            }
            (_, Some(path), _) => {
                read(path).map_err(|error| format!("{}: {error}", path.display()).into())
            }
            (.., Some(value)) => unquoted(&value.to_string_lossy())
                .parse()
                .map_err(|error| format!("{VARIABLE}: {error}").into()),
            _ => Err(format!(
                "give the join URL from the server's operator as an argument, with --url-file, \
                 or in the variable {VARIABLE}"
            )
            .into()),
        }
    }
}

fn read(path: &Path) -> Result<JoinUrl, Box<dyn Error>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err(format!("the file is over the limit of {MAX_FILE_BYTES} bytes").into());
    }
    let text = Text::decode(&bytes).letters;
    let lines = text.trim_start_matches('\u{feff}').split(['\r', '\n']).map(unquoted);
    let mut lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
    let url = lines.next().ok_or("the file holds no join URL")?.parse()?;
    match lines.next() {
        None => Ok(url),
        Some(_) => Err("the file must hold one join URL, and otherwise only # comments".into()),
    }
}

/// Windows' `echo` and `set`, and Docker's `--env-file`, all keep quotation marks.
fn unquoted(text: &str) -> &str {
    text.trim().trim_matches(['"', '\''])
}
