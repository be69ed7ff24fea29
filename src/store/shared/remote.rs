//! The objects of a folder or a bucket. Only this file knows `object_store`, and that it is asynchronous.

use super::Location;
use crate::paths::{as_path, resolved};
use crate::sandbox::check_interrupt;
use crate::store::SHARED_FOLDER;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key};
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ClientConfigKey, ObjectStore, ObjectStoreExt, RetryConfig};
use std::time::{Duration, Instant};
use tokio::runtime::{Builder, Runtime};

/// For a request that moves little, and for one that moves a pack.
const SHORT: Duration = Duration::from_secs(20);
const LONG: Duration = Duration::from_secs(300);

/// Without one of these the library would ask the machine's metadata service, and wait long where there is none.
const SOURCES_OF_CREDENTIALS: [&str; 6] = [
    "AWS_ACCESS_KEY_ID",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_METADATA_ENDPOINT",
    "AWS_SKIP_SIGNATURE",
];
const SECRETS: [&str; 3] = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];

/// The error is the cause in a line, without any credential.
pub type Answer<T> = Result<T, String>;

pub struct Remote {
    objects: Box<dyn ObjectStore>,
    root: Path,
    runtime: Runtime,
}

impl Remote {
    pub fn open(location: &Location) -> Answer<Remote> {
        let (objects, root): (Box<dyn ObjectStore>, _) = match location {
            Location::Folder(path) => {
                // The library refuses `..`.
                let root = Path::from_absolute_path(resolved(as_path(path)));
                (Box::new(LocalFileSystem::new()), root.map_err(|it| cause_of(&it))?)
            }
            Location::Bucket { endpoint, name, prefix } => {
                (bucket(endpoint.as_deref(), name)?, Path::parse(prefix).map_err(|it| cause_of(&it))?)
            }
        };
        let runtime = Builder::new_current_thread().enable_all().build().map_err(|it| cause_of(&it))?;
        Ok(Remote { objects, root: root.join(SHARED_FOLDER), runtime })
    }

    /// Each object's name and size.
    pub fn list(&self, folder: &str) -> Answer<Vec<(String, u64)>> {
        let listed = self.wait(LONG, true, self.objects.list_with_delimiter(Some(&self.path(folder))))?;
        let objects = listed.into_iter().flat_map(|it| it.objects);
        Ok(objects.filter_map(|it| Some((it.location.filename()?.to_owned(), it.size))).collect())
    }

    /// Nothing if there is no such object.
    pub fn start_of(&self, name: &str, length: u64) -> Answer<Option<Vec<u8>>> {
        Ok(self.wait(SHORT, true, self.objects.get_range(&self.path(name), 0..length))?.map(Vec::from))
    }

    pub fn get(&self, name: &str, is_small: bool) -> Answer<Option<Vec<u8>>> {
        let whole = async { self.objects.get(&self.path(name)).await?.bytes().await };
        Ok(self.wait(if is_small { SHORT } else { LONG }, true, whole)?.map(Vec::from))
    }

    /// The object appears whole or not at all. Ctrl-C lets it finish, so that what was computed is kept.
    pub fn put(&self, name: &str, bytes: Vec<u8>) -> Answer<()> {
        let put = self.wait(LONG, false, self.objects.put(&self.path(name), bytes.into()))?;
        put.map(drop).ok_or_else(|| "there is no such bucket or folder".to_owned())
    }

    pub fn remove(&self, name: &str) -> Answer<()> {
        self.wait(SHORT, true, self.objects.delete(&self.path(name))).map(drop)
    }

    fn path(&self, name: &str) -> Path {
        name.split('/').fold(self.root.clone(), Path::join)
    }

    fn wait<T>(
        &self,
        patience: Duration,
        ends_on_interrupt: bool,
        request: impl Future<Output = object_store::Result<T>>,
    ) -> Answer<Option<T>> {
        let (began, mut request) = (Instant::now(), std::pin::pin!(request));
        loop {
            match self.runtime.block_on(async { tokio::time::timeout(Duration::from_millis(200), &mut request).await })
            {
                Ok(Ok(value)) => return Ok(Some(value)),
                Ok(Err(object_store::Error::NotFound { .. })) => return Ok(None),
                Ok(Err(error)) => return Err(cause_of(&error)),
                Err(_) if ends_on_interrupt && check_interrupt().is_err() => return Err("interrupted".to_owned()),
                Err(_) if began.elapsed() > patience => return Err(format!("no answer in {} s", patience.as_secs())),
                Err(_) => {}
            }
        }
    }
}

fn bucket(endpoint: Option<&str>, name: &str) -> Answer<Box<dyn ObjectStore>> {
    if !SOURCES_OF_CREDENTIALS.iter().any(|name| std::env::var_os(name).is_some_and(|it| !it.is_empty())) {
        return Err("there are no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY".to_owned());
    }
    // It fails only where one is installed already.
    #[allow(deprecated, reason = "it lacks post-quantum key exchange, but the other provider is a long build of C")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let retry = RetryConfig { max_retries: 3, retry_timeout: SHORT, ..RetryConfig::default() };
    let mut builder = AmazonS3Builder::from_env().with_bucket_name(name).with_retry(retry);
    if let Some(endpoint) = endpoint {
        builder = builder.with_config(Key::S3Endpoint, endpoint);
    }
    let endpoint = builder.get_config_value(&Key::S3Endpoint).or_else(|| builder.get_config_value(&Key::Endpoint));
    // The library panics on these, and only at the first request.
    if endpoint
        .as_ref()
        .is_some_and(|it| !it.starts_with("http") || it.contains([' ', '@']) || reqwest::Url::parse(it).is_err())
    {
        return Err("its server's address is no URL such as https://SERVER:PORT".to_owned());
    }
    let is_plain = |name| std::env::var(name).ok().is_none_or(|it| it.chars().all(|c| c.is_ascii_graphic()));
    if let Some(name) = ["AWS_REGION", "AWS_DEFAULT_REGION"].into_iter().chain(SECRETS).find(|name| !is_plain(*name)) {
        return Err(format!("{name} has a space, a line end or another odd character"));
    }
    let builder = builder
        .with_allow_http(endpoint.is_some_and(|it| it.starts_with("http://")))
        .with_config(Key::Client(ClientConfigKey::Timeout), format!("{}s", LONG.as_secs()));
    Ok(Box::new(builder.build().map_err(|it| cause_of(&it))?))
}

/// A server's answer may quote the key that signed the request.
fn cause_of(error: &(dyn std::error::Error + 'static)) -> String {
    let innermost = std::iter::successors(Some(error), |it| it.source()).last().unwrap_or(error).to_string();
    let code = innermost.split_once("<Code>").and_then(|(_, rest)| rest.split_once("</Code>"));
    let line = code.map_or_else(
        || innermost.lines().next().unwrap_or_default().trim_end_matches([':', ' ']).to_owned(),
        |(code, _)| format!("the server answers {code}"),
    );
    let secrets = SECRETS.iter().filter_map(|name| std::env::var(name).ok()).filter(|it| it.len() > 2);
    secrets.fold(line, |line, secret| line.replace(&secret, "***"))
}
