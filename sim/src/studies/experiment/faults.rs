//! The fault simulator over many seeds: what broke, and what was tried.

use anyhow::Result;
use strum::VariantArray;

use crate::studies::faults::{Fault, Invariant, Path, Verdict, simulate};
use crate::studies::runner::{Panel, Report, Row, Run, Scale, Study, Trials};

pub(super) const STUDY: Study = Study {
    name: "faults",
    title: "The grid and the engine under seeded faults, checked against their invariants",
    measure,
};

/// How many broken seeds are printed with their commands.
const MAX_REPLAYS: usize = 10;

fn measure(run: &Run) -> Result<Report> {
    let sweep = run.sweep(vec![()], run.pick(10_000, 500), |(), seed| Ok(simulate(seed)))?;
    let verdicts = sweep.at(());
    let faults = Fault::VARIANTS.iter().map(|&fault| {
        tally(Row::of("fault", fault.to_string()), verdicts, |it| it.coverage.of_fault(fault))
    });
    let paths = Path::VARIANTS.iter().map(|&path| {
        tally(Row::of("path", path.to_string()), verdicts, |it| it.coverage.of_path(path))
    });
    let invariants = Invariant::VARIANTS.iter().map(|&invariant| {
        let broken = verdicts.iter().filter(|it| it.breaks(invariant));
        Row::of("invariant", invariant.to_string()).and("seeds that broke it", broken.count())
    });
    let sizes = (5..15).map(|doublings| 1_usize << doublings).map(|jobs| {
        let reach = verdicts.mean(|it| f64::from(it.coverage.of_path(Path::Submitted) >= jobs));
        Row::of("jobs, at least", jobs).and("seeds (share)", reach)
    });
    let (x, y) = (("jobs, at least", Scale::Log), ("seeds (share)", Scale::Linear));
    let violations: usize = verdicts.iter().map(|it| it.violations.len()).sum();
    let report = Report::default()
        .table("Invariants", invariants, [])
        .table("Faults injected", faults, [])
        .table("Paths taken", paths, [])
        .table("Sizes", sizes, [Panel::new("Jobs in a seed", x, y)])
        .figure("violations", violations as f64)
        .figure("seeds", verdicts.iter().count() as f64);
    if violations == 0 {
        return Ok(report);
    }
    let broken = verdicts.iter().filter(|it| !it.violations.is_empty()).take(MAX_REPLAYS);
    let replays = Vec::from_iter(broken.map(Verdict::to_string)).join("\n");
    Ok(report.failure(format!("{violations} violations, among them:\n{replays}")))
}

fn tally(row: Row, verdicts: &Trials<Verdict>, count: impl Fn(&Verdict) -> usize) -> Row {
    row.and("times", verdicts.iter().map(&count).sum::<usize>())
        .and("seeds", verdicts.iter().filter(|it| count(it) > 0).count())
}
