//! What a bot sends the engine on each frame, as a player's keyboard and mouse would.

use std::f64::consts::TAU;

use crate::geometry::{direction, dot};

/// A movement key that is fully down.
const FULL: f64 = 127.0;
const ATTACK_BUTTON: i32 = 1;

/// One command, as the engine lays it out. Movement is relative to where the bot looks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Command {
    time: i32,
    /// Pitch, yaw and roll, in 65,536ths of a turn.
    angles: [i32; 3],
    buttons: i32,
    weapon: u8,
    forward: i8,
    right: i8,
    up: i8,
}

const _: () = assert!(size_of::<Command>() == 24);

impl Command {
    pub fn fires(&self) -> bool {
        self.buttons & ATTACK_BUTTON != 0
    }

    pub fn jumps(&self) -> bool {
        self.up > 0
    }

    /// The unit vector along which the bot looks. The game adds `yaw_offset` to each command's yaw.
    pub fn facing(&self, yaw_offset: i32) -> [f64; 2] {
        let yaw = self.angles[1].wrapping_add(yaw_offset) as u16;
        let (sine, cosine) = libm::sincos(f64::from(yaw) * TAU / 65_536.0);
        [cosine, sine]
    }

    /// The unit vector along which it runs, unless it stands.
    pub fn heading(&self, [x, y]: [f64; 2]) -> Option<[f64; 2]> {
        let (forward, right) = (f64::from(self.forward), f64::from(self.right));
        direction([forward * x + right * y, forward * y - right * x])
    }

    /// The same command, but running along the unit vector `way` at full speed.
    pub fn running(self, way: [f64; 2], [x, y]: [f64; 2]) -> Self {
        let (forward, right) = (dot(way, [x, y]), dot(way, [y, -x]));
        // The game takes the speed from the larger of the two, and not from their length.
        let scale = FULL / forward.abs().max(right.abs());
        let [forward, right] = [forward, right].map(|part| (part * scale).round() as i8);
        Self { forward, right, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NORTH: i32 = 16_384;

    fn looking(yaw: i32) -> Command {
        Command {
            time: 50,
            angles: [300, yaw, 0],
            buttons: 1,
            weapon: 5,
            up: -127,
            ..Command::default()
        }
    }

    fn assert_close(actual: [f64; 2], expected: [f64; 2], tolerance: f64) {
        let is_close = [0, 1].iter().all(|&i| (actual[i] - expected[i]).abs() < tolerance);
        assert!(is_close, "{actual:?} should be {expected:?}");
    }

    #[test]
    fn the_true_yaw_is_the_commands_plus_the_offset_and_wraps() {
        assert_close(looking(0).facing(NORTH), [0.0, 1.0], 1e-12);
        assert_close(looking(-NORTH).facing(0), [0.0, -1.0], 1e-12);
        assert_close(looking(3 * NORTH).facing(3 * NORTH), [-1.0, 0.0], 1e-12);
        assert_close(looking(i32::MAX).facing(1), [1.0, 0.0], 1e-12);
    }

    #[test]
    fn east_is_to_the_right_of_one_who_looks_north() {
        let keys = |way| {
            let command = looking(NORTH).running(way, [0.0, 1.0]);
            (command.forward, command.right)
        };
        assert_eq!(keys([1.0, 0.0]), (0, 127));
        assert_eq!(keys([0.0, -1.0]), (-127, 0));
        // 127 x 3/4 is 95.25.
        assert_eq!(keys([-0.6, 0.8]), (127, -95));
    }

    #[test]
    fn a_bot_runs_where_it_is_sent_wherever_it_looks_and_nothing_else_changes() {
        for yaw in (0..65_536).step_by(1_111) {
            let (before, way) = (looking(yaw), [5.0 / 13.0, -12.0 / 13.0]);
            let facing = before.facing(777);
            let after = before.running(way, facing);
            assert_close(after.heading(facing).unwrap(), way, 0.005);
            assert_eq!(Command { forward: 0, right: 0, ..after }, before);
            assert_eq!(before.heading(facing), None);
        }
    }
}
