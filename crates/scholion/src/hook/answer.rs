//! When each client hears what a hook says, and in what form.

use scholion_engine::{Advice, SessionEvent};
use serde_json::{Value, json};

use super::payload::Payload;
use crate::clients::Dialect;

/// Returns whether the client shows the model what a hook says at this event.
pub(super) fn is_heard(payload: &Payload) -> bool {
    let event = payload.plain_event();
    match payload.dialect {
        Dialect::Common | Dialect::Copilot => true,
        Dialect::Gemini | Dialect::Cursor | Dialect::Qwen | Dialect::Script => {
            !matches!(event.as_str(), "beforetool" | "pretooluse" | "afterfileedit")
        }
        Dialect::Grok => matches!(event.as_str(), "pretooluse" | "posttooluse"),
    }
}

/// Codex fails a hook whose answer has a key that it does not know.
pub(super) fn answer(payload: &Payload, advice: &Advice) -> Value {
    let (is_stop, context) = (payload.events().contains(&SessionEvent::Stopping), &advice.context);
    let nested = |mut fields: Value| {
        fields["hookEventName"] = json!(payload.event);
        json!({ "hookSpecificOutput": fields })
    };
    let denial = |reason: &str| json!({ "permissionDecision": "deny", "permissionDecisionReason": reason });
    match (&advice.objection, payload.dialect) {
        (Some(reason), Dialect::Cursor) if is_stop => json!({ "followup_message": reason }),
        (Some(reason), _) if is_stop => json!({ "decision": "block", "reason": reason }),
        // Which of the two reaches the agent depends on where the tool runs.
        (Some(reason), Dialect::Cursor) => {
            json!({ "permission": "deny", "user_message": reason, "agent_message": reason })
        }
        (Some(reason), Dialect::Gemini | Dialect::Grok | Dialect::Script) => {
            json!({ "decision": "deny", "reason": reason })
        }
        (Some(reason), Dialect::Copilot) => denial(reason),
        (Some(reason), Dialect::Common | Dialect::Qwen) => nested(denial(reason)),
        _ if context.is_empty() || !is_heard(payload) => json!({}),
        (None, Dialect::Cursor) => json!({ "additional_context": context }),
        (None, Dialect::Copilot | Dialect::Script) => json!({ "additionalContext": context }),
        (None, _) => nested(json!({ "additionalContext": context })),
    }
}
