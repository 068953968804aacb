//! Plans as XML. Every error opens with the line of the fault.

use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use roxmltree::{Document, Node};
use strum::VariantArray;

use super::plan::{Behaviour, MAX_DEPTH, Plan, Step, Test};
use super::{Action, Condition, check_version, choose};

/// The most goals and behaviours in a plan, and steps in a behaviour.
const MAX_PARTS: usize = 200;
/// The parser recurses, so tags may not nest past the stack. Those of a sound plan go four deep.
const MAX_NESTING: usize = 100;
const USUAL_ACT_SECONDS: u16 = 30;
const MAX_ACT_SECONDS: u16 = 3600;

impl Plan {
    /// Reads a plan.
    pub fn parse(text: &str) -> Result<Self> {
        check_nesting(text)?;
        let document = Document::parse(text).map_err(|error| {
            let is_cut_short = matches!(
                error,
                roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream
            );
            let line = if is_cut_short { text.lines().count() } else { error.pos().row as usize };
            anyhow!("line {line}: {error}")
        })?;
        let root = Element(document.root_element());
        root.expect("plan", &["version"])?;
        root.read("version", check_version)?.with_context(|| root.fault("write version=\"1\""))?;

        let goals = root.children()?;
        let mut names = Vec::new();
        for goal in &goals {
            goal.expect("goal", &["name"])?;
            let name = goal.name()?.trim().to_lowercase();
            ensure!(!names.contains(&name), goal.fault(&format!("{name:?} is given twice")));
            names.push(name);
        }
        let (mut plan, mut calls) =
            (Self { goals: Vec::new(), behaviours: Vec::new() }, Vec::new());
        for (index, goal) in (0..).zip(&goals) {
            let first = plan.behaviours.len() as u8;
            for element in goal.children()? {
                let is_full = plan.behaviours.len() == MAX_PARTS;
                ensure!(!is_full, element.fault(&format!("a plan has at most {MAX_PARTS}")));
                let behaviour = element.behaviour(index, &names)?;
                for (step, element) in behaviour.steps.iter().zip(element.children()?) {
                    if let Step::Goal(callee) = *step {
                        calls.push((index, callee, element));
                    }
                }
                plan.behaviours.push(behaviour);
            }
            plan.goals.push(first..plan.behaviours.len() as u8);
        }
        check_depth(&calls)?;
        Ok(plan)
    }
}

/// Any other fault is left to the parser, which stops there.
fn check_nesting(text: &str) -> Result<()> {
    let (mut depth, mut rest) = (0_usize, text);
    while let Some(start) = rest.find('<')
        && let Some(length) = markup_length(&rest[start..])
    {
        let markup;
        (markup, rest) = rest[start..].split_at(length);
        if markup.starts_with("</") {
            depth = depth.saturating_sub(1);
        } else if !markup[1..].starts_with(['!', '?']) && !markup.ends_with("/>") {
            depth += 1;
        }
        if depth > MAX_NESTING {
            let line = text[..text.len() - rest.len()].lines().count();
            bail!("line {line}: over {MAX_NESTING} tags are open here; is an end tag missing?");
        }
    }
    Ok(())
}

/// The length of the tag, comment or the like that `text` opens with, if it ends.
fn markup_length(text: &str) -> Option<usize> {
    for (opening, ending) in [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")] {
        if let Some(inside) = text.strip_prefix(opening) {
            return Some(opening.len() + inside.find(ending)? + ending.len());
        }
    }
    let mut quote = None;
    for (at, byte) in text.bytes().enumerate() {
        match (quote, byte) {
            (None, b'>') => return Some(at + 1),
            (None, b'"' | b'\'') => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => {}
        }
    }
    None
}

/// Follows the subgoals down from the root, a level at a time. A circle never comes to an end.
fn check_depth(calls: &[(u8, u8, Element)]) -> Result<()> {
    let mut level = vec![0];
    for depth in 1..=MAX_DEPTH {
        let mut made = calls.iter().filter(|(caller, ..)| level.contains(caller));
        if depth == MAX_DEPTH
            && let Some((.., element)) = made.next()
        {
            bail!(
                element.fault(&format!("goals nest over {MAX_DEPTH} deep here, or go in a circle"))
            );
        }
        level = made.map(|&(_, callee, _)| callee).collect();
        level.sort_unstable();
        level.dedup();
    }
    Ok(())
}

#[derive(Debug, Clone, Copy)]
struct Element<'a>(Node<'a, 'a>);

impl<'a> Element<'a> {
    fn line(self) -> u32 {
        self.0.document().text_pos_at(self.0.range().start).row
    }

    fn fault(self, cause: &str) -> String {
        format!("line {}: <{}>: {cause}", self.line(), self.0.tag_name().name())
    }

    fn is(self, tag: &str) -> bool {
        self.0.tag_name().name().to_lowercase().replace("behavior", "behaviour") == tag
    }

    /// Fails unless this is a `tag` with no other attributes than `known`.
    fn expect(self, tag: &str, known: &[&'static str]) -> Result<()> {
        ensure!(self.is(tag), self.fault(&format!("expected <{tag}>")));
        let mut seen = Vec::new();
        for name in self.0.attributes().map(|attribute| attribute.name()) {
            let name = choose(name, known).with_context(|| self.fault("no such attribute"))?;
            ensure!(!seen.contains(&name), self.fault(&format!("`{name}` is given twice")));
            seen.push(name);
        }
        Ok(())
    }

    /// Its elements, of which there must be some.
    fn children(self) -> Result<Vec<Self>> {
        let mut texts = self.0.children().filter(Node::is_text).filter_map(|node| node.text());
        if let Some(text) = texts.find(|text| !text.trim().is_empty()) {
            bail!(self.fault(&format!("it holds the stray text {:?}", text.trim())));
        }
        let children = Vec::from_iter(self.0.children().filter(Node::is_element).map(Self));
        ensure!(!children.is_empty(), self.fault("it is empty"));
        ensure!(children.len() <= MAX_PARTS, self.fault(&format!("it has over {MAX_PARTS} parts")));
        Ok(children)
    }

    fn read<T>(self, name: &str, parse: impl FnOnce(&'a str) -> Result<T>) -> Result<Option<T>> {
        let found = self.0.attributes().find(|it| it.name().eq_ignore_ascii_case(name));
        found
            .map(|it| parse(it.value()))
            .transpose()
            .with_context(|| self.fault(&format!("`{name}`")))
    }

    fn name(self) -> Result<&'a str> {
        self.read("name", Ok)?.with_context(|| self.fault("it needs a `name`"))
    }

    fn behaviour(self, goal: u8, goals: &[String]) -> Result<Behaviour> {
        self.expect("behaviour", &["name", "when", "while", "chance", "urgent"])?;
        let flag = |text: &str| choose(text, &[true, false]);
        Ok(Behaviour {
            goal,
            precondition: self.read("when", tests)?.unwrap_or_default(),
            context: self.read("while", tests)?.unwrap_or_default(),
            chance: self.read("chance", |text| number(text, 0.0, 1.0))?.unwrap_or(1.0),
            is_urgent: self.read("urgent", flag)?.unwrap_or(false),
            steps: self.children()?.iter().map(|it| it.step(goals)).collect::<Result<_>>()?,
        })
    }

    fn step(self, goals: &[String]) -> Result<Step> {
        ensure!(self.is("act") || self.is("subgoal"), self.fault("expected <act> or <subgoal>"));
        let is_filled = |node: Node| {
            node.is_element()
                || node.is_text() && node.text().is_some_and(|it| !it.trim().is_empty())
        };
        ensure!(!self.0.children().any(is_filled), self.fault("a step holds nothing"));
        let name = self.name()?;
        if self.is("subgoal") {
            self.expect("subgoal", &["name"])?;
            let goal = goals.iter().position(|goal| *goal == name.trim().to_lowercase());
            let goal = goal.with_context(|| self.fault(&format!("there is no goal {name:?}")))?;
            return Ok(Step::Goal(goal as u8));
        }
        self.expect("act", &["name", "seconds"])?;
        let action = choose(name, Action::VARIANTS).with_context(|| self.fault("`name`"))?;
        let seconds = self.read("seconds", |text| number(text, 1, MAX_ACT_SECONDS))?;
        Ok(Step::Act { action, seconds: seconds.unwrap_or(USUAL_ACT_SECONDS) })
    }
}

/// Conditions parted by spaces, each of which `!` may turn round.
fn tests(text: &str) -> Result<Vec<Test>> {
    let mut tests = Vec::new();
    for word in text.split_whitespace() {
        let negated = word.strip_prefix('!');
        let condition = choose(negated.unwrap_or(word), Condition::VARIANTS)?;
        ensure!(tests.iter().all(|&(it, _)| it != condition), "`{condition}` is given twice");
        tests.push((condition, negated.is_none()));
    }
    Ok(tests)
}

fn number<T: FromStr + PartialOrd + std::fmt::Display>(text: &str, least: T, most: T) -> Result<T> {
    let number = text.trim().parse().ok().filter(|number| least <= *number && *number <= most);
    number.with_context(|| format!("expected {least} to {most}, not {text:?}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAN: &str = r#"<plan version="1">
        <goal name="live">
        <behaviour when="hurt !armed" chance="0.5">
        <subgoal name="heal"/></behaviour></goal>
        <goal name="heal"><behaviour>
        <act name="eat" seconds="2"/></behaviour></goal>
        </plan>"#;

    #[test]
    fn letter_case_and_american_spelling_read_the_same() {
        for text in [PLAN.to_uppercase(), PLAN.replace("behaviour", "behavior")] {
            assert_eq!(Plan::parse(&text).unwrap(), Plan::parse(PLAN).unwrap());
        }
    }

    #[test]
    fn tags_that_are_closed_do_not_count_as_nesting() {
        let steps = "<act name='idle'></act>".repeat(MAX_PARTS);
        let behaviours = format!("<behaviour>{steps}</behaviour>").repeat(MAX_PARTS);
        let text = format!("<plan version='1'><goal name='wait'>{behaviours}</goal></plan>");
        assert_eq!(Plan::parse(&text).unwrap().behaviours.len(), MAX_PARTS);
    }

    #[test]
    fn a_fault_is_refused_with_its_line() {
        let deep = "<a>".repeat(50_000);
        let disguised = "<a b='/>'><!-- > </a> --><![CDATA[></a>]]><?c ></a>?>".repeat(10_000);
        for (good, bad, message) in [
            ("version=\"1\"", "", "line 1: <plan>: write version"),
            ("version=\"1\"", "version=\"2\"", "line 1: <plan>: `version`: this program reads"),
            ("!armed", "!legged", "line 3: <behaviour>: `when`: \"legged\" is not one of: hurt,"),
            ("0.5", "NaN", "line 3: <behaviour>: `chance`: expected 0 to 1"),
            ("chance", "odds", "line 3: <behaviour>: no such attribute: \"odds\""),
            ("<subgoal name=\"heal\"/>", "", "line 3: <behaviour>: it is empty"),
            ("<subgoal name=\"heal\"/>", "eat", "line 3: <behaviour>: it holds the stray text"),
            ("<subgoal name=\"heal\"/>", &deep, "line 4: over 100 tags are open"),
            ("<subgoal name=\"heal\"/>", &disguised, "line 4: over 100 tags are open"),
            ("subgoal name=\"heal", "subgoal name=\"heel", "line 4: <subgoal>: there is no goal"),
            ("subgoal name=\"heal", "subgoal name=\"live", "line 4: <subgoal>: goals nest over 6"),
            ("<goal name=\"heal", "<goal name=\"Live", "line 5: <goal>: \"live\" is given twice"),
            ("\"eat\"", "\"sing\"", "line 6: <act>: `name`: \"sing\" is not one of: idle,"),
            ("\"2\"", "\"0\"", "line 6: <act>: `seconds`: expected 1 to 3600"),
            ("\"2\"/>", "\"2\">", "line 6: expected 'act' tag"),
            ("</plan>", "", "line 7: the root node was opened but never closed"),
        ] {
            let error = format!("{:#}", Plan::parse(&PLAN.replace(good, bad)).unwrap_err());
            assert!(error.starts_with(message), "{error}");
        }
    }
}
