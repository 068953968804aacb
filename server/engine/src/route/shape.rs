//! The cells that a body covers.

use std::ops::RangeInclusive;

use npcgrid_protocol::Vec2;

use crate::terrain::Footprint;

/// Less than the difference between the radii of any two shapes.
const HAIR_CELLS: f32 = 0.002;

/// All the footprints that have room at the same anchors.
///
/// An anchor is the cell that holds a body's centre: in its middle if the body's size is odd, and
/// at its least corner if that is even. So a body lines up with every door that it fits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    pub size: u8,
    /// Of a disc with two skins round it, rounded up. Twice the distance from an anchor to any cell
    /// has a whole square, so the rounding changes nothing.
    width_squared: u16,
}

impl From<Footprint> for Shape {
    fn from(footprint @ Footprint { size, half, skin }: Footprint) -> Self {
        let width = if footprint.is_disc() { 2.0 * (half + 2.0 * skin) } else { 1.0 };
        Self { size, width_squared: ((width * width).ceil() as u16).min(u16::from(size).pow(2)) }
    }
}

impl Shape {
    pub fn is_disc(self) -> bool {
        self.size > 1
    }

    /// Its centre, from its anchor's least corner.
    pub fn centre(self) -> Vec2 {
        Vec2::new(0.5, 0.5) * f32::from(self.size % 2)
    }

    /// In cells, with the skins.
    pub fn radius(self) -> f32 {
        0.5 * f32::from(self.width_squared).sqrt() - HAIR_CELLS
    }

    /// How far from a cell the anchors lie whose room or steps depend on it.
    pub fn reach(self) -> i32 {
        i32::from(self.size) / 2 + 1 + i32::from(self.is_disc())
    }

    /// Whether it could pass between two anchors that are diagonal neighbours, and have no room at
    /// the other two.
    pub fn can_squeeze(self) -> bool {
        self.width_squared <= 2 * u16::from(self.size - 1).pow(2)
    }

    /// Each row that it covers, and the columns there, counted from its anchor.
    pub fn rows(self) -> impl Iterator<Item = (i32, RangeInclusive<i32>)> {
        let (size, odd) = (i32::from(self.size), i32::from(self.size % 2));
        // Twice the distance from its centre to a row or a column.
        let gap = move |offset: i32| ((2 * offset + 1 - odd).abs() - 1).max(0);
        (-size / 2..=(size - 1) / 2).map(move |row| {
            let is_covered =
                |&it: &i32| gap(it).pow(2) + gap(row).pow(2) < self.width_squared.into();
            let last = (1..size).take_while(is_covered).count() as i32;
            (row, odd - 1 - last..=last)
        })
    }
}
