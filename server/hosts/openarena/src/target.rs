//! Whom a bot is fighting. The choice is the bot's own, and shows only in where it fires.

use crate::collision::CollisionModel;
use crate::geometry::{direction, dot, offset};
use crate::level::{Level, Player};

/// The cosine of the widest angle by which a shot still counts as aimed at someone: 25°.
const LEAST_ALIGNMENT: f64 = 0.906;

/// The visible enemy that is nearest to the line along which `bot` looks.
pub fn aimed_at<'a>(
    bot: &Player,
    facing: [f64; 2],
    level: &'a Level,
    collision: &impl CollisionModel,
) -> Option<&'a Player> {
    let alignment = |other: &Player| {
        direction(offset(bot.origin, other.origin)).map_or(0.0, |way| dot(way, facing))
    };
    (level.players.iter())
        .filter(|other| other.is_enemy_of(bot) && alignment(other) >= LEAST_ALIGNMENT)
        .filter(|other| collision.has_line_of_sight(bot.origin, other.origin))
        .max_by(|a, b| alignment(a).total_cmp(&alignment(b)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::collision::tests::Boxes;

    #[test]
    fn the_target_is_the_visible_enemy_nearest_to_the_line_of_fire() {
        let player =
            |client, team, x, y| Player { client, team, origin: [x, y, 24.0], ..Player::default() };
        let bot = player(0, 1, 0.0, 0.0);
        let (ally, hidden) = (player(1, 1, 100.0, 0.0), player(2, 2, 600.0, 0.0));
        let (askew, wide) = (player(3, 2, 100.0, 40.0), player(4, 2, 100.0, -50.0));
        let target = |players: &[Player], collision: Boxes| {
            let level = Level { players: players.to_vec(), items: Vec::new() };
            aimed_at(&bot, [1.0, 0.0], &level, &collision).map(|target| target.client)
        };
        let all = [bot, ally, hidden, askew, wide];
        assert_eq!(target(&all, Boxes::floor(1000.0)), Some(2));
        assert_eq!(target(&all, Boxes::floor(1000.0).barred(100.0, 1)), Some(3));
        assert_eq!(target(&[bot, ally, wide], Boxes::floor(1000.0)), None);
    }
}
