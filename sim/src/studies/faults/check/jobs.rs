//! The grid's promises about each job and each ticket.

use anyhow::{Context, Result, bail, ensure};
use npcgrid_grid::ADVICE_LIFETIME;
use npcgrid_protocol::Origin;

use super::history::{History, Vote};
use crate::studies::faults::trace::is_exam;
use crate::studies::faults::{Conduct, Event};

pub(super) fn one_ending(history: &History, event: &Event) -> Result<()> {
    match *event {
        Event::Accepted { job, .. } | Event::Failed { job, .. } => {
            let record = history.jobs.get(&job).context("a job ends that never began")?;
            let time = history.now - record.submitted_at;
            ensure!(record.ending.is_none(), "job {job} ends again");
            ensure!(time <= history.scenario.deadline, "job {job} ends after {time:?}");
        }
        Event::Revoked { job } => {
            ensure!(history.job(job).advice().is_some(), "job {job} has no advice to revoke");
        }
        Event::Drained { .. } => {
            if let Some((job, _)) = history.jobs.iter().find(|(_, it)| it.ending.is_none()) {
                bail!("job {job} never ends");
            }
        }
        _ => {}
    }
    Ok(())
}

pub(super) fn dispatch(history: &History, event: &Event) -> Result<()> {
    match *event {
        Event::Sent { job, worker, .. } if !is_exam(job) => {
            let record = history.workers.get(&worker).context("a job goes to nobody")?;
            let (ticket, has_exam) = (record.ticket, record.held.keys().next_back());
            ensure!(!history.job(job).asked.contains(&ticket), "ticket {ticket} has had job {job}");
            ensure!(!history.banned.contains(&ticket), "banned ticket {ticket} gets job {job}");
            ensure!(
                !has_exam.is_some_and(|&it| is_exam(it))
                    && history.holder(ticket).conduct != Conduct::FaultyBuild,
                "worker {worker} gets job {job} without having passed its exams"
            );
        }
        Event::Joined { ticket, .. } => {
            ensure!(!history.banned.contains(&ticket), "banned ticket {ticket} is let in");
        }
        Event::Banned { ticket }
        | Event::Convicted { ticket }
        | Event::Withdrawn { ticket }
        | Event::Forgotten { ticket } => {
            let has_worker = history.workers.values().any(|worker| worker.ticket == ticket);
            ensure!(!has_worker, "ticket {ticket} keeps a worker");
        }
        _ => {}
    }
    Ok(())
}

pub(super) fn privacy(history: &History, event: &Event) -> Result<()> {
    if let Event::Sent { job, worker, .. } = *event
        && let Some(record) = history.workers.get(&worker)
    {
        let is_exposed = history.exposes(history.job(job), record.ticket);
        ensure!(!is_exposed, "job {job} goes to a player in or near it, at worker {worker}");
    }
    Ok(())
}

pub(super) fn quorum(history: &History, event: &Event) -> Result<()> {
    if let Event::Accepted { job, advice, .. } = *event {
        let record = history.job(job);
        ensure!(
            record.is_computed() || history.is_quorum(record.voters_for(advice)),
            "job {job} is decided by the tickets {:?}",
            Vec::from_iter(record.voters_for(advice))
        );
    }
    Ok(())
}

pub(super) fn innocence(history: &History, event: &Event) -> Result<()> {
    if let Event::Convicted { ticket } = *event {
        let is_liar = matches!(history.holder(ticket).conduct, Conduct::Lying(..));
        ensure!(is_liar && history.liars.contains(&ticket), "ticket {ticket} has told no lie");
        ensure!(history.scenario.referee_budget > 0.0, "ticket {ticket} is banned by no referee");
    }
    Ok(())
}

pub(super) fn truth(history: &History, event: &Event) -> Result<()> {
    let is_liar = |&ticket: &usize| matches!(history.holder(ticket).conduct, Conduct::Lying(..));
    match *event {
        Event::Replied { job, worker, advice: Some(advice) } if !is_exam(job) => {
            let is_honest = history.workers.get(&worker).is_some_and(|it| !is_liar(&it.ticket));
            let is_right = history.job(job).truth == Some(advice);
            ensure!(is_right || !is_honest, "honest worker {worker} computes job {job} otherwise");
        }
        Event::Accepted { job, advice, origin } if history.job(job).truth != Some(advice) => {
            let record = history.job(job);
            ensure!(
                origin == Origin::Worker
                    && !record.is_computed()
                    && history.is_quorum(record.voters_for(advice).filter(is_liar)),
                "job {job} gets wrong advice that no quorum of liars gave"
            );
        }
        _ => {}
    }
    Ok(())
}

pub(super) fn revocation(history: &History, event: &Event) -> Result<()> {
    match *event {
        Event::Banned { ticket } | Event::Convicted { ticket } | Event::Forgotten { ticket } => {
            for (id, job) in history.jobs.iter().filter(|(_, job)| job.advice().is_some()) {
                let rests = job.vouchers.contains(&ticket);
                ensure!(!rests, "job {id} still rests on the word of ticket {ticket}");
            }
        }
        Event::Drained { .. } => {
            for (id, job) in &history.jobs {
                let given = job.ending.and_then(|(_, ending)| ending.ok());
                let is_wrong = job.truth.is_some() && given != job.truth;
                let stood_after = |time: Option<_>| time.is_some_and(|at| job.stood_after(at));
                ensure!(
                    !(is_wrong && stood_after(job.computed_at)),
                    "job {id} stands, though the server has found it wrong"
                );
                ensure!(
                    job.is_computed() || !stood_after(job.challenged_at),
                    "job {id} stands, though it is disputed and no referee takes it"
                );
            }
        }
        _ => {}
    }
    Ok(())
}

/// It counts from a job's submission, which is before any vote.
pub(super) fn lifetime(history: &History, event: &Event) -> Result<()> {
    if let Event::Drained { .. } = event {
        for (id, job) in history.jobs.iter().filter(|(_, job)| !job.vouchers.is_empty()) {
            let is_overdue = job.stood_after(job.submitted_at + ADVICE_LIFETIME);
            ensure!(!is_overdue, "job {id} outlives {ADVICE_LIFETIME:?} on workers' word");
        }
    }
    Ok(())
}

/// A ban takes a ticket's votes out of the history, so any wrong one that is left went unpunished.
pub(super) fn conviction(history: &History, event: &Event) -> Result<()> {
    if matches!(event, Event::Drained { .. }) && history.scenario.referee_budget > 0.0 {
        for (id, job) in history.jobs.iter().filter(|(_, job)| job.is_computed()) {
            let is_lie = |vote: &&Vote| job.truth.is_some_and(|truth| truth != vote.advice);
            for (votes, sort) in [(&job.votes, "ticket"), (&job.retired_votes, "revoked ticket")] {
                if let Some(Vote { ticket, .. }) = votes.iter().find(is_lie) {
                    bail!(
                        "{sort} {ticket} goes free, though the server has refuted it in job {id}"
                    );
                }
            }
        }
    }
    Ok(())
}
