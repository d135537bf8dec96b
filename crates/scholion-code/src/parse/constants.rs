//! Which of a file's own constants each definition uses.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;
use scholion_model::Anchor;
use tree_sitter::Node;

use super::definitions::Found;
use super::source::Source;

/// Past this many, a definition is a table of everything, and the rest add nothing.
const MOST_USED: usize = 64;
const CONSTANT_WORDS: [&str; 5] = ["const", "constexpr", "static", "final", "readonly"];
const SELF_WORDS: [&str; 5] = ["self", "Self", "this", "cls", "static"];
/// Before any `=` or `:`, a name in one of these is being given a value.
const BINDINGS: [&str; 6] =
    ["assignment", "variable_declarator", "init_declarator", "let_declaration", "variable_assignment", "var_spec"];

/// One place where a name is written.
pub(super) struct Mention {
    range: Range<usize>,
    /// Few mentions are of a constant, so the kind is kept as its id and named only for those.
    parent_kind: u16,
    parent_start: usize,
}

impl Mention {
    pub(super) fn in_node(range: Range<usize>, parent: &Node<'_>) -> Self {
        Self { range, parent_kind: parent.kind_id(), parent_start: parent.start_byte() }
    }
}

/// A mention of a name that some constant has.
struct Use<'a> {
    position: usize,
    constant: usize,
    /// This is the name before the dot, if there is a dot.
    qualifier: Option<&'a str>,
    is_binding: bool,
}

pub(super) struct Constants<'a> {
    found: &'a [Found],
    uses: Vec<Use<'a>>,
}

impl<'a> Constants<'a> {
    /// `mentions` are in the order of the text.
    pub(super) fn new(source: Source<'a>, found: &'a [Found], mentions: &[Mention]) -> Self {
        let mut by_name: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (position, constant) in found.iter().enumerate().filter(|(_, found)| is_constant(source, found)) {
            let namesakes = by_name.entry(constant.symbol.owner_and_name().1).or_default();
            namesakes.extend((namesakes.len() < MOST_USED).then_some(position));
        }
        let (grammar, mut uses) = ((source.language.grammar)(), Vec::new());
        for Mention { range, parent_kind, parent_start } in mentions {
            let Some(constants) = by_name.get(source.code(range.clone())) else { continue };
            let parent_kind = grammar.node_kind_for_id(*parent_kind).unwrap_or("");
            let is_first = !source.code(*parent_start..range.start).contains(['=', ':']);
            if is_first && parent_kind == "keyword_argument" {
                continue;
            }
            let is_binding = parent_kind.ends_with("parameters")
                || (is_first && (parent_kind.contains("parameter") || BINDINGS.contains(&parent_kind)));
            // A parameter's type or the size of its array may well be a constant.
            let is_binding = is_binding && !source.code(range.clone()).starts_with(char::is_uppercase);
            let qualifier = qualifier(source.code(0..range.start));
            uses.extend(constants.iter().map(|&constant| Use {
                position: range.start,
                constant,
                qualifier,
                is_binding,
            }));
        }
        Self { found, uses }
    }

    /// Returns the positions of the constants outside `user` that it uses, directly or through each other.
    pub(super) fn used_by(&self, user: &'a Found) -> BTreeSet<usize> {
        let (mut used, mut unread) = (BTreeSet::new(), vec![user]);
        while let Some(next) = unread.pop() {
            for position in self.named_in(next) {
                let constant = &self.found[position];
                if used.len() < MOST_USED && !user.range.contains(&constant.name_start) && used.insert(position) {
                    unread.push(constant);
                }
            }
        }
        used
    }

    fn named_in(&self, user: &Found) -> Vec<usize> {
        let [first, last] =
            [user.range.start, user.range.end].map(|end| self.uses.partition_point(|it| it.position < end));
        let (mut shadowed, mut named) = (BTreeSet::new(), Vec::new());
        for used in &self.uses[first..last] {
            let constant = &self.found[used.constant];
            let owner = constant.symbol.owner_and_name().0;
            let is_inside = |owner: &str| Anchor::holds(owner, &user.symbol.name);
            let is_meant = match (used.qualifier, owner) {
                (None, _) if used.is_binding => {
                    shadowed.insert(used.constant);
                    false
                }
                (None, _) if shadowed.contains(&used.constant) => false,
                // The members of a C enum need no prefix.
                (None, _) => owner.is_none_or(is_inside) || constant.node_kind == "enumerator",
                (Some(qualifier), Some(owner)) if SELF_WORDS.contains(&qualifier) => is_inside(owner),
                (Some(qualifier), _) => constant.long_name.rsplit('.').nth(1) == Some(qualifier),
            };
            named.extend(is_meant.then_some(used.constant));
        }
        named
    }
}

fn is_constant(source: Source<'_>, found: &Found) -> bool {
    let (owner, name) = found.symbol.owner_and_name();
    let is_in_capitals = name.contains(char::is_uppercase) && !name.contains(char::is_lowercase);
    let (before, rest) =
        (source.code(found.range.start..found.name_start), source.code(found.name_start..found.range.end));
    if !found.may_be_constant || source.language.is_settings() || found.node_kind == "pair" || before.ends_with('$') {
        return false;
    }
    if owner.is_none() {
        // In a script, a value is often a function in a wrapper.
        return name != "_" && (is_in_capitals || !found.holds_function);
    }
    let last_line = before.rsplit('\n').next().unwrap_or(before);
    let is_declared_so = last_line.split_whitespace().any(|word| CONSTANT_WORDS.contains(&word));
    let has_value = rest.contains('=') || (found.node_kind != "enum_variant" && rest.contains('('));
    found.number.is_some() || (has_value && (is_in_capitals || is_declared_so || found.node_kind.starts_with("enum")))
}

/// Returns `Cart` for a text that ends in `Cart.`, `Cart::` or `Cart->`.
fn qualifier(before: &str) -> Option<&str> {
    let before = before.trim_end();
    // Two dots or more make a range or a spread.
    let owner = [".", "::", "->"].iter().find_map(|mark| before.strip_suffix(mark)).filter(|it| !it.ends_with('.'))?;
    // An arrow with a space before it leads to a result, and not to a member.
    if before.ends_with(" ->") {
        return None;
    }
    owner.trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_').next()
}

/// Returns where a Rust format string or a C macro's body names something. The parser does not look inside these.
pub(super) fn names_in_text(code: &str, kind: &str) -> Vec<Range<usize>> {
    let mut names = Vec::new();
    let mut start = 0;
    for word in code.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_') {
        let name = word.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_');
        if !name.is_empty() && (kind == "preproc_arg" || code[..start].ends_with('{')) {
            names.push(start..start + name.len());
        }
        start += word.len();
    }
    names
}
