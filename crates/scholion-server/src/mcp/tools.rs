//! The tools. Every token of this list is in some agents' context for a whole session, so the schemas are written
//! short instead of being generated.

use scholion_engine::*;
use scholion_model::{Error, Result, Verdict};
use serde_json::{Value, json};

use super::call::{Call, Effect, Parameter, Tool, ToolSet, Type};

/// Clients cut a longer result, some without saying so.
const MOST_BYTES: usize = 20_000;

macro_rules! tools {
    ($($set:ident $effect:ident $name:ident($($parameter:ident: $kind:expr $(=> $required:ident)?),*) $about:literal = $run:expr;)+) => {
        pub(super) const TOOLS: &[Tool] = {
            use Type::*;
            &[$(Tool {
                name: stringify!($name),
                effect: Effect::$effect,
                is_core: matches!(ToolSet::$set, ToolSet::Core),
                about: $about,
                parameters: &[$(Parameter {
                    name: stringify!($parameter),
                    kind: $kind,
                    is_required: !stringify!($($required)?).is_empty(),
                }),*],
                run: $run,
            }),+]
        };
    };
}

tools! {
    Core Adds start_task(title: Text, goal: Text, on: Text, repo: Text)
        "Start a task in its own workspace, or on another task's work. With no title or goal, take your next job. Returns a handle to pass as `task`." = start_task;
    Core Reads get_context(goal: Text, focus: List, budget: Number, fresh: Flag, task: Text, repo: Text)
        "The decisions, dead ends and code that matter for the task or a goal, in 800 tokens by default. focus: path or path:Symbol. fresh: resend all."
        = |call| Ok(call.forward::<ContextRequest>()?.text);
    Core Adds record(
        kind: OneOf(&["decision", "attempt", "note", "intent", "dispute", "confirm", "retire", "answer"]) => required,
        summary: Text, anchors: List, body: Text, error: Text, keep_diff: Flag, supersedes: Text, id: Text, task: Text, no_task: Flag, repo: Text
    ) "Keep a decision or a dead end (attempt). summary: what and why, 200 characters. anchors: path or path:Symbol. For an attempt, before undoing it: keep_diff, and what it printed as error. To correct a record: its id, and kind confirm, or dispute or retire with the reason as summary. To answer a question: its id, and the answer as summary."
        = record;
    Core Reads expand(id: Text => required, task: Text)
        "Open a record (rec:…) or a pack's receipt (rcp:…)." = |call| Ok(call.forward::<ExpandRequest>()?.text);
    Core Reads read_symbol(anchor: Text => required, task: Text, repo: Text)
        "The code of path:Symbol, or the symbols of a path."
        = |call| Ok(call.send(&ExpandRequest { id: call.text("anchor").unwrap_or_default() })?.text);
    Core Reads search_history(query: Text, path: Text, limit: Number, page: Number, repo: Text)
        "Find records by words or by pasted error output. With no query, list the newest, under path if given." = search_history;
    Core Reads why(anchor: Text => required, page: Number, task: Text, repo: Text)
        "The records on a folder, path, path:Symbol or path:LINE, and the task behind that code." = |call| match call.arguments["page"].is_null() {
            true => Ok(call.forward::<WhyRequest>()?.to_string()),
            false => Ok(call.forward::<WhyPageRequest>()?.to_string()),
        };
    Core Reads status(task: Text, repo: Text)
        "The current task or branch, its changes, other unfinished tasks, and open questions." = status;
    Core Adds handoff(remaining: Text => required, done: Text, broken: Text, questions: Text, needs: List, task: Text, repo: Text)
        "Leave the task or branch for the next agent. remaining: the next step first. questions: one a line. needs: skill tags." = |call| Ok(call.forward::<HandoffRequest>()?.describe_for_tool());
    Core Adds claim_task(task: Text => required, force: Flag)
        "Take a handed-off or lapsed task. Returns its bundle and a handle to pass as `task`. force: its owner is gone." = |call| Ok(call.forward::<ClaimRequest>()?.describe_for_tool());
    All Reads list_conventions(repo: Text)
        "The repo's rules." = |call| Ok(call.forward::<ConventionListRequest>()?.to_string());
    All Adds checkpoint(message: Text, task: Text)
        "Save the task's files now." = |call| Ok(call.forward::<CheckpointRequest>()?.to_string());
    All Adds validate(command: Text => required, exit_code: Number => required, output: Text, task: Text)
        "Report the result of a check that you ran. It is stored as your report; nothing is run."
        = |call| Ok(call.forward::<ReportRequest>()?.to_string());
    All Adds submit(records: List, task: Text)
        "Put the task up for review. records: each as \"decision: WHY @ path:Symbol\"." = submit;
    All Reads review_task(task: Text => required, budget: Number)
        "What a reviewer needs: goal, records, changes and checks." = |call| Ok(call.forward::<BundleRequest>()?.bundle.text);
    All Adds post_review(task: Text => required, verdict: OneOf(&["approve", "request_changes"]) => required, summary: Text, body: Text, anchors: List)
        "Approve another agent's task or send it back." = post_review;
    All Disrupts merge(task: Text => required, message: Text)
        "Land an approved task on trunk." = |call| Ok(call.forward::<MergeOptions>()?.to_string());
    All Adds sync(task: Text)
        "Bring trunk into the task's workspace; conflicts are marked in the files." = |call| Ok(call.forward::<SyncRequest>()?.to_string());
    All Disrupts undo(task: Text => required, reason: Text)
        "Take a merged task off trunk with a new commit." = |call| Ok(call.forward::<UndoOptions>()?.to_string());
    All Disrupts abandon(reason: Text, task: Text)
        "Give a task up. The reason is kept as a dead end." = |call| Ok(call.forward::<AbandonRequest>()?.to_string());
    All Reads read_file(path: Text => required, revision: Text, from_line: Number, task: Text, repo: Text)
        "A file of the task, or at a revision: trunk, task:SLUG or a commit." = show;
    All Reads list_files(path: Text, revision: Text, task: Text, repo: Text)
        "A folder of the task, or at a revision." = show;
    All Reads diff(revisions: List, paths: List, stat: Flag, task: Text, repo: Text)
        "The task's changes, one revision's, or between two." = |call| {
            let request: DiffRequest = call.parse()?;
            let reply = call.send(&request)?;
            let text = if request.stat { describe_changes(&reply.files, usize::MAX) } else { reply.diff };
            Ok(if text.is_empty() { "No changes\n".to_owned() } else { within_limit(&text, |_| "narrow it with `paths`".to_owned()) })
        };
    All Reads log(revision: Text, paths: List, limit: Number, repo: Text)
        "Commits, each with the task that it landed." = |call| Ok(call.forward::<LogRequest>()?.to_string());
}

fn start_task(call: &mut Call<'_>) -> Result<String> {
    if call.text("title").or(call.text("goal")).is_some() {
        return Ok(call.forward::<StartOptions>()?.describe_for_tool());
    }
    Ok(call.send(&NextRequest::default())?.describe_for_tool())
}

fn record(call: &mut Call<'_>) -> Result<String> {
    let id =
        || call.text("id").ok_or_else(|| Error::bad_input("`id` is missing", "name the record, such as rec:3e5e25f5"));
    let said = [call.text("summary"), call.text("body")].into_iter().flatten().collect::<Vec<_>>().join(" ");
    match call.text("kind").unwrap_or_default().to_lowercase().as_str() {
        "dispute" => Ok(call.send(&DisputeRequest { id: id()?, reason: said })?.to_string()),
        "retire" => Ok(call.send(&RetireRequest { id: id()?, reason: said })?.to_string()),
        "answer" => Ok(call.send(&AnswerRequest { id: id()?, text: said })?.to_string()),
        "confirm" => Ok(call.send(&ConfirmRequest { id: id()?, ..call.parse()? })?.to_string()),
        _ => Ok(call.send(&RecordRequest { records: vec![call.parse()?] })?.to_string()),
    }
}

fn search_history(call: &mut Call<'_>) -> Result<String> {
    if call.text("query").is_none() {
        return Ok(call.forward::<RecordListRequest>()?.to_string());
    }
    call.arguments["text"] = call.arguments["query"].take();
    Ok(call.forward::<SearchRequest>()?.to_string())
}

fn status(call: &mut Call<'_>) -> Result<String> {
    let (status, asked) = (call.forward::<StatusRequest>()?.to_string(), call.send(&QuestionsRequest {})?);
    Ok(if asked.questions.is_empty() { status } else { format!("{status}Open questions:\n{}", asked.lines()) })
}

fn submit(call: &mut Call<'_>) -> Result<String> {
    // A model that has just used `record` may give its objects here too.
    for given in call
        .arguments
        .get_mut("records")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
        .filter(|given| given.is_object())
    {
        let NewRecord { kind, summary, body, anchors, .. } = crate::api::parse(given)?;
        *given = anchors
            .iter()
            .fold(format!("{kind}: {summary} {body}"), |line, anchor| format!("{line} @ {anchor}"))
            .into();
    }
    Ok(call.forward::<SubmitRequest>()?.describe_for_tool())
}

fn post_review(call: &mut Call<'_>) -> Result<String> {
    let verdict = match call.text("verdict").unwrap_or_default().to_lowercase().replace('-', "_").as_str() {
        "approve" | "approved" => Verdict::Approved,
        "request_changes" | "changes_requested" => Verdict::ChangesRequested,
        _ => return Err(Error::bad_input("that is not a verdict", "use approve or request_changes")),
    };
    call.arguments["verdict"] = json!(verdict);
    Ok(call.forward::<ReviewRequest>()?.describe_for_tool(verdict))
}

fn show(call: &mut Call<'_>) -> Result<String> {
    let Some(text) = call.forward::<ShowRequest>()?.text else { return Ok("This file is binary\n".to_owned()) };
    let first = call.arguments["from_line"].as_u64().unwrap_or(1).max(1) as usize;
    let rest: String = text.split_inclusive('\n').skip(first - 1).collect();
    Ok(within_limit(&rest, |lines| format!("read on with from_line {}", first.saturating_add(lines))))
}

/// Cuts at the end of a line where it can. `advice` is told how many lines are shown.
fn within_limit(text: &str, advice: impl Fn(usize) -> String) -> String {
    if text.len() <= MOST_BYTES {
        return text.to_owned();
    }
    let start = &text[..text.floor_char_boundary(MOST_BYTES - 100)];
    let shown = start.rsplit_once('\n').map_or(start, |(lines, _)| lines);
    format!("{shown}\n[cut: {}]\n", advice(shown.split('\n').count()))
}
