//! A scripted model on loopback: it asks a client for one tool call a turn, and notes the answers.
//!
//! It speaks as much of Anthropic's Messages API as Claude Code needs. The tests that drive the
//! real client include this file, so it uses nothing else of the crate.

use std::io::{self, Read};
use std::net::TcpStream;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

const LARGEST_REQUEST: u64 = 64 << 20;

/// A tool's name and its input.
pub type ScriptedCall = (&'static str, Value);

/// In a script, ends the turn in place of a call. Its answer is what sends the model back to work.
pub const END_TURN: ScriptedCall = ("The turn has ended.", Value::Null);

/// What the client said of a call, with whatever its hooks added.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub text: String,
    pub is_error: bool,
}

pub struct Model {
    server: Arc<Server>,
    serving: JoinHandle<Vec<Answer>>,
}

impl Model {
    pub fn serve(script: Vec<ScriptedCall>) -> io::Result<Self> {
        let server = Arc::new(Server::http("127.0.0.1:0").map_err(io::Error::other)?);
        // An interface that is down can be listened on, and a client would retry for minutes.
        TcpStream::connect(server.server_addr().to_string())?;
        let requests = Arc::clone(&server);
        let serving = thread::spawn(move || {
            let mut longest = Vec::new();
            for request in requests.incoming_requests() {
                // A client that hangs up shows as a call without an answer.
                if let Ok(answers) = respond(request, &script)
                    && answers.len() > longest.len()
                {
                    longest = answers;
                }
            }
            longest
        });
        Ok(Self { server, serving })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// Stops serving. The answers are in the script's order, as far as the client came.
    pub fn finish(self) -> io::Result<Vec<Answer>> {
        self.server.unblock();
        let answers = self.serving.join();
        answers.map_err(|_| io::Error::other("the scripted model panicked"))
    }
}

fn respond(mut request: Request, script: &[ScriptedCall]) -> io::Result<Vec<Answer>> {
    if request.url().split('?').next() != Some("/v1/messages") {
        return request.respond(Response::empty(404)).map(|()| Vec::new());
    }
    let mut body = Vec::new();
    request
        .as_reader()
        .take(LARGEST_REQUEST)
        .read_to_end(&mut body)?;
    let body: Value = serde_json::from_slice(&body)?;
    let answers = answers(&body);
    // A request without tools is the client's own business, such as a title.
    let call = script
        .get(answers.len())
        .filter(|_| body["tools"].get(0).is_some());
    let client = request.remote_addr().map_or(0, |address| address.port());
    let stream = events(&format!("{client}_{}", answers.len()), &body["model"], call);
    let kind = Header::from_bytes("content-type", "text/event-stream");
    let kind = kind.map_err(|()| io::Error::other("a header is malformed"))?;
    request.respond(Response::from_string(stream).with_header(kind))?;
    Ok(answers)
}

fn answers(request: &Value) -> Vec<Answer> {
    let mut answers: Vec<Answer> = Vec::new();
    let messages = request["messages"].as_array().into_iter().flatten();
    for message in messages {
        let content = &message["content"];
        if message["role"] == "assistant" {
            answers.extend((text_of(content) == END_TURN.0).then(Answer::default));
            continue;
        }
        for block in content
            .as_array()
            .map_or(std::slice::from_ref(content), Vec::as_slice)
        {
            if block["type"] == "tool_result" {
                answers.push(Answer {
                    text: text_of(&block["content"]),
                    is_error: block["is_error"] == true,
                });
            } else if let Some(answer) = answers.last_mut() {
                answer.text.extend(["\n", &text_of(block)]);
            }
        }
    }
    answers
}

fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => blocks.iter().map(text_of).collect(),
        Value::Object(block) => block.get("text").into_iter().map(text_of).collect(),
        _ => String::new(),
    }
}

/// One turn as server-sent events: the call, or with none a last word.
fn events(id: &str, model: &Value, call: Option<&ScriptedCall>) -> String {
    let (block, delta, reason) = match call {
        Some((tool, input)) if *tool != END_TURN.0 => (
            json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": tool, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        _ => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": call.map_or("The script has ended.", |end| end.0)}),
            "end_turn",
        ),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = json!({
        "type": "message", "id": format!("msg_{id}"), "role": "assistant", "model": model,
        "content": [], "usage": usage,
    });
    let events = [
        ("message_start", json!({"message": message})),
        (
            "content_block_start",
            json!({"index": 0, "content_block": block}),
        ),
        ("content_block_delta", json!({"index": 0, "delta": delta})),
        ("content_block_stop", json!({"index": 0})),
        (
            "message_delta",
            json!({"delta": {"stop_reason": reason}, "usage": usage}),
        ),
        ("message_stop", json!({})),
    ];
    let framed = |(kind, mut data): (&str, Value)| {
        data["type"] = kind.into();
        format!("event: {kind}\ndata: {data}\n\n")
    };
    events.map(framed).concat()
}
