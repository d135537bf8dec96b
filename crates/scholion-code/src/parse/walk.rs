//! One pass over a syntax tree that finds symbols, references and tokens.

use std::ops::{ControlFlow, Range};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::constants::{Mention, names_in_text};
use super::definitions::Definitions;
use super::enclosing::{Piece, is_directive};
use super::finish::{self, Gathered};
use super::languages::Language;
use super::layout::{Mark, keeps_space_before, mark_of};
use super::preamble::Preamble;
use super::source::Source;
use super::tokens::Tokens;
use crate::outline::Outline;
use crate::words;

const DEEPEST_EXPANSION: usize = 4;

/// The parser is given `parsed`, which is the source's text with some bytes replaced. The result is `None` if the
/// file is so broken that the parser gave up.
pub(super) fn outline(source: Source<'_>, parsed: &str) -> Option<Outline> {
    let grammar = (source.language.grammar)();
    let mut parser = Parser::new();
    parser.set_language(&grammar).ok()?;
    let tree = parse(&mut parser, parsed)?;
    let kinds = (0..grammar.node_kind_count() as u16).map(|id| grammar.node_kind_for_id(id).unwrap_or(""));
    let mut walk = Walk {
        source,
        parser,
        kinds: kinds.map(|name| Kind::of(source.language, name)).collect(),
        tokens: Tokens::default(),
        definitions: Definitions::new(source),
        mentions: Vec::new(),
        directives: Vec::new(),
    };
    walk.visit(&tree);
    let Walk { tokens, definitions, mentions, directives, .. } = walk;
    Some(finish::outline(source, &Gathered { tokens, found: definitions.found, mentions, directives }))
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

/// What the walk does at one kind of node.
#[derive(Clone, Copy, Default)]
struct Kind {
    class: Class,
    has_rule: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Class {
    #[default]
    Other,
    Comment,
    Attribute,
    Identifier,
    /// A shell's variable.
    Variable,
    /// Text that may name something, although the grammar does not look inside it.
    Text,
    Function,
    Heredoc,
    /// `private:` and the like.
    Section,
}

impl Kind {
    fn of(language: &Language, name: &str) -> Self {
        let class = match (language.name, name) {
            _ if name.ends_with("comment") || name == "line_continuation" => Class::Comment,
            (_, "attribute_item" | "decorator") => Class::Attribute,
            _ if name.ends_with("identifier") || matches!(name, "constant" | "name" | "word") => Class::Identifier,
            ("bash", "variable_name") => Class::Variable,
            ("rust", "string_content") | ("c" | "cpp", "preproc_arg") => Class::Text,
            (_, "arrow_function" | "function_expression" | "method_definition" | "class_body") => Class::Function,
            ("ruby", "heredoc_body") => Class::Heredoc,
            ("cpp", "access_specifier") => Class::Section,
            _ => Class::Other,
        };
        Self { class, has_rule: language.query.iter().chain(language.details).any(|rule| rule.node == name) }
    }
}

struct Walk<'a> {
    source: Source<'a>,
    parser: Parser,
    /// These are in the order of the grammar's ids.
    kinds: Vec<Kind>,
    tokens: Tokens,
    definitions: Definitions<'a>,
    mentions: Vec<Mention>,
    directives: Vec<Piece>,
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
        let (source, text, range) = (self.source, self.source.text, node.byte_range());
        self.definitions.leave_scopes_before(range.start);
        if ancestors.len() == 1 && is_directive(source.code(range.clone())) {
            self.directives.push(range.clone().into());
        }
        let kind = self.kinds.get(usize::from(node.kind_id())).copied().unwrap_or_default();
        if kind.class == Class::Comment {
            self.comment(node);
            return None;
        }
        if kind.has_rule && node.is_named() && self.definitions.define(node, ancestors) && self.expand(node) {
            return None;
        }
        self.note(kind.class, node, ancestors);
        if keeps_space_before(source, node, ancestors) {
            self.tokens.keep_space(text, node.is_named() && node.child_count() == 0, range.start);
        }
        match mark_of(source, node, ancestors) {
            Mark::Through => return Some(false),
            Mark::Nested(kind) => {
                self.tokens.open(kind);
                return Some(true);
            }
            Mark::Nothing => self.tokens.skip(text, range),
            Mark::ListEnd => {
                self.tokens.skip(text, range);
                self.tokens.end_list();
            }
            Mark::Comma => self.tokens.comma(text, range),
            Mark::Token(token) => self.tokens.put(text, range, &token),
            Mark::Text(piece) => self.tokens.put_text(text, range, &piece),
        }
        None
    }

    fn comment(&mut self, node: Node<'_>) {
        let (source, code) = (self.source, self.source.code(node.byte_range()));
        // Go gives orders to its compiler in comments.
        let is_order = source.language.name == "go"
            && !source.is_version_1
            && (code.starts_with("//export ") || (code.starts_with("//go:") && !code.starts_with("//go:generate")));
        Preamble::extend(&mut self.definitions.preamble, source, node, is_order);
        self.tokens.put(source.text, node.byte_range(), if is_order { code.trim_end() } else { "" });
    }

    /// Notes what the node says about the definitions around it.
    fn note(&mut self, class: Class, node: Node<'_>, ancestors: &[Node<'_>]) {
        let (range, Some(parent)) = (node.byte_range(), ancestors.last()) else { return };
        let code = self.source.code(range.clone());
        match class {
            Class::Attribute => Preamble::extend(&mut self.definitions.preamble, self.source, node, true),
            Class::Identifier if node.child_count() == 0 => {
                self.refer(range.clone());
                if matches!(code, "private" | "protected" | "public" | "module_function")
                    && parent.kind() == "body_statement"
                {
                    self.definitions.start_section(range.clone());
                }
                self.mentions.push(Mention::in_node(range, parent));
            }
            Class::Variable => self.mentions.push(Mention::in_node(range, parent)),
            Class::Text => {
                let place = |name: Range<usize>| range.start + name.start..range.start + name.end;
                self.mentions
                    .extend(names_in_text(code, node.kind()).into_iter().map(|it| Mention::in_node(place(it), &node)));
            }
            Class::Function if self.source.language.is_script() => self.definitions.note_function(),
            Class::Heredoc if !self.source.is_version_1 => self.definitions.add_heredoc(node),
            Class::Section if parent.kind() != "base_class_clause" => self.definitions.start_section(range),
            _ => {}
        }
    }

    /// Reads the inside of `name! { … }` as code, if it is code. Some crates keep half their items in such calls.
    fn expand(&mut self, call: Node<'_>) -> bool {
        let braces = call.named_children(&mut call.walk()).last();
        let Some(braces) = braces.filter(|braces| self.source.text.as_bytes().get(braces.start_byte()) == Some(&b'{'))
        else {
            return false;
        };
        let mut inside = braces.range();
        inside.start_byte += 1;
        inside.start_point.column += 1;
        inside.end_byte -= 1;
        inside.end_point.column = inside.end_point.column.saturating_sub(1);
        if self.definitions.expansions.len() == DEEPEST_EXPANSION || self.parser.set_included_ranges(&[inside]).is_err()
        {
            return false;
        }
        let Some(tree) = parse(&mut self.parser, self.source.text).filter(|tree| !tree.root_node().has_error()) else {
            return false;
        };
        self.tokens.push(self.source.text, call.start_byte()..inside.start_byte);
        self.definitions.expansions.push((call.start_byte()..braces.start_byte()).into());
        self.visit(&tree);
        self.definitions.expansions.pop();
        self.tokens.push(self.source.text, inside.end_byte..call.end_byte());
        true
    }

    /// Counts a name as a reference when it is called, is a member, or looks like a type. The rest are locals.
    fn refer(&mut self, range: Range<usize>) {
        let Some(symbol) = self.definitions.innermost_symbol() else { return };
        let (bytes, name) = (self.source.text.as_bytes(), self.source.code(range.clone()));
        let is_reference = self.source.language.bare_calls
            || name.starts_with(char::is_uppercase)
            || matches!(bytes.get(range.end), Some(b'(' | b'!'))
            || matches!(range.start.checked_sub(1).map(|at| bytes[at]), Some(b'.' | b':' | b'>' | b'@'));
        if is_reference && name != symbol.owner_and_name().1 {
            symbol.references.push(words::exact(name));
        }
    }
}
