//! Where a shared cache is, as the user writes it.

use crate::paths::{as_path, bytes_of};
use bstr::BString;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::Path;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Location {
    /// An absolute path.
    Folder(BString),
    Bucket {
        /// Nothing leaves it to the environment.
        endpoint: Option<String>,
        name: String,
        prefix: String,
    },
}

impl Location {
    /// A relative path starts at `base`. The error never repeats the text, which may hold a secret.
    pub fn parse(text: &str, base: &Path) -> Result<Location, String> {
        let Some((scheme, rest)) = text.split_once("://") else { return Location::folder(text, base) };
        if scheme == "file" && rest.starts_with('/') {
            return Location::folder(&percent_encoding::percent_decode_str(rest).decode_utf8_lossy(), base);
        }
        if rest.contains(['@', '?', '#']) {
            return Err(
                "a URL cannot hold credentials or a query; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY".into()
            );
        }
        let (endpoint, path) = match scheme {
            "s3" => (None, rest),
            "http" | "https" => {
                let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
                (Some(format!("{scheme}://{host}")), path)
            }
            _ => (None, ""),
        };
        let (name, prefix) = path.split_once('/').unwrap_or((path, ""));
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c)) {
            return Err("give a folder, s3://BUCKET/PREFIX or https://SERVER/BUCKET/PREFIX".into());
        }
        Ok(Location::Bucket { endpoint, name: name.to_owned(), prefix: prefix.trim_matches('/').to_owned() })
    }

    fn folder(text: &str, base: &Path) -> Result<Location, String> {
        if ["s3:", "http:", "https:", "file:"].iter().any(|scheme| text.starts_with(scheme)) {
            return Err("a URL starts with two slashes, as in s3://BUCKET/PREFIX".to_owned());
        }
        let at_home = text.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        let path = std::path::absolute(at_home.unwrap_or_else(|| base.join(text))).ok().filter(|_| !text.is_empty());
        path.map(|path| Location::Folder(bytes_of(path))).ok_or_else(|| "give a folder or a URL".to_owned())
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Location::Folder(path) => as_path(path).display().fmt(f),
            Location::Bucket { endpoint, name, prefix } => {
                let whole = format!("{}/{name}/{prefix}", endpoint.as_deref().unwrap_or("s3:/"));
                f.write_str(whole.trim_end_matches('/'))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_is_a_folder_or_a_bucket_and_holds_no_secret() {
        let shown = |text| Location::parse(text, Path::new("/base")).map(|it| it.to_string());
        assert_eq!(shown("cache").unwrap(), "/base/cache");
        assert_eq!(shown("file:///a%20b").unwrap(), "/a b");
        assert_eq!(shown("s3://bucket/a/b/").unwrap(), "s3://bucket/a/b");
        assert_eq!(shown("http://server:9000/bucket").unwrap(), "http://server:9000/bucket");
        for bad in [
            "",
            "s3://",
            "s3:/bucket",
            "ftp://server/x",
            "https://server",
            "s3://key:hunter2@bucket",
            "s3://b/p?key=hunter2",
        ] {
            assert!(!shown(bad).unwrap_err().contains("hunter2"), "{bad}");
        }
    }
}
