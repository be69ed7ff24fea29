//! A real S3 server and a real Slurm on loopback, each for one test.

use crate::project::{Project, repository};
use crate::recovery::wait_until;
use rustix::process::{Pid, Signal, kill_process};
use std::fs;
use std::net::{TcpListener, TcpStream, ToSocketAddrs};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

pub const ACCESS_KEY: &str = "access-key-of-the-test";
pub const SECRET_KEY: &str = "secret-key-of-the-test";

struct Daemon(Child);

impl Daemon {
    fn start(command: &mut Command) -> Daemon {
        let started = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        Daemon(started.unwrap_or_else(|cause| panic!("{command:?}: {cause}; `scripts/setup --tests` installs it")))
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn free_ports<const N: usize>() -> [u16; N] {
    [(); N].map(|()| TcpListener::bind("127.0.0.1:0").unwrap()).map(|it| it.local_addr().unwrap().port())
}

/// Also where `scripts/setup` and the system put servers.
fn server(name: &str) -> Command {
    let data = std::env::var("XDG_DATA_HOME").unwrap_or_else(|_| std::env::var("HOME").unwrap() + "/.local/share");
    let mut command = Command::new(name);
    command.env("PATH", format!("{}:/usr/sbin:{data}/mutmake/minio/bin", std::env::var("PATH").unwrap()));
    command
}

pub struct S3 {
    _daemon: Daemon,
    pub endpoint: String,
    pub data: TempDir,
}

impl S3 {
    /// With the bucket `studies`.
    pub fn start() -> S3 {
        let (data, [port, console]) = (TempDir::new().unwrap(), free_ports());
        fs::create_dir(data.path().join("studies")).unwrap();
        let daemon = Daemon::start(
            server("minio")
                .args(["server", "--address", &format!("127.0.0.1:{port}")])
                .args(["--console-address", &format!("127.0.0.1:{console}")])
                .arg("--certs-dir")
                .args([&data.path().join(".certs"), data.path()])
                .envs([("MINIO_ROOT_USER", ACCESS_KEY), ("MINIO_ROOT_PASSWORD", SECRET_KEY)])
                .envs([("MINIO_UPDATE", "off"), ("MINIO_BROWSER", "off")]),
        );
        wait_until("the S3 server", || is_ready(port));
        S3 { _daemon: daemon, endpoint: format!("http://127.0.0.1:{port}"), data }
    }

    pub fn admit(&self, project: &mut Project) {
        let env = [
            ("AWS_ACCESS_KEY_ID", ACCESS_KEY),
            ("AWS_SECRET_ACCESS_KEY", SECRET_KEY),
            ("AWS_ENDPOINT_URL", &self.endpoint),
        ];
        project.env.extend(env.map(|(name, value)| (name, value.to_owned())));
        project.env.push(("NO_PROXY", "127.0.0.1".to_owned()));
    }
}

fn is_ready(port: u16) -> bool {
    use std::io::{Read, Write};
    let Ok(mut stream) = TcpStream::connect(("127.0.0.1", port)) else { return false };
    let mut answer = String::new();
    let asked = stream.write_all(b"GET /minio/health/cluster HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n");
    asked.and_then(|()| stream.read_to_string(&mut answer)).is_ok() && answer.split(' ').nth(1) == Some("200")
}

/// Two nodes of one core each, and arrays of at most three tasks.
pub struct Slurm {
    nodes: Vec<(&'static str, Daemon)>,
    _others: [Daemon; 2],
    dir: TempDir,
}

impl Slurm {
    pub fn start() -> Slurm {
        let dir = TempDir::new().unwrap();
        let (path, host) = (dir.path(), rustix::system::uname().nodename().to_string_lossy().into_owned());
        let is_loopback =
            (&*host, 0).to_socket_addrs().is_ok_and(|mut all| all.next().is_some_and(|it| it.ip().is_loopback()));
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        let user = String::from_utf8(Command::new("id").arg("-un").output().unwrap().stdout).unwrap();
        let mut conf = fs::read_to_string(repository().join("tests/fixtures/slurm.conf")).unwrap();
        let host = if is_loopback { host.split('.').next().unwrap() } else { "localhost" };
        for (name, value) in [("{host}", host), ("{user}", user.trim()), ("{dir}", path.to_str().unwrap())] {
            conf = conf.replace(name, value);
        }
        for (index, port) in free_ports::<3>().iter().enumerate() {
            conf = conf.replace(&format!("{{port{index}}}"), &port.to_string());
        }
        fs::write(path.join("slurm.conf"), conf).unwrap();
        fs::write(path.join("munge.key"), Vec::from_iter(std::iter::repeat_with(|| fastrand::u8(..)).take(64)))
            .unwrap();
        fs::set_permissions(path.join("munge.key"), fs::Permissions::from_mode(0o600)).unwrap();
        let files = [("key-file", "key"), ("socket", "socket"), ("pid-file", "pid"), ("seed-file", "seed")];
        let files = files.map(|(option, file)| format!("--{option}={}/munge.{file}", path.display()));
        let munge = Daemon::start(server("munged").args(["--foreground", "--force"]).args(files));
        wait_until("munged", || path.join("munge.socket").exists());
        // Slurm listens on the address of the host's name, so where that is a public one it gets another name.
        let daemon = |words: &[&str]| {
            let renaming = ["unshare", "--uts", "sh", "-c", "hostname localhost && exec \"$@\"", "sh"];
            let words = [if is_loopback { &[] } else { &renaming[..] }, words].concat();
            Daemon::start(server(words[0]).args(&words[1..]).env("SLURM_CONF", path.join("slurm.conf")))
        };
        let controller = daemon(&["slurmctld", "-D"]);
        let nodes = ["n1", "n2"].map(|name| (name, daemon(&["slurmd", "-D", "-N", name]))).into();
        let slurm = Slurm { nodes, _others: [controller, munge], dir };
        wait_until("two idle nodes", || {
            slurm.ask("sinfo", &["-h", "-p", "main", "-t", "idle", "-o", "%D %t"]) == "2 idle\n"
        });
        slurm
    }

    fn conf(&self) -> PathBuf {
        self.dir.path().join("slurm.conf")
    }

    pub fn admit(&self, project: &mut Project) {
        project.env.push(("SLURM_CONF", self.conf().display().to_string()));
        // What a killed job leaves goes with the cluster.
        project.env.push(("TMPDIR", self.dir.path().display().to_string()));
    }

    pub fn ask(&self, tool: &str, args: &[&str]) -> String {
        String::from_utf8(Command::new(tool).args(args).env("SLURM_CONF", self.conf()).output().unwrap().stdout)
            .unwrap()
    }

    /// A line for each task that is pending or running.
    pub fn queue(&self, format: &str) -> Vec<String> {
        self.ask("squeue", &["-h", "-r", "-t", "PD,R", "-o", format]).lines().map(String::from).collect()
    }

    /// The processes of this cluster's jobs on a node, each after the step daemon that started it.
    pub fn processes_on(&self, node: &str) -> Vec<Pid> {
        let wanted = [format!("SLURM_CONF={}", self.conf().display()), format!("SLURMD_NODENAME={node}")];
        let with_parent = |entry: fs::DirEntry| {
            let env = fs::read(entry.path().join("environ")).ok()?;
            wanted.iter().all(|it| env.split(|&byte| byte == 0).any(|own| own == it.as_bytes())).then_some(())?;
            let status = fs::read_to_string(entry.path().join("status")).ok()?;
            let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().to_owned();
            let is_step = fs::read_to_string(format!("/proc/{parent}/comm")).ok()?.starts_with("slurmstepd");
            Some(is_step.then_some(parent).into_iter().chain(entry.file_name().into_string().ok()))
        };
        let ids = fs::read_dir("/proc").unwrap().flatten().filter_map(with_parent).flatten();
        ids.filter_map(|id| Pid::from_raw(id.parse().ok()?)).collect()
    }

    /// As a power cut would: nobody tells the controller.
    pub fn kill_node(&mut self, node: &str) {
        self.nodes.retain(|(name, _)| *name != node);
        self.processes_on(node).into_iter().for_each(|pid| _ = kill_process(pid, Signal::KILL));
    }
}

impl Drop for Slurm {
    fn drop(&mut self) {
        ["n1", "n2"].iter().for_each(|node| self.kill_node(node));
    }
}
