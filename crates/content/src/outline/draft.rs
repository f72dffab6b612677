//! The lines of an outline before they have refs, with the element behind each piece.

use super::item;
use crate::dom::{Node, Page, aria};
use reenact_model::text::{normalize, shorten};
use reenact_protocol::outline::{Item, Line, Piece};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Control,
    /// It may take a click, though its markup does not say so.
    Clickable,
    /// A heading, a frame, or a part of the page such as a form.
    Section,
    Text,
}

/// An element that gets a ref.
pub struct Named {
    pub node: Node,
    pub kind: Kind,
}

/// A grid, and a row's `aria-rowindex` in it.
#[derive(Clone, PartialEq)]
pub struct GridRow {
    pub grid: Node,
    pub index: usize,
}

#[derive(Default)]
pub struct DraftLine {
    pub depth: usize,
    pub pieces: Vec<(Piece, Option<Named>)>,
    pub row: Option<GridRow>,
}

impl DraftLine {
    /// A line that has one element, as an outline would name it.
    pub fn naming(page: &Page, node: &Node) -> Self {
        let text = shorten(&normalize(&node.inner_text()), 80);
        let (piece, kind) = match item::role(node).as_str() {
            _ if item::is_control(node) => (Piece::Item(item::control(page, node)), Kind::Control),
            "clickable" if !text.is_empty() => (Piece::Text(text), Kind::Text),
            "clickable" => {
                (Piece::Item(Item { role: "element".into(), ..item::clickable(page, node) }), Kind::Clickable)
            }
            _ => (Piece::Item(item::plain(page, node)), Kind::Section),
        };
        Self { pieces: vec![(piece, Some(Named { node: node.clone(), kind }))], ..Self::default() }
    }

    pub fn remark(mut self, words: impl Into<String>) -> Self {
        self.pieces.push((Piece::Remark(words.into()), None));
        self
    }

    pub fn text(mut self, text: &str) -> Self {
        self.pieces.push((Piece::Text(text.to_owned()), None));
        self
    }

    /// Adds the text around an element, which tells it from its namesakes.
    pub fn in_its_row(self, node: &Node) -> Self {
        let own = node.raw_text().trim().length();
        let has_more = |outer: &Node| !outer.is_page() && outer.raw_text().trim().length() > own;
        match node.closest(aria::ROWS).filter(has_more).or_else(|| node.parents().take(3).find(has_more)) {
            Some(around) => self.remark("in").text(&shorten(&normalize(&around.inner_text()), 100)),
            None => self,
        }
    }

    pub fn without_refs(self) -> Line {
        Line { depth: self.depth, pieces: self.pieces.into_iter().map(|(piece, _)| piece).collect() }
    }
}

/// A grid with pinned columns has each row in several containers, and may have its rows in any order.
pub fn join_grid_rows(lines: Vec<DraftLine>) -> Vec<DraftLine> {
    let mut joined: Vec<DraftLine> = Vec::with_capacity(lines.len());
    // Where the rows of the latest grid begin.
    let mut start = 0;
    for mut line in lines {
        let grid_of = |line: &DraftLine| line.row.as_ref().map(|row| row.grid.clone());
        if line.row.is_none() || joined.last().and_then(grid_of) != grid_of(&line) {
            start = joined.len();
        }
        let index_of = |line: &DraftLine| line.row.as_ref().map(|row| row.index);
        let at = start + joined[start..].partition_point(|other| index_of(other) < index_of(&line));
        match joined.get_mut(at).filter(|other| other.row == line.row) {
            Some(earlier) => {
                earlier.pieces.push((Piece::Border, None));
                earlier.pieces.append(&mut line.pieces);
            }
            None => joined.insert(at, line),
        }
    }
    joined
}
