//! Finding the symbol that someone means by a name or by a line.

use crate::outline::{Outline, Symbol, SymbolKind};
use crate::spelling::{parameters, spellings};

type Test<'a> = &'a dyn Fn(&Symbol) -> bool;

#[derive(Debug, PartialEq, Eq)]
pub enum Lookup {
    Found(String),
    Ambiguous(Vec<String>),
    Missing,
}

impl Outline {
    /// Finds the symbol that someone means by `typed`, which may be spelt as in the language's docs or stack traces,
    /// and have more or less qualification than its full name has.
    pub fn find(&self, typed: &str) -> Lookup {
        let spellings = spellings(typed);
        let by_ending = spellings.iter().map(|typed| self.find_by_ending(typed));
        let mut found = by_ending.chain(spellings.iter().map(|typed| self.find_after_path(typed)));
        let mut names: Vec<String> =
            found.find(|found| !found.is_empty()).into_iter().flatten().map(|symbol| symbol.name.clone()).collect();
        names.sort();
        names.dedup();
        match names.len() {
            0 => Lookup::Missing,
            1 => Lookup::Found(names.remove(0)),
            _ => Lookup::Ambiguous(names),
        }
    }

    fn find_by_ending(&self, typed: &str) -> Vec<&Symbol> {
        let ignores_case = |symbol: &Symbol| symbol.kind == SymbolKind::Heading || self.is_data;
        let in_lower_case = typed.to_lowercase();
        let rules: [(&[Symbol], Test<'_>); 6] = [
            (&self.symbols, &|symbol| symbol.name == typed),
            (&self.details, &|symbol| symbol.name == typed),
            (&self.symbols, &|symbol| ends_with(&symbol.name, typed)),
            (&self.details, &|symbol| ends_with(&symbol.name, typed)),
            (&self.symbols, &|symbol| ignores_case(symbol) && symbol.name.eq_ignore_ascii_case(typed)),
            (&self.details, &|symbol| {
                ignores_case(symbol) && ends_with(&format!(".{}", symbol.name.to_lowercase()), &in_lower_case)
            }),
        ];
        let mut found = rules.iter().map(|(list, rule)| list.iter().filter(|symbol| rule(symbol)).collect::<Vec<_>>());
        let mut found = found.find(|found| !found.is_empty()).unwrap_or_default();
        // The same code may have a long name besides its usual one.
        if found.iter().all(|symbol| (symbol.start, symbol.fingerprint) == (found[0].start, found[0].fingerprint)) {
            found.sort_by_key(|symbol| symbol.name.len());
            found.truncate(1);
        }
        found
    }

    /// A module's path in front of a name is fine. Naming the wrong type is not.
    fn find_after_path(&self, typed: &str) -> Vec<&Symbol> {
        let fits = |symbol: &&Symbol| {
            // A key has no module, and a table has a schema.
            if !ends_with(typed, &symbol.name) || (self.is_data && symbol.kind != SymbolKind::Type) {
                return false;
            }
            let last_part = typed[..typed.len() - symbol.name.len() - 1].rsplit('.').next();
            // Another spelling has the type's name without these.
            if last_part.is_some_and(|part| part.contains(['<', '(', '[', '$', '>', '\\'])) {
                return false;
            }
            let is_so_named =
                |other: &&Symbol| other.kind == SymbolKind::Type && Some(other.owner_and_name().1) == last_part;
            let has_members = self.symbols.iter().any(|other| other.owner_and_name().0 == last_part);
            let mut types = self.all().filter(is_so_named).peekable();
            (types.peek().is_none() && !has_members) || types.any(|outer| outer.holds_line(symbol.line))
        };
        let mut found: Vec<&Symbol> = self.all().filter(fits).collect();
        let longest = found.iter().map(|symbol| symbol.name.len()).max();
        found.retain(|symbol| Some(symbol.name.len()) == longest);
        found
    }

    /// Returns the one overload of `name` that the parameters in `typed` fit, as in `Cart#due(int)`.
    pub fn overload_for<'a>(&'a self, name: &'a str, typed: &str) -> Option<&'a Symbol> {
        let wanted = parameters(typed)?;
        let fits = |symbol: &&Symbol| {
            let own_name = symbol.owner_and_name().1;
            let declared = symbol.signature.find(own_name).and_then(|at| parameters(&symbol.signature[at..]));
            declared.is_some_and(|declared| {
                declared.len() == wanted.len()
                    && wanted
                        .iter()
                        .zip(&declared)
                        .all(|(words, declared)| words.iter().all(|word| declared.contains(word)))
            })
        };
        // `due(int)` also fits `due(List<int> all)`, which has more words.
        let word_count = |symbol: &&Symbol| parameters(&symbol.signature).map_or(0, |all| all.concat().len());
        let fitting: Vec<&Symbol> = self.named(name).filter(fits).collect();
        let fewest = fitting.iter().map(word_count).min();
        let mut best = fitting.into_iter().filter(|symbol| Some(word_count(symbol)) == fewest);
        best.next().filter(|_| best.next().is_none())
    }

    /// Returns what a record that is anchored on `line` is about, or `None` if it is about that line alone.
    pub fn code_at(&self, line: u32) -> Option<&Symbol> {
        let around = self.position_at(line).map(|position| &self.symbols[position]);
        if let Some(symbol) =
            around.filter(|it| it.kind != SymbolKind::Type && it.kind != SymbolKind::Value || it.line == line)
        {
            // Of several with one name, each may have a longer name that tells them apart.
            let is_same = |detail: &&Symbol| (detail.start, detail.fingerprint) == (symbol.start, symbol.fingerprint);
            let longer = self
                .details
                .iter()
                .filter(is_same)
                .find(|detail| detail.name.split('.').any(|part| part == symbol.owner_and_name().1));
            return longer.filter(|_| self.named(&symbol.name).count() > 1).or(Some(symbol));
        }
        let is_inside = |detail: &&Symbol| detail.holds_line(line) && around.is_none_or(|it| it.start <= detail.start);
        let details = self.details.iter().filter(is_inside);
        let starts_here = details.clone().find(|detail| detail.line == line);
        if self.is_data {
            // A line of a settings file says more than its key, which every item of a list may have.
            return details.clone().find(|detail| detail.kind == SymbolKind::Type).map(|it| starts_here.unwrap_or(it));
        }
        starts_here.or_else(|| details.clone().rfind(|detail| detail.kind != SymbolKind::Type)).or(around)
    }
}

fn ends_with(long: &str, short: &str) -> bool {
    long.strip_suffix(short).is_some_and(|rest| rest.ends_with('.'))
}
