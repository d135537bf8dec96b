//! The small query language in which [`super::languages`] says what a definition looks like.
//!
//! tree-sitter's own queries take tens of milliseconds or more to compile, in every process that meets an edited
//! file. These rules are matched during the one walk that also makes fingerprints, and cost nothing to load.

use tree_sitter::Node;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// What is defined inside it is a detail at most.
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
    /// There is a name at the end of each path of these steps. A step is a field, or else a kind of child.
    Each(&'static [&'static str]),
    /// The node is itself the name.
    Own,
    /// The first child is a key of a settings file, which may hold any character.
    Key,
    /// A macro call stands where a function's head would, as in `TEST(Cart, Sums) {`. Its words make the name.
    MacroCall,
}

#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub(super) node: &'static str,
    pub(super) role: Role,
    name: Name,
    owner: Option<&'static str>,
    condition: Option<(&'static str, &'static [&'static str])>,
    within: &'static [&'static str],
    under: &'static [&'static str],
    starts: &'static [&'static str],
    child_kinds: &'static [&'static str],
    /// Without a value of its own, its place in its list gives it one.
    pub(super) is_numbered: bool,
    /// It is a value that is no local, even inside a function.
    pub(super) is_never_local: bool,
    /// It stands in a constructor, and belongs to the constructor's type.
    pub(super) is_on_instance: bool,
}

/// Matches every `node` that has a `name` field.
pub(super) const fn rule(role: Role, node: &'static str) -> Rule {
    Rule {
        node,
        role,
        name: Name::Field("name"),
        owner: None,
        condition: None,
        within: &[],
        under: &[],
        starts: &[],
        child_kinds: &[],
        is_numbered: false,
        is_never_local: false,
        is_on_instance: false,
    }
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

    pub(super) const fn each(self, steps: &'static [&'static str]) -> Self {
        Self { name: Name::Each(steps), ..self }
    }

    pub(super) const fn named_by_itself(self) -> Self {
        Self { name: Name::Own, ..self }
    }

    pub(super) const fn keyed(self) -> Self {
        Self { name: Name::Key, ..self }
    }

    pub(super) const fn named_by_macro(self) -> Self {
        Self { name: Name::MacroCall, ..self }
    }

    pub(super) const fn numbered(self) -> Self {
        Self { is_numbered: true, ..self }
    }

    pub(super) const fn never_local(self) -> Self {
        Self { is_never_local: true, ..self }
    }

    pub(super) const fn on_instance(self) -> Self {
        Self { is_on_instance: true, ..self }
    }

    /// The rule applies only when the nearest ancestors are `kinds`, of which the parent comes last.
    pub(super) const fn under(self, kinds: &'static [&'static str]) -> Self {
        Self { under: kinds, ..self }
    }

    /// The rule applies only when the node's text starts with one of `starts`.
    pub(super) const fn starting(self, starts: &'static [&'static str]) -> Self {
        Self { starts, ..self }
    }

    /// The rule applies only when the node has a child of one of `kinds`.
    pub(super) const fn having(self, kinds: &'static [&'static str]) -> Self {
        Self { child_kinds: kinds, ..self }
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

    /// Returns each name that `node` defines with the node that holds it. There are none unless the rule matches.
    pub(super) fn apply<'t>(&self, node: Node<'t>, ancestors: &[Node<'t>], text: &str) -> Vec<(String, Node<'t>)> {
        if !self.matches(node, ancestors, text) {
            return Vec::new();
        }
        let holders = match self.name {
            Name::Fixed(name) => return vec![(name.to_owned(), node)],
            Name::Field(field) => Vec::from_iter(node.child_by_field_name(field)),
            Name::First(kind) => Vec::from_iter(first_of_kind(node, kind, 3)),
            Name::Declarator(function) => {
                Vec::from_iter(node.child_by_field_name("declarator").and_then(|it| declared_name(it, function)))
            }
            Name::Each(steps) => each_name(node, steps),
            Name::Own => vec![node],
            Name::MacroCall => {
                return Vec::from_iter(macro_call(text.get(node.byte_range()).unwrap_or("")).map(|name| (name, node)));
            }
            Name::Key => Vec::from_iter(node.named_child(0)),
        };
        holders.into_iter().filter_map(|holder| Some((self.name_in(node, holder, text)?, holder))).collect()
    }

    fn matches(&self, node: Node<'_>, ancestors: &[Node<'_>], text: &str) -> bool {
        let nearest = ancestors.iter().rev().map(Node::kind).take(self.under.len());
        let has_field = |(field, kinds): (&str, &[&str])| {
            node.child_by_field_name(field).is_some_and(|child| kinds.is_empty() || kinds.contains(&child.kind()))
        };
        let has_child = || node.children(&mut node.walk()).any(|child| self.child_kinds.contains(&child.kind()));
        let code = text.get(node.byte_range()).unwrap_or("");
        nearest.eq(self.under.iter().rev().copied())
            && (self.within.is_empty() || ancestors.iter().skip(1).all(|outer| self.within.contains(&outer.kind())))
            && (self.starts.is_empty() || self.starts.iter().any(|start| code.starts_with(start)))
            && (self.child_kinds.is_empty() || has_child())
            && self.condition.is_none_or(has_field)
    }

    fn name_in(&self, node: Node<'_>, holder: Node<'_>, text: &str) -> Option<String> {
        let written = text.get(holder.byte_range())?;
        let name = match self.name {
            Name::Key => Some(written.replace(['"', '\''], "")).filter(|key| is_plain(key))?,
            _ if self.role == Role::Extension => type_name(written)?.to_owned(),
            _ if self.is_on_instance => dotted(written.trim_start_matches("self.")).filter(|it| !it.contains('.'))?,
            // Ruby writes a name as a symbol, with a colon in front.
            _ => dotted(written.trim_start_matches(':'))?,
        };
        let owners = self.owner.map_or(Vec::new(), |step| children_at(node, step));
        let owner = owners.first().filter(|owner| owner.end_byte() <= holder.start_byte());
        let owner = owner.and_then(|owner| type_name(text.get(owner.byte_range())?));
        Some(owner.map_or(name.clone(), |owner| format!("{owner}.{name}")))
    }
}

/// Returns the children in the field `step`, or else those of the kind `step`.
fn children_at<'t>(node: Node<'t>, step: &str) -> Vec<Node<'t>> {
    let mut found: Vec<Node<'t>> = node.children_by_field_name(step, &mut node.walk()).filter(Node::is_named).collect();
    if found.is_empty() {
        found.extend(node.named_children(&mut node.walk()).filter(|child| child.kind() == step));
    }
    found
}

/// Follows `steps`, and then takes patterns and declarators apart, since one statement may define several names.
fn each_name<'t>(node: Node<'t>, steps: &[&str]) -> Vec<Node<'t>> {
    let follow = |nodes: Vec<Node<'t>>, step: &&str| nodes.into_iter().flat_map(|it| children_at(it, step)).collect();
    let (mut unread, mut names) = (steps.iter().fold(vec![node], follow), Vec::new());
    while let Some(node) = unread.pop() {
        match node.kind() {
            "pair_pattern" => unread.extend(node.child_by_field_name("value")),
            "assignment_pattern" | "object_assignment_pattern" => unread.extend(node.child_by_field_name("left")),
            "subscript" | "subscript_expression" | "element_reference" => {}
            kind if kind.ends_with("_declarator") => names.extend(declared_name(node, false)),
            kind if (kind.ends_with("pattern") || kind.ends_with("_list")) && node.named_child_count() > 0 => {
                unread.extend(node.named_children(&mut node.walk()).filter(|child| !child.is_extra()));
            }
            _ => names.push(node),
        }
    }
    names.sort_by_key(Node::start_byte);
    names
}

fn first_of_kind<'t>(node: Node<'t>, kind: &str, depth: usize) -> Option<Node<'t>> {
    let children: Vec<Node<'t>> = node.named_children(&mut node.walk()).collect();
    let deeper = || children.iter().filter(|_| depth > 0).find_map(|child| first_of_kind(*child, kind, depth - 1));
    children.iter().copied().find(|child| child.kind() == kind).or_else(deeper)
}

fn declared_name(declarator: Node<'_>, must_be_function: bool) -> Option<Node<'_>> {
    let mut inner = declarator;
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
    (is_plain(name) && !name.contains([',', '{', '('])).then(|| name.to_owned())
}

fn macro_call(code: &str) -> Option<String> {
    let (name, rest) = code.split_once('(')?;
    let words: Vec<&str> = [name].into_iter().chain(rest.split_once(')')?.0.split(',')).map(str::trim).collect();
    let is_word = |word: &&str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '_');
    (words.iter().all(is_word) && !name.contains(char::is_lowercase)).then(|| words.join(".")).filter(|it| is_plain(it))
}

fn is_plain(name: &str) -> bool {
    !name.is_empty() && name.len() <= 200 && !name.contains('\n')
}
