//! What a person does from a page. Each action is one of the engine's operations, held to what the page showed.

use std::collections::BTreeMap;

use axum::body::Body;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::Response;
use scholion_engine::{
    AbandonRequest, AnswerRequest, ConfirmRequest, ConventionRemoveRequest, ConventionRequest, DisputeRequest, Engine,
    MergeOptions, NewRecord, PostRequest, RecordRequest, RetireRequest, ReviewRequest, RewordRequest, UndoOptions,
    Version,
};
use scholion_model::{Error, Result, Verdict, named_enum, short};
use serde_json::json;

use super::visit::Visit;
use crate::api::{parse, read_object, refusal, respond, status_of};
use crate::blocking;

named_enum! {
    pub(super) enum Action {
        Answer = "answer",
        Approve = "approve",
        SendBack = "send-back",
        Merge = "merge",
        Undo = "undo",
        Abandon = "abandon",
        Post = "post",
        Record = "record",
        Confirm = "confirm",
        Reword = "reword",
        Dispute = "dispute",
        Retire = "retire",
        AddConvention = "add-convention",
        RemoveConvention = "remove-convention",
    }
}

/// Among the choices for an anchor that is gone, this one stands for the code that is typed beside it.
pub(super) const OTHER_CODE: &str = ":other";
/// And this one stands for no anchor at all. No anchor starts with a colon.
pub(super) const NO_CODE: &str = ":drop";

/// The fields of a form.
struct Fields(BTreeMap<String, String>);

pub(super) async fn act(visit: Visit, Path(name): Path<String>, body: Body) -> Response {
    let fields = match read_object(body).await.and_then(|fields| parse(&fields)) {
        Ok(fields) => Fields(fields),
        Err(error) => return refusal(&error),
    };
    let work = move || {
        let mut warnings = Vec::new();
        let done = visit.dashboard.attempts.once(fields.text("attempt"), || {
            let action = Action::from_name(&name);
            let action = action.ok_or_else(|| Error::not_found("there is no such action", "reload the page"))?;
            let engine = visit.engine_for(fields.given("repo").as_deref(), fields.given("task").as_deref())?;
            // A form that lacks its version matches nothing, and is refused.
            let engine = engine.having_seen(Version::parse(&fields.text("seen")));
            let done = carry_out(&engine, action, &fields);
            warnings = engine.take_warnings();
            done
        });
        match done {
            Ok(said) => respond(StatusCode::OK, &json!({ "said": said, "warnings": warnings })),
            Err(error) => respond(status_of(&error), &json!({ "error": error, "warnings": warnings })),
        }
    };
    blocking(work).await.unwrap_or_else(|error| refusal(&error))
}

/// Returns a sentence that says what was done.
fn carry_out(engine: &Engine, action: Action, fields: &Fields) -> Result<String> {
    let (id, task, text) = (fields.text("id"), fields.given("task"), fields.text("text"));
    let review = |verdict: Verdict| {
        let (task, summary) = (task.clone(), fields.given("text"));
        engine.call(&ReviewRequest { task, verdict, summary, body: String::new(), anchors: Vec::new() })
    };
    Ok(match action {
        Action::Answer => engine.call(&AnswerRequest { id, text }).map(|_| "Answered".to_owned())?,
        Action::Approve => format!("Approved {}", review(Verdict::Approved)?.task.slug),
        Action::SendBack => format!("Sent {} back", review(Verdict::ChangesRequested)?.task.slug),
        Action::Merge => {
            let reply = engine.call(&MergeOptions { task, ..MergeOptions::default() })?;
            match reply.commit {
                Some(commit) => format!("Merged into {} as {}", reply.trunk, short(&commit)),
                None => format!("Merged: {} already held its change", reply.trunk),
            }
        }
        Action::Undo => {
            let reply = engine.call(&UndoOptions { task, reason: fields.given("text"), ..UndoOptions::default() })?;
            format!("Undone on {} by {}", reply.trunk, short(&reply.commit))
        }
        // The page has said who is at work on it, and has asked.
        Action::Abandon => {
            let reply = engine.call(&AbandonRequest { task, reason: fields.given("text"), force: true })?;
            format!("Abandoned {}", reply.task.slug)
        }
        Action::Post => {
            let list = |name: &str| fields.given(name).map(|list| vec![list]);
            let (title, goal) = (fields.given("title"), fields.given("text"));
            let request = PostRequest { title, goal, needs: list("needs"), after: list("after"), ..Default::default() };
            let item = engine.call(&request)?;
            format!("Queued {}: {}", item.task.slug, item.status)
        }
        Action::Record => {
            let anchors = fields.text("anchors").split(',').map(str::trim).map(str::to_owned).collect::<Vec<_>>();
            let anchors = anchors.into_iter().filter(|anchor| !anchor.is_empty()).collect();
            let (kind, body) = (fields.text("kind"), fields.text("body"));
            let record = NewRecord { kind, summary: text, body, anchors, ..NewRecord::default() };
            let reply = engine.call(&RecordRequest { records: vec![record] })?;
            format!("Recorded {}", reply.records.first().map_or("", |record| &record.id))
        }
        Action::Confirm => {
            engine.call(&ConfirmRequest { id, anchors: fields.anchors()? }).map(|_| "Confirmed".to_owned())?
        }
        Action::Reword => {
            let confirmed = ConfirmRequest { id, anchors: fields.anchors()? };
            engine.call(&RewordRequest { confirmed, summary: text }).map(|_| "Kept in your words".to_owned())?
        }
        Action::Dispute => engine.call(&DisputeRequest { id, reason: text }).map(|_| "Disputed".to_owned())?,
        Action::Retire => engine.call(&RetireRequest { id, reason: text }).map(|_| "Retired".to_owned())?,
        Action::AddConvention => {
            let (glob, required) = (fields.text("glob"), fields.given("required").is_some());
            format!("Added {}", engine.call(&ConventionRequest { glob, summary: text, required })?.convention.id)
        }
        Action::RemoveConvention => format!("Removed {}", engine.call(&ConventionRemoveRequest { id })?.convention.id),
    })
}

impl Fields {
    fn text(&self, name: &str) -> String {
        self.0.get(name).cloned().unwrap_or_default()
    }

    fn given(&self, name: &str) -> Option<String> {
        Some(self.text(name)).filter(|text| !text.trim().is_empty())
    }

    /// Returns the anchors that were chosen for a record of which some were gone, or none for any other record.
    fn anchors(&self) -> Result<Vec<String>> {
        let mut anchors = Vec::new();
        for (position, choice) in (0..).map_while(|at| Some((at, self.0.get(&format!("anchor-{at}"))?))) {
            let unnamed = || Error::bad_input("it is not said what becomes of an anchor", "choose, or type the code");
            match choice.as_str() {
                NO_CODE => {}
                OTHER_CODE => anchors.push(self.given(&format!("other-{position}")).ok_or_else(unnamed)?),
                "" => return Err(unnamed()),
                anchor => anchors.push(anchor.to_owned()),
            }
        }
        Ok(anchors)
    }
}
