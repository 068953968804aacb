//! Small modules, put together from pieces of WebAssembly text.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::thread;

use npcgrid_protocol::Blob;
use npcgrid_protocol::module::{Limits, Manifest, Program, Run, STACK_BYTES, Trap};
use npcgrid_sandbox::{Bounds, ModuleError};

pub const PAGE: u32 = 64 << 10;
pub const ENDLESS: &str = "(loop $again (br $again))";

/// By default it gives its glimpse back as its advice.
pub struct Advisor {
    /// The memory's least and most pages.
    pub pages: &'static str,
    pub reserve: String,
    /// It may change `$place` and `$length`, which are then returned.
    pub advise: String,
    /// Any other fields of the module.
    pub rest: String,
    pub data: Vec<u8>,
    pub limits: Limits,
}

impl Default for Advisor {
    fn default() -> Self {
        Self {
            pages: "1",
            reserve: "(i32.const 1024)".into(),
            advise: String::new(),
            rest: String::new(),
            data: Vec::new(),
            limits: Limits { work: 10_000_000, memory_bytes: 16 * PAGE, ..Limits::default() },
        }
    }
}

impl Advisor {
    pub fn that(advise: impl Into<String>) -> Self {
        Self { advise: advise.into(), ..Self::default() }
    }

    /// One whose advice is the four bytes of `value`.
    pub fn giving(value: &str) -> Self {
        Self::that(format!(
            "(i32.store (local.get $place) {value}) (local.set $length (i32.const 4))"
        ))
    }

    pub fn with(self, rest: impl Into<String>) -> Self {
        Self { rest: rest.into(), ..self }
    }

    pub fn code(&self) -> Vec<u8> {
        let Self { pages, reserve, advise, rest, .. } = self;
        let text = format!(
            r#"(module {rest}
                (memory (export "memory") {pages})
                (func $reserve (export "reserve") (param i32) (result i32) {reserve})
                (func $advise (export "advise") (param $place i32) (param $length i32) (result i64)
                    {advise}
                    (i64.or (i64.shl (i64.extend_i32_u (local.get $place)) (i64.const 32))
                        (i64.extend_i32_u (local.get $length)))))"#
        );
        wat::parse_str(text).unwrap()
    }

    pub fn compile(&self) -> Result<Arc<dyn Program>, ModuleError> {
        compile(&self.code(), &self.data, self.limits)
    }

    pub fn refusal(&self) -> String {
        self.compile().unwrap_err().to_string()
    }

    /// Runs it with each kind of bounds, which must make no difference.
    pub fn run(&self) -> Run {
        let [checked, guarded] = [Bounds::Checked, Bounds::GuardPages].map(|bounds| {
            run(&*compile_with(bounds, &self.code(), &self.data, self.limits).unwrap(), b"glimpse")
        });
        assert_eq!((&checked.advice, &checked.detail), (&guarded.advice, &guarded.detail));
        // How deep the stack goes depends on the machine code.
        assert!(checked.work == guarded.work || checked.detail.contains("overflowed its stack"));
        checked
    }

    pub fn number(&self) -> i32 {
        i32::from_le_bytes(self.run().advice.unwrap().try_into().unwrap())
    }

    #[track_caller]
    pub fn assert_fails(&self, trap: Trap, words: &str) {
        let run = self.run();
        assert!(run.advice == Err(trap) && run.detail.contains(words), "{run:?}");
    }
}

pub fn compile(code: &[u8], data: &[u8], limits: Limits) -> Result<Arc<dyn Program>, ModuleError> {
    compile_with(Bounds::Checked, code, data, limits)
}

fn compile_with(
    bounds: Bounds,
    code: &[u8],
    data: &[u8],
    limits: Limits,
) -> Result<Arc<dyn Program>, ModuleError> {
    let (code, data) = (Blob::new(code), Blob::new(data));
    npcgrid_sandbox::compile_with(
        bounds,
        &Manifest::new("test", &code, &data, limits),
        &code,
        &data,
    )
}

pub fn run(program: &dyn Program, glimpse: &[u8]) -> Run {
    thread::scope(|scope| {
        let job = || program.run(glimpse, Box::new(|| ControlFlow::Continue(())));
        thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, job)
            .unwrap()
            .join()
            .unwrap()
    })
}
