//! A scripted model on loopback for Codex, Gemini CLI and Copilot CLI, in as much of each one's API
//! as it needs. It asks for one call in each turn, and keeps the last request.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

/// A tool's name and its input. A string as input is for a tool that takes plain text.
pub type ScriptedCall = (&'static str, Value);

#[derive(Clone, Copy)]
pub enum Api {
    /// OpenAI's Responses.
    Responses,
    /// OpenAI's Chat Completions.
    Chat,
    /// Google's `streamGenerateContent`.
    Gemini,
}

pub struct Model {
    api: Api,
    pub url: String,
    last_request: Arc<Mutex<Value>>,
}

impl Model {
    /// Serves until the test's process ends.
    pub fn serve(api: Api, script: Vec<ScriptedCall>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let model = Self {
            api,
            url: format!("http://{}", listener.local_addr().unwrap()),
            last_request: Arc::default(),
        };
        let (last, script) = (Arc::clone(&model.last_request), Arc::new(script));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (last, script) = (Arc::clone(&last), Arc::clone(&script));
                // A client that hangs up shows as a call without a result.
                std::thread::spawn(move || respond(api, &stream, &script, &last).is_ok());
            }
        });
        model
    }

    /// What the client told the model of each call, as JSON text.
    pub fn results(&self) -> Vec<String> {
        self.api.results(&self.last_request.lock().unwrap())
    }

    /// Everything that the model was sent, as JSON text.
    pub fn conversation(&self) -> String {
        self.last_request.lock().unwrap().to_string()
    }
}

fn respond(
    api: Api,
    mut stream: &TcpStream,
    script: &[ScriptedCall],
    last: &Mutex<Value>,
) -> io::Result<()> {
    let (mut input, mut length) = (BufReader::new(stream), 0);
    for line in (&mut input).lines() {
        match line?.to_lowercase().as_str() {
            "" => break,
            line => {
                let value = line.strip_prefix("content-length: ");
                length = value.map_or(length, |value| value.parse().unwrap());
            }
        }
    }
    let Ok(request) = serde_json::from_reader::<_, Value>(input.take(length)) else {
        return stream.write_all(b"HTTP/1.1 404 Not Found\r\nconnection: close\r\n\r\n");
    };
    // A request without tools is the client's own business, such as a title.
    let has_tools = request["tools"].get(0).is_some();
    let turn = api.results(&request).len();
    let events = api.events(
        &format!("call_{turn}"),
        script.get(turn).filter(|_| has_tools),
    );
    if has_tools {
        *last.lock().unwrap() = request;
    }
    let body: String = events
        .iter()
        .map(|event| format!("data: {event}\n\n"))
        .collect();
    write!(
        stream,
        "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n{body}"
    )
}

impl Api {
    fn results(self, request: &Value) -> Vec<String> {
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default().into_iter();
        let found: Vec<Value> = match self {
            Self::Responses => list(&request["input"])
                .map(|item| item["output"].clone())
                .collect(),
            Self::Chat => list(&request["messages"])
                .filter(|message| message["role"] == "tool")
                .collect(),
            Self::Gemini => list(&request["contents"])
                .flat_map(|content| list(&content["parts"]))
                .map(|part| part["functionResponse"].clone())
                .collect(),
        };
        found
            .iter()
            .filter(|result| !result.is_null())
            .map(Value::to_string)
            .collect()
    }

    /// The server-sent events of one turn: the call, or with none a last word.
    fn events(self, id: &str, call: Option<&ScriptedCall>) -> Vec<String> {
        const END: &str = "The script has ended.";
        match self {
            Self::Responses => {
                let item = match call {
                    Some((tool, Value::String(text))) => {
                        json!({"type": "custom_tool_call", "call_id": id, "name": tool, "input": text})
                    }
                    Some((tool, input)) => {
                        json!({"type": "function_call", "call_id": id, "name": tool, "arguments": input.to_string()})
                    }
                    None => {
                        json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": END}]})
                    }
                };
                vec![
                    json!({"type": "response.output_item.done", "item": item}).to_string(),
                    json!({"type": "response.completed", "response": {"id": id}}).to_string(),
                ]
            }
            Self::Chat => {
                let (delta, reason) = match call {
                    Some((tool, input)) => {
                        let function = json!({"name": tool, "arguments": input.to_string()});
                        let call =
                            json!({"index": 0, "id": id, "type": "function", "function": function});
                        (
                            json!({"role": "assistant", "tool_calls": [call]}),
                            "tool_calls",
                        )
                    }
                    None => (json!({"role": "assistant", "content": END}), "stop"),
                };
                let choice = json!({"index": 0, "delta": delta, "finish_reason": reason});
                let chunk = json!({"id": id, "object": "chat.completion.chunk", "model": "scripted", "created": 1, "choices": [choice]});
                vec![chunk.to_string(), "[DONE]".to_owned()]
            }
            Self::Gemini => {
                let part = match call {
                    Some((tool, input)) => json!({"functionCall": {"name": tool, "args": input}}),
                    None => json!({"text": END}),
                };
                let candidate =
                    json!({"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"});
                vec![json!({"candidates": [candidate]}).to_string()]
            }
        }
    }
}
