//! Finding the join URL: in the environment, a file, standard input or an argument.

use std::env;
use std::error::Error;
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::path::PathBuf;

use encoding_rs::UTF_8;
use npcgrid_worker::JoinUrl;

const VARIABLE: &str = "NPCGRID_URL";
const MAX_FILE_BYTES: usize = 64 << 10;

// No message quotes a faulty URL, since it may hold a good ticket.
#[derive(clap::Args)]
pub struct Invitation {
    /// The join URL. Other users of this machine can see an argument, so use --url-file or the
    /// variable NPCGRID_URL instead
    // Plain text, since clap would repeat a faulty URL in its message.
    url: Option<String>,
    /// Read the join URL from this file, or from standard input if it is -
    #[arg(long, value_name = "FILE", conflicts_with = "url")]
    url_file: Option<PathBuf>,
}

impl Invitation {
    pub fn url(&self) -> Result<JoinUrl, Box<dyn Error>> {
        let variable = env::var_os(VARIABLE).filter(|value| !value.is_empty());
        match (&self.url, &self.url_file, variable) {
            (Some(url), ..) => Ok(UTF_8.decode(url.as_bytes()).0.parse()?),
            (_, Some(path), _) if path.to_string_lossy().contains("://") => {
                Err("--url-file takes the name of a file; to paste a URL, use --url-file -".into())
            }
            (_, Some(path), _) if path.as_os_str() == "-" => {
                read_standard_input().map_err(|error| format!("standard input: {error}").into())
            }
            (_, Some(path), _) => (File::open(path).map_err(Into::into).and_then(read))
                .map_err(|error| format!("{}: {error}", path.display()).into()),
            (.., Some(value)) => unquoted(&UTF_8.decode(value.as_encoded_bytes()).0)
                .parse()
                .map_err(|error| format!("{VARIABLE}: {error}").into()),
            _ => Err(format!(
                "give the join URL from the server's operator in the variable {VARIABLE} or with \
                 --url-file FILE, or run with --url-file - and paste it"
            )
            .into()),
        }
    }

    /// Takes a URL that is an argument off the process list, by starting this program again in the
    /// same process with the URL in the variable. If that cannot be done, it returns.
    #[cfg(unix)]
    pub fn hide_argument(&self) {
        use std::os::unix::process::CommandExt;
        use std::path::Path;
        use std::process::Command;

        let mut arguments = env::args_os();
        if let (Some(url), Some(name), Ok(program)) = (&self.url, arguments.next(), env::current_exe())
            // Under a loader such as ld.so, the executable is the loader.
            && program.file_name() == Path::new(&name).file_name()
        {
            let others = arguments.filter(|argument| argument != url.as_str());
            let _ = Command::new(program).arg0(name).args(others).env(VARIABLE, url).exec();
        }
    }
}

/// A terminal gives one line, and a pipe is read to its end like a file.
fn read_standard_input() -> Result<JoinUrl, Box<dyn Error>> {
    if !io::stdin().is_terminal() {
        return read(io::stdin());
    }
    let _ = write!(io::stderr(), "Paste the join URL, and press Enter: ");
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    Ok(unquoted(&line).parse()?)
}

fn read(file: impl Read) -> Result<JoinUrl, Box<dyn Error>> {
    let mut bytes = Vec::new();
    file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err(format!("the file is over the limit of {MAX_FILE_BYTES} bytes").into());
    }
    let text = UTF_8.decode(&bytes).0;
    let lines = text.split(['\r', '\n']).map(unquoted);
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
