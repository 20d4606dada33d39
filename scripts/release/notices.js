import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const PACKAGE_ROOT = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const LICENCE_FILE = /^(licen[cs]e|copying|notice)/i;

export const NOTICE_SEPARATOR = `\n\n${'-'.repeat(80)}\n\n`;

function noticeOf(root) {
  const { name, version, license } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const texts = readdirSync(root)
    .filter((file) => LICENCE_FILE.test(file))
    .map((file) => readFileSync(join(root, file), 'utf8').trim());
  return [`${name} ${version} (${license ?? 'see below'})`, ...texts].join('\n\n');
}

/** The licence of every package that esbuild put into the bundle. */
export function thirdPartyNotices(metafile) {
  const bundled = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  const roots = new Set(bundled.flatMap((path) => PACKAGE_ROOT.exec(path)?.[0] ?? []));
  const notices = [...new Set([...roots].map(noticeOf))].sort();
  return `${['kubectl-mljob includes the following software.', ...notices].join(NOTICE_SEPARATOR)}\n`;
}
