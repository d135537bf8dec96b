//! One pass over a syntax tree that finds symbols, references and tokens.

use std::ops::{ControlFlow, Range};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::languages::Language;
use super::layout::{Mark, mark_of};
use super::rules::{Role, Rule};
use super::signature;
use super::tokens::Tokens;
use crate::outline::{Outline, Symbol, SymbolKind};
use crate::words;

const DEEPEST_EXPANSION: usize = 4;
/// Types nested deeper than this are generated, and their names would grow without bound.
const DEEPEST_SCOPE: usize = 16;

/// It is `None` if the file is so broken that the parser gave up.
pub(super) fn outline(language: &'static Language, text: &str) -> Option<Outline> {
    let grammar = (language.grammar)();
    let mut parser = Parser::new();
    parser.set_language(&grammar).ok()?;
    let tree = parse(&mut parser, text)?;
    let classes = (0..grammar.node_kind_count() as u16).map(|id| classify(language, grammar.node_kind_for_id(id)));
    let mut walk = Walk {
        language,
        text,
        parser,
        classes: classes.collect(),
        tokens: Tokens::default(),
        found: Vec::new(),
        scopes: Vec::new(),
        preamble: None,
        expansions: 0,
    };
    walk.visit(&tree);
    let Walk { tokens, found, .. } = walk;
    let finish = |Found { mut symbol, range, body }: Found| {
        symbol.references.sort_unstable();
        symbol.references.dedup();
        // Without a body of its own, its name and keywords are counted too.
        let has_substance = body.map_or_else(
            || tokens.has_substance(range.clone(), 6),
            |body| tokens.has_substance(body.clone(), 3) || tokens.names_something(range.clone(), body),
        );
        let shape = has_substance.then(|| tokens.fingerprint(range.clone(), Some(symbol.owner_and_name().1)));
        Symbol { fingerprint: tokens.fingerprint(range, None), shape, ..symbol }
    };
    Some(Outline {
        symbols: found.into_iter().map(finish).collect(),
        fingerprint: tokens.fingerprint(0..text.len(), None),
    })
}

/// Gives up after a number of steps, not of seconds, so that every machine gives up on the same files.
pub(super) fn parse(parser: &mut Parser, text: &str) -> Option<Tree> {
    let mut checks_left = 1000 + text.len() / 4;
    let mut check = |_: &ParseState| {
        checks_left -= 1;
        if checks_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut check);
    parser.reset();
    parser.parse_with_options(&mut |at, _| text.as_bytes().get(at..).unwrap_or(&[]), None, Some(options))
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Other,
    Comment,
    Attribute,
    Identifier,
    /// Some rule may match it.
    Candidate,
}

fn classify(language: &Language, kind: Option<&str>) -> Class {
    match kind.unwrap_or("") {
        kind if language.query.iter().any(|rule| rule.node == kind) => Class::Candidate,
        kind if kind.ends_with("comment") || kind == "line_continuation" => Class::Comment,
        "attribute_item" | "decorator" => Class::Attribute,
        kind if kind.ends_with("identifier") || matches!(kind, "constant" | "name" | "word") => Class::Identifier,
        _ => Class::Other,
    }
}

/// A definition that the walk is inside of.
struct Scope {
    role: Role,
    name: String,
    is_test: bool,
    end: usize,
    symbol: Option<usize>,
}

/// The run of comments and attributes that the walk passed last.
struct Preamble {
    bytes: Range<usize>,
    first_row: usize,
    last_row: usize,
    marks_test: bool,
}

struct Found {
    symbol: Symbol,
    range: Range<usize>,
    body: Option<Range<usize>>,
}

struct Walk<'a> {
    language: &'static Language,
    text: &'a str,
    parser: Parser,
    classes: Vec<Class>,
    tokens: Tokens,
    found: Vec<Found>,
    scopes: Vec<Scope>,
    preamble: Option<Preamble>,
    expansions: usize,
}

impl Walk<'_> {
    /// This is a loop and not a recursion: generated code nests deeper than any stack.
    fn visit(&mut self, tree: &Tree) {
        let mut cursor = tree.walk();
        let (mut ancestors, mut are_nested) = (Vec::new(), Vec::new());
        loop {
            let node = cursor.node();
            if let Some(is_nested) = self.enter(node, &ancestors).filter(|_| cursor.goto_first_child()) {
                ancestors.push(node);
                are_nested.push(is_nested);
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return;
                }
                ancestors.pop();
                if are_nested.pop() == Some(true) {
                    self.tokens.close();
                }
            }
        }
    }

    /// `Some` to go on into the node's children, with whether a mark was opened for them.
    fn enter<'t>(&mut self, node: Node<'t>, ancestors: &[Node<'t>]) -> Option<bool> {
        let range = node.byte_range();
        while self.scopes.pop_if(|scope| scope.end <= range.start).is_some() {}
        let class = self.classes.get(usize::from(node.kind_id())).copied().unwrap_or(Class::Other);
        match class {
            Class::Comment => {
                self.extend_preamble(node, false);
                self.tokens.skip(self.text, range);
                return None;
            }
            Class::Attribute => {
                let code = self.text.get(range.clone()).unwrap_or("");
                self.extend_preamble(
                    node,
                    code.ends_with("test]") || code.contains("cfg(test)") || code.contains("(all(test"),
                );
            }
            Class::Candidate if node.is_named() && self.define(node, ancestors) == Some(Role::Expansion) => {
                return None;
            }
            Class::Identifier if node.child_count() == 0 => self.refer(range.clone()),
            _ => {}
        }
        match mark_of(self.language.name, node, ancestors, self.text) {
            Mark::Through => return Some(false),
            Mark::Nested(kind) => {
                self.tokens.open(kind);
                return Some(true);
            }
            Mark::Nothing => self.tokens.skip(self.text, range),
            Mark::ListEnd => {
                self.tokens.skip(self.text, range);
                self.tokens.end_list();
            }
            Mark::Comma => self.tokens.comma(self.text, range),
            Mark::Token(token) => self.tokens.put(self.text, range, &token),
            Mark::Text(piece) => self.tokens.put_text(self.text, range, &piece),
        }
        None
    }

    fn extend_preamble(&mut self, node: Node<'_>, marks_test: bool) {
        let (row, last_row) = (node.start_position().row, last_row(node));
        match &mut self.preamble {
            Some(run) if run.last_row + 1 >= row && is_blank(self.text, run.bytes.end..node.start_byte()) => {
                run.bytes.end = run.bytes.end.max(node.end_byte());
                run.last_row = run.last_row.max(last_row);
                run.marks_test |= marks_test;
            }
            _ if is_blank(self.text, line_start(node)..node.start_byte()) => {
                self.preamble = Some(Preamble { bytes: node.byte_range(), first_row: row, last_row, marks_test });
            }
            _ => {}
        }
    }

    fn define<'t>(&mut self, node: Node<'t>, ancestors: &[Node<'t>]) -> Option<Role> {
        if self.scopes.len() >= DEEPEST_SCOPE || self.scopes.last().is_some_and(|scope| scope.role == Role::Function) {
            return None;
        }
        let matching = |rule: &Rule| Some((rule.role, rule.apply(node, ancestors, self.text)?));
        let (role, (name, holder)) =
            self.language.query.iter().filter(|rule| rule.node == node.kind()).find_map(matching)?;
        if role == Role::Expansion {
            return self.expand(node).then_some(role);
        }

        // `export const` and the like come before the node, on its line.
        let lead = self.text.get(line_start(node)..node.start_byte()).unwrap_or("{");
        let opens_line = lead.len() < 200 && lead.chars().all(|c| c.is_alphanumeric() || c.is_whitespace());
        let from = if opens_line { line_start(node) } else { node.start_byte() };
        let row = node.start_position().row;
        let preamble =
            self.preamble.as_ref().filter(|run| run.last_row + 1 >= row && is_blank(self.text, run.bytes.end..from));
        let is_test = preamble.is_some_and(|run| run.marks_test)
            || self.scopes.last().is_some_and(|scope| scope.is_test)
            || (role == Role::Group && matches!(name.as_str(), "test" | "tests"));
        let name = match self.scopes.iter().rfind(|scope| scope.role != Role::Group) {
            Some(outer) if outer.role == Role::Module && matches!(role, Role::Type | Role::Module) => name,
            Some(outer) => format!("{}.{name}", outer.name),
            None => name,
        };
        let kind = match role {
            Role::Function => Some(SymbolKind::Function),
            Role::Type | Role::Module => Some(SymbolKind::Type),
            Role::Value => Some(SymbolKind::Value),
            Role::Extension | Role::Group | Role::Expansion => None,
        };
        // `typedef struct cart {…} cart` is one symbol.
        let kind = kind.filter(|_| self.scopes.last().is_none_or(|outer| outer.name != name));
        if let Some(kind) = kind {
            // C names a type after its body: `typedef struct {…} cart`.
            let is_named_last =
                self.text.get(from..holder.start_byte()).is_some_and(|before| before.trim_end().ends_with('}'));
            let (line, signature) = if is_named_last {
                (row, signature::around_body(self.text, from, &name))
            } else {
                (holder.start_position().row, signature::of(self.text, line_start(holder).max(from), node, holder))
            };
            let symbol = Symbol {
                name: name.clone(),
                kind,
                is_test,
                start: preamble.map_or(row, |run| run.first_row) as u32 + 1,
                line: line as u32 + 1,
                end: last_row(node).max(line) as u32 + 1,
                signature,
                fingerprint: [0; 16],
                shape: None,
                references: Vec::new(),
            };
            let body = [Some(node), node.child_by_field_name("value")]
                .into_iter()
                .flatten()
                .find_map(|holder| holder.child_by_field_name("body"));
            let range = preamble.map_or(from, |run| run.bytes.start)..node.end_byte();
            self.found.push(Found { symbol, range, body: body.map(|body| body.byte_range()) });
        }
        let symbol = kind.map(|_| self.found.len() - 1);
        self.scopes.push(Scope { role, name, is_test, end: node.end_byte(), symbol });
        Some(role)
    }

    /// Reads the inside of `name! { … }` as code, if it is code. Some crates keep half their items in such calls.
    fn expand(&mut self, call: Node<'_>) -> bool {
        let braces = call.named_children(&mut call.walk()).last();
        let Some(braces) = braces.filter(|braces| self.text.as_bytes().get(braces.start_byte()) == Some(&b'{')) else {
            return false;
        };
        let mut inside = braces.range();
        inside.start_byte += 1;
        inside.start_point.column += 1;
        inside.end_byte -= 1;
        inside.end_point.column = inside.end_point.column.saturating_sub(1);
        if self.expansions == DEEPEST_EXPANSION || self.parser.set_included_ranges(&[inside]).is_err() {
            return false;
        }
        let Some(tree) = parse(&mut self.parser, self.text).filter(|tree| !tree.root_node().has_error()) else {
            return false;
        };
        self.tokens.push(self.text, call.start_byte()..inside.start_byte);
        self.expansions += 1;
        self.visit(&tree);
        self.expansions -= 1;
        self.tokens.push(self.text, inside.end_byte..call.end_byte());
        true
    }

    /// Counts a name as a reference when it is called, is a member, or looks like a type. The rest are locals.
    fn refer(&mut self, range: Range<usize>) {
        let Some(symbol) = self.scopes.iter().rev().find_map(|scope| scope.symbol) else { return };
        let bytes = self.text.as_bytes();
        let name = self.text.get(range.clone()).unwrap_or("");
        let symbol = &mut self.found[symbol].symbol;
        let is_reference = self.language.bare_calls
            || name.starts_with(char::is_uppercase)
            || matches!(bytes.get(range.end), Some(b'(' | b'!'))
            || matches!(range.start.checked_sub(1).map(|at| bytes[at]), Some(b'.' | b':' | b'>' | b'@'));
        if is_reference && name != symbol.owner_and_name().1 {
            symbol.references.push(words::exact(name));
        }
    }
}

fn line_start(node: Node<'_>) -> usize {
    node.start_byte().saturating_sub(node.start_position().column)
}

/// Some nodes take their line break with them.
fn last_row(node: Node<'_>) -> usize {
    let end = node.end_position();
    end.row - usize::from(end.column == 0 && end.row > node.start_position().row)
}

/// A range that runs backwards is blank too.
fn is_blank(text: &str, range: Range<usize>) -> bool {
    text.get(range).is_none_or(|gap| gap.chars().all(char::is_whitespace))
}
