//! Turning the JSON that any client sends into an [`Event`], with that client's help.

use std::path::{Path, PathBuf};

use super::client::{Client, EventKind, PREFIX};
use super::json::{self, EventError, Object};
use super::registry;
use super::tools::{self, Input};
use crate::command::base::layout;
use crate::command::guard::model::event::{Action, Event, Moment, Request};

const TOOL: [&str; 2] = ["tool_name", "toolName"];
const INPUT: [&str; 2] = ["tool_input", "toolArgs"];
const SESSION: [&str; 3] = ["conversation_id", "session_id", "sessionId"];

/// An event, with what is needed to answer it.
pub struct Parsed {
    /// The client that sent it.
    pub sender: &'static dyn Client,
    /// The sender's name for the event.
    pub name: String,
    /// `None` for an event that the guard has no use for.
    pub kind: Option<EventKind>,
    pub event: Result<Event, EventError>,
}

/// Reads an event that came to the hook of `hooked`.
///
/// An error means that not even the kind of event is known. Some clients also run the hooks
/// of others, so the event may be a guest's.
pub fn parse(hooked: &'static dyn Client, mut text: String) -> Result<Parsed, EventError> {
    if text.trim().is_empty() {
        return Err(EventError::Empty);
    }
    json::replace_lone_surrogates(&mut text);
    let fields = Object::parse(&text)?;
    let mut guests = registry::guests(hooked).iter().copied();
    let guest = guests.find(|client| client.is_sender(&fields));
    let sender = guest.unwrap_or(hooked);
    let name = sender.event_name(&fields)?;
    // A guest may keep the default client's names for its events.
    let mut kinds = [sender, hooked].into_iter();
    let kind = kinds.find_map(|client| client.description().kind_of(&name));
    let mut call_fields = TOOL.iter().chain(&INPUT).chain(&["command"]);
    if kind.is_none() && call_fields.any(|key| fields.has(key)) {
        let client = sender.description().title;
        return Ok(Parsed {
            sender,
            name: name.clone(),
            kind: Some(EventKind::Before),
            event: Err(EventError::UnknownName { name, client }),
        });
    }
    let mut event = read(sender, kind, &fields);
    // A guest with a hook of its own sends each event twice. A call is judged both times, since
    // the other hook may be switched off; anything else must count only once.
    if let Ok(event) = &mut event
        && kind != Some(EventKind::Before)
        && hooked.description().is_default
        && guest.is_some_and(|guest| registry::installed(guest, &event.root).is_some())
    {
        event.moment = Moment::Idle;
    }
    Ok(Parsed {
        sender,
        name,
        kind,
        event,
    })
}

fn read(
    client: &dyn Client,
    kind: Option<EventKind>,
    fields: &Object<'_>,
) -> Result<Event, EventError> {
    let named_root = client.root(fields);
    // Cursor leaves the folder out, or blank, where it is the root.
    let given = fields
        .get::<PathBuf>("cwd")?
        .filter(|folder| !folder.as_os_str().is_empty());
    let given = given
        .as_deref()
        .or(named_root.as_deref())
        .unwrap_or(Path::new("."));
    let mut folder = std::path::absolute(given).map_err(EventError::Folder)?;
    let root = named_root.unwrap_or_else(|| layout::find_root(&folder));
    let moment = match kind {
        Some(EventKind::Before) => Moment::Before(request(client, fields, &mut folder)?),
        Some(kind @ (EventKind::After | EventKind::Failed)) => {
            let request = request(client, fields, &mut folder)?;
            let outcome = client.outcome(kind, fields, &request.action);
            Moment::After(request, outcome)
        }
        Some(EventKind::Prompt) => Moment::Prompt {
            is_typed: is_typed(client, fields),
        },
        Some(EventKind::Start) => Moment::Start,
        Some(EventKind::Stop) => client
            .was_sent_back(fields)
            .map_or(Moment::Idle, |was_sent_back| Moment::Stop { was_sent_back }),
        None => Moment::Idle,
    };
    Ok(Event {
        session: fields.first(&SESSION)?,
        root,
        folder,
        moment,
    })
}

/// The call in an event. `folder` moves to where a shell command is told to run.
fn request(
    client: &dyn Client,
    fields: &Object<'_>,
    folder: &mut PathBuf,
) -> Result<Request, EventError> {
    let tool = fields
        .first::<String>(&TOOL)?
        .filter(|name| !name.is_empty());
    let tool = tool.ok_or(EventError::Lacks("tool_name"))?;
    let input = INPUT.iter().find_map(|key| fields.raw(key));
    let input = Input::new(input.ok_or(EventError::Lacks("tool_input"))?)?;
    let action = client.action(&tool, &input)?;
    let folder_fields = client.description().folder_fields;
    if matches!(action, Action::Shell { .. }) && !folder_fields.is_empty() {
        folder.extend(input.fields()?.first(folder_fields)?.map(tools::at_home));
    }
    client.check_paths(&action, folder)?;
    Ok(Request {
        id: fields.get("tool_use_id")?,
        tool,
        action,
    })
}

/// Whether a person wrote the prompt. Clients also send as prompts the end of a background task,
/// and the guard's own text when it sends the agent back.
fn is_typed(client: &dyn Client, fields: &Object<'_>) -> bool {
    let prompt = fields.text("prompt").unwrap_or_default();
    let mut automatic = client
        .description()
        .automatic_prompt
        .into_iter()
        .chain([PREFIX]);
    !automatic.any(|start| prompt.starts_with(start))
}
