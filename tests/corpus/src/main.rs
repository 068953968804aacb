//! Checks this build against the stored jobs of every kind, at each SIMD level that the CPU has.
//!
//! The exit code is the verdict, since bare WebAssembly has nowhere to print.

use std::process::ExitCode;

use npcgrid_advisor::Registry;

fn main() -> ExitCode {
    let (samples, mut verdict) = (npcgrid_corpus::samples(), ExitCode::SUCCESS);
    for kind in Registry::built_in().kinds() {
        if !samples.iter().any(|sample| sample.kind == kind && sample.scene != "exam") {
            eprintln!("the engine's jobs include no {kind}");
            verdict = ExitCode::FAILURE;
        }
    }
    for (name, level) in npcgrid_corpus::levels() {
        let mut advisor = Registry::built_in_at(level).advisor();
        for sample in samples.iter().filter(|sample| !sample.is_matched_by(&mut advisor)) {
            eprintln!("at {name}, the advice differs for {} of `{}`", sample.kind, sample.scene);
            verdict = ExitCode::FAILURE;
        }
        print!("{name} ");
    }
    verdict
}
