#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    npcgrid_hostile::level::check(input);
});
