//! The small query language in which [`super::languages`] says what a definition looks like.
//!
//! tree-sitter's own queries take tens of milliseconds or more to compile, in every process that meets an edited
//! file. These rules are matched during the one walk that also makes fingerprints, and cost nothing to load.

use tree_sitter::Node;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// Nothing inside it is a symbol.
    Function,
    /// Its members are `Type.member`.
    Type,
    Value,
    /// Like a type, but it does not prefix the types inside it.
    Module,
    /// Prefixes its members without being a symbol: an `impl` block.
    Extension,
    /// Groups definitions without naming them; it only tells whether they are tests.
    Group,
    /// A macro call whose braces hold definitions.
    Expansion,
}

#[derive(Clone, Copy)]
enum Name {
    Field(&'static str),
    /// The first descendant of this kind.
    First(&'static str),
    /// The name is at the end of a chain of C declarators. With `true`, one of them must declare a function.
    Declarator(bool),
    Fixed(&'static str),
}

#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub(super) node: &'static str,
    pub(super) role: Role,
    name: Name,
    owner: Option<&'static str>,
    condition: Option<(&'static str, &'static [&'static str])>,
    within: &'static [&'static str],
}

/// Matches every `node` that has a `name` field.
pub(super) const fn rule(role: Role, node: &'static str) -> Rule {
    Rule { node, role, name: Name::Field("name"), owner: None, condition: None, within: &[] }
}

impl Rule {
    pub(super) const fn named_by(self, field: &'static str) -> Self {
        Self { name: Name::Field(field), ..self }
    }

    pub(super) const fn named_by_first(self, kind: &'static str) -> Self {
        Self { name: Name::First(kind), ..self }
    }

    pub(super) const fn declared(self) -> Self {
        Self { name: Name::Declarator(matches!(self.role, Role::Function)), ..self }
    }

    pub(super) const fn called(self, name: &'static str) -> Self {
        Self { name: Name::Fixed(name), ..self }
    }

    /// The type it belongs to is in `field`, as a Go method's receiver is.
    pub(super) const fn owned_by(self, field: &'static str) -> Self {
        Self { owner: Some(field), ..self }
    }

    /// The rule applies only when `field` is there and is one of `kinds`; any kind if there are none.
    pub(super) const fn when(self, field: &'static str, kinds: &'static [&'static str]) -> Self {
        Self { condition: Some((field, kinds)), ..self }
    }

    /// The rule applies only when every ancestor below the root is one of `kinds`.
    pub(super) const fn within(self, kinds: &'static [&'static str]) -> Self {
        Self { within: kinds, ..self }
    }

    /// Returns the name that `node` defines and the node that holds it, if the rule matches.
    pub(super) fn apply<'t>(&self, node: Node<'t>, ancestors: &[Node<'t>], text: &str) -> Option<(String, Node<'t>)> {
        if !self.within.is_empty() && !ancestors.iter().skip(1).all(|outer| self.within.contains(&outer.kind())) {
            return None;
        }
        if let Some((field, kinds)) = self.condition {
            node.child_by_field_name(field).filter(|child| kinds.is_empty() || kinds.contains(&child.kind()))?;
        }
        let holder = match self.name {
            Name::Fixed(name) => return Some((name.to_owned(), node)),
            Name::Field(field) => node.child_by_field_name(field)?,
            Name::First(kind) => first_of_kind(node, kind, 3)?,
            Name::Declarator(function) => declared_name(node, function)?,
        };
        let written = text.get(holder.byte_range())?;
        let name = if self.role == Role::Extension { type_name(written)?.to_owned() } else { dotted(written)? };
        let owner = self.owner.and_then(|field| type_name(text.get(node.child_by_field_name(field)?.byte_range())?));
        Some((owner.map_or(name.clone(), |owner| format!("{owner}.{name}")), holder))
    }
}

fn first_of_kind<'t>(node: Node<'t>, kind: &str, depth: usize) -> Option<Node<'t>> {
    let children: Vec<Node<'t>> = node.named_children(&mut node.walk()).collect();
    let deeper = || children.iter().filter(|_| depth > 0).find_map(|child| first_of_kind(*child, kind, depth - 1));
    children.iter().copied().find(|child| child.kind() == kind).or_else(deeper)
}

fn declared_name(node: Node<'_>, must_be_function: bool) -> Option<Node<'_>> {
    let mut inner = node.child_by_field_name("declarator")?;
    let mut is_function = false;
    while inner.kind().ends_with("_declarator") {
        // In `int (*handler)(void)` the parentheses make it a pointer.
        is_function =
            inner.kind() == "function_declarator" || (is_function && inner.kind() != "parenthesized_declarator");
        inner = inner.child_by_field_name("declarator").or_else(|| inner.named_children(&mut inner.walk()).last())?;
    }
    (is_function || !must_be_function).then_some(inner)
}

/// `Cart` from `&'a mut shop::Cart<T>` or `(c *Cart[T])`.
fn type_name(written: &str) -> Option<&str> {
    let last_word = |text| str::rsplit(text, |c: char| !c.is_alphanumeric() && c != '_').find(|word| !word.is_empty());
    written.split(['<', '[']).next().and_then(last_word).or_else(|| last_word(written))
}

/// `Cart.total` from `Cart<T>::total` or `Cart.prototype.total`. `None` for patterns and computed names.
fn dotted(written: &str) -> Option<String> {
    let written = written.trim_matches(['"', '\'', '`']).replace("::", ".").replace(".prototype.", ".");
    let written =
        ["module.exports.", "exports.", "this."].iter().find_map(|p| written.strip_prefix(p)).unwrap_or(&written);
    let (mut name, mut depth) = (String::new(), 0_usize);
    for (at, c) in written.char_indices() {
        let is_operator = name.ends_with("operator") || (at == 0 && matches!(c, '<' | '>'));
        match c {
            _ if is_operator => return Some(name + &written[at..].replace(char::is_whitespace, "")),
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            _ if depth == 0 => name.push(c),
            _ => {}
        }
    }
    let name = name.trim_matches('.');
    (!name.is_empty() && name.len() <= 200 && !name.contains(['\n', ',', '{', '('])).then(|| name.to_owned())
}
