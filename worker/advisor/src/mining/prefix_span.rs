//! PrefixSpan (Pei and others, 2004), over sequences of single items.
//!
//! A pattern's projection is what follows its first occurrence in each sequence, kept as spans of
//! the one flat list of items. The search is depth first, and its projections share one stack.

use std::ops::{ControlFlow, Range};

/// The sequences to mine. Symbols should be numbered from 0 with few gaps.
#[derive(Debug, Default)]
pub struct Sequences {
    items: Vec<Item>,
    spans: Vec<Span>,
    /// For each symbol, the place after its last item.
    last_ends: Vec<u32>,
}

#[derive(Debug, Clone, Copy)]
struct Item {
    symbol: u32,
    /// In a span that starts here or later, no earlier item has the same symbol.
    first_from: u32,
}

#[derive(Debug, Clone, Copy, Default)]
struct Span {
    start: u32,
    end: u32,
}

impl Sequences {
    /// Adds a sequence. There may be fewer than 2^32 items in all.
    pub fn push(&mut self, symbols: impl IntoIterator<Item = u32>) {
        let start = self.items.len() as u32;
        for symbol in symbols {
            if self.last_ends.len() <= symbol as usize {
                self.last_ends.resize(symbol as usize + 1, 0);
            }
            let end = self.items.len() as u32 + 1;
            let first_from = std::mem::replace(&mut self.last_ends[symbol as usize], end);
            self.items.push(Item { symbol, first_from });
        }
        self.spans.push(Span { start, end: self.items.len() as u32 });
    }

    /// How many sequences there are.
    pub fn count(&self) -> usize {
        self.spans.len()
    }

    /// Removes them all, and keeps the memory.
    pub fn clear(&mut self) {
        self.items.drain(..).for_each(|item| self.last_ends[item.symbol as usize] = 0);
        self.spans.clear();
    }

    /// Each symbol by which a pattern can go on into `span`, with what is then left of the span.
    #[inline]
    fn steps(&self, span: Span, has_gaps: bool, mut visit: impl FnMut(usize, Span)) {
        let reach = if has_gaps { span.end } else { span.end.min(span.start + 1) };
        let items = &self.items[span.start as usize..reach as usize];
        for (item, start) in items.iter().zip(span.start + 1..) {
            if item.first_from <= span.start {
                visit(item.symbol as usize, Span { start, end: span.end });
            }
        }
    }
}

/// Which patterns to find.
#[derive(Debug, Clone, Copy)]
pub struct Search {
    /// How many sequences must hold a pattern.
    pub least_count: u32,
    /// The most symbols in a pattern.
    pub max_length: u32,
    /// Whether a pattern may skip items. If not, a sequence holds only its own beginnings.
    pub has_gaps: bool,
}

/// A frequent pattern. All but its last symbol are the latest shorter pattern that was found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Found {
    /// How many symbols it has.
    pub length: u32,
    /// The last of them.
    pub last: u32,
    /// How many sequences hold it.
    pub count: u32,
}

/// The miner, with memory that it keeps from one search to the next.
#[derive(Debug, Default)]
pub struct PrefixSpan {
    /// Patterns that are yet to be reported, the next on top, each with its projection in `spans`.
    stack: Vec<(Found, Range<usize>)>,
    spans: Vec<Span>,
    /// For each symbol: its count in a projection, and then where its next span goes, plus one.
    /// Otherwise zero.
    tallies: Vec<usize>,
    seen: Vec<u32>,
    steps: u64,
}

impl PrefixSpan {
    /// Reports every frequent pattern, in lexicographic order, until `report` breaks off.
    pub fn mine(
        &mut self,
        sequences: &Sequences,
        search: Search,
        mut report: impl FnMut(Found) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.tallies.resize(self.tallies.len().max(sequences.last_ends.len()), 0);
        self.stack.clear();
        self.spans.clone_from(&sequences.spans);
        self.steps = 0;
        self.extend(sequences, search, 0, 0..sequences.count());
        while let Some((found, projection)) = self.stack.pop() {
            report(found)?;
            self.extend(sequences, search, found.length, projection);
        }
        ControlFlow::Continue(())
    }

    /// How many items the last search looked at, not counting a second look.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Stacks the frequent patterns that are one longer than the pattern with this projection.
    fn extend(&mut self, from: &Sequences, search: Search, length: u32, projection: Range<usize>) {
        if length >= search.max_length {
            return;
        }
        let Self { stack, spans, tallies, seen, steps } = self;
        // What lies above belongs to patterns that are done with.
        spans.truncate(projection.end);
        for &span in &spans[projection.clone()] {
            *steps += if search.has_gaps { u64::from(span.end - span.start) } else { 1 };
            from.steps(span, search.has_gaps, |symbol, _| {
                if tallies[symbol] == 0 {
                    seen.push(symbol as u32);
                }
                tallies[symbol] += 1;
            });
        }

        seen.retain(|&symbol| {
            let tally = &mut tallies[symbol as usize];
            if *tally < search.least_count as usize {
                *tally = 0;
            }
            *tally > 0
        });
        seen.sort_unstable();
        let (length, mut top) = (length + 1, spans.len());
        let goes_on = length < search.max_length && !seen.is_empty();
        for &last in seen.iter().rev() {
            let count = std::mem::replace(&mut tallies[last as usize], top + 1);
            stack.push((Found { length, last, count: count as u32 }, top..top + count));
            top += count;
        }
        if goes_on {
            spans.resize(top, Span::default());
            for index in projection {
                from.steps(spans[index], search.has_gaps, |symbol, rest| {
                    if let Some(place) = tallies[symbol].checked_sub(1) {
                        spans[place] = rest;
                        tallies[symbol] += 1;
                    }
                });
            }
        }
        seen.drain(..).for_each(|symbol| tallies[symbol as usize] = 0);
    }
}
