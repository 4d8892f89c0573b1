//! The environment variables that an unattended command is given. All others are withheld.

use std::env;
use std::ffi::OsString;

use crate::command::guard::model::settings::VariableName;

/// What any program, git and the toolchains need. None of it is a key. `*` ends a name's start.
const SYSTEM: &str = "PATH HOME USER LOGNAME SHELL PWD TMPDIR TZ LANG LANGUAGE LC_* TERM COLORTERM \
    NO_COLOR CI XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_STATE_HOME LD_LIBRARY_PATH \
    SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS GIT_AUTHOR_* GIT_COMMITTER_* GIT_CONFIG_GLOBAL \
    GIT_CONFIG_NOSYSTEM CARGO_HOME CARGO_TARGET_* CARGO_BUILD_* CARGO_PROFILE_* CARGO_TERM_* \
    CARGO_INCREMENTAL CARGO_NET_OFFLINE CARGO_ENCODED_RUSTFLAGS RUSTUP_HOME RUSTUP_TOOLCHAIN \
    RUSTFLAGS RUSTDOCFLAGS RUSTC RUSTC_WRAPPER RUST_BACKTRACE CC CXX CFLAGS CXXFLAGS LDFLAGS \
    PKG_CONFIG_PATH GOPATH GOROOT JAVA_HOME VIRTUAL_ENV PYENV_ROOT PYENV_VERSION NVM_DIR VOLTA_HOME \
    ASDF_DIR ASDF_DATA_DIR";

/// The client's own settings and key, and its way to the model.
const CLIENT: &str = "ANTHROPIC_* CLAUDE_* DISABLE_* API_TIMEOUT_MS BASH_DEFAULT_TIMEOUT_MS \
    BASH_MAX_TIMEOUT_MS BASH_MAX_OUTPUT_LENGTH MAX_THINKING_TOKENS MAX_MCP_OUTPUT_TOKENS MCP_TIMEOUT \
    MCP_TOOL_TIMEOUT IS_SANDBOX HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy";

/// A cloud that serves the model. The client needs its keys only once it is told to use it.
struct Cloud {
    switch: &'static str,
    needs: &'static str,
}

const CLOUDS: [Cloud; 3] = [
    Cloud {
        switch: "CLAUDE_CODE_USE_BEDROCK",
        needs: "AWS_*",
    },
    Cloud {
        switch: "CLAUDE_CODE_USE_VERTEX",
        needs: "CLOUD_ML_REGION VERTEX_REGION_* GCLOUD_PROJECT GOOGLE_CLOUD_PROJECT \
            GOOGLE_APPLICATION_CREDENTIALS",
    },
    Cloud {
        switch: "CLAUDE_CODE_USE_FOUNDRY",
        needs: "AZURE_CLIENT_* AZURE_TENANT_ID",
    },
];

/// Whether the client takes this value of a variable for "yes".
pub fn is_on(value: OsString) -> bool {
    !["", "0", "false", "no", "off"]
        .iter()
        .any(|off| value.eq_ignore_ascii_case(off))
}

/// The variables of this process that are passed on, where the settings name `further` ones.
pub fn passed(further: &[VariableName]) -> Vec<(OsString, OsString)> {
    let clouds = CLOUDS
        .iter()
        .filter(|cloud| env::var_os(cloud.switch).is_some_and(is_on));
    let lists = clouds.map(|cloud| cloud.needs).chain([SYSTEM, CLIENT]);
    let mut wanted: Vec<&str> = lists.flat_map(str::split_whitespace).collect();
    wanted.extend(further.iter().map(|name| name.0.as_str()));
    let is_wanted = |name: &OsString| {
        wanted.iter().any(|own| match own.strip_suffix('*') {
            Some(start) => name.as_encoded_bytes().starts_with(start.as_bytes()),
            None => name == own,
        })
    };
    env::vars_os().filter(|(name, _)| is_wanted(name)).collect()
}
