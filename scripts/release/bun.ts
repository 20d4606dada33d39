// Bun's executables, from its makers' npm packages. As dependencies they would weigh on every `npm ci`.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { cacheRoot } from '../harness/binaries.ts';
import { executableName } from './platforms.ts';

// Later releases are a third larger or more, and put an archive over its limit.
export const BUN_VERSION = '1.4.2';

// These bytes end up in what we ship, so they are pinned as a lock file would pin them.
const SHA512 = {
  'linux-x64': '9/E/UXOTpSo3YsV5g+FhtTd/qTpiWoKuxS12cqtuYA1ssu9fRAoPQnipFgGyck3tWO63iUdxBiygq+kELFawng==',
  'linux-aarch64': '3BBP9ovJ2RGHFH6Ae1CAtxNtG1+YY6GD6rmYbsUosoAk9+OEl6zeDQ/k4fBkc6dYOJCtWnx8hUxzNzQATSmvYQ==',
  'darwin-x64': 'gZTxZuLjkUhAWjTETu3tw0WhsEdNkJ64daj60ybhPf835a2yollV3yTkK9JozvzKPx4TRFzLSl8C+U525pxVbw==',
  'darwin-aarch64': 'MXdZkP1featqxZ+/VTXWG1BVjM4OGBehVY2Q88EeUj/7L0UMeCGItmyPYTN+wxvlGJ6F66JEtzsw+GvQWewnag==',
  'windows-x64': '+bN6OuVld/9diT/RLSXSW7JE6CvNE3gL9XsAEjULi1nUsXd6DNO6GuA9jNdNb3r8PdJFnYHr5aypNV1Oj3Rd9g==',
};

/** The path of Bun for a platform, downloaded on first use. */
export function ensureBun(platform) {
  const directory = join(cacheRoot(process.env), `bun-${BUN_VERSION}`, platform.bun);
  const name = executableName('bun', platform);
  const path = join(directory, name);
  if (existsSync(path)) return path;

  const spec = `@oven/bun-${platform.bun}@${BUN_VERSION}`;
  console.error(`Fetching ${spec}...`);
  mkdirSync(directory, { recursive: true });
  const staging = mkdtempSync(join(directory, 'partial-'));
  try {
    execFileSync('npm', ['pack', '--loglevel=error', spec], { cwd: staging, stdio: ['ignore', 'ignore', 'inherit'] });
    const tarball = join(staging, readdirSync(staging)[0]);
    if (createHash('sha512').update(readFileSync(tarball)).digest('base64') !== SHA512[platform.bun]) {
      throw new Error(`${spec} does not match its pinned checksum`);
    }
    execFileSync('tar', ['-xzf', tarball, `package/bin/${name}`], { cwd: staging });
    renameSync(join(staging, 'package/bin', name), path);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  return path;
}
