//! The join URL from a file, as people save files, from a pipe, or from the environment.

use std::fs;

use crate::process::WorkerProcess;
use crate::rig::Rig;

#[tokio::test]
async fn a_file_a_pipe_or_the_variable_joins_as_an_argument_does() {
    WorkerProcess::prepare();
    let mut rig = Rig::new();
    let url = rig.invite(false).to_string();
    let notepad = format!("\u{feff}# Alice's server\r\n\r\n\"{}\" \r\n\r\n", url.to_uppercase());
    let powershell = notepad.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = tempfile::tempdir().unwrap();
    let mut workers = vec![WorkerProcess::start_with(&[], &[("NPCGRID_URL", &url)])];
    workers.push(WorkerProcess::start_piped(&notepad));
    for (name, bytes) in [("plain", url.into()), ("notepad", notepad.into()), ("ps", powershell)] {
        let path = folder.path().join(name);
        fs::write::<_, Vec<u8>>(&path, bytes).unwrap();
        let arguments = ["--url-file", path.to_str().unwrap()];
        workers.push(WorkerProcess::start_with(&arguments, &[("NPCGRID_URL", "overruled")]));
    }
    rig.until_listed(5).await;
}

#[tokio::test]
#[cfg(target_os = "linux")]
async fn a_url_given_as_an_argument_leaves_the_process_list_and_the_flags_stay() {
    WorkerProcess::prepare();
    let mut rig = Rig::new();
    let url = rig.invite(false).to_string();
    let arguments = ["--threads", "2", &url, "--normal-priority"];
    let worker = WorkerProcess::start_with(&arguments, &[("NPCGRID_URL", "overruled")]);
    rig.until_listed(1).await;
    let listed = fs::read_to_string(format!("/proc/{}/cmdline", worker.id())).unwrap();
    let listed = Vec::from_iter(listed.split_terminator('\0').skip(1));
    assert_eq!(listed, ["--threads", "2", "--normal-priority"]);
}

#[tokio::test]
async fn a_faulty_source_is_named_and_the_ticket_is_not_repeated() {
    let url = Rig::new().invite(false).to_string();
    let ticket = url.rsplit('/').next().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("url.txt").to_str().unwrap().to_owned();
    let from_file = async || WorkerProcess::start(&["--url-file", &path]).failure().await;
    assert!(from_file().await.starts_with(&format!("error: {path}: ")));
    for (text, cause) in [
        ("\r\n# none\r\n".to_owned(), "the file holds no join URL"),
        (format!("{url}\n{url}"), "the file must hold one join URL, and otherwise only # comments"),
        (format!("run {url}"), "the join URL must start with npcgrid://"),
        (format!("{url}{}", " ".repeat(1 << 16)), "the file is over the limit of 65536 bytes"),
    ] {
        fs::write(&path, text).unwrap();
        assert_eq!(from_file().await, format!("error: {path}: {cause}"));
    }
    for (worker, cause) in [
        (WorkerProcess::start(&[]), "give the join URL"),
        (WorkerProcess::start_piped(&url[1..]), "standard input: the join URL must start"),
        (WorkerProcess::start(&["--url-file", &url]), "--url-file takes the name of a file"),
        (WorkerProcess::start_with(&[], &[("NPCGRID_URL", &url[1..])]), "NPCGRID_URL: the join"),
    ] {
        let message = worker.failure().await;
        assert!(message.contains(cause) && !message.contains(ticket), "{message}");
        assert!(!message.contains("argument"), "{message}");
    }
}
