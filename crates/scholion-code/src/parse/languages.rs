//! The table of languages. Adding one is a row here, the [`Rule`]s for its symbols, and those for its [`details`].

use super::details::{self, CLOSURES};
use super::rules::Role::{Expansion, Extension, Function, Group, Module, Type, Value};
use super::rules::{Rule, rule};

pub(super) struct Language {
    pub(super) name: &'static str,
    extensions: &'static [&'static str],
    pub(super) grammar: fn() -> tree_sitter::Language,
    pub(super) query: &'static [Rule],
    pub(super) details: &'static [Rule],
    /// Calls need no parentheses, so any name may be a reference.
    pub(super) bare_calls: bool,
}

impl Language {
    pub(super) fn is_script(&self) -> bool {
        matches!(self.name, "typescript" | "tsx" | "javascript")
    }

    /// A settings file has keys, and no code.
    pub(super) fn is_settings(&self) -> bool {
        self.query.is_empty()
    }

    /// Elsewhere a second function of one name takes the place of the first.
    pub(super) fn has_overloads(&self) -> bool {
        matches!(self.name, "rust" | "java" | "c" | "cpp" | "csharp" | "kotlin" | "swift")
    }
}

pub(super) fn of(path: &str) -> Option<&'static Language> {
    with_extension(&extension(path)).filter(|language| !language.is_settings())
}

pub(super) fn with_extension(extension: &str) -> Option<&'static Language> {
    LANGUAGES.iter().find(|language| language.extensions.contains(&extension))
}

const fn row(
    name: &'static str,
    extensions: &'static [&'static str],
    grammar: fn() -> tree_sitter::Language,
    query: &'static [Rule],
    details: &'static [Rule],
) -> Language {
    Language { name, extensions, grammar, query, details, bare_calls: false }
}

#[rustfmt::skip]
static LANGUAGES: &[Language] = &[
    row("rust", &["rs"], || tree_sitter_rust::LANGUAGE.into(), RUST, details::RUST),
    row("python", &["py", "pyi"], || tree_sitter_python::LANGUAGE.into(), PYTHON, details::PYTHON),
    row("typescript", &["ts", "mts", "cts"], || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(), SCRIPT, details::SCRIPT),
    row("tsx", &["tsx"], || tree_sitter_typescript::LANGUAGE_TSX.into(), SCRIPT, details::SCRIPT),
    row("javascript", &["js", "jsx", "mjs", "cjs"], || tree_sitter_javascript::LANGUAGE.into(), SCRIPT, details::SCRIPT),
    row("go", &["go"], || tree_sitter_go::LANGUAGE.into(), GO, details::GO),
    row("java", &["java"], || tree_sitter_java::LANGUAGE.into(), JAVA, details::JAVA),
    row("c", &["c"], || tree_sitter_c::LANGUAGE.into(), C, details::C),
    // A header may be either, and the C++ grammar reads both.
    row("cpp", &["h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"], || tree_sitter_cpp::LANGUAGE.into(), C, details::C),
    row("csharp", &["cs"], || tree_sitter_c_sharp::LANGUAGE.into(), C_SHARP, details::C_SHARP),
    Language { bare_calls: true, ..row("ruby", &["rb", "rake"], || tree_sitter_ruby::LANGUAGE.into(), RUBY, details::RUBY) },
    row("php", &["php"], || tree_sitter_php::LANGUAGE_PHP.into(), PHP, details::PHP),
    row("kotlin", &["kt", "kts"], || tree_sitter_kotlin_ng::LANGUAGE.into(), KOTLIN, details::KOTLIN),
    row("swift", &["swift"], || tree_sitter_swift::LANGUAGE.into(), SWIFT, details::SWIFT),
    Language { bare_calls: true, ..row("bash", &["sh", "bash"], || tree_sitter_bash::LANGUAGE.into(), BASH, details::BASH) },
    row("yaml", &["yaml", "yml"], || tree_sitter_yaml::LANGUAGE.into(), &[], details::YAML),
    row("toml", &["toml"], || tree_sitter_toml_ng::LANGUAGE.into(), &[], details::TOML),
    row("json", &["json", "jsonc"], || tree_sitter_json::LANGUAGE.into(), &[], details::JSON),
];

const RUST: &[Rule] = &[
    rule(Function, "function_item"),
    rule(Function, "function_signature_item"),
    rule(Function, "macro_definition"),
    rule(Type, "struct_item"),
    rule(Type, "enum_item"),
    rule(Type, "union_item"),
    rule(Type, "trait_item"),
    rule(Value, "type_item").within(&["mod_item", "declaration_list"]),
    rule(Value, "const_item"),
    rule(Value, "static_item"),
    rule(Extension, "impl_item").named_by("type"),
    rule(Group, "mod_item"),
    rule(Expansion, "macro_invocation").named_by("macro"),
];

const PYTHON: &[Rule] = &[
    rule(Function, "function_definition"),
    rule(Type, "class_definition"),
    rule(Value, "assignment").named_by("left").when("left", &["identifier"]).within(&["expression_statement"]),
];

const TOP_LEVEL: &[&str] = &["export_statement", "lexical_declaration", "variable_declaration"];
const SCRIPT: &[Rule] = &[
    rule(Function, "function_declaration"),
    rule(Function, "generator_function_declaration"),
    rule(Function, "function_signature"),
    rule(Function, "method_definition"),
    rule(Function, "abstract_method_signature"),
    rule(Function, "variable_declarator").when("value", CLOSURES),
    rule(Function, "public_field_definition").when("value", CLOSURES),
    rule(Function, "field_definition").named_by("property").when("value", CLOSURES),
    rule(Function, "assignment_expression").named_by("left").when("right", CLOSURES),
    rule(Type, "class_declaration"),
    rule(Type, "abstract_class_declaration"),
    rule(Type, "interface_declaration"),
    rule(Type, "type_alias_declaration"),
    rule(Type, "enum_declaration"),
    rule(Value, "variable_declarator").when("name", &["identifier"]).within(TOP_LEVEL),
];

const GO: &[Rule] = &[
    rule(Function, "function_declaration"),
    rule(Function, "method_declaration").owned_by("receiver"),
    rule(Type, "type_spec"),
    rule(Type, "type_alias"),
    rule(Value, "const_spec").numbered(),
    rule(Value, "var_spec"),
];

const JAVA: &[Rule] = &[
    rule(Function, "method_declaration"),
    rule(Function, "constructor_declaration"),
    rule(Function, "compact_constructor_declaration"),
    rule(Type, "class_declaration"),
    rule(Type, "interface_declaration"),
    rule(Type, "enum_declaration"),
    rule(Type, "record_declaration"),
    rule(Type, "annotation_type_declaration"),
];

const C: &[Rule] = &[
    rule(Function, "function_definition").declared(),
    rule(Function, "declaration").declared(),
    rule(Function, "field_declaration").declared(),
    rule(Function, "preproc_function_def"),
    rule(Type, "struct_specifier").when("body", &[]),
    rule(Type, "class_specifier").when("body", &[]),
    rule(Type, "union_specifier").when("body", &[]),
    rule(Type, "enum_specifier").when("body", &[]),
    rule(Module, "type_definition").declared(),
    rule(Value, "preproc_def").when("value", &[]),
];

const C_SHARP: &[Rule] = &[
    rule(Function, "method_declaration"),
    rule(Function, "constructor_declaration"),
    rule(Function, "local_function_statement"),
    rule(Value, "property_declaration"),
    rule(Type, "class_declaration"),
    rule(Type, "struct_declaration"),
    rule(Type, "interface_declaration"),
    rule(Type, "enum_declaration"),
    rule(Type, "record_declaration"),
    rule(Type, "delegate_declaration"),
];

const RUBY: &[Rule] = &[
    rule(Function, "method"),
    rule(Function, "singleton_method"),
    rule(Type, "class"),
    rule(Module, "module"),
    rule(Value, "assignment").named_by("left").when("left", &["constant"]),
];

const PHP: &[Rule] = &[
    rule(Function, "function_definition"),
    rule(Function, "method_declaration"),
    rule(Type, "class_declaration"),
    rule(Type, "interface_declaration"),
    rule(Type, "trait_declaration"),
    rule(Type, "enum_declaration"),
];

const KOTLIN: &[Rule] = &[
    rule(Function, "function_declaration"),
    rule(Function, "secondary_constructor").called("constructor"),
    rule(Type, "class_declaration"),
    rule(Type, "object_declaration"),
    rule(Type, "type_alias").named_by_first("identifier"),
];

const SWIFT: &[Rule] = &[
    rule(Function, "function_declaration"),
    rule(Function, "protocol_function_declaration"),
    rule(Function, "init_declaration").called("init"),
    rule(Extension, "class_declaration").when("declaration_kind", &["extension"]),
    rule(Type, "class_declaration"),
    rule(Type, "protocol_declaration"),
    rule(Type, "typealias_declaration"),
    rule(Value, "property_declaration").when("computed_value", &[]),
];

const BASH: &[Rule] = &[rule(Function, "function_definition")];

pub(super) fn is_minified(text: &str) -> bool {
    text.len() > 20_000 && text.len() / text.lines().count().max(1) > 400
}

pub(super) fn extension(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit('.').next().filter(|_| name.contains('.')).unwrap_or("").to_ascii_lowercase()
}
