//! Paths that change a worker's port, or carry only small datagrams.

use npcgrid::Hindrance;
use npcgrid_protocol::link::{self, Reply};
use npcgrid_protocol::wire::Packed;
use npcgrid_protocol::{Job, MAX_GLIMPSE_BYTES};
use npcgrid_runtime::drivers::Driver;

use crate::middlebox::Middlebox;
use crate::peers::join_and_reply;
use crate::rig::{Rig, crowded_field_job, field_job, right_advice, until};

/// The second worker is a mock, which never reconnects: its advice proves that its connection moved.
#[tokio::test]
async fn workers_whose_ports_change_go_on_advising_each_as_one_worker_with_one_vote() {
    let (mut rig, job) = (Rig::new(), field_job(1));
    let same_job = |it: &mut Job| *it = Job { id: it.id, ..job.clone() };
    let change_port = async |middlebox: &Middlebox| {
        middlebox.rules().wants_new_port = true;
        until("the port to change", || !middlebox.rules().wants_new_port).await;
    };
    let first = Middlebox::before(&rig.invite(false)).await;
    let _real = rig.hire(&first.url).await;
    change_port(&first).await;
    assert_eq!(rig.driver.status().hindrance, Some(Hindrance::LoneTicket));

    let second = Middlebox::before(&rig.invite(false)).await;
    let advice = right_advice(&job);
    let _mock = join_and_reply(&second.url, link::encoded(&Reply::Advice(Packed(&advice)))).await;
    rig.get_advice(same_job).await;
    for middlebox in [&first, &second, &first, &second] {
        change_port(middlebox).await;
        rig.get_advice(same_job).await;
        assert_eq!(rig.states().len(), 2);
    }
}

#[tokio::test]
async fn the_largest_glimpse_arrives_when_datagrams_over_1232_bytes_are_lost() {
    let jobs = (1..).map(|sources| crowded_field_job(0, 100, sources));
    let largest = jobs.take_while(|job| job.glimpse.len() <= MAX_GLIMPSE_BYTES).last().unwrap();
    assert!(largest.glimpse.len() > MAX_GLIMPSE_BYTES - 16);
    for limits in [[Some(1232); 2], [None, Some(1232)]] {
        let mut rig = Rig::new();
        let middlebox = Middlebox::before(&rig.invite(true)).await;
        middlebox.rules().max_bytes = limits[0];
        let _worker = rig.hire(&middlebox.url).await;
        for limit in limits {
            middlebox.rules().max_bytes = limit;
            // Enough traffic for QUIC to find any larger size that it might try.
            for _ in 0..10 {
                rig.get_advice(|job| *job = Job { id: job.id, ..largest.clone() }).await;
            }
        }
    }
}
