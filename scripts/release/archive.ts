import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { ROOT } from '../harness/run.ts';
import { BUN_VERSION } from './bun.ts';
import { compile } from './compile.ts';
import { NOTICE_SEPARATOR } from './notices.js';
import { tarball } from './tarball.ts';

export const MAX_ARCHIVE_BYTES = 60e6;

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
export const downloadSize = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;

function licenceFiles() {
  const bunNotice = read('scripts/release/bun-notice.txt').replaceAll('{version}', BUN_VERSION);
  const notices = read('dist/THIRD-PARTY-NOTICES.txt').trimEnd() + NOTICE_SEPARATOR + bunNotice;
  return [
    { name: 'LICENSE', mode: 0o644, content: Buffer.from(read('LICENSE')) },
    { name: 'THIRD-PARTY-NOTICES.txt', mode: 0o644, content: Buffer.from(notices) },
  ];
}

export function buildArchive(platform) {
  const staging = mkdtempSync(join(tmpdir(), 'mljob-release-'));
  try {
    const binary = compile(platform, staging);
    const bin = basename(binary);
    return { bin, archive: tarball([{ name: bin, mode: 0o755, content: readFileSync(binary) }, ...licenceFiles()]) };
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}

export function requireWithinLimit(name, { length }) {
  if (length <= MAX_ARCHIVE_BYTES) return;
  throw new Error(
    `${name} would be ${downloadSize(length)}, over the limit of ${downloadSize(MAX_ARCHIVE_BYTES)}. ` +
      "Look at what has grown in dist/, and at Bun's version in scripts/release/bun.ts.",
  );
}
