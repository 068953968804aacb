#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    npcgrid_hostile::habits::check(input);
});
