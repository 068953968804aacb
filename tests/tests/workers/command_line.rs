//! What the worker binary says when it cannot go on.

use npcgrid::JoinUrl;
use npcgrid::WorkerState::Banned;
use npcgrid_protocol::link::Dismissal;
use npcgrid_protocol::url::{CertificateHash, Ticket, UrlParts};

use crate::peers::{dismissal, join_and_lie};
use crate::process::WorkerProcess;
use crate::rig::Rig;

#[tokio::test]
async fn a_malformed_url_or_option_is_named_and_the_ticket_is_not_repeated() {
    let mut rig = Rig::new();
    let url = rig.invite(false).to_string();
    for (arguments, cause) in [
        (&[&url[3..]][..], "the join URL must start with npcgrid://"),
        (
            &[&url[..url.len() - 1]],
            "the join URL's ticket must be 32 hexadecimal digits; was the URL cut short?",
        ),
        (&[&url, "--threads", "0"], "the number of threads must be from 1 to 256, not 0"),
        (&[&url, "--max-cpu", "0.5%"], "the CPU cap must be at least 1% of a core"),
        (&[&url, "--max-cpu", "NaN%"], "the CPU cap must be at least 1% of a core"),
        (&[&url, "--max-download", "0.019MB"], "a bandwidth cap must be at least 20 KB a second"),
        (&[&url, "--max-upload", "19 kB"], "a bandwidth cap must be at least 20 KB a second"),
    ] {
        assert_eq!(WorkerProcess::start(arguments).failure().await, format!("error: {cause}"));
    }
    assert_eq!(rig.states(), []);
}

#[tokio::test]
async fn a_wrong_certificate_and_an_unknown_ticket_are_named() {
    let mut rig = Rig::new();
    let url = rig.invite(false);
    let address: std::net::SocketAddr = url.address().parse().unwrap();
    let wrong = JoinUrl::new(address, CertificateHash::of(b"another"), url.ticket());
    assert!(
        WorkerProcess::join(&wrong)
            .failure()
            .await
            .contains("certificate is not the one in the join URL")
    );
    let unknown = JoinUrl::new(address, url.certificate(), Ticket::new([0; 16]));
    assert!(WorkerProcess::join(&unknown).failure().await.contains("does not know the ticket"));
    assert_eq!(rig.states(), []);
}

#[tokio::test]
async fn a_ban_is_named_to_every_worker_with_the_ticket_and_to_any_that_comes_later() {
    WorkerProcess::prepare();
    let mut rig = Rig::new();
    let (honest, shared) = (rig.invite(false), rig.invite(false));
    let (_honest, bystander) = (WorkerProcess::join(&honest), WorkerProcess::join(&shared));
    let liar = join_and_lie(&shared).await;
    rig.until_listed(3).await;
    rig.get_advice_until_a_ban().await;
    assert_eq!(rig.states()[1..], [Banned]);
    assert_eq!(dismissal(&liar).await.0, Dismissal::Banned);
    for worker in [bystander, WorkerProcess::join(&shared)] {
        assert!(worker.failure().await.contains("banned this ticket"));
    }
}
