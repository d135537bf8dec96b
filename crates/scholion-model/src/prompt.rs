//! Telling what a person typed from what a client, or we, put in their place.

/// A client wraps its own additions to a prompt in these.
const WRAPPERS: [&str; 6] = [
    "system-reminder",
    "hook_context",
    "ide_selection",
    "ide_opened_file",
    "environment_context",
    "qwen:user-prompt-submit-context",
];
/// A message that starts so was written by a client, by a hook or by a model.
const NOT_TYPED: [&str; 27] = [
    "<agent-notification>",
    "The user wants to clarify these questions",
    "# AGENTS.md instructions",
    "## Scholion",
    "<INSTRUCTIONS>",
    "<bash-",
    "<hook_prompt",
    "<ide_",
    "<local-command-",
    "<permissions instructions>",
    "<session_context>",
    "<skill",
    "<state_snapshot>",
    "<subagent_notification>",
    "<task-notification>",
    "<teammate-message",
    "<turn_aborted>",
    "<user_info>",
    "<user_instructions>",
    "<user_shell_command>",
    "Another language model started",
    "Caveat: The messages below",
    "Operation stopped by hook",
    "Scholion: ",
    "Stop hook feedback:",
    "This session is being continued",
    "[Request interrupted",
];

/// Returns the person's words in a message that came in their role, or `None` if there are none.
pub fn typed(message: &str) -> Option<String> {
    let mut words = WRAPPERS.iter().fold(message.to_owned(), |words, tag| without_tag(&words, tag));
    // Codex's editor extension lists the open files first.
    if let Some((_, request)) = words.split_once("## My request for Codex:") {
        words = request.to_owned();
    }
    // Cursor and Grok put the request in a tag, after what they attach to it.
    let words = inside(&words, "user_query").unwrap_or(words.trim());
    if words.starts_with("<command-") {
        // Only a command of the user's own starts with its message. One such as `/model` asks for no work.
        let (name, args) = (inside(words, "command-name")?, inside(words, "command-args")?);
        return (words.starts_with("<command-message") && !args.is_empty()).then(|| format!("{name} {args}"));
    }
    (!words.is_empty() && !NOT_TYPED.iter().any(|start| words.starts_with(start))).then(|| words.to_owned())
}

fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.trim())
}

fn without_tag(text: &str, tag: &str) -> String {
    let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
    let mut parts = text.split(&open);
    let start = parts.next().unwrap_or("").to_owned();
    parts.fold(start, |kept, part| kept + part.split_once(&close).map_or("", |(_, after)| after))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_person_typed_is_theirs() {
        let review = "<command-message>review</command-message><command-name>/review</command-name><command-args>tax.py</command-args>";
        for (message, expected) in [
            ("<system-reminder>No, never round.</system-reminder>\nFix the fee", Some("Fix the fee")),
            ("<hook_context>## Scholion</hook_context> go on", Some("go on")),
            ("# Context from my IDE setup:\n## My request for Codex:\nFix the fee", Some("Fix the fee")),
            ("<attached_files>a</attached_files>\n<user_query>\nFix the fee\n</user_query>", Some("Fix the fee")),
            ("<div> is not closed", Some("<div> is not closed")),
            (review, Some("/review tax.py")),
            ("<command-name>/model</command-name><command-args>opus</command-args>", None),
            ("<task-notification>No, it failed</task-notification>", None),
            ("# AGENTS.md instructions for /shop\nNever use floats", None),
            ("Stop hook feedback:\nScholion: the user corrected you", None),
            ("<system-reminder>cut off", None),
        ] {
            assert_eq!(typed(message).as_deref(), expected, "{message}");
        }
    }
}
