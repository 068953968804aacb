//! What the stored jobs and the dearest jobs known cost an advisor, beside the work that
//! it counts for them. Any arguments are inputs of the `glimpse` fuzzer, to measure in their place.

use std::{env, fs};

use cpu_time::ThreadTime;
use npcgrid_advisor::Advisor;
use npcgrid_hostile::{dearest, glimpse};
use npcgrid_protocol::Job;

const REPEATS: usize = 5;

fn measure(name: &str, job: &Job) {
    let (mut advisor, mut advice, mut result) = (Advisor::new(), Vec::new(), Ok(0));
    let mut advise = || result = advisor.advise(job.kind, &job.glimpse, &job.blobs, &mut advice);
    let megabytes = allocation_counter::measure(&mut advise).bytes_max as f64 / 1e6;
    let mut milliseconds = [(); REPEATS].map(|()| {
        let started = ThreadTime::now();
        advise();
        started.elapsed().as_secs_f64() * 1e3
    });
    milliseconds.sort_by(f64::total_cmp);
    let (kind, median, work) = (job.kind.id, milliseconds[REPEATS / 2], result.unwrap_or(0));
    let per_unit = median * 1e6 / f64::from(work);
    println!("{name:<20} {kind:>4} {work:>10} {median:>9.3} {per_unit:>8.2} {megabytes:>6.1}");
}

fn main() {
    println!("job                  kind       work    CPU ms  ns/unit     MB");
    let paths: Vec<String> = env::args().skip(1).filter(|arg| arg != "--bench").collect();
    for path in &paths {
        let input = fs::read(path).expect("the input can be read");
        glimpse::job_of(&input).inspect(|job| measure(path, job));
    }
    if paths.is_empty() {
        npcgrid_corpus::samples().iter().for_each(|sample| measure(sample.scene, &sample.job()));
        dearest::jobs().iter().for_each(|(name, job)| measure(name, job));
    }
}
