//! Finding the profile that `guard install --profile` wrote into a client's settings.

use std::path::Path;

use super::agent_shell::installed_in;
use super::settings_file::Error;
use crate::guard::model::Profile;
use crate::store::text;

/// The profile that the hook installed over `root` names, if one is installed and names one.
pub fn installed_profile(root: &Path) -> Result<Option<Profile>, Error> {
    let Some(path) = installed_in(root)? else {
        return Ok(None);
    };
    // Every client keeps the hook as one string of shell, whatever the shape around it.
    let settings = text::read(&path, text::SETTINGS_LIMIT)?;
    Ok(settings.split(" guard hook ").skip(1).find_map(|rest| {
        let flags = rest.split(['|', '"', ';']).next()?;
        let mut words = flags.split([' ', '=']);
        words.find(|word| *word == "--profile")?;
        Profile::named(words.next()?)
    }))
}
