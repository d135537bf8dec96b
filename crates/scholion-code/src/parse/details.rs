//! The rules for details: what a record can be anchored on, but a pack never lists.
//!
//! Besides these, any symbol's rule gives a detail inside a function.

use super::rules::Role::{Function, Group, Type, Value};
use super::rules::{Rule, rule};

pub(super) const RUST: &[Rule] = &[
    rule(Value, "field_declaration"),
    rule(Value, "enum_variant").numbered(),
    rule(Value, "associated_type"),
    rule(Value, "type_item").never_local(),
    rule(Value, "const_item").never_local(),
    rule(Value, "static_item").never_local(),
    rule(Group, "mod_item"),
];

pub(super) const PYTHON: &[Rule] = &[
    rule(Value, "assignment").each(&["left"]).starting(&["self."]).on_instance(),
    rule(Function, "assignment").named_by("left").when("right", &["lambda"]),
    rule(Value, "assignment").each(&["left"]),
    rule(Value, "type_alias_statement").named_by_first("identifier"),
];

pub(super) const CLOSURES: &[&str] = &["arrow_function", "function_expression", "generator_function"];
pub(super) const SCRIPT: &[Rule] = &[
    rule(Value, "assignment_expression").named_by("left").starting(&["this."]).on_instance(),
    rule(Value, "assignment_expression").each(&["left"]).when("left", &["member_expression"]),
    rule(Value, "required_parameter").named_by("pattern").having(&["accessibility_modifier", "readonly"]).on_instance(),
    rule(Value, "optional_parameter").named_by("pattern").having(&["accessibility_modifier", "readonly"]).on_instance(),
    rule(Function, "variable_declarator").when("value", CLOSURES),
    rule(Value, "variable_declarator").each(&["name"]),
    rule(Function, "pair").named_by("key").when("value", CLOSURES),
    rule(Value, "pair").named_by("key"),
    rule(Function, "function_expression"),
    rule(Function, "generator_function"),
    rule(Type, "class"),
    rule(Value, "public_field_definition"),
    rule(Value, "field_definition").named_by("property"),
    rule(Value, "property_signature"),
    rule(Function, "method_signature"),
    rule(Value, "enum_assignment").numbered(),
    rule(Value, "property_identifier").named_by_itself().under(&["enum_body"]).numbered(),
    rule(Value, "export_statement").when("value", &[]).called("default"),
    rule(Group, "internal_module"),
    rule(Group, "module"),
];

pub(super) const GO: &[Rule] = &[
    rule(Value, "const_spec").each(&["name"]).never_local(),
    rule(Value, "var_spec").each(&["name"]),
    rule(Value, "field_declaration").each(&["name"]),
    // An embedded field is known by its type.
    rule(Value, "field_declaration").named_by_first("type_identifier"),
    rule(Function, "method_elem"),
];

pub(super) const JAVA: &[Rule] = &[
    rule(Value, "field_declaration").each(&["declarator", "name"]),
    rule(Value, "constant_declaration").each(&["declarator", "name"]),
    rule(Value, "enum_constant"),
    rule(Function, "annotation_type_element_declaration"),
    rule(Value, "formal_parameter").under(&["record_declaration", "formal_parameters"]),
];

pub(super) const C: &[Rule] = &[
    rule(Function, "function_definition").named_by_macro(),
    rule(Value, "declaration").each(&["declarator"]),
    rule(Value, "field_declaration").each(&["declarator"]),
    rule(Value, "enumerator").numbered(),
    rule(Value, "type_definition").each(&["declarator"]).never_local(),
    rule(Value, "alias_declaration").never_local(),
    rule(Value, "concept_definition"),
    rule(Value, "preproc_def").never_local(),
    rule(Group, "namespace_definition"),
];

const C_SHARP_NAMES: &[&str] = &["variable_declaration", "variable_declarator", "name"];
pub(super) const C_SHARP: &[Rule] = &[
    rule(Value, "field_declaration").each(C_SHARP_NAMES),
    rule(Value, "event_field_declaration").each(C_SHARP_NAMES),
    rule(Value, "event_declaration"),
    rule(Value, "enum_member_declaration").numbered(),
    rule(Value, "parameter").under(&["record_declaration", "parameter_list"]),
    rule(Function, "destructor_declaration").called("Finalize"),
    rule(Function, "operator_declaration").called("operator"),
    rule(Function, "conversion_operator_declaration").called("operator"),
    rule(Function, "indexer_declaration").called("this"),
    rule(Group, "namespace_declaration"),
];

pub(super) const RUBY: &[Rule] = &[
    rule(Value, "assignment").each(&["left"]).when("left", &["left_assignment_list", "scope_resolution"]),
    rule(Function, "alias"),
    rule(Function, "call").each(&["arguments", "simple_symbol"]).starting(&["attr", "cattr_", "mattr_", "delegate "]),
    rule(Function, "call").named_by_first("simple_symbol").starting(&["alias_method", "define_method", "scope "]),
];

pub(super) const PHP: &[Rule] = &[
    rule(Value, "const_element").named_by_first("name"),
    rule(Value, "property_declaration").each(&["property_element", "name", "name"]),
    rule(Value, "property_promotion_parameter").each(&["name", "name"]).on_instance(),
    rule(Value, "enum_case"),
    rule(Value, "function_call_expression")
        .named_by_first("string_content")
        .starting(&["define(", "\\define("])
        .never_local(),
    rule(Value, "assignment_expression").each(&["left", "name"]).when("left", &["variable_name"]),
];

pub(super) const KOTLIN: &[Rule] = &[
    rule(Function, "function_declaration").owned_by("user_type"),
    rule(Value, "property_declaration").each(&["variable_declaration", "identifier"]).owned_by("user_type"),
    rule(Value, "class_parameter").named_by_first("identifier").having(&["val", "var"]),
    rule(Value, "enum_entry").named_by_first("identifier"),
    rule(Group, "companion_object"),
];

pub(super) const SWIFT: &[Rule] = &[
    rule(Value, "property_declaration").each(&["name"]),
    rule(Value, "protocol_property_declaration").each(&["name", "bound_identifier"]),
    rule(Value, "enum_entry").each(&["name"]),
    rule(Value, "associatedtype_declaration"),
    rule(Function, "subscript_declaration").called("subscript"),
    rule(Function, "deinit_declaration").called("deinit"),
];

pub(super) const BASH: &[Rule] = &[rule(Value, "variable_assignment").when("name", &["variable_name"])];

pub(super) const YAML: &[Rule] = &[rule(Value, "block_mapping_pair").keyed(), rule(Value, "flow_pair").keyed()];

pub(super) const TOML: &[Rule] =
    &[rule(Value, "table").keyed(), rule(Value, "table_array_element").keyed(), rule(Value, "pair").keyed()];

pub(super) const JSON: &[Rule] = &[rule(Value, "pair").keyed()];
