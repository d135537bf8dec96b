//! A scripted model that speaks just enough of Anthropic's, OpenAI's and Google's streaming APIs.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

/// In place of a tool, this makes the model keep its client waiting.
pub(crate) const HANG: &str = "hang";

#[derive(Clone)]
pub(crate) struct Model {
    pub(crate) url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// Each a tool's name and its arguments. When they run out, the model says "done".
    calls: VecDeque<(String, Value)>,
    requests: Vec<String>,
    /// A session that is continued must not meet the same id twice.
    replies: usize,
    /// These connections are kept open, and never answered.
    hanging: Vec<TcpStream>,
}

impl Model {
    pub(crate) fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let model = Self { url: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        let serving = model.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let serving = serving.clone();
                std::thread::spawn(move || serving.serve(stream));
            }
        });
        model
    }

    /// Makes these calls in turn while `client` runs, and returns the body of each request of the agent's loop.
    pub(crate) fn play(&self, calls: Vec<(&str, Value)>, client: impl FnOnce()) -> Vec<String> {
        self.state.lock().unwrap().calls =
            calls.into_iter().map(|(tool, arguments)| (tool.to_owned(), arguments)).collect();
        client();
        std::mem::take(&mut self.state.lock().unwrap().requests)
    }

    pub(crate) fn is_hanging(&self) -> bool {
        !self.state.lock().unwrap().hanging.is_empty()
    }

    fn serve(&self, mut stream: TcpStream) -> std::io::Result<()> {
        let mut reader = BufReader::new(stream.try_clone()?);
        let head: Vec<String> =
            reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
        let mut body = String::new();
        reader.take(length.unwrap_or(0)).read_to_string(&mut body)?;
        let path = head.first().and_then(|line| line.split([' ', '?']).nth(1)).unwrap_or("");
        let request: Value = serde_json::from_str(&body).unwrap_or_default();

        // A request for a title or a token count offers no tools for the work, and must not use up a call.
        let is_for_title = request["tools"][0]["function"]["name"] == "session_title";
        let is_in_loop = path.ends_with("/responses")
            || (!request["tools"][0].is_null() && !is_for_title && !path.contains("count"));
        let mut state = self.state.lock().unwrap();
        let call = is_in_loop.then(|| state.calls.pop_front()).flatten();
        state.requests.extend(is_in_loop.then_some(body));
        if call.as_ref().is_some_and(|(tool, _)| tool == HANG) {
            state.hanging.push(stream);
            return Ok(());
        }
        state.replies += 1;
        let id = format!("call_{}", state.replies);
        let events = match path.rsplit(['/', ':']).next() {
            Some("messages") if request["stream"] == true => anthropic(&id, call),
            Some("responses") => openai(&id, call),
            Some("completions") => chat(&id, call),
            Some("streamGenerateContent") => vec![google(call)],
            _ => Vec::new(),
        };
        let event = |event: &Value| {
            format!(
                "{}data: {event}\n\n",
                event["type"].as_str().map_or(String::new(), |name| format!("event: {name}\n"))
            )
        };
        let (media, body) = match events.is_empty() {
            true => (
                "application/json",
                json!({"input_tokens": 9, "totalTokens": 9, "content": [], "candidates": google(None)["candidates"]})
                    .to_string(),
            ),
            false => (
                "text/event-stream",
                events.iter().map(event).collect::<String>()
                    + if path.ends_with("/completions") { "data: [DONE]\n\n" } else { "" },
            ),
        };
        write!(
            stream,
            "HTTP/1.1 200 OK\r\nContent-Type: {media}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
            body.len()
        )
    }
}

fn anthropic(id: &str, call: Option<(String, Value)>) -> Vec<Value> {
    let usage = json!({"input_tokens": 9, "output_tokens": 1});
    let (block, delta, stop_reason) = match call {
        Some((name, input)) => (
            json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        None => (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": "done"}), "end_turn"),
    };
    vec![
        json!({"type": "message_start", "message": {"id": id, "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage}}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn openai(id: &str, call: Option<(String, Value)>) -> Vec<Value> {
    let item = match call {
        Some((name, arguments)) => {
            let (namespace, name) =
                name.rsplit_once("__").map_or((None, &*name), |(namespace, name)| (Some(namespace), name));
            json!({"type": "function_call", "call_id": id, "namespace": namespace, "name": name, "arguments": arguments.to_string()})
        }
        None => {
            json!({"type": "message", "role": "assistant", "id": id, "content": [{"type": "output_text", "text": "done"}]})
        }
    };
    let usage = json!({"input_tokens": 9, "output_tokens": 1, "total_tokens": 10});
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
    ]
}

fn chat(id: &str, call: Option<(String, Value)>) -> Vec<Value> {
    let (delta, reason) = match call {
        Some((name, arguments)) => {
            let call = json!({"index": 0, "id": id, "type": "function", "function": {"name": name, "arguments": arguments.to_string()}});
            (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
        }
        None => (json!({"role": "assistant", "content": "done"}), "stop"),
    };
    let usage = json!({"prompt_tokens": 9, "completion_tokens": 1, "total_tokens": 10});
    let chunk = |delta: Value, reason: Option<&str>| {
        let choices = json!([{"index": 0, "delta": delta, "finish_reason": reason}]);
        json!({"id": id, "object": "chat.completion.chunk", "created": 1, "model": "mock", "choices": choices, "usage": usage})
    };
    vec![chunk(delta, None), chunk(json!({}), Some(reason))]
}

fn google(call: Option<(String, Value)>) -> Value {
    let part =
        call.map_or(json!({"text": "done"}), |(name, args)| json!({"functionCall": {"name": name, "args": args}}));
    json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}], "usageMetadata": {"promptTokenCount": 9, "totalTokenCount": 10}})
}
