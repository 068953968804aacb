//! The series of the game's own advisors.

use std::fmt;

use npcgrid_grid::{AdvisorStatus, AdvisorStatusFields};
use prometheus_client::encoding::EncodeMetric;
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;

use super::{Page, outcomes};

/// Each family's name, type and help, in the order of [`samples`].
const FAMILIES: [(&str, MetricType, &str); 9] = [
    ("advisor_info", MetricType::Gauge, "The version of each advisor."),
    ("advisor_workers", MetricType::Gauge, "Workers that are ready to run that version."),
    ("advisor_open_jobs", MetricType::Gauge, "An advisor's jobs that have not ended."),
    ("advisor_jobs", MetricType::Counter, "An advisor's jobs, by how they ended."),
    ("advisor_jobs_revoked", MetricType::Counter, "Workers' answers that were withdrawn later."),
    ("advisor_latency_median_seconds", MetricType::Gauge, "The median time from job to advice."),
    ("advisor_latency_p95_seconds", MetricType::Gauge, "Its 95th percentile."),
    ("advisor_cpu_spent_seconds", MetricType::Counter, "The server's own CPU time for it."),
    ("advisor_cpu_saved_seconds", MetricType::Gauge, "The server's CPU time that workers saved."),
];

/// A value, with its labels beside the advisor's name.
type Sample = (Vec<(&'static str, String)>, Box<dyn EncodeMetric>);

impl Page<'_> {
    pub(super) fn advisors(&mut self, advisors: Vec<AdvisorStatus>) -> fmt::Result {
        let advisors = Vec::from_iter(advisors.into_iter().map(samples));
        for (index, (name, metric_type, help)) in FAMILIES.into_iter().enumerate() {
            let mut family = self.0.encode_descriptor(name, help, None, metric_type)?;
            for (advisor, samples) in &advisors {
                for (labels, metric) in &samples[index] {
                    let labels = [&[("advisor", advisor.clone())], &labels[..]].concat();
                    metric.encode(family.encode_family(&labels)?)?;
                }
            }
        }
        Ok(())
    }
}

/// An advisor's name, and its samples in each family.
fn samples(advisor: AdvisorStatus) -> (String, [Vec<Sample>; FAMILIES.len()]) {
    fn one(metric: impl EncodeMetric + 'static) -> Vec<Sample> {
        vec![(vec![], Box::new(metric))]
    }
    let AdvisorStatusFields {
        name,
        version,
        workers,
        open_jobs,
        jobs,
        latency,
        latency_p95,
        cpu_spent,
        cpu_saved,
    } = AdvisorStatusFields::of(advisor);
    let (outcomes, revoked) = outcomes(jobs);
    let outcomes = outcomes.map(|(outcome, count)| -> Sample {
        (vec![("outcome", outcome.to_owned())], Box::new(ConstCounter::new(count)))
    });
    let [median, p95] = [latency, latency_p95]
        .map(|time| time.map_or(vec![], |time| one(ConstGauge::new(time.as_secs_f64()))));
    let samples = [
        vec![(vec![("version", version)], Box::new(ConstGauge::new(1_i64)) as _)],
        one(ConstGauge::new(workers)),
        one(ConstGauge::new(open_jobs)),
        outcomes.into(),
        one(ConstCounter::new(revoked)),
        median,
        p95,
        one(ConstCounter::new(cpu_spent)),
        one(ConstGauge::new(cpu_saved)),
    ];
    (name, samples)
}
