//! Collecting the symbols and details that a walk passes, each with its full name.

use std::ops::Range;

use tree_sitter::Node;

use super::enclosing::{self, MOST_ANCESTORS, Numbering, Piece};
use super::preamble::Preamble;
use super::rules::{Role, Rule};
use super::signature;
use super::source::{Source, last_row, line_start};
use crate::outline::{Symbol, SymbolKind};

/// Types nested deeper than this are generated, and their names would grow without bound.
const DEEPEST_SCOPE: usize = 16;
/// A value that is defined inside one of these is a local.
const NAMELESS_FUNCTIONS: &str = "arrow_function function_expression generator_function lambda_expression func_literal \
    lambda_literal closure_expression anonymous_function anonymous_initializer getter setter computed_property \
    willset_didset_block compound_statement class_static_block";
const CONSTRUCTORS: [&str; 4] = ["__init__", "__post_init__", "constructor", "__construct"];

/// A definition, before its fingerprints are made.
pub(super) struct Found {
    pub(super) symbol: Symbol,
    pub(super) is_detail: bool,
    /// This name has every module and object on the way to it, which its usual name may leave out.
    pub(super) long_name: String,
    pub(super) range: Range<usize>,
    pub(super) name_start: usize,
    pub(super) body: Option<Range<usize>>,
    pub(super) enclosing: Vec<Piece>,
    /// Its place in a list of constants gives it this number.
    pub(super) number: Option<u32>,
    /// This is the kind of node that its rule is for.
    pub(super) node_kind: &'static str,
    pub(super) may_be_constant: bool,
    pub(super) holds_function: bool,
}

/// A definition that the walk is inside of.
struct Scope {
    role: Role,
    name: String,
    long_name: String,
    is_test: bool,
    is_detail: bool,
    bytes: Range<usize>,
    /// This is its position among those found.
    found: Option<usize>,
    header: Vec<Piece>,
    /// This is the last `private` or the like that the walk passed in it.
    section: Option<Range<usize>>,
}

/// A rule, and the names that it found in a node.
type Matched<'t> = (&'static Rule, Vec<(String, Node<'t>)>);

pub(super) struct Definitions<'a> {
    source: Source<'a>,
    pub(super) found: Vec<Found>,
    pub(super) preamble: Option<Preamble>,
    /// These are the macro calls whose insides are being read.
    pub(super) expansions: Vec<Piece>,
    scopes: Vec<Scope>,
    numbering: Numbering,
}

impl<'a> Definitions<'a> {
    pub(super) fn new(source: Source<'a>) -> Self {
        let (found, preamble, expansions, scopes, numbering) = Default::default();
        Self { source, found, preamble, expansions, scopes, numbering }
    }

    pub(super) fn leave_scopes_before(&mut self, position: usize) {
        while self.scopes.pop_if(|scope| scope.bytes.end <= position).is_some() {}
    }

    pub(super) fn innermost_symbol(&mut self) -> Option<&mut Symbol> {
        let position = self.scopes.iter().rev().filter(|scope| !scope.is_detail).find_map(|scope| scope.found)?;
        Some(&mut self.found[position].symbol)
    }

    pub(super) fn start_section(&mut self, keyword: Range<usize>) {
        if let Some(scope) = self.scopes.last_mut().filter(|scope| scope.role != Role::Function) {
            scope.section = Some(keyword);
        }
    }

    pub(super) fn note_function(&mut self) {
        for position in self.scopes.iter().filter_map(|scope| scope.found) {
            self.found[position].holds_function = true;
        }
    }

    /// The text of a heredoc comes after the statement that opens it.
    pub(super) fn add_heredoc(&mut self, node: Node<'_>) {
        let line = node.start_position().row as u32 + 1;
        for found in self.found.iter_mut().rev().take_while(|found| found.symbol.end == line) {
            found.range.end = node.end_byte();
            found.symbol.end = last_row(node) as u32 + 1;
        }
    }

    /// Takes what `node` defines. Returns whether it is a macro call that may hold more.
    pub(super) fn define<'t>(&mut self, node: Node<'t>, ancestors: &[Node<'t>]) -> bool {
        let (language, text) = (self.source.language, self.source.text);
        let first_match = |rules: &'static [Rule], allows: &dyn Fn(&Rule) -> bool| -> Option<Matched<'t>> {
            let fitting = rules.iter().filter(|rule| rule.node == node.kind() && allows(rule));
            fitting.map(|rule| (rule, rule.apply(node, ancestors, text))).find(|(_, names)| !names.is_empty())
        };
        let outer_symbols = || self.scopes.iter().filter(|scope| !scope.is_detail);
        let is_hidden = outer_symbols().count() >= DEEPEST_SCOPE || outer_symbols().any(|it| it.role == Role::Function);
        let symbol = first_match(language.query, &|_| !is_hidden);
        if symbol.as_ref().is_some_and(|(rule, _)| rule.role == Role::Expansion) {
            return true;
        }
        let allows = |rule: &Rule| self.allows_detail(rule, ancestors);
        let is_nested = |rule: &Rule| is_hidden && rule.role != Role::Expansion && allows(rule);
        let nested = || first_match(language.query, &is_nested);
        // A constructor's `this.f = () => {}` is a member, and no function of its own.
        let detail = first_match(language.details, &|rule| rule.is_on_instance && allows(rule))
            .or_else(nested)
            .or_else(|| first_match(language.details, &|rule| !rule.is_on_instance && allows(rule)));

        let is_numbered = symbol.iter().chain(&detail).any(|(rule, _)| rule.is_numbered);
        let place = if is_numbered { self.numbering.next(self.source, node, ancestors) } else { (None, None) };
        let mut scope: Option<Scope> = None;
        for ((rule, names), is_detail) in symbol.iter().zip([false]).chain(detail.iter().zip([true])) {
            for (name, holder) in names {
                let at = Definition { node, ancestors, rule, name, holder: *holder, is_detail, place: &place };
                let is_known = |new: &Scope| scope.as_ref().is_some_and(|it| it.found.is_some() && it.name == new.name);
                let Some(mut new) = self.scope_of(&at).filter(|new| !is_known(new)) else { continue };
                new.found = self.add(&at, &new);
                scope = scope.or(Some(new));
            }
        }
        self.scopes.extend(scope);
        false
    }

    fn allows_detail(&self, rule: &Rule, ancestors: &[Node<'_>]) -> bool {
        let scope = self.scopes.last();
        if self.source.is_version_1 || self.scopes.len() >= DEEPEST_SCOPE {
            return false;
        }
        if rule.is_on_instance {
            let is_constructor =
                |scope: &Scope| scope.name.rsplit('.').next().is_some_and(|it| CONSTRUCTORS.contains(&it));
            return scope.is_some_and(is_constructor);
        }
        if rule.role != Role::Value || rule.is_never_local {
            return true;
        }
        let start = scope.map_or(0, |scope| scope.bytes.start);
        let is_function = |pair: &[Node<'_>]| {
            // A function that is called where it stands only keeps a script's names to itself.
            let is_module = pair[0].kind() == "parenthesized_expression" && scope.is_none();
            !is_module && NAMELESS_FUNCTIONS.split(' ').any(|kind| kind == pair[1].kind())
        };
        let mut nearest =
            ancestors.windows(2).rev().take_while(|pair| pair[1].start_byte() >= start).take(MOST_ANCESTORS);
        scope.is_none_or(|scope| scope.role != Role::Function) && !nearest.any(is_function)
    }

    /// Names the definition. Returns `None` for one that only repeats the name of what holds it.
    fn scope_of(&self, at: &Definition<'_, '_>) -> Option<Scope> {
        let (role, own_name) = (at.rule.role, at.name);
        // In `a = b = 1`, `b` is no member of `a`.
        let is_chained = at.node.kind().starts_with("assignment")
            && at.ancestors.last().is_some_and(|parent| parent.kind() == at.node.kind())
            && self.scopes.last().is_some_and(|scope| scope.role == Role::Value);
        let outers =
            &self.scopes[..self.scopes.len().saturating_sub(usize::from(is_chained || at.rule.is_on_instance))];
        let is_export = |scope: &&Scope| {
            scope.is_detail && self.source.language.is_script() && matches!(&*scope.name, "module.exports" | "default")
        };
        let mut prefixes = outers.iter().rev().filter(|scope| !is_export(scope));
        let long_name =
            prefixes.clone().next().map_or(own_name.to_owned(), |it| format!("{}.{own_name}", it.long_name));
        let name = match prefixes.find(|scope| scope.role != Role::Group && (at.is_detail || !scope.is_detail)) {
            Some(outer) if outer.role == Role::Module && matches!(role, Role::Type | Role::Module) => {
                own_name.to_owned()
            }
            // This is `const Row = memo(function Row() {})`.
            Some(outer)
                if at.node.kind() == "function_expression" && outer.name.rsplit('.').next() == Some(own_name) =>
            {
                return None;
            }
            Some(outer) => format!("{}.{own_name}", outer.name),
            None => own_name.to_owned(),
        };
        let preamble = self.preamble_of(at.node).0;
        let is_test = preamble.is_some_and(|run| run.marks_test)
            || self.scopes.last().is_some_and(|scope| scope.is_test)
            || (role == Role::Group && !at.is_detail && matches!(own_name, "test" | "tests"));
        let mut header = Vec::new();
        // A namespace only names what it holds.
        let is_namespace = role == Role::Group && at.is_detail;
        if !is_namespace && !matches!(role, Role::Function | Role::Value) {
            header.extend(preamble.iter().flat_map(|run| &run.attributes).cloned().map(Piece::from));
            header.extend(enclosing::header(at.node, at.holder, own_name));
        }
        let (bytes, is_detail) = (at.node.byte_range(), at.is_detail);
        Some(Scope { role, name, long_name, is_test, is_detail, bytes, found: None, header, section: None })
    }

    /// Returns the comments and attributes before `node`, and where its own code starts.
    fn preamble_of(&self, node: Node<'_>) -> (Option<&Preamble>, usize) {
        // `export const` and the like come before the node, on its line.
        let lead = self.source.text.get(line_start(node)..node.start_byte()).unwrap_or("{");
        let is_in_word = |c: char| c.is_alphanumeric() || (c == '_' && !self.source.is_version_1);
        let opens_line = lead.len() < 200 && lead.chars().all(|c| is_in_word(c) || c.is_whitespace());
        let from = if opens_line { line_start(node) } else { node.start_byte() };
        (self.preamble.as_ref().filter(|run| run.leads_to(self.source, node.start_position().row, from)), from)
    }

    /// Returns its position among those found, unless it is nothing that a record can be anchored on.
    fn add(&mut self, at: &Definition<'_, '_>, scope: &Scope) -> Option<usize> {
        let (node, holder, text) = (at.node, at.holder, self.source.text);
        let kind = match scope.role {
            Role::Function => SymbolKind::Function,
            Role::Type | Role::Module => SymbolKind::Type,
            Role::Group if at.is_detail => SymbolKind::Type,
            Role::Value => SymbolKind::Value,
            Role::Extension | Role::Group | Role::Expansion => return None,
        };
        // `typedef struct cart {…} cart` is one symbol.
        if self.scopes.iter().rfind(|outer| at.is_detail || !outer.is_detail).is_some_and(|it| it.name == scope.name) {
            return None;
        }
        let ((preamble, from), row) = (self.preamble_of(node), node.start_position().row);
        // C names a type after its body: `typedef struct {…} cart`.
        let is_named_last = self.source.code(from..holder.start_byte()).trim_end().ends_with('}');
        let line = if is_named_last { row } else { holder.start_position().row };
        let signature = match (at.is_detail, is_named_last) {
            (true, _) => String::new(),
            (false, true) => signature::around_body(text, from, &scope.name),
            (false, false) => signature::of(text, line_start(holder).max(from), node, holder),
        };
        let lines =
            [preamble.map_or(row, |run| run.first_row), line, last_row(node).max(line)].map(|row| row as u32 + 1);
        let symbol = Symbol { is_test: scope.is_test, signature, ..Symbol::at(scope.name.clone(), kind, lines) };

        let mut enclosing = self.expansions.clone();
        for outer in &self.scopes {
            enclosing.extend(outer.header.iter().cloned().chain(outer.section.clone().map(Piece::from)));
        }
        enclosing.extend(enclosing::qualifiers(self.source, node, at.ancestors).into_iter().chain(at.place.1.clone()));
        let holders = [Some(node), node.child_by_field_name("value")];
        let body = holders.into_iter().flatten().find_map(|holder| holder.child_by_field_name("body"));
        let is_in_value = self.scopes.last().is_some_and(|outer| outer.role == Role::Value);
        self.found.push(Found {
            symbol,
            is_detail: at.is_detail,
            long_name: scope.long_name.clone(),
            range: preamble.map_or(from, |run| run.bytes.start)..node.end_byte(),
            name_start: holder.start_byte(),
            body: body.map(|body| body.byte_range()),
            enclosing,
            number: at.place.0,
            node_kind: at.rule.node,
            may_be_constant: kind == SymbolKind::Value && !is_in_value && !at.rule.is_on_instance,
            holds_function: false,
        });
        Some(self.found.len() - 1)
    }
}

/// One name that a rule found in a node.
struct Definition<'d, 't> {
    node: Node<'t>,
    ancestors: &'d [Node<'t>],
    rule: &'d Rule,
    name: &'d str,
    holder: Node<'t>,
    is_detail: bool,
    /// This is what [`Numbering::next`] gave.
    place: &'d (Option<u32>, Option<Piece>),
}
