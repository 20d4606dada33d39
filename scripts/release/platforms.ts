/** `os` and `arch` are Go's names, which krew selects by. `bun` is Bun's name for the same pair. */
export const PLATFORMS = [
  { os: 'linux', arch: 'amd64', bun: 'linux-x64' },
  { os: 'linux', arch: 'arm64', bun: 'linux-aarch64' },
  { os: 'darwin', arch: 'amd64', bun: 'darwin-x64' },
  { os: 'darwin', arch: 'arm64', bun: 'darwin-aarch64' },
  { os: 'windows', arch: 'amd64', bun: 'windows-x64' },
];

export const executableName = (name, { os }) => (os === 'windows' ? `${name}.exe` : name);

export function hostPlatform() {
  const arch = process.arch === 'x64' ? 'amd64' : process.arch;
  const host = PLATFORMS.find((platform) => platform.os === process.platform && platform.arch === arch);
  if (!host) throw new Error(`Compiling needs Linux or macOS on amd64 or arm64, not ${process.platform} on ${arch}.`);
  return host;
}
