botmux-sandbox(7)

# NAME

botmux-sandbox - what a sandbox protects, and where that ends

# DESCRIPTION

This page is about Linux; see *botmux-macos*(7) for a Mac. It needs Linux 5.12, user namespaces and
bubblewrap 0.6. It is tested on Debian 12 and 13 with their own kernels. Ubuntu 22.04 and an updated
RHEL 9 are new enough, but have not been tried.

Throughout the manual, the _host_ is your machine outside the sandbox. A _rule_ makes a path and
everything below it hidden, read-only, read-write or copy-on-write. A _grant_ is a rule that shows
something.

# THREAT MODEL

The attacker can run any code inside the sandbox, now and in earlier runs. You, your policy, the
kernel and the launcher's helper programs are trusted. A sandbox that root starts is confined like
any other.

## Promises

Each is tested in every mode that it applies to.

*keys*
	In oncall, a host file can be read only if a rule grants it.

*secrets*
	botmux's own secrets and other sessions cannot be read.

*withheld*
	In oncall, the secrets that *botmux-secrets*(7) finds cannot be read.

*hidden*
	A hidden path stays hidden, whatever the sandbox does. But see *Hidden paths that change*.

*environment*
	A removed variable cannot be found in any process.

*credentials*
	The values of *sandboxCredentials* cannot be read. Nor can the login of Claude Code or Codex in
	oncall, or their refresh token in any mode.

*network*
	Oncall reaches only those servers on the host that are opened to it. With a list of hosts or a
	network policy, nothing unlisted is reached. See *botmux-network*(7).

*writes*
	Only read-write paths, the sandbox's own state and a renewed login change on the host.

*held*
	Under review and in scratch, the project does not change until *land*.

*git*
	Even without review, the hooks and settings that your tools run do not change until *land*. See
	*botmux-held*(7) for the exceptions.

*processes*
	The host's processes and shared memory cannot be seen or signalled.

*descriptors*
	Only standard input, output and error are inherited.

*privilege*
	No program gains privileges, not even a setuid one. Oncall has no capabilities. Scratch has
	those that a package manager needs, and none over mounts, devices or the network. When root
	starts oncall, it cannot set the setuid bit, nor the setgid bit unless the project's directory
	or _.git_ has it.

*kernel*
	Kernel settings cannot be written. Keyrings, the kernel log, bpf, perf, userfaultfd and
	io_uring cannot be used.

*devices*
	There are only harmless ones, such as _/dev/null_.

*terminal*
	The sandbox cannot type into your terminal, or reach one that it was not given.

*sockets*
	A host Unix socket can be reached only if a rule shows it. With a network of the sandbox's own,
	that must be a grant of yours, even in the project. Abstract sockets are closed from
	Linux 6.12, and on any kernel if the sandbox has its own network.

## What is not protected

- *Kernel bugs.* The sandbox can make user namespaces, because CLIs run sandboxes of their own. For
  hostile native code, use a virtual machine.
- *What the command is given.* It can read the project, _/etc_ and any secret that was not
  recognised, and send them wherever the network allows, or into the chat.
- *Your local servers*, in scratch and with *--host-network*.
- *Secrets, in scratch.* _~/.ssh_ is visible unless you hide it.
- *What you run later.* Without review, oncall can change build scripts and commit anything.
- *The next sandbox.* Packages that one run installs are there for later runs; see *Stores* in
  *botmux-policy*(5).
- *Some state of other CLIs*; see *botmux-cli*(7).
- *Standard input and output.* A file passed that way can be reopened for writing, and a terminal
  obeys escape sequences.
- *Copies.* Hiding goes by name and follows symbolic links. A copy, a hard link, or in oncall a bind
  mount, still shows the file.
- *Root's files.* If root starts oncall, it can read secrets in _/etc_ and _/opt_ that no rule
  hides.
- *Memory and CPU*, unless you set *sandboxLimits*. Nothing limits the disk.

## Hidden paths that change

If you create or replace a hidden file while the sandbox runs, as many editors do when they save,
the new file is visible until a helper hides it again. That usually takes under a millisecond, and
longer on a busy machine or just after the start. *A command that waits for that moment can read the
file*, and so can one that has made its own mount namespace. Read-only files have the same gap.

To keep a secret from a hostile command while you edit it, use review or hide its directory. There
is no gap:

- under review;
- where the parent directory is not shown, and in the botmux home;
- in scratch, except for patterns;
- for your policy's hidden paths below a read-only directory, unless the launch warns of too many
  entries.

# SCRATCH

Scratch shows every file system of the host, and keeps changes in a throwaway layer. _/tmp_,
_/var/tmp_, _/run_ and _/dev/shm_ start empty. A mount that cannot be layered is read-only, and one
that does not answer is empty; the launch says so.

The command sees user id 0, because package managers insist on it. It can read no more than you can.
*"scratchUser": "self"* keeps your own id. Build servers such as sccache and Gradle's daemon start
afresh inside, because yours would write to the real project.

- *A file watcher inside does not notice your edits outside*, so a dev server does not reload. To
  work beside the agent, add review and use *enter*.
- Other changes that you make during a run may not show inside. Your git commands do, although a
  directory that git replaces can stay empty until its next change.
- A resume follows your commits, unless the sandbox has its own or has changed the same files. The
  launch then says so, and *land* merges.
- The project's directory, hidden paths and the botmux home cannot be removed.
- Changing a file breaks its hard links inside.

Without root, there are more limits:

- Every file has one owner. *chown* does nothing, *su* fails, and *sudo* only changes the id that
  you see.
- Renaming one of the host's directories gives EXDEV. *mv*, *npm* and *apt-get* cope; *git mv*
  fails. Review does not have this limit in the project.
- Another user's file deep in your home or project may be unchangeable. Set *"sandboxOverlay":
  "fuse"*.
- The first read of each system file is slow, and extended attributes do not show.

With that setting, on NFS, on another overlay, and in memory before Linux 6.6, scratch uses
*fuse-overlayfs*(1). It is slower, and a file that was opened before its first change can keep
showing the old content. _docs/internals.md_ lists rarer differences.

# RESOURCE LIMITS

*memoryMb*, *processes* and *cpuPercent* need a cgroup that you may write to. With systemd, an
ordinary user needs _dbus-user-session_, and outside a login also *loginctl enable-linger*. A
service can use *Delegate=yes* instead. Without a cgroup, only *processes* works, from Linux 5.14.

The sandbox may get a cgroup outside the launcher's, whose limits then no longer apply to it.
Helpers are not limited. Under a limit, the sandbox cannot make a cgroup namespace, and *clone3*(2)
gives ENOSYS.

# TRACING

*--trace* runs *strace*(1) outside the sandbox with all your rights, so do not trace a command that
you believe to be hostile. Debuggers do not work inside a traced sandbox. Programs often stop at
their first refusal, so trace again until nothing is listed.

A trace never suggests a mandatory path, write access to something that the host runs, or all of
_~/.config_ or _~/.local_. For those two, make the tool's own directory first, and trace again.

It keeps 500 paths. It does not see commands started by *enter*, entries missing from a directory
listing, or host names when the network is off.

# TROUBLESHOOTING

Start with *botmux-launch doctor*. If something works outside and fails inside, use *--trace*.
_docs/blocked.md_ has the common cases.

User namespaces are forbidden on Ubuntu 24.04 and later
	AppArmor allows them only to programs with a profile. The Debian package installs one. After
	*meson install*, copy _<prefix>/share/botmux-launch/apparmor/botmux-launch_ to
	_/etc/apparmor.d_, and run *apparmor_parser -r* on it. It names _/usr/bin_ and
	_/usr/local/bin_; edit it for another place, such as a checkout.

	The profile lets every user make user namespaces through the launcher, and limits paths to 8
	KB. It has been tried on Debian 13, but not on Ubuntu.

User namespaces are forbidden in Docker
	Add *--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt
	systempaths=unconfined*, and *--device* for _/dev/fuse_ and _/dev/net/tun_.

A CLI's own sandbox fails as root
	Root cannot nest user namespaces in oncall. Turn the inner sandbox off.

A 32-bit program has no sockets
	*socketcall*(2) cannot make one where the sandbox has its own network.

# FIGURES

From *./dev bench*, which prints many more, on Debian 12 with two AMD EPYC cores in a virtual
machine, Linux 7.3 and bubblewrap 0.12. Each ratio is of medians, with the two commands run in
shuffled turns, and moves with the processor by a quarter or more. Start-up is the time to run
*true* in a git project. A star marks a missed goal.

```
                                              user   root   goal
Start-up of oncall, ms                        25     27
  / bubblewrap and slirp4netns by hand         2.4*   2.1*   <= 1.15
Start-up / oncall's
  scratch                                      0.78   0.55
  review, resumed                              1.11   1.13
  with a CLI's login                           3.2    3.2
  codex sandbox                                3.5*   3.1*   >= 5
  srt                                         15*    14*     >= 18
The launcher's peak memory, MB                 2.2    2.3    <= 4
  what the gateway adds, MB at most           13     13      <= 25

Work / the same without a sandbox
  claude -p on a local mock, 0.3 s             1.42*  1.42*  <= 1.1
  a compile in oncall                          1.02   1.02   <= 1.03
  npm install from a local registry            1.05          <= 1.1
  a build under review                         1.00          <= 1.1
  a checkout and a compile in scratch          1.04   0.99   <= 1.3
  npm --version in scratch, the first time     1.66*  1.03   <= 1.5
    later                                      1.11   1.01   <= 1.5
  grep -r in scratch, the first time           6.8*   1.50   <= 1.5
    later                                      1.16   1.18   <= 1.5
A download / slirp4netns's defaults            3.4           >= 3

Review of 2,500 sources and 15,000 ignored files
  first start, ms                            390
    / git worktree add                         3.2*          <= 2.5
  --from / the first start                     1.24*         <= 1.1
  diff, ms                                    40
  checkpoint / diff                            0.43          <= 1
  the session's disk / the sources'            1.24
```

The start by hand has the same mounts, but no firewall, system call filter, search for secrets or
held files. Of oncall's start, a quarter is planning, a quarter the network, and a sixth the last
look for files to hold. A CLI's login adds the start of HAProxy. In an ordinary user's scratch, the
first use of each of the system's files goes through FUSE. Review's first start also hashes the copy
and syncs it to disk.

The check for secrets missed 1 of 174 secrets, and took 3 of 199 harmless values for secrets. That
sample is model-labelled, and the check had not been tuned on it. About 60% of its names come from
public examples of _.env_ and dotfiles; its keys are generated, so it says little of passwords that
people make up. The false alarms were random ids with *SESSION* or *SIGNATURE* in their names.

# SEE ALSO

*botmux-launch*(1), *botmux-cli*(7), *botmux-policy*(5), *botmux-secrets*(7), *botmux-review*(7),
*botmux-network*(7), *bwrap*(1), *user_namespaces*(7)
