//! The findings as tables and plots.

use super::types::PURSUITS;
use super::weapons::TOLERANCE;
use super::{Accuracy, Balance, Findings, MOODS, Verdict};
use crate::realm::agent::PlayerType;
use crate::studies::runner::{Estimate, Panel, Report, Row, Scale};

/// The width of a bar of the moods' histograms, and the signs at their ends.
const BIN: f64 = 0.5;
const BINS: std::ops::RangeInclusive<i32> = -4..=12;

impl Findings {
    /// The report. With `accuracy`, it also tells how right it is.
    pub fn report(&self, accuracy: Option<&Accuracy>) -> Report {
        let report = Report::default()
            .caption("From logged actions alone, with 95% intervals over players.");
        let report = self.add_weapons(self.add_moods(self.add_types(report)));
        let report = self.extent.warning().into_iter().fold(report, Report::note);
        accuracy
            .into_iter()
            .fold(report, add_accuracy)
            .listing("players", self.verdicts.iter().map(player_row))
    }

    fn of_type(&self, player_type: PlayerType) -> Vec<&Verdict> {
        self.verdicts.iter().filter(|it| it.player_type == Some(player_type)).collect()
    }

    fn add_types(&self, report: Report) -> Report {
        let rows = PlayerType::ALL.into_iter().flat_map(|player_type| {
            let players = self.of_type(player_type);
            PURSUITS.into_iter().enumerate().map(move |(index, pursuit)| {
                Row::of("type", player_type.into_str())
                    .and("players", players.len())
                    .and("pursuit", pursuit)
                    .and("time (share)", mean(&players, |it| it.pursuits[index]))
            })
        });
        let panel = Panel::by_category("What each type spends its time on", "type", "time (share)");
        report
            .table("Player types", rows, [panel.series("pursuit")])
            .figure("players", self.verdicts.len() as f64)
    }

    fn add_moods(&self, mut report: Report) -> Report {
        let rows = MOODS.into_iter().enumerate().flat_map(|(mood, name)| {
            PlayerType::ALL.map(|player_type| {
                let players = self.of_type(player_type);
                Row::of("seems", name)
                    .and("type", player_type.into_str())
                    .and("players", players.iter().filter(|it| it.moods()[mood]).count())
                    .and("of the type (share)", mean(&players, |it| f64::from(it.moods()[mood])))
            })
        });
        let panel =
            Panel::by_category("Who seems bored or frustrated", "type", "of the type (share)");
        report = report.table("Moods", rows, [panel.series("seems")]);

        let bin_of = |signs: f64| ((signs / BIN).round() as i32).clamp(*BINS.start(), *BINS.end());
        let rows = MOODS.into_iter().enumerate().flat_map(|(mood, name)| {
            BINS.map(move |bin| {
                let count = self.verdicts.iter().filter(|it| bin_of(it.signs[mood]) == bin).count();
                Row::of("seems", name)
                    .and("signs (spreads above peers)", f64::from(bin) * BIN)
                    .and("players", count)
            })
        });
        let panel = Panel::new(
            "How strong the signs are",
            ("signs (spreads above peers)", Scale::Linear),
            ("players", Scale::Linear),
        );
        MOODS.into_iter().enumerate().fold(
            report.plot("Signs of moods", rows, [panel.series("seems")]),
            |report, (mood, name)| {
                let flagged = self.verdicts.iter().filter(|it| it.moods()[mood]).count();
                report.figure(&format!("{name}_players"), flagged as f64)
            },
        )
    }

    fn add_weapons(&self, mut report: Report) -> Report {
        let rows = self.standings.iter().map(|it| {
            Row::of("weapon", it.name.as_str())
                .and("holders", it.edge.samples)
                .and("duels won", it.duels[0] as usize)
                .and("duels lost", it.duels[1] as usize)
                .and("edge (over the others)", it.edge)
                .and("balance", it.balance.to_string())
        });
        let panel =
            Panel::by_category("Damage dealt for damage taken", "weapon", "edge (over the others)");
        if !self.standings.is_empty() {
            report = report.table("Weapons", rows, [panel]);
        }
        let [over, under] =
            [Balance::Overpowered, Balance::Underpowered].map(|it| self.weapons(it));
        report = report
            .figure("overpowered_weapons", over.len() as f64)
            .figure("underpowered_weapons", under.len() as f64);
        if over.is_empty() && under.is_empty() {
            return report.note(format!(
                "No weapon is shown to be out of balance by a factor of {TOLERANCE}."
            ));
        }
        if self.standings.iter().filter(|it| it.balance != Balance::TooFewFights).count() == 2 {
            report = report.note("Of only two weapons, the weaker is taken as the standard. It may as well be the one at fault.");
        }
        let lists = [("Overpowered", over), ("Underpowered", under)]
            .into_iter()
            .filter(|it| !it.1.is_empty());
        lists.fold(report, |report, (what, names)| {
            report.note(format!("{what}: {}.", names.join(", ")))
        })
    }
}

fn mean(players: &[&Verdict], measure: impl Fn(&Verdict) -> f64) -> Estimate {
    Estimate::of(&Vec::from_iter(players.iter().map(|it| measure(it))))
}

fn player_row(verdict: &Verdict) -> Row {
    let rounded = |number: f64| (1000.0 * number).round() / 1000.0;
    let row = Row::of("player", verdict.player.to_string().as_str())
        .and("type", verdict.player_type.map_or("unknown", |it| it.into_str()));
    let moods = MOODS.into_iter().zip(verdict.moods());
    let row = moods.fold(row, |row, (name, seems)| row.and(name, if seems { "yes" } else { "no" }));
    let numbers = PURSUITS.into_iter().zip(verdict.pursuits).chain([
        ("idle share", verdict.idle_share),
        ("stumble share", verdict.stumble_share),
        ("setbacks per minute", verdict.setbacks_per_minute),
        ("signs of boredom", verdict.signs[0]),
        ("signs of frustration", verdict.signs[1]),
    ]);
    numbers.fold(row, |row, (heading, number)| row.and(heading, rounded(number)))
}

fn add_accuracy(report: Report, accuracy: &Accuracy) -> Report {
    let types = PlayerType::ALL.into_iter().zip(accuracy.confusion).map(|(truth, counts)| {
        let named = PlayerType::ALL.into_iter().zip(counts);
        named.fold(Row::of("true type", truth.into_str()), |row, (it, count)| {
            row.and(&format!("named {}", it.into_str()), count)
        })
    });
    let moods = MOODS.into_iter().zip(accuracy.moods).map(|(name, it)| {
        let numbers = [
            ("truly so (share)", it.prevalence),
            ("precision", it.precision),
            ("recall", it.recall),
            ("area under ROC curve", it.area_under_curve),
        ];
        numbers
            .into_iter()
            .fold(Row::of("mood", name), |row, (heading, it)| row.and(heading, Estimate::from(it)))
    });
    report
        .table("Types against the truth", types, [])
        .table("Moods against the truth", moods, [])
        .figure("types_named", accuracy.types_named)
}
